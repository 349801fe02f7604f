"""How the two seats act on each other. Counts are pooled over games."""

import math
from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from isqa_bench.pictionary import Episode, Event, normalise
from isqa_bench_plugins.common.similarity import SIMILAR, Similarity, similarity_of

from .wins import Row, row_of


def _share(hits: float, count: float) -> float:
    return hits / count if count else math.nan


class Overlap:
    undefined = "the guesser never acted"
    bounds = (0, 1)
    resamples = 500

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        rows = []
        for episode in episodes:
            drawer, guesser = (
                [e for e in episode.events if e.role == r] for r in ("drawer", "guesser")
            )
            hits = sum(any(a.start < b.end and b.start < a.end for b in drawer) for a in guesser)
            rows.append(row_of(episode, overlapping=hits, actions=len(guesser)))
        return rows

    def reduce(self, rows: pd.DataFrame) -> float:
        return _share(rows["overlapping"].sum(), rows["actions"].sum())


class Responsiveness:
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
            for guess, thumb in episode.thumbs:
                place = episode.guesses.index(guess) + 1
                if any(each.start < thumb.end for each in episode.guesses[place : place + 1]):
                    continue  # it came too late for the next guess
                counts[thumb.kind] += 1
                counts[f"{thumb.kind} heeded"] += self._heeded(episode, place, thumb)
            rows.append(row_of(episode, **counts))
        return rows

    def _heeded(self, episode: Episode, place: int, thumb: Event) -> bool:
        """Return whether the guess at this place responds to the thumb on the one before it."""
        guesses = episode.guesses
        if place == len(guesses):
            return False
        *earlier, following = (normalise(each.text or "") for each in guesses[: place + 1])
        if episode.sample.matches(following):
            return True
        if following in earlier:
            return False
        similar = self._similarity(guesses[place - 1].text or "", following) >= SIMILAR
        return similar == (thumb.kind == "up")

    def reduce(self, rows: pd.DataFrame) -> dict[str, float]:
        up, down, ups, downs = rows[["up", "down", "up heeded", "down heeded"]].to_numpy().sum(0)
        return {
            "value": _share(ups + downs, up + down),
            "up": _share(ups, up),
            "down": _share(downs, down),
        }
