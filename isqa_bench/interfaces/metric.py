"""What scores finished games."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from pandas import DataFrame

JUDGE_SUFFIX = "-distance"  # ends the name of a metric of readability, for which lower is better

EpisodeT_contra = TypeVar("EpisodeT_contra", contravariant=True)


class Metric(Protocol[EpisodeT_contra]):
    """Gives each finished game a row. The score is the mean of the rows' values.

    It reads stored episodes, so a new metric needs no replay. Its class attribute `defaults` names
    its `game`, or a tuple of games, and is for ISQA without one. It may also be a `BoundedMetric`,
    a `PooledMetric`, a `SubsampledMetric` or a `DeviceMetric`.

        @METRICS.register_module("rounds")
        class Rounds:
            def measure(self, episodes):
                return [len(episode.turns) for episode in episodes]
    """

    def measure(
        self, episodes: Sequence[EpisodeT_contra], /
    ) -> Iterable[float | Mapping[str, object]]:
        """For each episode a number, or a mapping with its `value` and perhaps its `group`."""


class BoundedMetric(Protocol):
    """A metric that knows its range, and so has an interval and a verdict on fewer items."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that an episode can score."""


class PooledMetric(Protocol):
    """A metric that is no mean. Its interval comes from `resamples` random halves of the items."""

    def reduce(self, rows: "DataFrame", /) -> float | Mapping[str, float]:
        """The score of these rows, or a mapping of its `value` and its parts."""


class SubsampledMetric(Protocol):
    """A metric too slow to read every game."""

    @property
    def subsample(self) -> int | None:
        """How many of the first games it reads, or None for all."""


class DeviceMetric(Protocol):
    """A metric with a network of its own."""

    def to(self, device: str, /) -> object:
        """Called once, before anything is measured."""
