"""A finished episode of the referential game, as metrics read it, and its stored record."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from isqa_bench.channel.history import MessageHistory
from isqa_bench.channel.transcript import (
    Canvas,
    SentStrokes,
    SparseInk,
    Transmission,
    pack_transmissions,
    unpack_transmissions,
)
from isqa_bench.data.blocks import block_of
from isqa_bench.store.chunks import Record
from isqa_bench_registry.errors import NotApplicable

from .dataset import ReferentialDataset
from .galleries import Picture, Trial


@dataclass(frozen=True, kw_only=True, eq=False)
class Turn:
    """The drawing that was sent in one round.

    Attributes:
        strokes: Its points [S,P,2], from 0 to 255, or None for a drawing of pixels.
        pixels: How many pixels were sent or, by strokes, newly inked.
        delivered: The ink that arrived: its pixels' indices in reading order, and their levels.
        message: The message as it was sent, with its kind and its bits. It is None for pixels and
            strokes, unless there is noise or a budget in bits.
    """

    strokes: NDArray[np.uint8] | None
    pixels: int
    delivered: SparseInk
    message: Transmission | None = None

    @property
    def stroke_count(self) -> int:
        """The number of its strokes. In an SVG, segments that join end to start are one stroke."""
        if self.strokes is None or not len(self.strokes):
            return 0
        if not (self.message and self.message.kind == "svg"):
            return len(self.strokes)
        return 1 + int((self.strokes[1:, 0] != self.strokes[:-1, -1]).any(1).sum())


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode(Trial, MessageHistory):
    """A trial with its transcript. `pick` is None after a timeout. `size` is (height, width).

    In repeated reference, `repetition` names the trial's place, as in "2" or "control 8".
    """

    size: tuple[int, int]
    turns: tuple[Turn, ...]
    pick: int | None
    discount: float
    max_bits: int | None = None
    stroke_cost: float = 0
    repetition: str = ""
    _data: Callable[[], ReferentialDataset] | None = None

    def __repr__(self) -> str:
        return f"<Episode {self.sample.id}: {self.outcome}>"

    @property
    def right(self) -> bool:
        """Whether the right candidate was picked."""
        return self.pick == self.answer

    @property
    def outcome(self) -> str:
        """How it ended: "right", "wrong" or "timeout"."""
        if self.pick is None:
            return "timeout"
        return "right" if self.right else "wrong"

    @property
    def reward(self) -> float:
        """The pick's 1 or -1 (0 for a timeout), discounted for waiting, minus the strokes' cost."""
        sign = {"right": 1, "wrong": -1, "timeout": 0}[self.outcome]
        cost = self.stroke_cost * sum(turn.stroke_count for turn in self.turns)
        return sign * self.discount ** (len(self.turns) - 1) - cost

    @property
    def trials(self) -> Sequence["Episode"]:
        """Its trials in order, which outside repeated reference are only itself."""
        return (self,)

    @property
    def target(self) -> Picture:
        """The picture that the sender saw."""
        return self.sample

    @property
    def strokes_used(self) -> int:
        """The strokes of all rounds. A metric that reads it is null for other kinds of message."""
        if any(turn.strokes is None and turn.pixels for turn in self.turns) or not self.is_sketch:
            raise NotApplicable("the sender did not draw strokes")
        return sum(turn.stroke_count for turn in self.turns)

    @property
    def spent(self) -> int:
        """The pixels of all rounds."""
        return sum(turn.pixels for turn in self.turns)

    @property
    def has_images(self) -> bool:
        """Whether it was opened with its suite, and so can load pictures."""
        return self._data is not None

    @property
    def sender_turns(self) -> tuple[Turn, ...]:
        return self.turns

    def drawings(self) -> Iterator[SparseInk | SentStrokes | Transmission]:
        """Yield the sender's message in each round."""
        for turn in self.turns:
            plain = turn.delivered if turn.strokes is None else SentStrokes(turn.strokes)
            yield turn.message or plain

    messages = drawings  # The picker sends nothing.

    def _strokes_by_round(self) -> list[NDArray[np.uint8]]:
        return [turn.strokes for turn in self.turns if turn.strokes is not None]

    def image(self, picture: Picture | None = None) -> Image:
        """Load one of the candidates, or by default the picture that the sender saw."""
        return self._dataset().image(picture or self.target)

    def reference(self) -> Canvas:
        """Return the line drawing of the sender's picture, as a canvas [H,W]."""
        from isqa_bench.channel.batches import stack_images
        from isqa_bench.channel.lines import line_drawing

        return (1 - line_drawing(stack_images([self._dataset().pixels(self.target)])))[0, 0].numpy()

    def lineup(self, count: int) -> list[Image]:
        """Return the other pictures of the target's `kit.block_of` this size."""
        dataset = self._dataset()
        block = block_of(dataset.suite.samples(None), self.sample, count)
        return [dataset.image(picture) for picture in block if picture != self.sample]

    def _dataset(self) -> ReferentialDataset:
        if self._data is None:
            raise LookupError("this episode was opened without its suite, so it has no pictures")
        return self._data()


