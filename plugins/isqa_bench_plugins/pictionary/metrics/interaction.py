"""The metrics `aao` and `frs`: how the two agents interact. Counts are pooled over episodes."""

import math
from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from isqa_bench.pictionary import Episode, Event, normalise
from isqa_bench_plugins.common.similarity import SIMILAR, Similarity, similarity_of

from .wins import Row, grouped_row


class Overlap:
    """The share of the guesser's actions that overlap one of the drawer's in time."""

    undefined = "the guesser never acted"
    bounds = (0, 1)
    resamples = 500

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        rows = []
        for episode in episodes:
            drawer = [event for event in episode.events if event.role == "drawer"]
            guesser = [event for event in episode.events if event.role == "guesser"]
            overlapping = sum(any(_overlap(event, other) for other in drawer) for event in guesser)
            rows.append(grouped_row(episode, overlapping=overlapping, actions=len(guesser)))
        return rows

    def reduce(self, rows: pd.DataFrame) -> float:
        return _share(rows["overlapping"].sum(), rows["actions"].sum())


class Responsiveness:
    """The share of thumbs that the next guess heeds, overall and for thumbs up and down."""

    undefined = "no guess got such a thumb before the next guess began"
    bounds = (0, 1)
    resamples = 500

    def __init__(self, similarity: str) -> None:
        self._weights = similarity

    @cached_property
    def _similarity(self) -> Similarity:
        return similarity_of(self._weights, "frs")

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        rows = []
        for episode in episodes:
            counts = dict.fromkeys(("up", "down", "up heeded", "down heeded"), 0)
            guesses = episode.guesses
            for guess, thumb in episode.thumbs:
                next_index = guesses.index(guess) + 1
                if next_index < len(guesses) and guesses[next_index].start < thumb.end:
                    continue  # the thumb came too late for the next guess
                counts[thumb.kind] += 1
                counts[f"{thumb.kind} heeded"] += self._heeds(episode, next_index, thumb)
            rows.append(grouped_row(episode, **counts))
        return rows

    def _heeds(self, episode: Episode, index: int, thumb: Event) -> bool:
        """Return whether the guess at this index responds to the thumb on the guess before it.

        It does if it wins, or if it is new and its similarity to that guess agrees with the thumb.
        """
        guesses = episode.guesses
        if index == len(guesses):
            return False
        *earlier, text = (normalise(guess.text or "") for guess in guesses[: index + 1])
        if episode.sample.matches(text):
            return True
        if text in earlier:
            return False
        is_similar = self._similarity(guesses[index - 1].text or "", text) >= SIMILAR
        return is_similar == (thumb.kind == "up")

    def reduce(self, rows: pd.DataFrame) -> dict[str, float]:
        totals = rows[["up", "down", "up heeded", "down heeded"]].to_numpy().sum(0)
        up, down, up_heeded, down_heeded = totals
        return {
            "value": _share(up_heeded + down_heeded, up + down),
            "up": _share(up_heeded, up),
            "down": _share(down_heeded, down),
        }


def _overlap(first: Event, second: Event) -> bool:
    return first.start < second.end and second.start < first.end


def _share(count: float, total: float) -> float:
    return count / total if total else math.nan
