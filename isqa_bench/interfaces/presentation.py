"""What a game tells the core so that its results can be shown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Frame:
    """One picture of a game, as a Pillow image, with two short lines under it.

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
    """What a board ranks by.

    Attributes:
        metric: The name of a metric that is a mean, for which higher is better.
        bounds: The least and the most that one game can score.
        axis: A `Flag` with positive values, such as a budget. A method is then played at several,
            and ranked by its mean over their logarithm.
        label, axis_label: What a figure calls the metric and the axis, if not by their names.
        cost, judge: The metrics for the triangle's other sides: what a message costs, and how
            readable it is, for which higher is better. A board then shows who is best on all three.
    """

    metric: str
    bounds: tuple[float, float] = (0, 1)
    axis: str | None = None
    label: str = ""
    axis_label: str = ""
    cost: str | None = None
    judge: str | None = None


@dataclass(frozen=True)
class Wording:
    """A game's own words, for tables and messages.

    Attributes:
        item, unit: What one game is about, and what the statistics cluster by.
        legend: What to say under every table of its results.
        columns: What each metric means, by its name or a pattern such as `*-distance`. A table
            explains only those that it has.
        truth: What a player that requires "truth" is shown.
        lacks: For a capability, what to say of a player that requires it in vain.
        tall: Whether it has so many metrics that each run needs a table of its own.
    """

    item: str = "game"
    unit: str = "game"
    legend: str = ""
    truth: str = "the truth"
    lacks: Mapping[str, str] = field(default_factory=dict)
    tall: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def units(self) -> str:
        return re.sub(r"(?<=[^aeiou])y$", "ie", self.unit) + "s"
