"""Compare methods with their baselines: pair the scores, apply Holm's correction, give a verdict.

`run`, `compare`, `report` and the leaderboards all test and word their differences here.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..stats.clusters import Clusters
from ..stats.paired import Difference, holm, paired_over_seeds
from ..stats.spread import LEVEL, Bounds

Key = TypeVar("Key", bound=Hashable)

# The verdict for each `Difference.sign`.
VERDICTS = {1: "significantly higher", 0: "not significantly different", -1: "significantly lower"}
NO_VERDICT = "no verdict"
SIGNIFICANCE = f"p below {LEVEL} after Holm's correction"


@dataclass(frozen=True)
class PairedScores:
    """The scores of a method and of its baseline on the same episodes.

    Attributes:
        clusters: The cluster of each episode.
        scores, baseline: Arrays shaped [episodes], or [training seeds, episodes].
        bounds: The lowest and highest score of one episode, if they are known.
    """

    clusters: Clusters
    scores: ArrayLike
    baseline: ArrayLike
    bounds: Bounds | None = None


def compare_family(family: Mapping[Key, PairedScores]) -> dict[Key, Difference]:
    """Return each method's difference from its baseline, with Holm's correction over them all."""
    tests = []
    for pair in family.values():
        scores = np.atleast_2d(np.asarray(pair.scores, float))
        baseline = np.atleast_2d(np.asarray(pair.baseline, float))
        tests.append(paired_over_seeds(pair.clusters, scores, baseline, pair.bounds))
    return dict(zip(family, holm(tests), strict=True))


def verdict(difference: Difference) -> str:
    """Return whether a difference is significant, in the words that every table uses."""
    return NO_VERDICT if difference.no_verdict else VERDICTS[difference.sign]


def count_tested(family: Iterable[Difference]) -> int:
    """Return the number of differences that the correction counts: those that were tested."""
    return sum(not difference.no_verdict for difference in family)
