"""The receiver that asks a chat model."""

import base64
import io
from typing import Any

from PIL import Image
from torch import Tensor

from isqa_bench import InputError, Reading, ReceiverView

from .._shared.answers import shorten
from .endpoint import Endpoint


class ChatReceiver:
    """Each round is a new conversation. A `max_tokens` or `temperature` of None is not sent."""

    def __init__(
        self,
        url: str,
        model: str,
        prompt: str,
        max_tokens: int | None,
        temperature: float | None,
        key_env: str,
        concurrency: int,
        retries: int,
        timeout: float,
    ) -> None:
        for name, value, least in (("concurrency", concurrency, 1), ("retries", retries, 0)):
            if type(value) is not int or value < least:
                raise InputError(f"chat.{name} must be a whole number from {least}, not {value}.")
        if type(timeout) not in (int, float) or not timeout > 0:
            raise InputError(f"chat.timeout must be a number of seconds, not {timeout}.")
        if "{question}" not in str(prompt):
            raise InputError(
                "chat.prompt must hold {question}. Put one that has a comma in quotes of its own."
            )
        self._endpoint = Endpoint(str(url), str(key_env), concurrency, retries, timeout)
        self._prompt = str(prompt)
        options = {"model": str(model), "max_tokens": max_tokens, "temperature": temperature}
        self._options = {key: value for key, value in options.items() if value is not None}

    def read(self, view: ReceiverView) -> Reading:
        raw = self._endpoint.complete(list(map(self._request, view.canvas, view.question)))
        return Reading(answers=list(map(shorten, raw, view.question)), raw_answers=raw)

    def _request(self, canvas: Tensor, question: str) -> dict[str, Any]:
        png = io.BytesIO()
        grey = (canvas[0] * 255).round().byte().cpu().numpy()
        Image.fromarray(grey).convert("RGB").save(png, "PNG")
        picture = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        content = [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": self._prompt.replace("{question}", question)},
        ]
        return {**self._options, "messages": [{"role": "user", "content": content}]}
