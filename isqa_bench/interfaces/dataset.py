"""A dataset: the items of a suite that one command plays."""

from collections.abc import Collection, Sequence
from copy import copy
from typing import Any, Generic, Self, TypeVar

from isqa_bench_registry.errors import InputError

from .suite import Item, unit_of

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
