"""Chat completions, through OpenAI's own client, which retries as its protocol says."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol
from urllib.parse import unquote, urlsplit

import openai
from openai.types.chat import ChatCompletionMessageParam

from isqa_bench import InputError, IsqaError

from .completions import Completion, is_filtered, read_completion

_NO_KEY = "none"  # local servers need no key, and the client insists on one
_FILTER_STATUSES = (400, 403, 422, 451)
_SHORTEST_SECRET = 8  # a server's placeholder, such as "none", may well be an answer too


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
    """Its messages hold neither the key nor the URL's path, in which a token may stand."""

    def __init__(self, url: str, key_env: str, retries: int, timeout: float) -> None:
        url = url.rstrip("/").removesuffix("/chat/completions")
        try:
            parts = urlsplit(url)
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_url = False
        if not is_url:
            raise InputError("chat.url is not a URL: write it as http://127.0.0.1:8000/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise InputError(
                "chat.url is stored with the results, so it may hold no password and no query. "
                "Put the key in the environment."
            )
        if key_env != "OPENAI_API_KEY" and not os.environ.get(key_env):
            raise InputError("chat.key_env must name an environment variable that holds the key.")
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
        messages: Sequence[ChatCompletionMessageParam],
        fields: Mapping[str, object],
    ) -> Completion:
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=model, messages=messages, extra_body=fields
            )
        except openai.APIStatusError as error:
            status, said = error.status_code, self._quoted(error.response.text)
            if status in _FILTER_STATUSES and is_filtered(error.response.text):
                return Completion(f"[blocked by a content filter: {status}]", "declined")
            hint = f" The key is read from {self._key_env}." * (status in (401, 403))
            # Not chained: the client's error may quote the key, which --debug would print.
            raise self.failure(f"answered {status}: {said}.{hint}") from None
        except openai.APIError as error:
            raise self.failure(f"gave no reply ({type(error).__name__}).") from None
        try:
            completion = read_completion(response.text)
        except ValueError:
            said = self._quoted(response.text)
            raise self.failure(f"gave a reply that is not a chat completion: {said}.") from None
        return replace(completion, text=self._hide_key(completion.text))

    def failure(self, cause: str) -> IsqaError:
        return IsqaError(
            f"{self._origin} {cause} The run is incomplete, and the same command carries on."
        )

    def _quoted(self, text: str) -> str:
        return " ".join(self._hide_path(self._hide_key(text)).split())[:300]

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "***") if len(self._key) >= _SHORTEST_SECRET else text

    def _hide_path(self, text: str) -> str:
        """A server's error may quote the path, or a part of it."""
        for path in filter(None, (self._path, unquote(self._path))):
            text = text.replace(path, "/***")
            for part in path.split("/"):
                text = text.replace(part, "***") if len(part) >= _SHORTEST_SECRET else text
        return text
