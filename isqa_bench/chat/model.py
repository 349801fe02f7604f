"""`ChatModel`, the one client through which agents and judges ask a language model."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from threading import Semaphore
from typing import Generic, TypeVar

from torch import nn

from isqa_bench_registry.errors import InputError

from ..channel.fouls import Foul
from ..data.images import load_image
from ..interfaces.concurrency import in_threads, waiting
from ..interfaces.seeds import derive_seed
from ..interfaces.transcripts import MoveInPlay, TranscriptEntry, current_move
from ..store.privacy import public
from .answers import without_thoughts
from .messages import ChatMessage, Completion, Part, Prompt, as_text, user_message
from .prices import price_of, require_not_negative
from .requests import Backend, ChatRequest, Requester
from .session import current_session

T = TypeVar("T")
Parser = Callable[[str], T | None]

_RESERVED_FIELDS = ("model", "messages", "stream", "n")


@dataclass(frozen=True)
class Reply(Generic[T]):
    """A model's reply to one prompt.

    Attributes:
        value: What the parser made of the text, or None if the reply is invalid.
        text: The whole reply.
        invalid: "truncated", "refused" or "unparsable", or "" if the reply is valid.
        conversation: The messages so far, including this reply.
    """

    value: T | None
    text: str = ""
    invalid: str = ""
    conversation: Sequence[ChatMessage] = ()


class ChatModel(nn.Module):
    """A vision-language model behind an OpenAI-compatible endpoint, or in this process.

    In a run its replies are cached, counted, limited and stored in the episodes' transcripts.

        model = kit.ChatModel("my-model", url="http://127.0.0.1:8000/v1")
        [reply] = model.ask([[canvas, "What is this?"]], kit.read_phrase)

    Args:
        model: The endpoint's name for the model. With no `url`, a hub name or a folder.
        url: The endpoint, up to but without "/chat/completions".
        system: A system prompt.
        examples: Few-shot examples, as mappings of a `reply`, and a `prompt`, an `image` or both.
        size: The longer side to which images are scaled, in pixels. None sends them as they are.
        max_tokens: The most tokens in a reply. For an endpoint, None leaves the field out.
        temperature: Anything but 0 counts as sampling, including None, the model's own default.
        extra_body: Further fields for each request to an endpoint.
        price_in, price_out: The US dollars for a million tokens.
        key_env: The environment variable that holds the endpoint's key.
        concurrency: The most requests in flight to the endpoint.
        retries, timeout: How often a request is repeated, and the seconds that each try may take.
        batch_size: The prompts that a local model takes at once. It samples for one at a time.
        owner: The name under which errors refer to these settings.

    Attributes:
        facts: The name of the model that replies. An agent that shares this dictionary as its own
            `facts` cannot resume a run with another.
    """

    def __init__(
        self,
        model: str,
        url: str | None = None,
        *,
        system: str | None = None,
        examples: Sequence[Mapping[str, str]] = (),
        size: int | None = None,
        max_tokens: int | None = 512,
        temperature: float | None = 0,
        extra_body: Mapping[str, object] | None = None,
        price_in: float | None = None,
        price_out: float | None = None,
        key_env: str = "OPENAI_API_KEY",
        concurrency: int = 4,
        retries: int = 5,
        timeout: float = 120,
        batch_size: int = 8,
        owner: str = "chat",
    ) -> None:
        super().__init__()
        positive = {"size": size, "max_tokens": max_tokens, "timeout": timeout}
        _require_positive(owner, concurrency=concurrency, batch_size=batch_size, **positive)
        require_not_negative(owner, retries=retries, temperature=temperature)
        self._name, self._size, self._is_sampling = str(public(model)), size, temperature != 0
        self._opening: list[ChatMessage] = [{"role": "system", "content": system}] if system else []
        self._opening += [line for example in examples for line in _example(example, size, owner)]
        self.concurrency = concurrency if url is not None else 1
        self._batch_size = 1 if url is not None or self._is_sampling else batch_size
        self._price = price_of(price_in, price_out, owner) if url is not None else [0.0, 0.0]
        fields, limit = _fields(max_tokens, temperature, extra_body or {}, owner)
        if url is None:
            complete, source = self._load(model, max_tokens, temperature, owner)
            backend = Backend(complete, nullcontext(), self._price, owner, limit)
        else:
            from .endpoint import Endpoint  # OpenAI's client is slow to import

            endpoint = Endpoint(url, key_env, retries, timeout, owner)
            source, slots = [endpoint.url, model], _slots(endpoint.url, concurrency)
            complete = partial(_complete_each, partial(endpoint.complete, model, fields=fields))
            backend = Backend(complete, slots, self._price, owner, limit)
        self._settings, self._requester = [source, fields], Requester(backend)
        self.facts = self._requester.facts

    def _load(
        self, model: str, max_tokens: int | None, temperature: float | None, owner: str
    ) -> tuple[Callable[[Sequence[ChatRequest]], list[Completion]], list[str]]:
        from .local import LocalModel

        if max_tokens is None:
            raise InputError(f"{owner}.max_tokens must be a number for a local model.")
        self.local = local = LocalModel(model, max_tokens, temperature, owner)

        def complete(requests: Sequence[ChatRequest]) -> list[Completion]:
            return local.complete([request.conversation for request in requests], requests[0].seed)

        return complete, [local.digest]

    def ask(
        self,
        prompts: Iterable[Prompt | None],
        parse: Parser[T] | Sequence[Parser[T]] = without_thoughts,  # type: ignore[assignment]
        after: Sequence[Reply[T] | None] | None = None,
    ) -> list[Reply[T]]:
        """Return the model's reply to each prompt. Give one prompt for each row of the view.

        Args:
            prompts: Each is text, an image, or a list of those. For None, nothing is asked.
            parse: Turns a reply's text into its `value`. If it returns None or "", or raises a
                `ValueError`, the reply is invalid. Give one parser, or one for each prompt.
            after: For each prompt, an earlier reply whose conversation it continues.
        """
        prompts, move = list(prompts), current_move()
        parsers = parse if isinstance(parse, Sequence) else [parse] * len(prompts)
        # Prompts that do not match the rows of the view are all recorded under its first episode.
        is_aligned = move is not None and len(move.rows) == len(prompts)
        first = next((row for row, name in enumerate(move.rows) if name), 0) if move else 0
        rows = range(len(prompts)) if is_aligned else [first] * len(prompts)
        requests = {
            index: self._request(prompt, after[index] if after else None, move, rows[index])
            for index, prompt in enumerate(prompts)
            if prompt is not None and not (is_aligned and move and not move.rows[index])
        }
        completions = self._complete(list({sent.key: sent for sent in requests.values()}.values()))
        replies: list[Reply[T]] = [Reply(None)] * len(prompts)
        for index, request in requests.items():
            completion = completions[request.key]
            reply = replies[index] = _parsed(request, completion, parsers[index])
            if move:
                self._record(move, rows[index], request, completion, reply.invalid)
        return replies

    def _request(
        self, prompt: Prompt, earlier: Reply[T] | None, move: MoveInPlay | None, row: int
    ) -> ChatRequest:
        history = earlier.conversation if earlier and earlier.conversation else self._opening
        conversation = [*history, user_message(prompt, self._size)]
        key = _hash([self._settings, conversation, move and move.when])
        if not self._is_sampling:
            return ChatRequest(key, conversation, None, cacheable=True)
        if not move:
            return ChatRequest(_hash([key, id(conversation)]), conversation, None, cacheable=False)
        key = _hash([key, move.seed(row)])
        move.asked[key] += 1  # an agent that asks again in one move wants another sample
        key = _hash([key, move.asked[key]])
        return ChatRequest(key, conversation, derive_seed(key), cacheable=True)

    def _complete(self, requests: Sequence[ChatRequest]) -> dict[str, Completion]:
        size, send = self._batch_size, partial(self._requester.replies, session=current_session())
        batches = [requests[start : start + size] for start in range(0, len(requests), size)]
        if hasattr(self, "local"):
            replies = list(map(send, batches))
        else:
            with waiting():
                run = partial(in_threads, width=self.concurrency) if len(batches) > 1 else map
                replies = list(run(send, batches))
        return {key: reply for batch in replies for key, reply in batch.items()}

    def _record(
        self, move: MoveInPlay, row: int, request: ChatRequest, reply: Completion, invalid: str
    ) -> None:
        entry: TranscriptEntry = {
            "role": move.role,
            "when": move.when,
            "model": self._name,
            "prompt": as_text(request.conversation),
            "text": reply.text,
            "request": request.key[:16],
            "tokens": reply.tokens,
        }
        if invalid:
            entry["invalid"] = invalid
        move.entries.append((move.rows[row], entry))
        move.recording.prices[self._name] = self._price or move.recording.prices.get(self._name)


def _require_positive(owner: str, **values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not value > 0:
            raise InputError(f"{owner}.{name} must be above 0, not {value}.")


def _fields(
    max_tokens: int | None, temperature: float | None, extra: Mapping[str, object], owner: str
) -> tuple[dict[str, object], str]:
    """Return the fields of each request, and the name of the setting that limits a reply."""
    if clashes := [name for name in _RESERVED_FIELDS if name in extra]:
        raise InputError(f"{owner}.extra_body may not set {clashes[0]}, which {owner} sets itself.")
    if "temperature" in extra:  # it decides whether replies are cached as samples
        raise InputError(f"set {owner}.temperature itself, and not in {owner}.extra_body.")
    # A server that takes this field refuses `max_tokens` beside it.
    has_own_limit = extra.get("max_completion_tokens") is not None
    fields = {"max_tokens": None if has_own_limit else max_tokens, "temperature": temperature}
    sent = {name: value for name, value in {**fields, **extra}.items() if value is not None}
    return sent, "max_completion_tokens" if has_own_limit else f"{owner}.max_tokens"


def _example(example: Mapping[str, str], size: int | None, owner: str) -> list[ChatMessage]:
    keys = set(example) if isinstance(example, Mapping) else set()
    if not ({"reply"} < keys <= {"image", "prompt", "reply"}):
        raise InputError(
            f"each of {owner}.examples needs a reply, and a prompt, an image or both: {example!r}."
        )
    parts: list[Part] = [load_image(Path(example["image"]).expanduser())] if "image" in keys else []
    parts += [str(example["prompt"])] if "prompt" in keys else []
    return [user_message(parts, size), {"role": "assistant", "content": str(example["reply"])}]


@cache
def _slots(url: str, concurrency: int) -> Semaphore:
    """Return the limit on requests in flight, which all roles that use an endpoint share."""
    return Semaphore(concurrency)


def _complete_each(
    complete: Callable[[Sequence[ChatMessage]], Completion], requests: Sequence[ChatRequest]
) -> list[Completion]:
    return [complete(request.conversation) for request in requests]


def _parsed(request: ChatRequest, completion: Completion, parse: Parser[T]) -> Reply[T]:
    said: ChatMessage = {"role": "assistant", "content": completion.text or "(no reply)"}
    conversation = [*request.conversation, said]
    if completion.ending != "finished":
        return Reply(None, completion.text, completion.ending, conversation)
    with suppress(ValueError, Foul):
        value = parse(completion.text)
        if value is not None and not (isinstance(value, str) and not value):
            return Reply(value, completion.text, "", conversation)
    return Reply(None, completion.text, "unparsable", conversation)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
