"""`isqa_bench.run`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..reports.console import show_notices
from ..reports.frames import results_frame
from ..runner.options import make_spec
from .pipeline import play


def run(
    *,
    suite: Any = None,
    data: str | Path | None = None,
    split: str | None = None,
    metric: Any = None,
    reference: str | Path | None = None,
    rules: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    limit: int | None = None,
    seed: int | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    fresh: bool | None = None,
    resume: bool | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    config: str | Path | None = None,
    **seats_and_flags: Any,
) -> pd.DataFrame:
    """Play and score every combination, as `isqa-bench run` does, and return a row for each.

        isqa_bench.run(sender=["prageo", "edges"], feedback="gradcam", budget=0.03)

    Each seat and flag of the suite's game is a keyword: for ISQA `sender`, `receiver`, `feedback`,
    `budget` and `rounds`, and for Pictionary `drawer`, `guesser` and `decider`.

    A component is a name, `dict(type=name, **params)`, a class, an object, or `{name: object}`.
    A list of them is swept, as is a list in `rules` or `settings`, whose keys are those of `--set`.
    If a combination fails, its error is raised once the others are finished and stored.
    """
    given = dict(locals())
    given.update(given.pop("seats_and_flags"))
    show_notices()
    spec = make_spec(given, given.pop("config"), "isqa_bench.run")
    results, failures, _ = play(replace(spec, long_lived=True))
    if failures:
        raise failures[0]
    return results_frame([result.row for result in results])
