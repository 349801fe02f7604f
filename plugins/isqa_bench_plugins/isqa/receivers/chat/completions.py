"""What an endpoint's response says: the model's text, and how it ended."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

Ending = Literal["finished", "cut off", "declined", "failed"]

_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), "finished"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "cut off"),
    **dict.fromkeys(("refusal", "safety", "sensitive", "recitation", "tool_calls"), "declined"),
}
# How providers word it, in an error's body or in a `finish_reason`.
_FILTERED = re.compile(
    r"content[ _-]?(filter|policy|management|exists risk)|prohibited.content|moderation.blocked"
    r"|was flagged|data_?inspection_?failed|responsibleaipolicy|safety system",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Completion:
    """`reason` is the server's own word for the `ending`, and `model` its name for the model."""

    text: str
    ending: Ending
    reason: str | None = None
    model: str | None = None


class _Part(BaseModel):
    type: str = "text"
    text: str = ""
    refusal: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Body(BaseModel):
    choices: list[_Choice]
    model: str | None = None


def is_filtered(text: str) -> bool:
    return bool(_FILTERED.search(text))


def read_completion(content: str) -> Completion:
    """Raises a ValueError for a body that is no chat completion."""
    body = _Body.model_validate_json(content)
    if not body.choices:
        if not is_filtered(content):
            raise ValueError("it has no choices")
        return Completion("", "declined", model=body.model)
    message, reason = body.choices[0].message or _Message(), body.choices[0].finish_reason
    parts = [_Part(text=message.content)] if isinstance(message.content, str) else message.content
    text = "".join(each.text for each in parts or () if each.type in ("text", "output_text"))
    refusal = message.refusal or "".join(each.refusal for each in parts or ())
    if refusal or is_filtered(reason or ""):
        return Completion(refusal or text, "declined", reason, body.model)
    return Completion(text, _ENDINGS.get((reason or "stop").lower(), "failed"), reason, body.model)
