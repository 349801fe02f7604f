"""Words that the drawer has not learnt: the scenes of `icons`, in its own hand where it can."""

from collections.abc import Iterable

from isqa_bench.pictionary import Stroke, View

from ..icons.drawer import IconDrawer, traced
from ..icons.ideas import Placed, ideas
from .artist import Artist
from .points import BLANK, REACH, Line, fitted, lines_of


class Composer(IconDrawer):
    name = "doodler"

    def __init__(self, similarity: str, warm: float, artist: Artist) -> None:
        super().__init__(similarity)
        self.warm, self._artist = warm, artist
        firsts = {word: ideas()[word][0].main for word in artist.words if word in ideas()}
        # An icon shows a learnt word if it has that name, or is all of that word's first scene.
        self._shows = {scene[0].icon: word for word, scene in firsts.items() if len(scene) == 1}
        self._shows |= {word.replace(" ", "_"): word for word in artist.words}

    def strokes(self, scene: Iterable[Placed], view: View) -> list[Stroke]:
        lines: list[Line] = []
        words = []
        for placed in scene:
            if word := self._shows.get(placed.icon):
                own = fitted(self._artist.ending_in(view, word, BLANK, view.rng.getrandbits(32)))
                own[:, :2] *= placed.size / 100 / REACH
                own[:, :2] = (own[:, :2] + [placed.x / 50 - 1, placed.y / 50 - 1]).clip(-1, 1)
                lines += lines_of(own)
                words.append(word)
            else:
                lines += traced(placed, view)
        return self._artist.timed(lines, view, "composed", words)
