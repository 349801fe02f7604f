"""What a game declares so that its results can be shown: frames, a ranking and its wording."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Frame:
    """One picture of an episode, as a Pillow image, with two short lines under it.

    Each of `boxes` is drawn over it: left, top, right and bottom in its pixels, and a weight from
    1 to 255.
    """

    image: "Image"
    title: str = ""
    caption: str = ""
    boxes: Sequence[Sequence[int]] = ()

    def __post_init__(self) -> None:
        from PIL.Image import Image

        if not isinstance(self.image, Image):
            raise TypeError(f"a Frame needs a Pillow image, not {type(self.image).__name__}")


@dataclass(frozen=True)
class Ranking:
    """How a leaderboard ranks the methods of a game.

    Attributes:
        metric: The name of a metric that is a mean, for which higher is better.
        bounds: The lowest and the highest score of one episode.
        axis: A `Flag` with positive values, such as a budget. A method is then played at several,
            and ranked by its mean over their logarithm.
        label, axis_label: What a figure calls the metric and the axis, if not by their names.
        cost, judge: The metrics for a message's cost and for its readability, where higher is more
            readable. With both, a leaderboard shows the Pareto front of all three.
        interim: The metric that is the same score before the later rounds. `run` prints what those
            rounds added, beside the comparison with the baseline.
    """

    metric: str
    bounds: tuple[float, float] = (0, 1)
    axis: str | None = None
    label: str = ""
    axis_label: str = ""
    cost: str | None = None
    judge: str | None = None
    interim: str | None = None


@dataclass(frozen=True)
class Wording:
    """A game's own words, for tables and messages.

    Attributes:
        item, unit: What one episode is about, and what one cluster of episodes shares.
        legend: What to say under every table of its results.
        columns: What each metric means, by its name or a pattern such as `*-distance`. A table
            explains only the metrics that it has.
        truth: What an agent that requires "truth" is shown.
        lacks: For a capability, what to say of an agent that requires it when nothing provides it.
        tall: Whether there are so many metrics that each run needs a table of its own.
    """

    item: str = "episode"
    unit: str = "episode"
    legend: str = ""
    truth: str = "the truth"
    lacks: Mapping[str, str] = field(default_factory=dict)
    tall: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def units(self) -> str:
        """The plural of `unit`."""
        return re.sub(r"(?<=[^aeiou])y$", "ie", self.unit) + "s"
