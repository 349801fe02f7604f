"""The drawer `doodler`: when it samples a drawing, adds to it or starts again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from torch import nn

from isqa_bench import InputError
from isqa_bench.kit import load_weights
from isqa_bench.pictionary import Erase, Stroke, Thumb, View
from isqa_bench_plugins.pictionary.datasets.quickdraw import canonical_word, fingerprint_source

from ..history import Mark, is_answered, may_erase, since_erasure
from ..icons.drawer import IconDrawer, jittered_lines
from ..icons.scenes import PlacedIcon, scenes
from .data import BLANK, EXTENT, Line, Points, normalise_points, to_lines, to_points
from .model import DoodlerModel, Sampler


class Doodler(nn.Module):
    """Draws the best of `candidates` samples of a word that it was trained on.

    It composes any other word from icons. A guess gets a thumb up from a similarity of `warm`.
    """

    def __init__(
        self,
        words: Sequence[str],
        width: int,
        layers: int,
        seen: int,
        candidates: int,
        temperature: float,
        warm: float,
        similarity: str,
        weights: str,
    ) -> None:
        super().__init__()
        if not 1 <= candidates <= 1000:
            raise InputError(f"drawer.candidates must be from 1 to 1,000, not {candidates}.")
        if not 0 < temperature <= 2:
            raise InputError(
                f"drawer.temperature must be above 0 and at most 2, not {temperature}."
            )
        self.model = DoodlerModel(len(words), width, layers, seen)
        load_weights(self.model, weights)
        self._sampler = Sampler(self.model, words, candidates, temperature)
        self._composer = _SceneComposer(similarity, warm, self._sampler)

    def preflight(self, words: Sequence[str]) -> None:
        self._composer.preflight([word for word in words if not self._knows(word)])

    def react(self, view: View) -> Thumb | None:
        return self._composer.react(view)

    def act(self, view: View) -> Mark | None:
        if not self._knows(view.word or ""):
            return self._composer.act(view)
        if "queue" not in view.memory:
            view.memory["queue"] = self._continue(view, _canvas_points(view))
        elif not view.memory["queue"] and is_answered(view):
            view.memory["queue"] = self._respond(view)
        queue: list[Mark] = view.memory["queue"]
        return queue.pop(0) if queue else None

    def _knows(self, word: str) -> bool:
        return canonical_word(word) in self._sampler.word_ids

    def _respond(self, view: View) -> list[Mark]:
        """Add to the drawing once after a near miss or a "?", and otherwise start again."""
        is_hopeless = self._composer.missed_widely(view) and may_erase(view)
        if not (is_hopeless or view.memory.get("added")):
            view.memory["added"] = True
            if addition := self._continue(view, _canvas_points(view)):
                return list(addition)
        if not may_erase(view):
            return []
        view.memory.update(added=False, attempt=view.memory.get("attempt", 0) + 1)
        return [Erase(), *self._continue(view, BLANK)]

    def _continue(self, view: View, prefix: Points) -> list[Stroke]:
        word = canonical_word(view.word or "")
        points = _sample(self._sampler, view, word, prefix, view.memory.get("attempt", 0))
        return _timed_strokes(self._sampler, view, to_lines(points), "learnt", [word])


class _SceneComposer(IconDrawer):
    """Draws the scenes of `icons`, with a sampled drawing for each icon that shows a known word."""

    name = "doodler"

    def __init__(self, similarity: str, warm: float, sampler: Sampler) -> None:
        super().__init__(similarity)
        self.warm, self._sampler = warm, sampler
        # An icon shows a word if it is the whole of that word's first scene, or has its name.
        first_scenes = {word: scenes()[word][0] for word in sampler.word_ids if word in scenes()}
        self._word_by_icon = {
            scene.main[0].icon: word for word, scene in first_scenes.items() if len(scene.main) == 1
        }
        self._word_by_icon |= {word.replace(" ", "_"): word for word in sampler.word_ids}

    def strokes(self, placed_icons: Iterable[PlacedIcon], view: View) -> list[Stroke]:
        lines: list[Line] = []
        words = []
        for placed in placed_icons:
            if word := self._word_by_icon.get(placed.icon):
                points = _sample(self._sampler, view, word, BLANK, view.rng.getrandbits(32))
                lines += to_lines(_moved_to(placed, points))
                words.append(word)
            else:
                lines += jittered_lines(placed, view)
        return _timed_strokes(self._sampler, view, lines, "composed", words)


def _moved_to(placed: PlacedIcon, points: Points) -> Points:
    """Scale and shift a drawing to an icon's place."""
    moved = normalise_points(points)
    moved[:, :2] *= placed.size / 100 / EXTENT
    moved[:, :2] = (moved[:, :2] + [placed.x / 50 - 1, placed.y / 50 - 1]).clip(-1, 1)
    return moved


def _sample(sampler: Sampler, view: View, word: str, prefix: Points, attempt: int) -> Points:
    """Continue a drawing, in a different way for each episode and each attempt in it."""
    guesses = [guess.text or "" for guess in view.guesses]
    return sampler.best_continuation(word, prefix, guesses, (_episode_seed(view), attempt))


def _timed_strokes(
    sampler: Sampler, view: View, lines: Sequence[Line], way: str, words: Sequence[str]
) -> list[Stroke]:
    """Give lines a person's timing.

    The first stroke's `source` names the reference drawings from which these `words` were learned,
    so that metrics can leave them out.
    """
    if not lines:
        return []
    timing, seen = sampler.model.tempo, sampler.model.seen.cpu().numpy()
    pace = timing.sample_pace(np.random.default_rng(_episode_seed(view)))
    rng = np.random.default_rng([_episode_seed(view), *np.asarray(lines[0][0], int)])
    first, *others = timing.sample_strokes(lines, pace, rng)
    fingerprints = seen[np.isin(seen[:, 0], [sampler.word_ids[word] for word in words]), 1]
    source = list(map(fingerprint_source, fingerprints))
    return [replace(first, pause=first.pause if view.marks else 0, way=way, source=source), *others]


def _episode_seed(view: View) -> int:
    """Return one seed for the episode, so that compared teams see the same drawings at first.

    Every call advances `view.rng`, so adding or removing a call changes the transcripts.
    """
    return int(view.memory.setdefault("seed", view.rng.getrandbits(64)))


def _canvas_points(view: View) -> Points:
    """Return the strokes since the last erasure, as one drawing."""
    marks = reversed(since_erasure(view.marks))
    return to_points(mark.points for mark in marks if mark.points is not None)
