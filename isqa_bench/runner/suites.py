"""Opening a suite, for a new run or for a stored one, and loading its items in batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from isqa_bench_registry.data import local_data
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import install_advice
from isqa_bench_registry.registries import DATASETS

from ..interfaces.loading import game_of
from ..interfaces.suite import Dataset, Item, Source, Suite, unit_of
from ..store.finished import FinishedRun
from ..store.manifest import original_params
from .choices import Choice
from .options import Spec

ItemT = TypeVar("ItemT", bound=Item)


def open_suite(choice: Choice, source: Source) -> Suite:
    """Build a suite, downloading its data first if that is on the hub."""
    if source.data is not None:
        splits = choice.component.known_defaults.get("scored_splits", ())
        source = replace(source, data=local_data(source.data, source.split, splits))
    suite: Suite = choice.build(source=source)
    return suite


def training_split(choice: Choice, data: Path | None) -> str | None:
    """Return the split to train on, if the data has one. A suite's default is for testing."""
    if data is None:
        return "train"
    for split in choice.component.known_defaults.get("training_splits", ()):
        with suppress(LookupError):  # The data has no such split.
            open_suite(choice, Source(data=data, split=split))
            return split
    return None


def open_dataset(spec: Spec, choice: Choice, suite: Suite | None = None) -> Dataset[Any]:
    """Return a suite's items up to the spec's limit. `suite` is the suite, if already open."""
    suite, name = suite or open_suite(choice, spec.source), str(spec.data or choice.name)
    limit = spec.limit or getattr(suite, "limit", choice.component.known_defaults.get("limit"))
    return game_of(choice.component).dataset(suite, limit, name)


def suite_of(run: FinishedRun, data: Path | None = None, live: Suite | None = None) -> Suite:
    """Open the suite that a run played, and check that its content is unchanged.

    `data` is where its files are, if they have moved. `live` is the suite, if it was an object.
    """
    if live:
        return _require_unchanged(live, run.data["digest"], "the suite")
    identity = run.manifest["suite"]
    if identity["name"] not in DATASETS:
        advice = install_advice(run.manifest.get("packages", {}).get("suite"))
        raise InputError(f"{run.folder}: its suite {identity['name']} is not installed. {advice}.")
    path = data or run.manifest["invocations"][-1].get("data")
    return reopen_suite(run.data, original_params(identity), path)


def reopen_suite(
    recorded: Mapping[str, Any], params: Mapping[str, object], path: Path | str | None
) -> Suite:
    """Open the suite that a run's or a leaderboard's `data` describes, unless it has changed."""
    component = DATASETS.component(recorded["suite"])
    params = {**component.known_defaults.get("unrecorded", {}), **params}
    data = Path(path) if path else None
    source = Source(data=data, split=recorded["split"], seed=recorded["seed"])
    suite = open_suite(Choice(component, params, params), source)
    return _require_unchanged(suite, recorded["digest"], path or component.name)


def _require_unchanged(suite: Suite, digest: str, name: object) -> Suite:
    if suite.digest != digest:
        raise InputError(
            f"{name} is not the data that was played: its digest is {suite.digest[:12]}, not "
            f"{digest[:12]}."
        )
    return suite


def loaded_batches(
    data: Dataset[ItemT], items: Sequence[ItemT], size: int, rules: Sequence[object] = ()
) -> Iterator[tuple[list[ItemT], Any]]:
    """Yield batches of items with their content, such as images. A thread loads one batch ahead.

    The items of one cluster are adjacent, so that they can share work.
    """

    def load(batch: list[ItemT]) -> tuple[list[ItemT], object]:
        return batch, data.content(batch, rules)

    size = min(size, data.most_at_once or size)
    ordered = [item for cluster in group_by_cluster(items) for item in cluster]
    with ThreadPoolExecutor(1) as thread:
        current = None
        for start in range(0, len(ordered), size):
            upcoming = thread.submit(load, ordered[start : start + size])
            if current:
                yield current.result()
            current = upcoming
        if current:
            yield current.result()


def group_by_cluster(items: Iterable[ItemT]) -> list[list[ItemT]]:
    """Group items by their cluster, in the order of each cluster's first item."""
    clusters: dict[str, list[ItemT]] = {}
    for item in items:
        clusters.setdefault(unit_of(item), []).append(item)
    return list(clusters.values())
