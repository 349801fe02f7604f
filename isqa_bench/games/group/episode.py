"""A finished episode of the group game, as metrics and reports read it, and its stored record."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from isqa_bench.channel.transcript import (
    Canvas,
    FixedBoxes,
    SentBoxes,
    SparseInk,
    Transmission,
    WeightedBox,
)
from isqa_bench.store.chunks import Record

from ..isqa.episode import (
    Episode as IsqaEpisode,
    from_record as isqa_from_record,
    to_record as isqa_to_record,
)
from .dataset import GroupDataset, Picture


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode:
    """The transcript of one picture's play.

    Attributes:
        games: An ISQA episode for each receiver, with the ink that it saw, and its own answers and
            boxes.
        private: Whether each receiver had a canvas of its own.
    """

    sample: Picture
    games: tuple[IsqaEpisode, ...]
    private: bool
    _data: Callable[[], GroupDataset] | None = None

    @property
    def size(self) -> tuple[int, int]:
        """The canvas's (height, width)."""
        return self.games[0].size

    @property
    def canvases(self) -> tuple[IsqaEpisode, ...]:
        """One ISQA episode per canvas. For a shared canvas, the longest, which has all the ink."""
        return self.games if self.private else (max(self.games, key=lambda game: len(game.turns)),)

    @property
    def spent(self) -> int:
        """The cost of each canvas's pixels, counted once, and of every receiver's boxes."""
        total = sum(game.spent for game in self.games)
        if self.private:
            return total
        pixels = [sum(len(turn.pixels) for turn in game.turns) for game in self.games]
        return total - sum(pixels) + max(pixels)

    @cached_property
    def scores(self) -> list[float]:
        """Each receiver's score, from 0 to 1."""
        return [score for game in self.games for score in game.scores]

    @property
    def unanswered(self) -> int:
        """How many receivers' last answers are blank."""
        return sum(game.unanswered for game in self.games)

    @property
    def answer_type(self) -> None:
        """None, since its questions are of several types."""
        return None

    @property
    def is_sketch(self) -> bool:
        """Whether only pixels and strokes were sent, so that pixel costs and judges apply."""
        return all(canvas.is_sketch for canvas in self.canvases)

    def drawings(self) -> list[SparseInk | Transmission]:
        """Return the sender's messages on each canvas, counted once."""
        return [drawing for canvas in self.canvases for drawing in canvas.drawings()]

    def messages(self) -> list[SparseInk | Transmission | SentBoxes | FixedBoxes]:
        """Return the sender's messages, and every receiver's requests."""
        return [*self.drawings(), *(request for game in self.games for request in game.requests())]

    def originals(self) -> dict[str, bytes]:
        """Return the sender's files by suffix. With private canvases, they are the first's."""
        return self.canvases[0].originals()

    def follow_ups(self) -> Iterator[tuple[list[WeightedBox], NDArray[np.int32]]]:
        """Yield the requested boxes and the sent pixels of each drawing after a canvas's first."""
        for canvas in self.canvases:
            askers = [canvas] if self.private else self.games
            for round, turn in enumerate(canvas.turns[1:], start=1):
                requests = (game.turns[round - 1] for game in askers if len(game.turns) >= round)
                yield [box for request in requests for box in request.boxes], turn.pixels

    def canvas(self) -> Canvas:
        """Return the final sketch [H,W]. With private canvases, it is the first receiver's."""
        return self.canvases[0].canvas()

    def image(self) -> Image:
        """Load the image that the sender saw."""
        return self._dataset().image(self.sample.id).copy()

    def lineup(self, count: int) -> list[Image]:
        """Return the distractors: the rest of its block of `count` images. Do not modify them."""
        dataset = self._dataset()
        block = dataset.suite.block_of(self.sample, count)
        return [dataset.image(picture.id) for picture in block if picture != self.sample]

    def _dataset(self) -> GroupDataset:
        if self._data is None:
            raise LookupError("this episode was opened without its suite, so it has no image")
        return self._data()


def to_record(episode: Episode) -> Record:
    """Return an episode as it is stored. Each receiver's arrays have its number as a suffix."""
    records = [isqa_to_record(game) for game in episode.games]
    fields = {
        "unit": episode.sample.id,
        "private": episode.private,
        "games": [record.fields for record in records],
    }
    arrays = {
        f"{name}{number}": array
        for number, record in enumerate(records)
        for name, array in record.arrays.items()
    }
    return Record(id=episode.sample.id, fields=fields, arrays=arrays)


def from_record(record: Record, data: Callable[[], GroupDataset] | None = None) -> Episode:
    """Read a stored episode. `data` opens its suite, for its image."""
    games = []
    for number, fields in enumerate(record.fields["games"]):
        # Keep only this receiver's arrays, without their suffix.
        renamed = {name.removesuffix(str(number)): array for name, array in record.arrays.items()}
        arrays = {name: array for name, array in renamed.items() if not name[-1].isdigit()}
        games.append(isqa_from_record(Record(id=record.id, fields=fields, arrays=arrays)))
    private = record.fields["private"]
    return Episode(sample=Picture(record.id), games=tuple(games), private=private, _data=data)
