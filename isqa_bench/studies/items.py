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


class ItemChooser:
    """Opens a suite with only a study's items: those with the `names`, or else its first ones.

    Attributes:
        ids: After `open`, the items' ids, in the study's order.
        among: After `open`, how many of the suite's first items they were taken from.
    """

    def __init__(
        self, names: Sequence[str] | None, default_count: int, rules: Sequence[object]
    ) -> None:
        self._names, self._default_count, self._rules = names, default_count, rules
        self.ids: list[str] = []
        self.among = 0

    def open(self, spec: Spec, choice: Choice) -> Dataset[Item]:
        """Return the dataset of the chosen items."""
        suite, name = open_suite(choice, spec.source), str(spec.data or choice.name)

        def first_items(limit: int) -> Dataset[Item]:
            return game_of(choice.component).dataset(suite, limit, name).under(self._rules)

        if self._names:
            data = first_items(spec.limit or _DEFAULT_SEARCH_LIMIT)
            self.ids = self._find(data, self._names)
        else:
            data, self.ids = self._take_first(first_items, spec.limit or self._default_count)
            if spec.limit and len(self.ids) < spec.limit:
                message = "The study has %d items, which is one for each image, gallery or word."
                log.info(message, len(self.ids))
        ids = set(self.ids)
        self.among = max(count for count, item in enumerate(data.samples, 1) if item.id in ids)
        return data.among(ids)

    def _first_by_cluster(self, data: Dataset[Item]) -> dict[str, str]:
        """Return the id of each cluster's first item."""
        first: dict[str, str] = {}
        for item in data.samples:
            first.setdefault(data.unit(item, self._rules), item.id)
        return first

    def _take_first(
        self, first_items: Callable[[int], Dataset[Item]], count: int
    ) -> tuple[Dataset[Item], list[str]]:
        """Open more and more of the suite, until it has `count` clusters or yields no new one."""
        limit, previous_count = max(count, 64), 0
        while True:
            data = first_items(limit)
            ids = list(self._first_by_cluster(data).values())
            if len(ids) >= count or len(ids) == previous_count:
                return data, ids[:count]
            limit, previous_count = 2 * limit, len(ids)

    def _find(self, data: Dataset[Item], names: Sequence[str]) -> list[str]:
        """Return the id for each name, which is an item's id or a cluster's."""
        cluster_of = {item.id: data.unit(item, self._rules) for item in data.samples}
        id_of = {**self._first_by_cluster(data), **{id: id for id in cluster_of}}
        name_by_cluster: dict[str, str] = {}
        for name in names:
            if name not in id_of:
                raise InputError(
                    f"items: {name!r} is not the id of a question or an image, or a word, among "
                    f"the suite's first {len(cluster_of):,}. One that is: {next(iter(id_of))!r}. "
                    "Raise `limit` to search further."
                )
            cluster = cluster_of[id_of[name]]
            if cluster in name_by_cluster:
                raise InputError(
                    f"items: {name_by_cluster[cluster]!r} and {name!r} have the same image, "
                    "gallery or word."
                )
            name_by_cluster[cluster] = name
        return [id_of[name] for name in names]
