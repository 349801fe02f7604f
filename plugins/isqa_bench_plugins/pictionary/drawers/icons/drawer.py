"""The drawer `icons`: draw a scene, then add to it, highlight it or start another."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from isqa_bench.pictionary import Erase, Highlight, Stroke, Thumb, View, normalise
from isqa_bench_plugins.common.similarity import SIMILAR, similarity_of

from ..history import Mark, is_answered, may_erase, replies
from .scenes import PlacedIcon, Scene, icons, parse_scene, scenes

log = logging.getLogger(__name__)

_PAUSE = 0.1  # seconds between strokes
_MAX_SHIFT, _MAX_TILT = 0.015, 0.04  # as a fraction of the canvas, and in radians
_NEAREST_ICONS = 3


@dataclass
class _Plan:
    """One episode's untried scenes, its queue of moves, and the hints left for this picture."""

    scenes: list[Scene]
    queue: list[Mark] = field(default_factory=list)
    hints: list[list[Mark]] = field(default_factory=list)


class IconDrawer:
    """Draws a word's scenes in turn. A word with no scene gets the icons with the nearest names."""

    name = "icons"
    warm = SIMILAR  # the similarity to the word from which a guess gets a thumb up

    def __init__(self, similarity: str) -> None:
        self._similarity = similarity_of(similarity, "drawer")

    def preflight(self, words: Sequence[str]) -> None:
        if unknown := [word for word in words if normalise(word) not in scenes()]:
            nearest = (f"{word} as {self._scenes_for(word)[0].main[0].icon}" for word in unknown)
            log.warning(
                "%s has no scene for %d word(s), and draws the icons with the nearest names: %s.",
                self.name,
                len(unknown),
                ", ".join(nearest),
            )

    def react(self, view: View) -> Thumb | None:
        return Thumb(self._is_near_miss(view)) if view.guesses else None

    def act(self, view: View) -> Mark | None:
        plan: _Plan | None = view.memory.get("plan")
        if plan is None:
            plan = view.memory["plan"] = _Plan(list(self._scenes_for(view.word or "")))
            self._start_scene(plan, view)
        elif not plan.queue and is_answered(view):
            self._respond(plan, view)
        return plan.queue.pop(0) if plan.queue else None

    def missed_widely(self, view: View) -> bool:
        """Return whether the last reply to the finished picture was a guess far from the word."""
        events = replies(view)
        return bool(events) and events[-1].kind == "guess" and not self._is_near_miss(view)

    def strokes(self, placed_icons: Iterable[PlacedIcon], view: View) -> list[Stroke]:
        """Return the strokes that draw these icons."""
        lines = (line for placed in placed_icons for line in jittered_lines(placed, view))
        return [Stroke(line, pause=_PAUSE) for line in lines]

    def _respond(self, plan: _Plan, view: View) -> None:
        """Queue a hint after a near miss or a "?", and another scene after a wide miss."""
        may_restart = plan.scenes and may_erase(view)
        if plan.hints and not (self.missed_widely(view) and may_restart):
            plan.queue = plan.hints.pop(0)
        elif may_restart:
            self._start_scene(plan, view)
            plan.queue.insert(0, Erase())

    def _start_scene(self, plan: _Plan, view: View) -> None:
        """Queue the next scene. Its hints are its additions, then a highlight of its first icon."""
        scene = plan.scenes.pop(0)
        plan.queue = list(self.strokes(scene.main, view))
        plan.hints = [list(self.strokes(scene.additions, view))] if scene.additions else []
        if len(scene.main) > 1:
            first = scene.main[0]
            box = np.array([first.x, first.y] * 2) + first.size * np.array([-0.6, -0.6, 0.6, 0.6])
            plan.hints.append([Highlight(tuple((box / 100).clip(0, 1) * view.size))])

    def _is_near_miss(self, view: View) -> bool:
        return self._similarity(view.guesses[-1].text or "", view.word or "") >= self.warm

    def _scenes_for(self, word: str) -> list[Scene]:
        if known := scenes().get(normalise(word)):
            return known
        names = [name for name in icons() if name.islower()]  # the others are code points
        embeddings = self._similarity.embeddings([name.replace("_", " ") for name in names])
        order = np.argsort(-(embeddings @ self._similarity.embeddings([word])[0]), kind="stable")
        return [parse_scene(names[index]) for index in order[:_NEAREST_ICONS]]


def jittered_lines(placed: PlacedIcon, view: View) -> list[NDArray[np.float64]]:
    """Return an icon's lines in the canvas's pixels, with a small random tilt and shift."""
    tilt = view.rng.uniform(-_MAX_TILT, _MAX_TILT)
    rotation = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    centre = np.array([placed.x, placed.y]) / 100
    shifted = centre + np.array([view.rng.uniform(-_MAX_SHIFT, _MAX_SHIFT) for _ in range(2)])
    lines = (((line - centre) @ rotation + shifted).clip(0, 1) for line in placed.lines())
    return [(line * view.size).round(1) for line in lines]