def to_record(episode: Episode) -> Record:
    """Return an episode as it is stored. Its ink is kept too, so no later rasteriser changes it."""
    turns = episode.turns
    strokes = (turn.strokes.ravel() for turn in turns if turn.strokes is not None)
    arrays = {
        "pixels": np.concatenate([turn.delivered.pixels for turn in turns]),
        "ink": np.concatenate([turn.delivered.levels for turn in turns]),
        "strokes": np.concatenate([np.empty(0, np.uint8), *strokes]),
    }
    fields = {
        "unit": episode.gallery,
        "sample": astuple(episode.sample),
        "candidates": [astuple(picture) for picture in episode.candidates],
        "answer": episode.answer,
        "pick": episode.pick,
        "size": episode.size,
        "discount": episode.discount,
        "turns": [
            {
                "pixels": turn.pixels,
                "delivered": len(turn.delivered.pixels),
                "strokes": None if turn.strokes is None else turn.strokes.shape,
            }
            for turn in turns
        ],
    }
    messages, packed = pack_transmissions([turn.message for turn in turns])
    messages |= {"max_bits": episode.max_bits} if episode.max_bits else {}
    optional = {"stroke_cost": episode.stroke_cost, "repetition": episode.repetition}
    fields |= {key: value for key, value in optional.items() if value}
    return Record(id=episode.sample.id, fields={**fields, **messages}, arrays={**arrays, **packed})


def from_record(record: Record, data: Callable[[], ReferentialDataset] | None = None) -> Episode:
    """Read a stored episode. `data` opens its suite, for its pictures."""
    fields, arrays = record.fields, record.arrays
    turns, ink_span, stroke_span = [], slice(0, 0), slice(0, 0)
    for turn, message in zip(fields["turns"], unpack_transmissions(fields, arrays), strict=True):
        ink_span, strokes = slice(ink_span.stop, ink_span.stop + turn["delivered"]), None
        if shape := turn["strokes"]:
            stroke_span = slice(stroke_span.stop, stroke_span.stop + math.prod(shape))
            strokes = arrays["strokes"][stroke_span].reshape(shape)
        delivered = SparseInk(arrays["pixels"][ink_span], arrays["ink"][ink_span])
        turns.append(
            Turn(strokes=strokes, pixels=turn["pixels"], delivered=delivered, message=message)
        )
    height, width = fields["size"]
    return Episode(
        sample=Picture(*fields["sample"]),
        candidates=tuple(Picture(*picture) for picture in fields["candidates"]),
        answer=fields["answer"],
        gallery=fields["unit"],
        size=(height, width),
        turns=tuple(turns),
        pick=fields["pick"],
        discount=fields["discount"],
        max_bits=fields.get("max_bits"),
        stroke_cost=fields.get("stroke_cost", 0),
        repetition=fields.get("repetition", ""),
        _data=data,
    )
