"""Chat completions, through OpenAI's own client, which retries as its protocol says."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any
from urllib.parse import urlsplit

import openai

from isqa_bench import InputError, IsqaError

_NO_KEY = "none"  # local servers need no key, and the client insists on one


class Endpoint:
    def __init__(
        self, url: str, key_env: str, concurrency: int, retries: int, timeout: float
    ) -> None:
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            raise InputError(
                "chat.url is stored with the results, so it may hold no password and no query. "
                "Put the key in the environment."
            )
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(f"chat.url={url}: write it as http://127.0.0.1:8000/v1.")
        if key_env != "OPENAI_API_KEY" and not os.environ.get(key_env):
            raise InputError("chat.key_env must name an environment variable that holds the key.")
        self._url = url.rstrip("/").removesuffix("/chat/completions")
        self._key = os.environ.get(key_env, "").strip()
        self._key_env, self._concurrency = key_env, concurrency
        self._client = openai.OpenAI(
            base_url=self._url, api_key=self._key or _NO_KEY, max_retries=retries, timeout=timeout
        )

    def complete(self, requests: Sequence[dict[str, Any]]) -> list[str]:
        """Each request's reply. After one has failed for good, no other is begun."""
        stopped = Event()

        def one(request: dict[str, Any]) -> str:
            try:
                return "" if stopped.is_set() else self._reply(request)
            except BaseException:
                stopped.set()
                raise

        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                return list(pool.map(one, requests))
            finally:
                stopped.set()

    def _reply(self, request: dict[str, Any]) -> str:
        try:
            reply = self._client.chat.completions.create(**request)
        except openai.APIStatusError as error:
            hint = f" The key is read from {self._key_env}." * (error.status_code in (401, 403))
            said = self._hide_key(error.response.text)[:300]
            # Not chained: the client's error may quote the key, which --debug would print.
            raise self._failure(f"answered {error.status_code}: {said}.{hint}") from None
        except (openai.APIError, ValueError) as error:
            raise self._failure(f"gave no reply ({type(error).__name__}).") from None
        try:
            choice = reply.choices[0]
            text = choice.message.content or choice.message.refusal or ""
            unfinished = "<think>" in text and "</think>" not in text
            if choice.finish_reason == "length" and (unfinished or not text.strip()):
                raise self._failure("ran out of tokens before it answered: raise chat.max_tokens.")
            if not text.strip() and choice.finish_reason not in ("stop", "content_filter"):
                raise self._failure(f"ended with no answer ({choice.finish_reason}).")
            return self._hide_key(text)
        except (AttributeError, IndexError, TypeError):
            raise self._failure("gave a reply that is not a chat completion.") from None

    def _hide_key(self, text: str) -> str:
        # A server's placeholder, such as "none", may well be an answer too.
        return text.replace(self._key, "***") if len(self._key) >= 8 else text

    def _failure(self, cause: str) -> IsqaError:
        return IsqaError(
            f"{self._url} {cause} The run is incomplete, and the same command carries on."
        )
