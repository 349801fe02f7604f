"""Which of a suite's questions or words a study has."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from isqa_bench_registry.errors import InputError

from ..interfaces.dataset import Dataset

log = logging.getLogger(__name__)

_SEARCHED = 1000


def choose_items(
    first: Callable[[int], Dataset[Any]],
    named: Sequence[str] | None,
    limit: int | None,
    usual: int,
    rules: Sequence[object],
) -> tuple[Dataset[Any], int, list[str]]:
    """The data with only the items, how many of the suite's first they are among, and their ids.

    No two have the same image, or the sketches of one would help with the other.
    """
    if named:
        data = first(limit or _SEARCHED)
        items = _named(data, named, rules)
    else:
        data, items = _leading(first, limit or usual, rules)
        if limit and len(items) < limit:
            log.info(
                "The study has %d items, which is one for each image, gallery or word.", len(items)
            )
    wanted = set(items)
    among = max(place for place, each in enumerate(data.samples, 1) if each.id in wanted)
    return data.among(wanted), among, items


def _firsts(data: Dataset[Any], rules: Sequence[object]) -> dict[str, str]:
    found: dict[str, str] = {}
    for sample in data.samples:
        found.setdefault(data.unit(sample, rules), sample.id)
    return found


def _leading(
    first: Callable[[int], Dataset[Any]], count: int, rules: Sequence[object]
) -> tuple[Dataset[Any], list[str]]:
    size, known = max(count, 64), 0
    while True:
        data = first(size)
        items = [*_firsts(data, rules).values()]
        if len(items) >= count or len(items) == known:
            return data, items[:count]
        size, known = 2 * size, len(items)


def _named(data: Dataset[Any], names: Sequence[str], rules: Sequence[object]) -> list[str]:
    images = {each.id: data.unit(each, rules) for each in data.samples}
    ids = {**_firsts(data, rules), **{id: id for id in images}}
    seen: dict[str, str] = {}
    for name in names:
        if name not in ids:
            raise InputError(
                f"items: {name!r} is not the id of a question or an image, or a word, among the "
                f"suite's first {len(images):,}. One is {next(iter(ids))!r}. `limit` looks further."
            )
        if (image := images[ids[name]]) in seen:
            raise InputError(
                f"items: {seen[image]!r} and {name!r} have the same image, gallery or word."
            )
        seen[image] = name
    return [ids[name] for name in names]
