"""One finished game of a group, and its stored record."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.store.chunks import Record

from ..isqa.episode import Episode
from ..isqa.records import from_record, to_record
from .dataset import Picture, Pictures


@dataclass(frozen=True, kw_only=True, eq=False)
class Meeting:
    """`games` holds ISQA's transcript for each receiver: the ink that it saw, and its own moves."""

    sample: Picture
    games: tuple[Episode, ...]
    private: bool
    _data: Callable[[], Pictures] | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.games[0].size

    @property
    def canvases(self) -> tuple[Episode, ...]:
        """A game for each canvas. A shared one is whole in the game that went on longest."""
        return self.games if self.private else (max(self.games, key=lambda e: len(e.turns)),)

    @property
    def spent(self) -> int:
        """Each canvas's pixels once, and every receiver's boxes."""
        ink = [sum(len(turn.pixels) for turn in each.turns) for each in self.games]
        return sum(each.spent for each in self.games) - (0 if self.private else sum(ink) - max(ink))

    @cached_property
    def scores(self) -> list[float]:
        """Each receiver's, from 0 to 1."""
        return [answer_accuracy(each.answer, each.sample) for each in self.games]

    def canvas(self) -> NDArray[np.float32]:
        """The final sketch [H,W]. Of private ones, it is the first receiver's."""
        return self.canvases[0].canvas()

    def image(self) -> Image:
        return self._pictures().image(self.sample.id).copy()

    def lineup(self, count: int) -> list[Image]:
        """The other pictures of its own one's block of so many. They are shared, not copies."""
        pictures = self._pictures()
        block = pictures.suite.block_of(self.sample, count)
        return [pictures.image(each.id) for each in block if each != self.sample]

    def _pictures(self) -> Pictures:
        if self._data is None:
            raise LookupError("this episode was opened without its suite, so it has no image")
        return self._data()


def encode(meeting: Meeting) -> Record:
    records = [*map(to_record, meeting.games)]
    return Record(
        id=meeting.sample.id,
        fields={
            "unit": meeting.sample.id,
            "private": meeting.private,
            "games": [each.fields for each in records],
        },
        arrays={f"{k}{n}": e for n, own in enumerate(records) for k, e in own.arrays.items()},
    )


def decode(record: Record, data: Callable[[], Pictures] | None) -> Meeting:
    def game(number: int) -> Episode:
        named = ((key.removesuffix(str(number)), each) for key, each in record.arrays.items())
        arrays = {key: each for key, each in named if not key[-1].isdigit()}
        return from_record(
            Record(id=record.id, fields=record.fields["games"][number], arrays=arrays)
        )

    games = tuple(map(game, range(len(record.fields["games"]))))
    private = record.fields["private"]
    return Meeting(sample=Picture(record.id), games=games, private=private, _data=data)
