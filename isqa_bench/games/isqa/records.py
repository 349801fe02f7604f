"""A finished episode of ISQA, as metrics and reports read it, and its stored record."""

from collections.abc import Callable

import numpy as np

from isqa_bench.store.chunks import Record

from .dataset import Questions
from .episode import Episode, Turn
from .samples import Sample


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
    fields = {"sample": sample, "size": episode.size, "turns": stored_turns}
    return Record(id=episode.sample.id, fields=fields, arrays=arrays)


def from_record(record: Record, data: Callable[[], Questions] | None = None) -> Episode:
    """Read a stored episode. `data` opens its suite, for its image and its reference drawing."""
    sample, arrays = dict(record.fields["sample"]), record.arrays
    sample.update(answers=tuple(sample["answers"]), relevant=tuple(map(tuple, sample["relevant"])))
    turns, sent, delivered = [], slice(0, 0), slice(0, 0)
    for turn in record.fields["turns"]:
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
            )
        )
    height, width = record.fields["size"]
    return Episode(sample=Sample(**sample), size=(height, width), turns=tuple(turns), _data=data)
