"""The metrics `accuracy`, `first-round` and `cost`."""

import math
from collections.abc import Mapping, Sequence

from isqa_bench import Episode
from isqa_bench.kit import QuestionEpisode, SketchEpisode, answer_accuracy, require_sketches


class Accuracy:
    """The last answer's score in percent, or the mean score if an episode has several questions."""

    bounds = (0, 100)
    tallies = ("unanswered",)

    def measure(self, episodes: Sequence[QuestionEpisode]) -> list[dict[str, float | str]]:
        return [self._row(episode) for episode in episodes]

    def _row(self, episode: QuestionEpisode) -> dict[str, float | str]:
        scores = episode.scores
        row: dict[str, float | str] = {"value": 100 * sum(scores) / len(scores)}
        if episode.answer_type is not None:
            row["group"] = episode.answer_type
        return {**row, "unanswered": episode.unanswered}


class FirstRound:
    """The score of the first answer in percent, which a one-round run does not report."""

    bounds = (0, 100)

    def applies(self, rules: Mapping[str, object]) -> bool:
        return rules["rounds"] != 1

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [100 * answer_accuracy(each.turns[0].answer, each.sample) for each in episodes]


class Cost:
    """What an episode spent, as a share of the image's pixels."""

    def measure(self, episodes: Sequence[SketchEpisode]) -> list[float]:
        require_sketches(episodes)
        return [episode.spent / math.prod(episode.size) for episode in episodes]
