"""What a game earned, and what it cost."""

from collections.abc import Sequence

from isqa_bench.referential import Episode


class Success:
    bounds = (0, 100)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [100 * each.right for each in episodes]


class AboveChance:
    """(a - 1/K) / (1 - 1/K), which compares across numbers of candidates."""

    bounds = (-1, 1)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [1 if each.right else -1 / (len(each.candidates) - 1) for each in episodes]


class Return:
    bounds = (-1, 1)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [each.reward for each in episodes]


class Pixels:
    def measure(self, episodes: Sequence[Episode]) -> list[int]:
        return [each.spent for each in episodes]
