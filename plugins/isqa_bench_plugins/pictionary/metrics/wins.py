"""Whether games were won, and how soon."""

from collections.abc import Sequence
from typing import Any

from isqa_bench.pictionary import Episode, normalise

Row = dict[str, Any]


def row_of(episode: Episode, **fields: Any) -> Row:
    """Grouped by part of speech and by the drawer's way, where the game has them."""
    groups = [*filter(None, (episode.sample.pos, episode.way))]
    return {**fields, **({"group": groups if episode.way else groups[0]} if groups else {})}


class Wins:
    bounds = (0, 1)

    def __init__(self, within: int | None = None) -> None:
        self.within = within

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        return [row_of(each, value=int(self.counts(each))) for each in episodes]

    def counts(self, episode: Episode) -> bool:
        return any(episode.sample.matches(e.text or "") for e in episode.guesses[: self.within])


class SoftWins(Wins):
    def counts(self, episode: Episode) -> bool:
        said = {normalise(each.text or "") for each in episode.guesses}
        return episode.won or not said.isdisjoint(map(normalise, episode.sample.synonyms))


class Seconds:
    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        return [row_of(each, value=each.seconds) for each in episodes]
