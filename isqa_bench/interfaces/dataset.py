"""A suite, opened for one command."""

from collections.abc import Collection, Sequence
from copy import copy
from typing import Any, Generic, Self, TypeVar

from isqa_bench_registry.errors import InputError

from .suite import Item, unit_of

ItemT = TypeVar("ItemT", bound=Item)


class Dataset(Generic[ItemT]):
    """A suite's first items. A game whose items are too large to hold subclasses this.

    `most_at_once` bounds a batch, for a game so slow that its work should be stored more often.
    """

    most_at_once: int | None = None

    def __init__(self, suite: Any, limit: int | None, name: str) -> None:
        self.suite, self.limit = suite, limit
        self.samples: list[ItemT] = list(suite.samples(limit))
        if not self.samples:
            raise InputError(f"{name}: there is nothing to play.")
        if len({sample.id for sample in self.samples}) < len(self.samples):
            raise InputError(f"{name}: the suite gives two games the same id.")
        self.notes: list[str] = list(getattr(suite, "notes", ()))

    def under(self, rules: Sequence[Any]) -> Self:
        """Return it with the first `limit` items that can be played fairly under these rules."""
        return self

    def among(self, ids: Collection[str]) -> Self:
        """A copy with only these items."""
        narrowed, wanted = copy(self), set(ids)
        narrowed.samples = [sample for sample in self.samples if sample.id in wanted]
        return narrowed

    def unit(self, item: ItemT, rules: Sequence[Any]) -> str:
        """What it shares with other items, under these rules. A person meets each unit once."""
        return unit_of(item)

    def content(self, items: Sequence[ItemT], rules: Sequence[Any]) -> object:
        """What `table` needs to play the items under these rules. A thread loads it ahead."""
        return None

    def preview(self, items: Sequence[ItemT], rules: Sequence[Any]) -> tuple[object, ...]:
        """The arguments of `preflight`, by which the first seat's player may refuse a run."""
        return (items,)
