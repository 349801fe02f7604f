"""Storing the rows of a metric that is not reusable, and so is measured anew by each command."""

from collections.abc import Mapping
from typing import Any

from ..store.run import RunFolder
from .keys import make_key
from .tolerance import amounts_differ

Rows = Mapping[str, Mapping[str, Any]]

_STAMPS = ("measured_at", "changed_at", "tensors")


def store_remeasured(run: RunFolder, metric: Mapping[str, Any], rows: Rows) -> str:
    """Store the rows, and return the name of their file.

    `metric` is the metric's identity, with `measured_at`. The rows join the run's earlier ones only
    if they repeat them. Where they differ beyond the replay tolerance, the file records
    `changed_at`, so that they are never compared with what the metric measured before then.
    """
    name = run.read_result().get("scores", {}).get(metric["name"])
    earlier, stored = run.read_scores(name) if name else ({}, {})
    if _key(earlier) != _key(metric):
        earlier, stored = {}, {}
    shared = sorted(rows.keys() & stored.keys())
    if shared and all(make_key(rows[each]) == make_key(stored[each]) for each in shared):
        # A shorter measurement vouches only for its own rows.
        stamps = metric if rows.keys() >= stored.keys() else {}
        run.add_scores(name, {**earlier, **stamps}, rows)
        return str(name)
    changed_at = earlier.get("changed_at", "")
    if shared and all("value" in rows[each] for each in shared):
        then, now = ([side[each].get("value", 0) for each in shared] for side in (stored, rows))
        changed_at = metric["measured_at"] if amounts_differ(then, now) else changed_at
    name = f"{metric['name']}-{make_key(metric)[:12]}"
    run.add_scores(name, {**metric, "changed_at": changed_at}, rows)
    return name


def _key(metric: Mapping[str, Any]) -> str:
    params = {key: each for key, each in metric.get("params", {}).items() if key != "subsample"}
    kept = {key: each for key, each in metric.items() if key not in _STAMPS}
    return make_key({**kept, "params": params})
