"""Choosing which of a suite's items a study shows.

No two items share a cluster, such as an image, or the sketches for one would give away the other.
"""

import logging
from collections.abc import Callable, Sequence

from isqa_bench_registry.errors import InputError

from ..interfaces.loading import game_of
from ..interfaces.suite import Dataset, Item
from ..runner.choices import Choice
from ..runner.options import Spec
from ..runner.suites import open_suite

log = logging.getLogger(__name__)

_DEFAULT_SEARCH_LIMIT = 1000
_SEARCH_FACTOR = 20  # as many items as a cluster is likely to have


class ItemChooser:
    """Opens a suite with only a study's items: those with the `names`, or else its first ones.

    Attributes:
        ids: After `open`, the items' ids, in the study's order.
        practice_ids: After `open`, the ids of the further items that are for practice.
        among: After `open`, how many of the suite's first items they were taken from.
    """

    def __init__(
        self,
        names: Sequence[str] | None,
        practice: int | Sequence[str],
        default_count: int,
        rules: Sequence[object],
    ) -> None:
        self._names, self._default_count, self._rules = names, default_count, rules
        self._practice = practice
        self.ids: list[str] = []
        self.practice_ids: list[str] = []
        self.among = 0

    def open(self, spec: Spec, choice: Choice) -> Dataset[Item]:
        """Return the dataset of the chosen items."""
        suite, name = open_suite(choice, spec.source), str(spec.data or choice.name)

        def first_items(limit: int) -> Dataset[Item]:
            return game_of(choice.component).dataset(suite, limit, name).under(self._rules)

        unnamed, named = (
            (self._practice, []) if isinstance(self._practice, int) else (0, list(self._practice))
        )
        count = len(self._names) if self._names else spec.limit or self._default_count
        if self._names or named:
            limit = spec.limit if self._names else None
            data = first_items(limit or max(_DEFAULT_SEARCH_LIMIT, _SEARCH_FACTOR * count))
        else:
            data = self._open_enough(first_items, count + unnamed)
        found = self._find(data, [*named, *(self._names or ())])
        taken = {data.unit(item, self._rules) for item in data.samples if item.id in found}
        others = [id for unit, id in self._first_by_cluster(data).items() if unit not in taken]
        if len(others) < unnamed + (not self._names):
            raise InputError(f"practice: {name} has too few images, galleries or words for it.")
        self.ids = found[len(named) :] or others[: min(count, len(others) - unnamed)]
        self.practice_ids = (
            found[: len(named)] + [id for id in others if id not in self.ids][:unnamed]
        )
        if spec.limit and not self._names and len(self.ids) < spec.limit:
            message = "The study has %d items, which is one for each image, gallery or word."
            log.info(message, len(self.ids))
        ids = {*self.ids, *self.practice_ids}
        self.among = max(count for count, item in enumerate(data.samples, 1) if item.id in ids)
        return data.among(ids)

    def _first_by_cluster(self, data: Dataset[Item]) -> dict[str, str]:
        """Return the id of each cluster's first item."""
        first: dict[str, str] = {}
        for item in data.samples:
            first.setdefault(data.unit(item, self._rules), item.id)
        return first

    def _open_enough(
        self, first_items: Callable[[int], Dataset[Item]], count: int
    ) -> Dataset[Item]:
        """Open more and more of the suite, until it has `count` clusters or yields no new one."""
        limit, previous_count = max(count, 64), 0
        while True:
            data = first_items(limit)
            clusters = len(self._first_by_cluster(data))
            if clusters >= count or clusters == previous_count:
                return data
            limit, previous_count = 2 * limit, clusters

    def _find(self, data: Dataset[Item], names: Sequence[str]) -> list[str]:
        """Return the id for each name, which is an item's id or a cluster's."""
        cluster_of = {item.id: data.unit(item, self._rules) for item in data.samples}
        id_of = {**self._first_by_cluster(data), **{id: id for id in cluster_of}}
        name_by_cluster: dict[str, str] = {}
        for name in names:
            if name not in id_of:
                raise InputError(
                    f"the item {name!r} is not the id of a question or an image, or a word, among "
                    f"the suite's first {len(cluster_of):,}. One that is: {next(iter(id_of))!r}. "
                    "Raise `limit` to search further."
                )
            cluster = cluster_of[id_of[name]]
            if cluster in name_by_cluster:
                raise InputError(
                    f"the items {name_by_cluster[cluster]!r} and {name!r} have the same image, "
                    "gallery or word."
                )
            name_by_cluster[cluster] = name
        return [id_of[name] for name in names]
