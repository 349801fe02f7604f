"""A run's scores, as an entry holds them."""

import logging
from collections.abc import Sequence
from typing import Any

from isqa_bench_registry.errors import InputError

from ..interfaces.metric import is_judge
from ..reports.comparison import measured_by
from ..store.finished import FinishedRun
from ..store.privacy import public

log = logging.getLogger(__name__)


def covers(run: FinishedRun, metric: str, ids: Sequence[str]) -> bool:
    return metric in run.metrics and run.scores(metric)[1].keys() >= set(ids)


def values_of(run: FinishedRun, metric: str, ids: Sequence[str]) -> list[float]:
    _, rows = run.scores(metric)
    if any(id not in rows for id in ids):
        raise InputError(
            f"{run.folder} is partial: {metric} must read the first {len(ids)} questions."
        )
    return [rounded(rows[id]["value"]) for id in ids]


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def judges_of(run: FinishedRun, ids: Sequence[str]) -> dict[str, Any]:
    judges = {}
    for name in (each for each in run.metrics if is_judge(each)):
        if covers(run, name, ids):
            model = measurer(run.scores(name)[0])
            judges[name] = {"model": model, "distances": values_of(run, name, ids)}
        else:
            log.warning(
                "%s of %s is left out: it must read the first %d.", name, run.folder, len(ids)
            )
    return judges


def measurer(identity: dict[str, Any]) -> str:
    """What measured a score. The scores of two never meet."""
    parts = {key: public(value) for key, value in measured_by(identity).items() if value}
    return ", ".join(f"{key} {value}" for key, value in parts.items())[:200]
