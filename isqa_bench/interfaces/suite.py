"""A game's data: the suite that supplies its items, and the dataset that a command plays."""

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
    """What one episode is about, such as a question or a word. It must be picklable.

    Items that are not independent, such as the questions about one image, have the same `unit`,
    by which the statistics cluster them. Without that attribute, each item is its own cluster.
    """

    @property
    def id(self) -> str:
        """An id that is unique within the suite."""


def unit_of(item: Item) -> str:
    """Return the name of the cluster that an item belongs to."""
    return str(getattr(item, "unit", item.id))


class Suite(Protocol):
    """A fixed series of items. It is built as `MySuite(source=Source(...), **params)`.

    The class attribute `defaults` names its `game` (ISQA if absent), and gives defaults for a
    command: an agent for each seat, `limit`, `metrics` and `judges`. An instance may have `split`,
    the split that it chose, `limit`, a default that depends on its data, and `notes`, lines to show
    the user. A suite for ISQA gives `Sample`s and is an `ImageSuite`:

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
        """A string that changes whenever the data's content does, and never with the limit."""

    def samples(self, limit: int | None, /) -> Sequence[Item]:
        """Return the first `limit` items of a fixed order, or all of them for None."""
