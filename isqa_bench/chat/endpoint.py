"""Calling an OpenAI-compatible chat endpoint, and parsing its responses.

OpenAI's own client sends the requests, and retries them as its protocol says.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol
from urllib.parse import unquote, urlsplit

import openai
from pydantic import BaseModel

from isqa_bench_registry.errors import InputError, IsqaError

from .messages import ChatMessage, Completion, Ending

_NO_KEY = "none"  # local servers need no key, and the client insists on one
_FILTER_STATUSES = (400, 403, 422, 451)
_SHORTEST_SECRET = 8  # a server's placeholder, such as "none", may well be an answer too
_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), "finished"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "truncated"),
    **dict.fromkeys(("refusal", "safety", "sensitive", "recitation", "tool_calls"), "refused"),
}
# How providers report a content filter, in an error's body or in a `finish_reason`.
_FILTERED = re.compile(
    r"content[ _-]?(filter|policy|management|exists risk)|prohibited.content|moderation.blocked"
    r"|was flagged|data_?inspection_?failed|responsibleaipolicy|safety system",
    re.IGNORECASE,
)


class _Part(BaseModel):
    type: str = "text"
    text: str = ""
    refusal: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    def text_and_refusal(self) -> tuple[str, str]:
        parts = [_Part(text=self.content)] if isinstance(self.content, str) else self.content or []
        text = "".join(part.text for part in parts if part.type in ("text", "output_text"))
        return text, self.refusal or "".join(part.refusal for part in parts)


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None

    @property
    def tokens(self) -> list[int] | None:
        if self.prompt_tokens is None:
            return None
        # Some servers count a model's reasoning only in the total, and still charge for it.
        beyond_prompt = (self.total_tokens or 0) - self.prompt_tokens
        return [self.prompt_tokens, max(self.completion_tokens or 0, beyond_prompt)]


class _Body(BaseModel):
    choices: list[_Choice]
    model: str | None = None
    usage: _Usage | None = None


def _parse_completion(content: str) -> Completion:
    """Parse a response's body, or raise a ValueError if it is not a chat completion."""
    body = _Body.model_validate_json(content)
    tokens = body.usage.tokens if body.usage else None
    if not body.choices:
        if not _FILTERED.search(content):
            raise ValueError("it has no choices")
        return Completion("", "refused", None, body.model, tokens or [0, 0])
    message, reason = body.choices[0].message or _Message(), body.choices[0].finish_reason
    text, refusal = message.text_and_refusal()
    if refusal or _FILTERED.search(reason or ""):
        return Completion(refusal or text, "refused", reason, body.model, tokens)
    ending = _ENDINGS.get((reason or "stop").lower(), "failed")
    return Completion(text, ending, reason, body.model, tokens)


class _Response(Protocol):
    status_code: int

    def read(self) -> bytes: ...


def _expose_error(response: _Response) -> None:
    """Give an error that a router sends under status 200 its own status, so that it is retried."""
    with suppress(ValueError, AttributeError):
        body = json.loads(response.read()) if response.status_code == 200 else {}
        code = str(body.get("error", {}).get("code"))
        if re.fullmatch(r"[45]\d\d", code) and not body.get("choices"):
            response.status_code = int(code)


class Endpoint:
    """A chat endpoint. Its errors show neither the key nor the URL's path, which may be secret."""

    def __init__(self, url: str, key_env: str, retries: int, timeout: float, owner: str) -> None:
        self.url = url = url.rstrip("/").removesuffix("/chat/completions")
        try:
            parts = urlsplit(url)
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_url = False
        if not is_url:
            raise InputError(f"{owner}.url is not a URL: write it as http://127.0.0.1:8000/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise InputError(
                f"{owner}.url is stored with the results, so it may hold no password and no query. "
                "Put the key in the environment."
            )
        if key_env != "OPENAI_API_KEY" and not os.environ.get(key_env):
            raise InputError(
                f"{owner}.key_env must name an environment variable that is set to the key."
            )
        self._origin, self._path = f"{parts.scheme}://{parts.netloc}", parts.path
        self._key, self._key_env = os.environ.get(key_env, "").strip(), key_env
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or _NO_KEY,
            max_retries=retries,
            timeout=timeout,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [_expose_error]}),
        )

    def complete(
        self,
        model: str,
        messages: Sequence[ChatMessage],
        fields: Mapping[str, object],
    ) -> Completion:
        """Send one request, with `fields` added to its body, and return the reply."""
        try:
            response = self._client.chat.completions.with_raw_response.create(
                # The client would walk `messages` to convert it, which takes longer than the rest.
                model=model,
                messages=[],
                extra_body={**fields, "messages": messages},
            )
        except openai.APIStatusError as error:
            status, body = error.status_code, self._quoted(error.response.text)
            if status in _FILTER_STATUSES and _FILTERED.search(error.response.text):
                return Completion(
                    f"[blocked by a content filter: {status}]", "refused", tokens=[0, 0]
                )
            # Not chained: the client's error may quote the key, which --debug would print.
            raise self._failure(f"answered {status}: {body}.{self._hint(status)}") from None
        except openai.APIError as error:
            raise self._failure(f"gave no reply ({type(error).__name__}).") from None
        try:
            completion = _parse_completion(response.text)
        except ValueError:
            body = self._quoted(response.text)
            raise self._failure(f"gave a reply that is not a chat completion: {body}.") from None
        if completion.ending == "failed":
            raise self._failure(f"ended with no answer ({self._quoted(str(completion.reason))}).")
        return replace(completion, text=self._hide_key(completion.text))

    def _hint(self, status: int) -> str:
        if status in (401, 403):
            return (
                f" The key is read from {self._key_env}{'' if self._key else ', which is not set'}."
            )
        lacks_version = status == 404 and not self._path.endswith("/v1")
        return " The URL usually ends in /v1." if lacks_version else ""

    def _failure(self, cause: str) -> IsqaError:
        """Return the error that ends a run when the endpoint fails."""
        return IsqaError(
            f"{self._origin} {cause} The run is incomplete, and the same command resumes it."
        )

    def _quoted(self, text: str) -> str:
        return " ".join(self._hide_path(self._hide_key(text)).split())[:300]

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "***") if len(self._key) >= _SHORTEST_SECRET else text

    def _hide_path(self, text: str) -> str:
        """Mask the URL's path, and its long segments, wherever a server's error quotes them."""
        for path in filter(None, (self._path, unquote(self._path))):
            text = text.replace(path, "/***")
            for part in path.split("/"):
                text = text.replace(part, "***") if len(part) >= _SHORTEST_SECRET else text
        return text
