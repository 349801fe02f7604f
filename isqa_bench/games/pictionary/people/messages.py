"""What a Pictionary page sends."""

from typing import Annotated, Literal

from pydantic import Field

from isqa_bench.studies.task import Message, Refused

from ..moves import Erase, Guess, Highlight, Move, Puzzled, Stroke, Thumb
from ..rules import MOST_CHARACTERS

MOST_POINTS = 1000

_Seconds = Annotated[float, Field(ge=0, le=3600)]
_Point = Annotated[list[_Seconds], Field(min_length=3, max_length=3)]


class Action(Message):
    """A person's move. "ink" is a stroke so far, and "stroke" the whole of it, under one `id`.

    A point is x, y and the seconds since its stroke began. `seconds` are those of typing a guess.
    A thumb is `on` the guess at that place. `seen` is the game's time on the page as it began.
    """

    id: Annotated[str, Field(max_length=40)]
    kind: Literal[
        "start", "ink", "stroke", "erase", "highlight", "up", "down", "guess", "?", "pass"
    ]
    points: Annotated[list[_Point], Field(max_length=MOST_POINTS)] = []
    box: Annotated[list[float], Field(min_length=4, max_length=4)] | None = None
    text: Annotated[str, Field(max_length=MOST_CHARACTERS)] = ""
    seconds: _Seconds = 0
    on: Annotated[int, Field(ge=0)] | None = None
    seen: _Seconds | None = None

    @property
    def took(self) -> float:
        return self.points[-1][2] if self.points else self.seconds

    def without(self, count: int) -> "Action":
        """The stroke that goes on from the last of its first `count` points."""
        rest = self.points[max(count - 1, 0) :]
        begun = rest[0][2] if count else 0
        return self.model_copy(update={"points": [[x, y, at - begun] for x, y, at in rest]})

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
