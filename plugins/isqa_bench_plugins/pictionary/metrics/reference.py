"""The human reference of `mats` and `cmmd`: Quick, Draw! files, or episodes that people played."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from PIL.Image import Image

from isqa_bench import InputError, Unavailable
from isqa_bench.pictionary import Episode, games_of_people, normalise

from ..datasets.quickdraw import read_folder

ACTIONS = {"drawer": ("draw", "up", "down"), "guesser": ("guess", "?")}


@dataclass(frozen=True)
class HumanPlay:
    """One person's drawing, or one person's part in an episode.

    `end_times` has a key for each action that would have been recorded, even if it was never taken.
    `canvas` renders what the person drew. `limit` is the episode's time limit, if it had one.
    """

    key: str
    end_times: dict[str, list[float]]
    canvas: Callable[[], Image] | None = field(default=None, compare=False)
    limit: float | None = None


class ReferenceMetric:
    """The base class of metrics that compare with people's play, without the scored episodes."""

    def __init__(self, reference: str | None) -> None:
        self._reference, self._origin = read_reference(reference), ""

    def exclude(self, origin: str) -> None:
        self._origin = origin

    def _require_reference(self) -> None:
        if not self._reference:
            raise Unavailable("it needs people's play to compare with: give --reference PATH")

    def _excluded_keys(self, episode: Episode) -> list[str]:
        """Return the keys of the drawings that an episode used, and its own if it has one."""
        own_key = f"{self._origin}/{episode.sample.id}"
        plays = self._reference.get(normalise(episode.sample.text), ())
        if any(play.key == own_key for play in plays):
            return [*episode.sources, own_key]
        return list(episode.sources)


def end_times(episode: Episode, roles: tuple[str, ...] = tuple(ACTIONS)) -> dict[str, list[float]]:
    """Return when each action of these roles ended. Any mark on the canvas counts as "draw"."""
    times: dict[str, list[float]] = {action: [] for role in roles for action in ACTIONS[role]}
    for event in episode.events:
        if event.role in roles:
            times[event.kind if event.kind in times else "draw"].append(event.end)
    return times


def read_reference(reference: str | None) -> dict[str, list[HumanPlay]]:
    """Return the plays at a path by their word's normal form, or nothing if there is no path."""
    if reference is None:
        return {}
    path, by_word = Path(str(reference)).expanduser(), defaultdict(list)
    for word, drawings in read_folder(path, as_reference=True).items():
        for drawing in drawings:
            times = {"draw": drawing.end_times()} if drawing.timed else {}
            by_word[word].append(HumanPlay(drawing.key, times, drawing.canvas))
    for played in games_of_people(path):
        episode, roles = played.episode, played.roles
        canvas = episode.canvas if "drawer" in roles else None
        play = HumanPlay(played.key, end_times(episode, roles), canvas, episode.limit)
        by_word[normalise(episode.sample.text)].append(play)
    if not by_word:
        raise InputError(
            f"--reference {reference}: holds no Quick, Draw! drawing of the reference half, and "
            "no run that a person played: scripted agents do not count."
        )
    return dict(by_word)
