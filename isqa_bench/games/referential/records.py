"""Episodes as stored records. Ink is stored beside the strokes, so no later rasteriser moves it."""

from collections.abc import Callable
from dataclasses import astuple

import numpy as np

from isqa_bench.store.chunks import Record

from .dataset import Album
from .episode import Episode, Turn
from .pictures import Picture


def to_record(episode: Episode) -> Record:
    turns = episode.turns
    strokes = (each.strokes.ravel() for each in turns if each.strokes is not None)
    arrays = {
        "pixels": np.concatenate([each.delivered[0] for each in turns]),
        "ink": np.concatenate([each.delivered[1] for each in turns]),
        "strokes": np.concatenate([np.empty(0, np.uint8), *strokes]),
    }
    fields = {
        "unit": episode.gallery,
        "sample": astuple(episode.sample),
        "candidates": [*map(astuple, episode.candidates)],
        **{key: getattr(episode, key) for key in ("answer", "pick", "size", "discount")},
        "turns": [
            {
                "pixels": each.pixels,
                "delivered": len(each.delivered[0]),
                "strokes": None if each.strokes is None else each.strokes.shape,
            }
            for each in turns
        ],
    }
    return Record(id=episode.sample.id, fields=fields, arrays=arrays)


def from_record(record: Record, data: Callable[[], Album] | None = None) -> Episode:
    fields, arrays = record.fields, record.arrays
    turns, inked, drawn = [], 0, 0
    for turn in fields["turns"]:
        own, strokes = slice(inked, inked := inked + turn["delivered"]), None
        if shape := turn["strokes"]:
            strokes = arrays["strokes"][drawn : (drawn := drawn + np.prod(shape))].reshape(shape)
        delivered = arrays["pixels"][own], arrays["ink"][own]
        turns.append(Turn(strokes=strokes, pixels=turn["pixels"], delivered=delivered))
    return Episode(
        sample=Picture(*fields["sample"]),
        candidates=tuple(Picture(*each) for each in fields["candidates"]),
        gallery=fields["unit"],
        size=(fields["size"][0], fields["size"][1]),
        turns=tuple(turns),
        **{key: fields[key] for key in ("answer", "pick", "discount")},
        _data=data,
    )
