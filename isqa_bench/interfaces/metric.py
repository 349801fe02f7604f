"""What scores finished games."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from .game import Played
from .team import Member

if TYPE_CHECKING:
    from pandas import DataFrame

JUDGE_SUFFIX = "-distance"  # ends the name of a metric of readability, for which lower is better
RECOGNITION = "recognition"  # the one for which higher is

EpisodeT_contra = TypeVar("EpisodeT_contra", contravariant=True)


class Metric(Protocol[EpisodeT_contra]):
    """Gives each finished game a row. The score is the mean of the rows' values.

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
        """For each episode a number, or a mapping with its `value` and perhaps its `group`.

        A row's own `unit` replaces its episode's, for a value that depends on less than the game.
        """


class BoundedMetric(Protocol):
    """A metric that knows its range, and so has an interval and a verdict on fewer items."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that an episode can score."""


class PooledMetric(Protocol):
    """A metric that is no mean. Its interval comes from `resamples` random halves of the items.

    It may have `annotate(rows)`, which returns all the rows with what must be fitted only once,
    such as their clusters.
    """

    def reduce(self, rows: "DataFrame", /) -> float | Mapping[str, float]:
        """The score of these rows, or a mapping of its `value` and its parts."""


class PermutedMetric(Protocol):
    """A pooled metric with a test of its own against chance."""

    def p_value(self, rows: "DataFrame", /) -> float:
        """The share of shuffles of these rows that score as much. It is the score's `p`."""


class SubsampledMetric(Protocol):
    """A metric too slow to read every game."""

    @property
    def subsample(self) -> int | None:
        """How many of the first games it reads, or None for all."""


class OccasionalMetric(Protocol):
    """A metric that has nothing to say of some runs, whose results then go without it."""

    def applies(self, rules: Mapping[str, Any], /) -> bool:
        """Whether it measures a run under these rules."""


class DeviceMetric(Protocol):
    """A metric with a network of its own."""

    def to(self, device: str, /) -> object:
        """Called once, before anything is measured."""


class ReferenceMetric(Protocol):
    """A metric that compares with a reference of other runs, which may hold the scored one."""

    def exclude(self, origin: str, /) -> None:
        """Called before each run is measured, with a name that only that run's copies share."""


class ScoredRun(Protocol):
    """The run whose episodes a `RunMetric` is about to measure."""

    @property
    def rules(self) -> Mapping[str, Any]:
        """As they were played."""

    def member(self, place: str, /) -> Member:
        """The player in this place, loaded now. A person or an absent one is `Unavailable`."""

    def others(self, episodes: Sequence[Played], /) -> Sequence[Any]:
        """For each episode, a seeded choice of another in the run, if possible of another unit."""


class RunMetric(Protocol):
    """A metric that asks a player what it would have done, and so needs more than an episode."""

    def attend(self, run: ScoredRun, /) -> None:
        """Called before each run is measured."""


def is_judge(metric: str) -> bool:
    """Whether a metric of this name is of readability."""
    return metric == RECOGNITION or metric.endswith(JUDGE_SUFFIX)
