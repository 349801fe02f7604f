"""A reference of people's play: Quick, Draw! files, or games in which a seat was a person's."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from isqa_bench import InputError
from isqa_bench.pictionary import Episode, games_of_people, normalise

from ..datasets.quickdraw import read_folder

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


class AgainstPeople:
    """A metric with a reference of people's play, from which the scored games are left out."""

    def __init__(self, reference: str | None) -> None:
        self._people, self._origin = read_people(reference), ""

    def exclude(self, origin: str) -> None:
        self._origin = origin

    def _left_out(self, episode: Episode) -> list[str]:
        """Return the keys of the reference's plays that this game replays, or that it is."""
        keys = {play.key for play in self._people.get(normalise(episode.sample.text), ())}
        return [*episode.sources, *keys & {f"{self._origin}/{episode.sample.id}"}]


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
            Play(game.key, ends_of(episode, roles), canvas, episode.limit)
        )
    if not found:
        raise InputError(
            f"--reference {reference}: holds no Quick, Draw! drawing of the references' half, and "
            "no run that a person played: scripted players do not count."
        )
    return dict(found)
