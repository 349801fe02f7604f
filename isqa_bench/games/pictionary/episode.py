"""One finished game, and its stored record."""

from dataclasses import dataclass

import numpy as np

from isqa_bench.store.chunks import Record

from .events import Event, History
from .words import Word

_KEPT = ("kind", "start", "end", "points", "box", "text", "on")


@dataclass(frozen=True, kw_only=True, eq=False)
class Episode(History):
    """`sample` is its word, `seconds` how long it lasted, and `limit` how long it might have.

    `sources` name the people's drawings that its strokes were copied or learnt from, and `way` is
    how its drawer says that it came by them.
    """

    sample: Word
    seconds: float
    limit: float
    sources: tuple[str, ...] = ()
    way: str = ""

    @property
    def won(self) -> bool:
        return any(self.sample.matches(each.text or "") for each in self.guesses)


def to_record(episode: Episode) -> Record:
    """A stroke's `points` is how many rows of the one array are its own."""
    lines = [each.points for each in episode.events if each.points is not None]
    events = [
        {k: len(v) if k == "points" else v for k in _KEPT if (v := getattr(each, k)) is not None}
        for each in episode.events
    ]
    sample = {**vars(episode.sample), "image_id": episode.sample.unit}
    return Record(
        id=episode.sample.id,
        fields={
            "events": events,
            "sample": sample,
            **{key: getattr(episode, key) for key in ("seconds", "limit", "sources")},
            **({"way": episode.way} if episode.way else {}),
        },
        arrays={"points": np.concatenate([np.zeros((0, 3), np.float32), *lines])},
    )


def from_record(record: Record) -> Episode:
    fields, events, start = record.fields, [], 0
    for stored in map(dict, fields["events"]):
        if "points" in stored:
            stored["points"] = record.arrays["points"][start : (start := start + stored["points"])]
        if "box" in stored:
            stored["box"] = tuple(stored["box"])
        events.append(Event(**stored))
    word = {key: value for key, value in fields["sample"].items() if key != "image_id"}
    word.update(forms=tuple(word["forms"]), synonyms=tuple(word["synonyms"]))
    return Episode(
        events=tuple(events),
        sample=Word(**word),
        seconds=fields["seconds"],
        limit=fields["limit"],
        sources=tuple(fields["sources"]),
        way=fields.get("way", ""),
    )
