"""Accuracy and cost."""

import math
from collections.abc import Sequence

from isqa_bench import Episode
from isqa_bench.group import Meeting
from isqa_bench.kit import answer_accuracy


class Accuracy:
    """A group's is the mean of its receivers'."""

    bounds = (0, 100)
    tallies = ("unanswered",)

    def measure(self, episodes: Sequence[Episode | Meeting]) -> list[dict[str, float | str]]:
        return [_of_group(e) if isinstance(e, Meeting) else _of_one(e) for e in episodes]


class Cost:
    def measure(self, episodes: Sequence[Episode | Meeting]) -> list[float]:
        return [episode.spent / math.prod(episode.size) for episode in episodes]


def _of_one(episode: Episode) -> dict[str, float | str]:
    return {
        "value": 100 * answer_accuracy(episode.answer, episode.sample),
        "group": episode.sample.answer_type,
        "unanswered": not episode.answer.strip(),
    }


def _of_group(meeting: Meeting) -> dict[str, float | str]:
    return {
        "value": 100 * sum(meeting.scores) / len(meeting.games),
        "unanswered": sum(not each.answer.strip() for each in meeting.games),
    }
