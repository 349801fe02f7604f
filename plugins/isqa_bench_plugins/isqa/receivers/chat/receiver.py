"""The receiver that asks a chat model."""

import base64
import io
from collections.abc import Mapping

from openai.types.chat import ChatCompletionUserMessageParam
from PIL import Image
from torch import Tensor

from isqa_bench import InputError, IsqaError, Reading, ReceiverView
from isqa_bench_plugins.common.replies import read_answer

from .endpoint import Endpoint
from .threads import map_in_threads

_OWN_FIELDS = ("model", "messages", "stream", "n")


class ChatReceiver:
    """Each round is a new conversation. A request's field that is None is not sent.

    `facts` holds the model that the replies name, so that no run mixes two.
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
        if taken := [name for name in _OWN_FIELDS if name in extra_body]:
            raise InputError(f"chat.extra_body may not set {taken[0]}, which chat decides itself.")
        self._endpoint = Endpoint(url, key_env, retries, timeout)
        self._model, self._prompt, self._concurrency = model, prompt, concurrency
        # A server that takes this field refuses `max_tokens` beside it.
        self._limit = "max_completion_tokens"
        if extra_body.get(self._limit) is None:
            self._limit = "max_tokens"
        fields = {self._limit: max_tokens, "temperature": temperature, **extra_body}
        self._fields = {name: value for name, value in fields.items() if value is not None}
        self.facts: dict[str, str] = {}

    def read(self, view: ReceiverView) -> Reading:
        asked = list(zip(map(_data_url, view.canvas), view.question, strict=True))
        replies = map_in_threads(lambda each: self._ask(*each), asked, self._concurrency)
        return Reading(
            answers=[answer for answer, _ in replies], raw_answers=[raw for _, raw in replies]
        )

    def _ask(self, picture: str, question: str) -> tuple[str, str]:
        """The answer, which is blank if the reply has none, and the whole reply."""
        message: ChatCompletionUserMessageParam = {
            "role": "user",
            "content": [
                {"type": "image_url", "image_url": {"url": picture}},
                {"type": "text", "text": self._prompt.replace("{question}", question)},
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
            setting = "chat." * (self._limit == "max_tokens") + self._limit
            raise self._endpoint.failure(f"ran out of tokens before it answered: raise {setting}.")
        return answer, reply.text


def _data_url(canvas: Tensor) -> str:
    png = io.BytesIO()
    grey = (canvas[0] * 255).round().byte().cpu().numpy()
    Image.fromarray(grey).convert("RGB").save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
