"""A game's data: the suite that supplies its items, and the dataset that a command plays."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

from isqa_bench_registry.errors import InputError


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


class RecordedDataset(Protocol):
    """A dataset whose episodes people have played, so that a report can show their scores."""

    def recorded_scores(
        self, metric: str, ids: Sequence[str], /
    ) -> Mapping[str, Mapping[str, float]]:
        """Return a metric's value in each repetition of each episode, or nothing if unknown."""


ItemT = TypeVar("ItemT", bound=Item)


class Dataset(Generic[ItemT]):
    """The first `limit` items of a suite, as `samples`, with `notes` to show the user.

    A game whose items are too large to hold in memory subclasses this, and loads them in `content`.
    `most_at_once` caps the batch size, for a game so slow that its work should be stored often.
    """

    most_at_once: int | None = None

    def __init__(self, suite: Any, limit: int | None, name: str) -> None:
        self.suite, self.limit = suite, limit
        self.samples: list[ItemT] = list(suite.samples(limit))
        if not self.samples:
            raise InputError(f"{name}: there is nothing to play.")
        if len({sample.id for sample in self.samples}) < len(self.samples):
            raise InputError(f"{name}: the suite gives two items the same id.")
        self.notes: list[str] = list(getattr(suite, "notes", ()))

    def under(self, rules: Sequence[Any]) -> Self:
        """Return the dataset of the first `limit` items that these rules can play fairly."""
        return self

    def among(self, ids: Collection[str]) -> Self:
        """Return a copy with only these items."""
        narrowed, wanted = copy(self), set(ids)
        narrowed.samples = [sample for sample in self.samples if sample.id in wanted]
        return narrowed

    def unit(self, item: ItemT, rules: Sequence[Any]) -> str:
        """Return an item's cluster under these rules. A person sees one item of each cluster."""
        return unit_of(item)

    def content(self, items: Sequence[ItemT], rules: Sequence[Any]) -> object:
        """Load what the game's `table` needs to play a batch. A thread calls this ahead of play."""
        return None

    def preview(self, items: Sequence[ItemT], rules: Sequence[Any]) -> tuple[object, ...]:
        """Return the arguments of `preflight`, by which the first agent may refuse a run."""
        return (items,)
