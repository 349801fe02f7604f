"""What each player sees of a batch of B games, and what it must do. 1 is white."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, cast

from torch import Tensor

from isqa_bench.channel.views import SenderView

from .moves import Pick, Strokes


class _OnFirstUse:
    """A dataclass field that may be given as a function, which is called when it is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: object, owner: type | None = None) -> Tensor | None:
        if view is None:
            return None  # the field's default
        if callable(vars(view)[self._name]):
            vars(view)[self._name] = vars(view)[self._name]()
        return cast(Tensor | None, vars(view)[self._name])

    def __set__(self, view: object, value: Tensor | Callable[[], Tensor] | None) -> None:
        vars(view)[self._name] = value


@dataclass(frozen=True, kw_only=True)
class StrokeView(SenderView):
    """ISQA's view, with no boxes, and how many `strokes` may be drawn in this round.

    Under the rule `context`, distractors[B,K-1,3,H,W] are the candidates that are wrong. They take
    memory only if they are read.
    """

    strokes: int
    distractors: _OnFirstUse = _OnFirstUse()


@dataclass(frozen=True, kw_only=True)
class PickerView:
    """canvas[B,1,H,W], and each game's candidates[B,K] as rows of pictures[N,3,H,W].

    Games share pictures, so encode `pictures` once and then index. `round` counts from 1, and
    seed[B] differs by game and round.
    """

    canvas: Tensor
    pictures: Tensor
    candidates: Tensor
    round: int
    rounds: int
    seed: Tensor
    state: object = None


class StrokeSender(Protocol):
    """A sender that `requires` "strokes", and so plays only this game.

    @SENDERS.register_module("cross")
    class Cross:
        requires = ("strokes",)

        def draw(self, view):
            lines = view.image.new_tensor([[[0, 0], [1, 1]], [[0, 1], [1, 0]]])
            return Strokes(points=lines[: view.strokes].expand(len(view.image), -1, -1, -1))
    """

    def draw(self, view: StrokeView, /) -> Strokes:
        """At most `view.strokes` strokes for each of `view.image[B,3,H,W]`."""


class Picker(Protocol):
    """Sees the sketch and the candidates, and picks one or waits for more.

    @registry("picker").register_module("overlap")
    class Overlap:
        def pick(self, view):
            lines = kit.line_drawing(view.pictures).flatten(1)
            shared = (1 - view.canvas).flatten(1) @ lines.T
            return Pick(scores=shared.gather(1, view.candidates))
    """

    def pick(self, view: PickerView, /) -> Pick:
        """A score for each of `view.candidates`."""
