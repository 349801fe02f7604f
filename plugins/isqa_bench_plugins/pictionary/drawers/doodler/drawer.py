"""The drawer `doodler`."""

from collections.abc import Sequence

from torch import nn

from isqa_bench import InputError
from isqa_bench.kit import load_weights
from isqa_bench.pictionary import Erase, Stroke, Thumb, View
from isqa_bench_plugins.pictionary.datasets.quickdraw import our_word

from ..icons.drawer import Move, is_answered, may_erase, since_erasure
from .artist import Artist
from .points import BLANK, Points, lines_of, points_of
from .scenes import Composer
from .skills import Skills


class Doodler(nn.Module):
    """It keeps the best of `candidates` drawings. Its thumb is up from a cosine of `warm`."""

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
        self.skills = Skills(len(words), width, layers, seen)
        load_weights(self.skills, weights)
        self._artist = Artist(self.skills, words, candidates, temperature)
        self._composer = Composer(similarity, warm, self._artist)

    def preflight(self, words: Sequence[str]) -> None:
        self._composer.preflight([e for e in words if our_word(e) not in self._artist.words])

    def react(self, view: View) -> Thumb | None:
        return self._composer.react(view)

    def act(self, view: View) -> Move | None:
        if our_word(view.word or "") not in self._artist.words:
            return self._composer.act(view)
        if "coming" not in view.memory:
            view.memory["coming"] = self._go_on(view, _canvas(view))
        elif not view.memory["coming"] and is_answered(view):
            view.memory["coming"] = self._answer(view)
        coming: list[Move] = view.memory["coming"]
        return coming.pop(0) if coming else None

    def _answer(self, view: View) -> list[Move]:
        """A drawing gets one addition, after a near miss or a "?". Otherwise it starts again."""
        hopeless = self._composer.missed_widely(view) and may_erase(view)
        if not (hopeless or view.memory.get("added")):
            view.memory["added"] = True
            if addition := self._go_on(view, _canvas(view)):
                return [*addition]
        if not may_erase(view):
            return []
        view.memory.update(added=False, attempt=view.memory.get("attempt", 0) + 1)
        return [Erase(), *self._go_on(view, BLANK)]

    def _go_on(self, view: View, drawn: Points) -> list[Stroke]:
        word = our_word(view.word or "")
        ending = self._artist.ending_in(view, word, drawn, view.memory.get("attempt", 0))
        return self._artist.timed(lines_of(ending), view, "learnt", [word])


def _canvas(view: View) -> Points:
    """The strokes since the last erasure."""
    marks = since_erasure(view.marks)
    return points_of(each.points for each in reversed(marks) if each.points is not None)
