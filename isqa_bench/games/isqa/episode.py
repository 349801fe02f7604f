"""A finished episode of ISQA, as metrics and reports read it, and its stored record."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from isqa_bench.channel.history import MessageHistory
from isqa_bench.channel.transcript import (
    Canvas,
    FixedBoxes,
    SentBoxes,
    SparseInk,
    Transmission,
    WeightedBox,
    pack_transmissions,
    unpack_transmissions,
)
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.store.chunks import Record

from .dataset import Questions, Sample
from .rules import BOX_COST

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, kw_only=True, eq=False)
class Turn:
    """One round: the ink that was added, the answer, and the boxes that were then requested.

    Attributes:
        pixels, ink: The sent pixels' indices in reading order, and their levels from 1 to 255.
        answer, raw_answer: The receiver's answer, after and before it was cleaned.
        boxes: Each box as it arrived: (left, top, right, bottom, weight from 1 to 255).
        altered: The pixels and levels that arrived, under rules that change them on the way.
        message: The message as it was sent, with its kind and its bits. It is None for pixels under
            a budget in pixels with no noise.
    """

    pixels: NDArray[np.int32]
    ink: NDArray[np.uint8]
    answer: str
    raw_answer: str
    boxes: tuple[WeightedBox, ...] = ()
    altered: tuple[NDArray[np.int32], NDArray[np.uint8]] | None = None
    message: Transmission | None = None

    @property
    def delivered(self) -> SparseInk:
        """The pixels and levels that the receiver got."""
        return SparseInk(*(self.altered or (self.pixels, self.ink)))

    @property
    def spent(self) -> int:
        """The round's cost: one for each pixel, and five for each box."""
        return len(self.pixels) + BOX_COST * len(self.boxes)


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode(MessageHistory):
    """The transcript of one episode, with its question and truth. `size` is (height, width)."""

    sample: Sample
    size: tuple[int, int]
    turns: tuple[Turn, ...]
    max_bits: int | None = None
    _data: Callable[[], Questions] | None = None

    def __repr__(self) -> str:
        answered = f", answered {self.answer!r}" if self.turns else ""
        return f"<Episode {self.sample.id}: {self.sample.question!r}{answered}>"

    @property
    def sender_turns(self) -> tuple[Turn, ...]:
        return self.turns

    @property
    def answer(self) -> str:
        """The last answer, which is the one that counts."""
        return self.turns[-1].answer

    @property
    def answer_type(self) -> str:
        """The question's category, such as yes/no."""
        return self.sample.answer_type

    @property
    def scores(self) -> list[float]:
        """The last answer's score from 0 to 1, as a list of one."""
        return [answer_accuracy(self.answer, self.sample)]

    @property
    def unanswered(self) -> bool:
        """Whether the last answer is blank."""
        return not self.answer.strip()

    @property
    def boxes(self) -> list[WeightedBox]:
        """The boxes that were requested in all rounds."""
        return [box for turn in self.turns for box in turn.boxes]

    @property
    def spent(self) -> int:
        """The cost of all rounds, in pixels."""
        return sum(turn.spent for turn in self.turns)

    @property
    def bits(self) -> int:
        """The size of all its messages and requests."""
        return sum(message.bits for message in self.messages())

    def drawings(self) -> list[SparseInk | Transmission]:
        """Return the sender's message in each round."""
        return [turn.message or turn.delivered for turn in self.turns]

    def requests(self) -> list[SentBoxes | FixedBoxes]:
        """Return the request in each round, in the encoding that its budget uses."""
        if self.max_bits:
            return [FixedBoxes(turn.boxes, self.size) for turn in self.turns]
        return [SentBoxes(turn.boxes) for turn in self.turns]

    def messages(self) -> Iterator[SparseInk | Transmission | SentBoxes | FixedBoxes]:
        """Yield each round's drawing and request."""
        for drawing, request in zip(self.drawings(), self.requests(), strict=True):
            yield drawing
            yield request

    def follow_ups(self) -> list[tuple[tuple[WeightedBox, ...], NDArray[np.int32]]]:
        """Return the requested boxes and the sent pixels of each round after the first."""
        return [(earlier.boxes, later.pixels) for earlier, later in pairwise(self.turns)]

    def image(self) -> "Image":
        """Load the image that the sender saw."""
        return self._dataset("image").recent_image(self.sample.image_id).copy()

    def lineup(self, count: int) -> list["Image"]:
        """Return the other images of its image's `kit.block_of` this size. Do not modify them."""
        return self._dataset("lineup").lineup(self.sample.image_id, count)

    def reference(self) -> Canvas:
        """Return the suite's reference drawing of the image, as a canvas [H,W]."""
        return self._dataset("reference").reference(self.sample.image_id).copy()

    def _dataset(self, needed: str) -> Questions:
        if self._data is None:
            raise LookupError(f"this episode was opened without its suite, so it has no {needed}")
        return self._data()


def to_record(episode: Episode) -> Record:
    """Return an episode as it is stored. The arrays hold all rounds' ink, end to end."""
    turns, sample = episode.turns, dict(vars(episode.sample))
    if episode.sample.match == "vqa":
        del sample["match"]  # the default is not part of a record, nor of its digest
    arrays = {
        "pixels": np.concatenate([turn.pixels for turn in turns]),
        "ink": np.concatenate([turn.ink for turn in turns]),
    }
    if turns[0].altered:
        arrays["delivered_pixels"] = np.concatenate([turn.delivered.pixels for turn in turns])
        arrays["delivered_ink"] = np.concatenate([turn.delivered.levels for turn in turns])
    stored_turns = [
        {
            "pixels": len(turn.pixels),
            "answer": turn.answer,
            "raw_answer": turn.raw_answer,
            "boxes": turn.boxes,
            **({"delivered": len(turn.delivered.pixels)} if turn.altered else {}),
        }
        for turn in turns
    ]
    fields, packed = pack_transmissions([turn.message for turn in turns])
    fields |= {"max_bits": episode.max_bits} if episode.max_bits else {}
    fields = {"sample": sample, "size": episode.size, "turns": stored_turns, **fields}
    return Record(id=episode.sample.id, fields=fields, arrays={**arrays, **packed})


def from_record(record: Record, data: Callable[[], Questions] | None = None) -> Episode:
    """Read a stored episode. `data` opens its suite, for its image and its reference drawing."""
    sample, arrays = dict(record.fields["sample"]), record.arrays
    sample.update(answers=tuple(sample["answers"]), relevant=tuple(map(tuple, sample["relevant"])))
    turns, sent, delivered = [], slice(0, 0), slice(0, 0)
    messages = unpack_transmissions(record.fields, arrays)
    for turn, message in zip(record.fields["turns"], messages, strict=True):
        sent, altered = slice(sent.stop, sent.stop + turn["pixels"]), None
        if "delivered" in turn:
            delivered = slice(delivered.stop, delivered.stop + turn["delivered"])
            altered = arrays["delivered_pixels"][delivered], arrays["delivered_ink"][delivered]
        turns.append(
            Turn(
                pixels=arrays["pixels"][sent],
                ink=arrays["ink"][sent],
                answer=turn["answer"],
                raw_answer=turn["raw_answer"],
                boxes=tuple(map(tuple, turn["boxes"])),
                altered=altered,
                message=message,
            )
        )
    height, width = record.fields["size"]
    return Episode(
        sample=Sample(**sample),
        size=(height, width),
        turns=tuple(turns),
        max_bits=record.fields.get("max_bits"),
        _data=data,
    )
