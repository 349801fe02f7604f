"""Accuracy and cost."""

import math
from collections.abc import Sequence

from isqa_bench import Episode
from isqa_bench.kit import answer_accuracy


class Accuracy:
    bounds = (0, 100)
    tallies = ("unanswered",)

    def measure(self, episodes: Sequence[Episode]) -> list[dict[str, float | str]]:
        return [
            {
                "value": 100 * answer_accuracy(episode.answer, episode.sample),
                "group": episode.sample.answer_type,
                "unanswered": not episode.answer.strip(),
            }
            for episode in episodes
        ]


class Cost:
    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [episode.spent / math.prod(episode.size) for episode in episodes]
