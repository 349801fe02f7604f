"""The replay tolerance: how far two plays of one program may differ.

Another machine or batch size moves a network's last digits, which now and then moves a pixel or
changes an answer.
"""

import json
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..interfaces.game import AnyGame, Played
from ..store.chunks import Record
from ..store.run import RunFolder

ANSWERS = 0.01  # the share of episodes that may end differently
FEWEST_FORGIVING = 5  # among this many episodes or more, one may always end differently
_AMOUNTS = 0.02  # how far scores and ink may move, as a share of their size
_SKETCHES = 0.1  # the share of episodes whose sketch may move further than that


def too_many(differing: int, count: int, share: float = ANSWERS) -> bool:
    return differing > max(count >= FEWEST_FORGIVING, share * count)


def amounts_differ(stored: ArrayLike, replayed: ArrayLike, margin: float = 0) -> bool:
    """Whether they are further apart, on average, than both the usual share and `margin`."""
    then, now = np.asarray(stored, float), np.asarray(replayed, float)
    return bool(abs(then - now).mean() > max(_AMOUNTS * abs(now).mean(), margin) + 1e-4)


def outcome_of(game: AnyGame, episode: Played) -> object:
    """Return an episode's facts without the last digits, which depend on the machine."""
    return json.loads(json.dumps(dict(game.facts(episode)), default=repr), parse_float=_coarse)


def replay_difference(
    game: AnyGame, stored: RunFolder, replayed: Iterable[Sequence[Record]]
) -> str | None:
    """Say how chunks of replayed episodes differ from a run's, if it is beyond the tolerance."""
    count = outcomes = sketches = 0
    for chunk in replayed:
        shared = [each for each in chunk if each.id in stored.index]
        moved = {each.id: each for each in shared if each.digest() != stored.index[each.id].digest}
        count += len(shared)
        for earlier in (record for records in stored.records(moved) for record in records):
            then, now = game.decode(earlier), game.decode(moved[earlier.id])
            if outcome_of(game, then) != outcome_of(game, now):
                outcomes += 1
            elif _sketches_differ(game, then, now):
                sketches += 1
    if too_many(outcomes, count):
        return f"{outcomes} of {count} replayed episodes ended differently"
    if too_many(sketches, count, _SKETCHES):
        return f"{sketches} of {count} replayed episodes have another sketch"
    return None


def _sketches_differ(game: AnyGame, stored: Played, replayed: Played) -> bool:
    first, second = game.glance(stored)[1], game.glance(replayed)[1]
    if not (first and second):
        return False
    then, now = (255 - np.asarray(each.image.convert("L"), float) for each in (first, second))
    return then.shape != now.shape or amounts_differ(then, now)


def _coarse(number: str) -> str:
    return f"{float(number):.3g}"
