"""What a Pictionary page sends."""

from typing import Annotated, Literal

from pydantic import Field

from ...play.task import Message, Refused
from ..game.moves import Erase, Guess, Highlight, Move, Puzzled, Stroke, Thumb
from ..game.rules import MOST_CHARACTERS

MOST_POINTS = 1000

_Seconds = Annotated[float, Field(ge=0, le=3600)]
_Point = Annotated[list[_Seconds], Field(min_length=3, max_length=3)]


class Action(Message):
    """One with a known `id` is a repeat. "ink" is a stroke so far, and "stroke" the whole of it.

    A point is x, y and the seconds since its stroke began. `seconds` are those of typing a guess.
    """

    id: Annotated[str, Field(max_length=40)]
    kind: Literal[
        "start", "ink", "stroke", "erase", "highlight", "up", "down", "guess", "?", "pass"
    ]
    points: Annotated[list[_Point], Field(max_length=MOST_POINTS)] = []
    box: Annotated[list[float], Field(min_length=4, max_length=4)] | None = None
    text: Annotated[str, Field(max_length=MOST_CHARACTERS)] = ""
    seconds: _Seconds = 0

    @property
    def took(self) -> float:
        return self.points[-1][2] if self.points else self.seconds

    def move(self) -> Move | None:
        match self.kind:
            case "ink" | "stroke":
                return Stroke([each[:2] for each in self.points], [each[2] for each in self.points])
            case "erase" | "highlight":
                if not self.box:
                    raise Refused("Mark a box.")
                left, top, right, bottom = self.box
                return (Erase if self.kind == "erase" else Highlight)((left, top, right, bottom))
            case "up" | "down":
                return Thumb(self.kind == "up")
            case "guess":
                return Guess(self.text)
            case "?":
                return Puzzled()
        return None
