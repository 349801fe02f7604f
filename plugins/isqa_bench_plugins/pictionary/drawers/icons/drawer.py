"""The drawer `icons`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from isqa_bench.pictionary import Erase, Event, Highlight, Stroke, Thumb, View, normalise
from isqa_bench_plugins.common.similarity import SIMILAR, similarity_of

from .ideas import Idea, Placed, icons, ideas, parse

log = logging.getLogger(__name__)

_PATIENCE = 12  # seconds for which a finished picture may get no reply
_TOO_LATE = 15  # seconds before the end, from when nothing is erased
_LIFT = 0.1  # seconds between strokes
_WOBBLE, _TILT = 0.015, 0.04  # of the canvas, and in radians
_NEAREST = 3

Move = Stroke | Erase | Highlight


@dataclass
class _Plan:
    """`helps` are what may still be done for the picture in hand, and `others` what may follow."""

    others: list[Idea]
    coming: list[Move] = field(default_factory=list)
    helps: list[list[Move]] = field(default_factory=list)


class IconDrawer:
    """For a word that it has no ideas about, it draws the icons whose names are nearest."""

    name = "icons"
    warm = SIMILAR  # the likeness of a guess to the word, from which its thumb is up

    def __init__(self, similarity: str) -> None:
        self._similarity = similarity_of(similarity, "drawer")

    def preflight(self, words: Sequence[str]) -> None:
        if strange := [each for each in words if normalise(each) not in ideas()]:
            nearest = (f"{each} as {self._ideas(each)[0].main[0].icon}" for each in strange)
            log.warning(
                "%s has no scene for %d word(s), and draws the icons with the nearest names: %s.",
                *(self.name, len(strange), ", ".join(nearest)),
            )

    def react(self, view: View) -> Thumb | None:
        return Thumb(self._is_warm(view)) if view.guesses else None

    def act(self, view: View) -> Move | None:
        if "plan" not in view.memory:
            view.memory["plan"] = _Plan(list(self._ideas(view.word or "")))
            self._begin(view)
        elif not view.memory["plan"].coming and is_answered(view):
            self._go_on(view)
        coming: list[Move] = view.memory["plan"].coming
        return coming.pop(0) if coming else None

    def missed_widely(self, view: View) -> bool:
        """Whether the last reply to the finished picture was a guess that gets a thumb down."""
        replies = _replies(view)
        return bool(replies) and replies[-1].kind == "guess" and not self._is_warm(view)

    def strokes(self, scene: Iterable[Placed], view: View) -> list[Stroke]:
        return [Stroke(line, pause=_LIFT) for placed in scene for line in traced(placed, view)]

    def _go_on(self, view: View) -> None:
        """A near miss or a "?" gets more of this picture, and a wide miss gets another."""
        plan = view.memory["plan"]
        may_change = plan.others and may_erase(view)
        if plan.helps and not (self.missed_widely(view) and may_change):
            plan.coming = plan.helps.pop(0)
        elif may_change:
            self._begin(view)
            plan.coming.insert(0, Erase())

    def _begin(self, view: View) -> None:
        plan: _Plan = view.memory["plan"]
        idea = plan.others.pop(0)
        plan.coming = [*self.strokes(idea.main, view)]
        plan.helps = [[*self.strokes(idea.more, view)]] if idea.more else []
        if len(idea.main) > 1:
            first = idea.main[0]
            box = np.array([first.x, first.y] * 2) + first.size * np.array([-0.6, -0.6, 0.6, 0.6])
            plan.helps.append([Highlight(tuple((box / 100).clip(0, 1) * view.size))])

    def _is_warm(self, view: View) -> bool:
        return self._similarity(view.guesses[-1].text or "", view.word or "") >= self.warm

    def _ideas(self, word: str) -> list[Idea]:
        if known := ideas().get(normalise(word)):
            return known
        names = [each for each in icons() if each.islower()]
        labels = self._similarity.embeddings([each.replace("_", " ") for each in names])
        order = np.argsort(-(labels @ self._similarity.embeddings([word])[0]), kind="stable")
        return [parse(names[each]) for each in order[:_NEAREST]]


def is_answered(view: View) -> bool:
    """Whether the finished picture has had a reply, or has waited for one long enough."""
    return bool(_replies(view)) or view.time >= view.marks[-1].end + _PATIENCE


def since_erasure(marks: Sequence[Event]) -> list[Event]:
    """The marks of the picture in hand, latest first."""
    return [*takewhile(lambda each: each.kind != "erase", reversed(marks))]


def may_erase(view: View) -> bool:
    return view.time < view.rules.seconds - _TOO_LATE


def _replies(view: View) -> list[Event]:
    finished = view.marks[-1].end
    return [each for each in view.events if each.role == "guesser" and each.start >= finished]


def traced(placed: Placed, view: View) -> list[NDArray[np.float64]]:
    """An icon's lines on the canvas. No hand draws a thing twice alike."""
    tilt = view.rng.uniform(-_TILT, _TILT)
    turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    centre = np.array([placed.x, placed.y]) / 100
    moved = centre + np.array([view.rng.uniform(-_WOBBLE, _WOBBLE) for _ in "xy"])
    lines = (((line - centre) @ turn + moved).clip(0, 1) for line in placed.strokes())
    return [(each * view.size).round(1) for each in lines]
