"""The interface of a metric, and the optional abilities that one may have."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from .game import AnyEpisode, AnyGame
from .team import Member
from .transcripts import Prices, TranscriptEntry

if TYPE_CHECKING:
    from pandas import DataFrame

# A judge is a metric of how recognisable a sketch is. Its name shows which way is better.
JUDGE_SUFFIX = "-distance"  # lower is better
RECOGNITION = "recognition"  # higher is better

EpisodeT_contra = TypeVar("EpisodeT_contra", contravariant=True)


class Metric(Protocol[EpisodeT_contra]):
    """A metric gives each episode a row. A run's score is the mean of the rows' values.

    It reads stored episodes, so a new metric needs no replay. Its class attribute `defaults` names
    its `game`, or a tuple of games, and is for ISQA without one. It may also be a `BoundedMetric`,
    a `PooledMetric`, a `PermutedMetric`, a `SubsampledMetric`, an `OccasionalMetric`, a
    `DeviceMetric` or a `RunMetric`.

        @METRICS.register_module("rounds")
        class Rounds:
            def measure(self, episodes):
                return [len(episode.turns) for episode in episodes]
    """

    def measure(
        self, episodes: Sequence[EpisodeT_contra], /
    ) -> Iterable[float | Mapping[str, object]]:
        """Return a number for each episode, or a mapping with its `value` and optional `group`.

        A row's `unit` replaces its episode's as the cluster that confidence intervals use. For an
        episode of repeated trials, a row's `by` maps each repetition to its value.
        """


class BoundedMetric(Protocol):
    """A metric with a known range, which needs fewer items for an interval and a test."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest value that an episode can get."""


class PooledMetric(Protocol):
    """A metric whose score is not a mean, such as a correlation.

    Its interval comes from `resamples` random halves of the items. It may have `annotate(rows)`,
    which adds the columns that must be fitted once on all the rows, such as a clustering.
    """

    def reduce(self, rows: "DataFrame", /) -> float | Mapping[str, float]:
        """Return the score of these rows, or a mapping of its `value` and its parts."""


class PermutedMetric(Protocol):
    """A pooled metric with a permutation test against chance."""

    def p_value(self, rows: "DataFrame", /) -> float:
        """Return the share of permutations that score at least as high. It is reported as `p`."""


class SubsampledMetric(Protocol):
    """A metric that is too slow to measure every episode."""

    @property
    def subsample(self) -> int | None:
        """How many of the first episodes it measures, or None for all."""


class OccasionalMetric(Protocol):
    """A metric that applies only to some runs, and is left out of the others' results."""

    def applies(self, rules: Mapping[str, Any], /) -> bool:
        """Return whether it measures a run under these rules."""


class DeviceMetric(Protocol):
    """A metric with a network of its own."""

    def to(self, device: str, /) -> object:
        """Move to a device. This is called once, before anything is measured."""


class ReferenceMetric(Protocol):
    """A metric that compares with reference runs, which may include the run being scored."""

    def exclude(self, origin: str, /) -> None:
        """Leave a run out of the reference. This is called before each run is measured.

        `origin` is a name that only copies of that run share.
        """


class ScoredRun(Protocol):
    """The run whose episodes a `RunMetric` is about to measure."""

    @property
    def game(self) -> AnyGame:
        """The game that the run played."""

    @property
    def rules(self) -> Mapping[str, Any]:
        """The rules under which the run was played."""

    @property
    def prices(self) -> Prices:
        """The language models that its agents asked, each with its two prices or None."""

    def transcripts(self, episodes: Sequence[AnyEpisode], /) -> Sequence[Sequence[TranscriptEntry]]:
        """Return what the agents attached to each episode's moves."""

    def member(self, place: str, /) -> Member:
        """Load the agent at a place. Raise `Unavailable` for a person or an uninstalled agent."""

    def others(self, episodes: Sequence[AnyEpisode], /) -> Sequence[Any]:
        """Return a seeded random other episode for each, from another cluster if possible."""


class RunMetric(Protocol):
    """A metric that needs more than the episodes, such as to query one of the run's agents."""

    def attend(self, run: ScoredRun, /) -> None:
        """Take the run that is about to be measured."""


def is_judge(metric: str) -> bool:
    """Return whether the metric of this name measures how recognisable a sketch is."""
    return metric in (RECOGNITION, f"chat-{RECOGNITION}") or metric.endswith(JUDGE_SUFFIX)
