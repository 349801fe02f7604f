"""Opening suites, and handing out their items in batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, TypeVar

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.hub_data import local_data
from isqa_bench_registry.registries import DATASETS

from ..interfaces.dataset import Dataset
from ..interfaces.loading import game_of
from ..interfaces.suite import Item, Source, Suite, unit_of
from ..store.finished import FinishedRun
from .choices import Choice
from .spec import Spec

ItemT = TypeVar("ItemT", bound=Item)


def open_dataset(spec: Spec, choice: Choice, suite: Suite | None = None) -> Dataset[Any]:
    suite, name = suite or open_suite(choice, spec.source), str(spec.data or choice.name)
    limit = spec.limit or getattr(suite, "limit", choice.component.defaults.get("limit"))
    return game_of(choice.component).dataset(suite, limit, name)


def open_suite(choice: Choice, source: Source) -> Suite:
    if source.data is not None:
        usual = choice.component.defaults.get("scored_splits", ())
        source = replace(source, data=local_data(source.data, source.split, usual))
    suite: Suite = choice.build(source=source)
    return suite


def reopen_suite(
    recorded: Mapping[str, Any], params: Mapping[str, Any], path: Path | str | None
) -> Suite:
    """The suite that a run's or a board's `data` describes, unless its content has changed."""
    declared = DATASETS.component(recorded["suite"])
    # A record that lacks one of the suite's parameters was made with the value in `unrecorded`.
    params = {**declared.defaults.get("unrecorded", {}), **params}
    choice = Choice(declared, params, params)
    data = Path(path) if path else None
    suite = open_suite(choice, Source(data=data, split=recorded["split"], seed=recorded["seed"]))
    return _unchanged(suite, recorded, path or choice.name)


def suite_of(run: FinishedRun, data: Path | None = None, live: Suite | None = None) -> Suite:
    """The suite that a run played: from its files, which may have moved, or as a live object."""
    recorded = run.manifest["suite"]
    if live:
        return _unchanged(live, run.data, "the suite")
    params = {key: as_given(value) for key, value in recorded["params"].items()}
    return reopen_suite(run.data, params, data or run.manifest["invocations"][-1].get("data"))


def as_given(value: Any) -> Any:
    """Runs record a path together with the digest of what is there."""
    is_path = isinstance(value, dict) and "sha256" in value
    return value.get("file", value.get("folder")) if is_path else value


def _unchanged(suite: Suite, recorded: Mapping[str, Any], name: object) -> Suite:
    if suite.digest != recorded["digest"]:
        raise InputError(
            f"{name} is not the data that was played: its digest is {suite.digest[:12]}, not "
            f"{recorded['digest'][:12]}."
        )
    return suite


def loaded_batches(
    data: Dataset[ItemT], items: Sequence[ItemT], size: int, rules: Sequence[object] = ()
) -> Iterator[tuple[list[ItemT], Any]]:
    """Each with its content. One thread loads the next while the caller plays this one."""

    def load(batch: list[ItemT]) -> tuple[list[ItemT], object]:
        return batch, data.content(batch, rules)

    with ThreadPoolExecutor(1) as thread:
        batches = _batches(items, min(size, data.most_at_once or size))
        coming = chain((thread.submit(load, each) for each in batches), [None])
        yield from (now.result() for now, _ in pairwise(coming) if now)


def by_unit(items: Iterable[ItemT]) -> list[list[ItemT]]:
    """In the order of each unit's first item."""
    groups: dict[str, list[ItemT]] = {}
    for item in items:
        groups.setdefault(unit_of(item), []).append(item)
    return [*groups.values()]


def _batches(items: Iterable[ItemT], size: int) -> Iterator[list[ItemT]]:
    """The items of one unit stand together."""
    ordered = [item for group in by_unit(items) for item in group]
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
