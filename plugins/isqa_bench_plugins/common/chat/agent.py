"""The base class of the agents that are a prompt over `kit.ChatModel`."""

import re
from collections.abc import Sequence
from typing import Any

from PIL.Image import Image
from torch import Tensor, nn

from isqa_bench import InputError
from isqa_bench.kit import ChatModel

Parts = list[str | Image | Tensor]

GRID = "Coordinates run from 0 to 100, with (0, 0) at the top left and y pointing down."
ANSWER_LINE = 'Reply with one line: "Answer:", and then'
REMEMBERED = 2  # the earlier sketches of a picture that a prompt shows, in repeated reference


class ChatAgent(nn.Module):
    """Holds a model and a prompt. All other settings are those of `ChatModel`.

    Attributes:
        default_prompt: The prompt that is used unless one is given.
        placeholder: The name in braces that any prompt must hold, if there is one.
    """

    default_prompt: str
    placeholder = ""

    def __init__(self, prompt: str | None, owner: str = "", **settings: Any) -> None:
        super().__init__()
        owner = owner or ("chat" if "url" in settings else "vlm")
        self._template = prompt or self.default_prompt
        if self.placeholder and f"{{{self.placeholder}}}" not in self._template:
            raise InputError(
                f"{owner}.prompt must hold {{{self.placeholder}}}. Put one that has a comma in "
                "quotes of its own."
            )
        self.model = ChatModel(owner=owner, **settings)
        self.facts = self.model.facts

    def prompt(self, **values: object) -> str:
        """Return the prompt with these placeholders filled in. Other braces stay as they are."""
        return re.sub(r"\{(\w+)\}", lambda name: str(values.get(name[1], name[0])), self._template)


def message_parts(canvas: Tensor | Image, text: str = "") -> Parts:
    """Return what a sender sent, as parts of a prompt. A blank canvas beside a text is left out."""
    if not text:
        return [canvas]
    caption = f"The sender wrote this about the picture: {text}"
    is_blank = isinstance(canvas, Tensor) and bool((canvas == 1).all())
    return [caption] if is_blank else [canvas, caption]


def numbered(pictures: Sequence[Tensor | Image]) -> Parts:
    """Return pictures as parts of a prompt, each after its number from 1."""
    return [
        part for number, image in enumerate(pictures, 1) for part in (f"Picture {number}:", image)
    ]


def require_choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}, not {value!r}.")
    return value
