"""Episodes as stored records."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from isqa_bench.store.chunks import Record

from .episode import Episode, Turn
from .samples import Sample

if TYPE_CHECKING:
    from .dataset import Questions


def to_record(episode: Episode) -> Record:
    turns, sample = episode.turns, dict(vars(episode.sample))
    if episode.sample.match == "vqa":
        del sample["match"]  # the default is no part of a record, nor of its digest
    arrays = {
        "pixels": np.concatenate([turn.pixels for turn in turns]),
        "ink": np.concatenate([turn.ink for turn in turns]),
    }
    if turns[0].altered:
        arrays["delivered_pixels"] = np.concatenate([turn.delivered[0] for turn in turns])
        arrays["delivered_ink"] = np.concatenate([turn.delivered[1] for turn in turns])
    return Record(
        id=episode.sample.id,
        fields={
            "sample": sample,
            "size": episode.size,
            "turns": [
                {
                    "pixels": len(turn.pixels),
                    "answer": turn.answer,
                    "raw_answer": turn.raw_answer,
                    "boxes": turn.boxes,
                    **({"delivered": len(turn.altered[0])} if turn.altered else {}),
                }
                for turn in turns
            ],
        },
        arrays=arrays,
    )


def from_record(record: Record, data: Callable[[], "Questions"] | None = None) -> Episode:
    """`data` opens the suite, from which it can then load its image and its reference drawing."""
    sample = dict(record.fields["sample"])
    sample.update(answers=tuple(sample["answers"]), relevant=tuple(map(tuple, sample["relevant"])))
    turns, start, arrived = [], 0, 0
    for turn in record.fields["turns"]:
        span = slice(start, start + turn["pixels"])
        start, altered = span.stop, None
        if "delivered" in turn:
            own = slice(arrived, arrived := arrived + turn["delivered"])
            altered = record.arrays["delivered_pixels"][own], record.arrays["delivered_ink"][own]
        turns.append(
            Turn(
                pixels=record.arrays["pixels"][span],
                ink=record.arrays["ink"][span],
                answer=turn["answer"],
                raw_answer=turn["raw_answer"],
                boxes=tuple(map(tuple, turn["boxes"])),
                altered=altered,
            )
        )
    height, width = record.fields["size"]
    return Episode(sample=Sample(**sample), size=(height, width), turns=tuple(turns), _data=data)
