"""The referential game's roles: what each agent sees of a batch of B episodes, and what it returns.

Pictures and canvases run from 0 to 1, and 1 is white. A move's `state` comes back in that agent's
next view. A plugin need not inherit from the Protocols here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, cast

from isqa_bench.channel.messages import Strokes
from isqa_bench.channel.views import SenderView, View

if TYPE_CHECKING:
    from torch import Tensor


class _LazyTensor:
    """A dataclass field that may be given as a function, which is called when it is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: object, owner: type | None = None) -> Tensor | None:
        if view is None:
            return None  # the field's default
        if callable(vars(view)[self._name]):
            vars(view)[self._name] = vars(view)[self._name]()
        return cast("Tensor | None", vars(view)[self._name])

    def __set__(self, view: object, value: Tensor | Callable[[], Tensor] | None) -> None:
        vars(view)[self._name] = value


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What both agents are told after a trial of repeated reference.

    Attributes:
        canvas: The sketch [B,1,H,W], as the sender drew it or as the picker received it.
        target_id, picked_id: The right picture and the one that was picked [B], by numbers that
            stay the same throughout a pair's trials. A timeout picks -1.
    """

    canvas: Tensor
    target_id: Tensor
    picked_id: Tensor

    @property
    def right(self) -> Tensor:
        """Whether each pick [B] was right."""
        return self.picked_id == self.target_id


@dataclass(frozen=True, kw_only=True)
class StrokeView(SenderView):
    """What a sender sees: a `SenderView` with no boxes, and how many `strokes` it may draw now.

    Under the rule `context`, distractors[B,K-1,3,H,W] are the wrong candidates. They take memory
    only if they are read.

    In repeated reference, `history` holds the outcome of each earlier trial, and target_id[B] and
    distractor_ids[B,K-1] number the pictures as it does. For a sender that requires "recordings",
    `recorded` holds the SVG that a person drew in each of these trials.
    """

    strokes: int = 0
    distractors: _LazyTensor = _LazyTensor()
    history: tuple[Outcome, ...] = ()
    target_id: Tensor | None = None
    distractor_ids: Tensor | None = None
    recorded: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class PickerView(View):
    """What a picker sees: canvas[B,1,H,W], and candidates[B,K] as indices into pictures[N,3,H,W].

    Episodes share pictures, so encode `pictures` once and then index the result. The canvas
    is in colour, and `text` is filled in, as for ISQA's `ReceiverView`.

    In repeated reference, `history` holds the outcome of each trial that this picker has played,
    and candidate_ids[B,K] numbers the candidates as it does.
    """

    canvas: Tensor
    pictures: Tensor
    candidates: Tensor
    text: Sequence[str] = ()
    history: tuple[Outcome, ...] = ()
    candidate_ids: Tensor | None = None


@dataclass(frozen=True, kw_only=True)
class Pick:
    """A picker's move: scores[B,K], of which the highest is picked unless wait[B] is true.

    Training treats the scores as logits. To wait in the last round is a timeout.
    """

    scores: Tensor
    wait: Tensor | None = None
    state: object = None


class StrokeSender(Protocol):
    """A sender that draws strokes.

    It `requires` "strokes", which lets it play only here or under `--max-bits`. One that fits any
    budget, with `kit.select_strokes`, needs no such declaration.

        @SENDERS.register_module("cross")
        class Cross:
            requires = ("strokes",)

            def draw(self, view):
                lines = view.image.new_tensor([[[0, 0], [1, 1]], [[0, 1], [1, 0]]])
                return Strokes(points=lines[: view.strokes].expand(len(view.image), -1, -1, -1))
    """

    def draw(self, view: StrokeView, /) -> Strokes:
        """Return at most `view.strokes` strokes for each of `view.image[B,3,H,W]`."""


class Picker(Protocol):
    """The agent that sees the sketch and the candidates, and picks one or waits for more.

    This one picks the candidate whose lines the sketch covers best:

        @registry("picker").register_module("overlap")
        class Overlap:
            def pick(self, view):
                lines = kit.line_drawing(view.pictures).flatten(1)
                shared = (1 - view.canvas).flatten(1) @ lines.T
                return Pick(scores=shared.gather(1, view.candidates))
    """

    def pick(self, view: PickerView, /) -> Pick:
        """Return a score for each of `view.candidates`."""
