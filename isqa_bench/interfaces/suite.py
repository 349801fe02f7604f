"""What a suite supplies: the things to play."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True, kw_only=True)
class Source:
    """The data that the command asked for: `--data`, `--split` and `--seed`."""

    data: Path | None = None
    split: str | None = None
    seed: int = 0


class Item(Protocol):
    """What one game is about, such as a question or a word. It must be picklable.

    Items that are not independent, such as the questions about one image, have the same `unit`,
    by which the statistics cluster them. Without that attribute each item is its own.
    """

    @property
    def id(self) -> str:
        """Unique within its suite."""


def unit_of(item: Item) -> str:
    return str(getattr(item, "unit", item.id))


class Suite(Protocol):
    """A fixed series of items. It is built as `MySuite(source=Source(...), **params)`.

    Its class attribute `defaults` names its `game`, which is ISQA if absent, and what a command
    need not then give: a player for each seat, `limit`, `metrics` and `judges`. It may have
    `split`, the one that it chose, `limit`, where that depends on its data, and `notes`, lines for
    the person who runs it. A suite for ISQA gives `Sample`s and is an `ImageSuite`:

        @DATASETS.register_module("grey")
        class Grey:
            digest = "1"
            defaults = {"sender": "edges", "receiver": "blip", "feedback": "none", "budgets": 0.1}

            def __init__(self, source): ...

            def samples(self, limit):
                return [Sample(id="0", image_id="0", question="Is it grey?", answers=("yes",))]

            def image(self, image_id):
                return Image.new("RGB", (64, 64), "grey")
    """

    @property
    def digest(self) -> str:
        """Changes whenever the data's content does, and never with the limit."""

    def samples(self, limit: int | None, /) -> Sequence[Item]:
        """The first `limit` items of a fixed order, or all of them for None."""
