"""Prompts in the format of OpenAI's chat API, and the completions that answer them."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NotRequired, TypedDict

from PIL import Image
from torch import Tensor

# A part of a prompt is text, or an image as Pillow's or as a tensor [C,H,W] from 0 to 1.
Part = str | Image.Image | Tensor
Prompt = Part | Sequence[Part]
Ending = Literal["finished", "truncated", "refused", "failed"]


class _Content(TypedDict):
    type: str
    text: NotRequired[str]
    image_url: NotRequired[dict[str, str]]


class ChatMessage(TypedDict):
    """One message of a conversation, whose `role` is "system", "user" or "assistant"."""

    role: str
    content: str | list[_Content]


@dataclass(frozen=True)
class Completion:
    """What a model returned for one request.

    Attributes:
        reason: The server's own word for the `ending`.
        model: The server's name for the model that replied.
        tokens: The tokens in and out, if they were counted.
    """

    text: str
    ending: Ending
    reason: str | None = None
    model: str | None = None
    tokens: list[int] | None = None


def user_message(prompt: Prompt, size: int | None) -> ChatMessage:
    """Return a prompt as a message. With a `size`, each image's longer side is scaled to it."""
    parts = [prompt] if isinstance(prompt, str | Image.Image | Tensor) else prompt
    content: list[_Content] = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": _data_url(as_image(part), size)}}
        for part in parts
    ]
    return {"role": "user", "content": content}


def as_image(image: Image.Image | Tensor) -> Image.Image:
    """Return a new RGB image, from Pillow's or from a tensor [C,H,W] from 0 to 1."""
    if isinstance(image, Image.Image):
        return image.convert("RGB")
    pixels = (image.detach().expand(3, -1, -1) * 255).round().byte()
    return Image.fromarray(pixels.permute(1, 2, 0).cpu().numpy())


def _data_url(image: Image.Image, size: int | None) -> str:
    return _encoded(image.tobytes(), image.size, size)


@lru_cache(maxsize=128)  # the episodes of a batch share their candidates
def _encoded(pixels: bytes, shape: tuple[int, int], size: int | None) -> str:
    image = Image.frombytes("RGB", shape, pixels)
    if size:
        width, height = (max(1, round(side * size / max(image.size))) for side in image.size)
        image = image.resize((width, height), Image.Resampling.BICUBIC)
    image.save(png := io.BytesIO(), "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def parts_of(message: ChatMessage) -> list[_Content]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def as_text(conversation: Sequence[ChatMessage]) -> str:
    """Return a conversation as a transcript shows it, with "[image]" for each image."""
    texts = [
        "\n".join(part.get("text", "[image]") for part in parts_of(message))
        for message in conversation
    ]
    if len(texts) == 1:
        return texts[0]
    labelled = zip(conversation, texts, strict=True)
    return "\n\n".join(f"{message['role']}: {text}" for message, text in labelled)
