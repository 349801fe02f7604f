"""A reference of people's play: Quick, Draw! files, or games in which a seat was a person's."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from isqa_bench import InputError
from isqa_bench.pictionary import Episode, games_of_people, normalise

from .quickdraw import read_folder

NO_REFERENCE = "it needs people's play to compare with: give --reference PATH"
ACTIONS = {"drawer": ("draw", "up", "down"), "guesser": ("guess", "?")}


@dataclass(frozen=True)
class Play:
    """`ends` has the times of each action that was recorded of the person, even if never taken.

    `limit` is the time limit of a game of Pictionary. A drawing of Quick, Draw! has none.
    """

    key: str
    ends: dict[str, list[float]]
    canvas: Callable[[], Any] | None = field(default=None, compare=False)
    limit: float | None = None


def ends_of(episode: Episode, roles: tuple[str, ...] = tuple(ACTIONS)) -> dict[str, list[float]]:
    ends: dict[str, list[float]] = {action: [] for role in roles for action in ACTIONS[role]}
    for event in episode.events:
        if event.role in roles:
            ends[event.kind if event.kind in ends else "draw"].append(event.end)
    return ends


def key_of(episode: Episode) -> str:
    """Return a name for a game that is the same in every copy of it."""
    events = [(each.role, each.kind, each.start, each.end, each.text) for each in episode.events]
    return hashlib.sha256(repr((episode.sample.text, events)).encode()).hexdigest()[:16]


def left_out(episode: Episode, people: Mapping[str, Sequence[Play]]) -> list[str]:
    """Return the keys of the reference's plays that this game replays, or that it is."""
    key, same_word = key_of(episode), people.get(normalise(episode.sample.text), ())
    return [*episode.sources, *{play.key for play in same_word} & {key}]


def read_people(reference: str | None) -> dict[str, list[Play]]:
    """By the word's normal form. Empty for no reference."""
    if reference is None:
        return {}
    path, found = Path(str(reference)).expanduser(), defaultdict(list)
    for word, drawings in read_folder(path, as_reference=True).items():
        for each in drawings:
            found[word].append(
                Play(each.key, {"draw": each.ends()} if each.timed else {}, each.canvas)
            )
    for game in games_of_people(path):
        episode, roles = game.episode, game.roles
        canvas = episode.canvas if "drawer" in roles else None
        found[normalise(episode.sample.text)].append(
            Play(key_of(episode), ends_of(episode, roles), canvas, episode.limit)
        )
    if not found:
        raise InputError(
            f"--reference {reference}: holds no Quick, Draw! drawing of the references' half, and "
            "no run that a person played: scripted players do not count."
        )
    return dict(found)
