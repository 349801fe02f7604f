"""The replay tolerance: how far two runs of the same program may differ.

Another machine or batch size changes a network's last digits, which occasionally moves a pixel or
changes an answer.
"""

import json
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..interfaces.game import AnyEpisode, AnyGame
from ..store.chunks import Record
from ..store.run import RunFolder

OUTCOME_TOLERANCE = 0.01  # the share of episodes that may end differently
MIN_EPISODES_TO_ALLOW_ONE = 5  # among this many episodes or more, one may always end differently
_RELATIVE_TOLERANCE = 0.02  # how far scores and ink may move, as a share of their size
_SKETCH_TOLERANCE = 0.1  # the share of episodes whose sketch may move further than that


def too_many(differing: int, count: int, share: float = OUTCOME_TOLERANCE) -> bool:
    """Return whether this many differing episodes out of `count` exceed the tolerance."""
    always_allowed = 1 if count >= MIN_EPISODES_TO_ALLOW_ONE else 0
    return differing > max(always_allowed, share * count)


def amounts_differ(stored: ArrayLike, replayed: ArrayLike, margin: float = 0) -> bool:
    """Return whether the mean absolute difference exceeds both the tolerance and `margin`."""
    before, after = np.asarray(stored, float), np.asarray(replayed, float)
    allowed = max(_RELATIVE_TOLERANCE * abs(after).mean(), margin) + 1e-4
    return bool(abs(before - after).mean() > allowed)


def outcome_of(game: AnyGame, episode: AnyEpisode) -> object:
    """Return an episode's facts, rounded to the three digits that do not depend on the machine."""
    text = json.dumps(dict(game.facts(episode)), default=repr)
    return json.loads(text, parse_float=lambda number: f"{float(number):.3g}")


def replay_difference(
    game: AnyGame, stored: RunFolder, replayed: Iterable[Sequence[Record]]
) -> str | None:
    """Say how chunks of replayed episodes differ from a run's, if it is beyond the tolerance."""
    count = outcomes = sketches = 0
    for chunk in replayed:
        shared = [record for record in chunk if record.id in stored.index]
        count += len(shared)
        changed = {
            record.id: record
            for record in shared
            if record.digest() != stored.index[record.id].digest
        }
        for earlier in stored.read_records(changed).values():
            before, after = game.decode(earlier), game.decode(changed[earlier.id])
            if outcome_of(game, before) != outcome_of(game, after):
                outcomes += 1
            elif _sketches_differ(game, before, after):
                sketches += 1
    if too_many(outcomes, count):
        return f"{outcomes} of {count} replayed episodes ended differently"
    if too_many(sketches, count, _SKETCH_TOLERANCE):
        return f"{sketches} of {count} replayed episodes have another sketch"
    return None


def _sketches_differ(game: AnyGame, stored: AnyEpisode, replayed: AnyEpisode) -> bool:
    first, second = game.glance(stored)[1], game.glance(replayed)[1]
    if not (first and second):
        return False
    before, after = (255 - np.asarray(frame.image.convert("L"), float) for frame in (first, second))
    return before.shape != after.shape or amounts_differ(before, after)
