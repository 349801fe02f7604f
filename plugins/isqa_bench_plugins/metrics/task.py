"""Accuracy and cost."""

import math
from collections.abc import Sequence
from typing import Any

from isqa_bench import Episode
from isqa_bench.kit import vqa_accuracy


class Accuracy:
    bounds = (0, 100)

    def measure(self, episodes: Sequence[Episode]) -> list[dict[str, Any]]:
        return [
            {
                "value": 100 * vqa_accuracy(episode.answer, episode.sample.answers),
                "group": episode.sample.answer_type,
            }
            for episode in episodes
        ]


class Cost:
    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [episode.spent / math.prod(episode.size) for episode in episodes]
