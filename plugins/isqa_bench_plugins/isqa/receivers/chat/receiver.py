"""A receiver that sends each sketch and question to a chat model, several at a time."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import TypeVar

from openai.types.chat import ChatCompletionUserMessageParam
from PIL import Image
from torch import Tensor

from isqa_bench import InputError, IsqaError, Reading, ReceiverView
from isqa_bench_plugins.common.replies import read_answer

from .endpoint import Endpoint

_RESERVED_FIELDS = ("model", "messages", "stream", "n")
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class ChatReceiver:
    """Asks a chat model, in a new conversation each round. A field set to None is not sent.

    `facts` records the model that the replies name, so that a run never mixes two models.
    """

    def __init__(
        self,
        url: str,
        model: str,
        prompt: str,
        max_tokens: int | None,
        temperature: float | None,
        extra_body: Mapping[str, object],
        key_env: str,
        concurrency: int,
        retries: int,
        timeout: float,
    ) -> None:
        for name, value, least in (("concurrency", concurrency, 1), ("retries", retries, 0)):
            if value < least:
                raise InputError(f"chat.{name} must be a whole number from {least}, not {value}.")
        if not timeout > 0:
            raise InputError(f"chat.timeout must be a number of seconds, not {timeout}.")
        if "{question}" not in prompt:
            raise InputError(
                "chat.prompt must hold {question}. Put one that has a comma in quotes of its own."
            )
        if clashes := [name for name in _RESERVED_FIELDS if name in extra_body]:
            raise InputError(f"chat.extra_body may not set {clashes[0]}, which chat sets itself.")
        self._endpoint = Endpoint(url, key_env, retries, timeout)
        self._model, self._prompt, self._concurrency = model, prompt, concurrency
        # A server that takes this field refuses `max_tokens` beside it.
        self._limit_field = "max_completion_tokens"
        if extra_body.get(self._limit_field) is None:
            self._limit_field = "max_tokens"
        fields = {self._limit_field: max_tokens, "temperature": temperature, **extra_body}
        self._fields = {name: value for name, value in fields.items() if value is not None}
        self.facts: dict[str, str] = {}

    def read(self, view: ReceiverView) -> Reading:
        texts = view.text or [""] * len(view.question)
        prompts = list(zip(map(_data_url, view.canvas), view.question, texts, strict=True))
        replies = _map_in_threads(lambda prompt: self._ask(*prompt), prompts, self._concurrency)
        return Reading(
            answers=[answer for answer, _ in replies], raw_answers=[raw for _, raw in replies]
        )

    def _ask(self, picture: str, question: str, text: str) -> tuple[str, str]:
        """Return the answer, which is blank if the reply has none, and the whole reply."""
        prompt = self._prompt.replace("{question}", question)
        if text:
            prompt = f"The sender wrote this about the picture: {text}\n\n{prompt}"
        message: ChatCompletionUserMessageParam = {
            "role": "user",
            "content": [
                {"type": "image_url", "image_url": {"url": picture}},
                {"type": "text", "text": prompt},
            ],
        }
        reply = self._endpoint.complete(self._model, [message], self._fields)
        if reply.model and self.facts.setdefault("model", reply.model) != reply.model:
            raise IsqaError(
                f"the replies came from the model {self.facts['model']}, and then from "
                f"{reply.model}. A run cannot mix two: set chat.model to one fixed version."
            )
        if reply.ending == "failed":
            raise self._endpoint.failure(f"ended with no answer ({reply.reason}).")
        if reply.ending == "declined":
            return "", reply.text
        answer = read_answer(reply.text, question, cut_off=reply.ending == "cut off")
        if reply.ending == "cut off" and not answer:
            setting = "chat.max_tokens" if self._limit_field == "max_tokens" else self._limit_field
            raise self._endpoint.failure(f"ran out of tokens before it answered: raise {setting}.")
        return answer, reply.text


def _data_url(canvas: Tensor) -> str:
    png = io.BytesIO()
    pixels = (canvas.expand(3, -1, -1) * 255).round().byte().permute(1, 2, 0).cpu().numpy()
    Image.fromarray(pixels).save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def _map_in_threads(
    call: Callable[[_Item], _Result], items: Sequence[_Item], threads: int
) -> list[_Result]:
    """Map concurrently. The first failure is raised at once, and no call starts after it.

    The threads are daemons. An executor's are joined at exit, so a stalled one would block Ctrl-C.
    """
    pending, lock, stopped = enumerate(items), Lock(), Event()
    finished: SimpleQueue[tuple[int, _Result] | BaseException] = SimpleQueue()

    def work() -> None:
        while not stopped.is_set():
            with lock:
                task = next(pending, None)
            if task is None:
                return
            index, item = task
            try:
                finished.put((index, call(item)))
            except BaseException as error:
                stopped.set()
                finished.put(error)

    results: dict[int, _Result] = {}
    try:
        for _ in range(min(threads, len(items))):
            Thread(target=work, daemon=True).start()
        for _ in items:
            outcome = finished.get()
            if isinstance(outcome, BaseException):
                raise outcome
            index, result = outcome
            results[index] = result
    finally:
        stopped.set()
    return [results[index] for index in range(len(items))]
