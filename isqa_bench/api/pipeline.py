"""`isqa_bench.run`, and the path from a spec to finished runs that it shares with the commands."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import IsqaError

from ..interfaces.blame import blaming
from ..interfaces.game import AnyGame
from ..reports.console import progress_bar, show_notices
from ..runner.baselines import with_baselines
from ..runner.options import Spec, make_spec
from ..runner.plan import make_plan
from ..runner.signals import handling_stop_signals
from ..store.finished import title_of

if TYPE_CHECKING:
    import pandas as pd

    from ..runner.benchmark import Result

log = logging.getLogger(__name__)


def run(
    *,
    suite: object = None,
    data: str | Path | None = None,
    split: str | None = None,
    metric: object = None,
    reference: str | Path | None = None,
    rules: Mapping[str, object] | None = None,
    settings: Mapping[str, object] | None = None,
    zip: bool | None = None,
    limit: int | None = None,
    seed: int | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    fresh: bool | None = None,
    resume: bool | None = None,
    max_requests: int | None = None,
    max_usd: float | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    config: str | Path | None = None,
    **seats_and_flags: object,
) -> "pd.DataFrame":
    """Play and score every combination, as `isqa-bench run` does, and return a row for each.

        isqa_bench.run(sender=["prageo", "edges"], feedback="gradcam", budget=0.03)

    Each seat and flag of the suite's game is a keyword: for ISQA `sender`, `receiver`, `feedback`,
    `budget` and `rounds`, and for Pictionary `drawer`, `guesser` and `decider`.

    A component is a name, `dict(type=name, **params)`, a class, an object, or `{name: object}`.
    A list of them is swept, as is a list in `rules` or `settings`, whose keys are those of `--set`.
    With `zip`, the seats' lists are paired in order, in place of every combination.
    If a combination fails, its error is raised once the others are finished and stored.
    """
    options = dict(locals())
    options.update(options.pop("seats_and_flags"))
    from ..reports.frames import results_frame  # pandas is slow to import

    show_notices()
    spec = make_spec(options, options.pop("config"), "isqa_bench.run")
    results, failures, _ = play(replace(spec, long_lived=True))
    if failures:
        raise failures[0]
    return results_frame([result.row for result in results])


def play(spec: Spec) -> tuple[list["Result"], list[IsqaError], list[str]]:
    """Plan, play and score a spec. Return the results, the failures and the notices."""
    plan, data = make_plan(spec)
    if spec.baselines:
        plan = with_baselines(plan, data)
    notices = [*data.notes, *(f"Skipped: {reason}" for reason in plan.skipped)]
    for notice in notices:
        log.info("%s", notice)

    # torch is imported only now, once the command and the data have been checked.
    from ..runner.benchmark import run_benchmark
    from ..runner.play import Skipped

    with progress_bar() as show, handling_stop_signals():
        results, errors = run_benchmark(spec, plan, data, show)
    _add_pictures(plan.game, results)
    skipped = list(dict.fromkeys(str(error) for error in errors if isinstance(error, Skipped)))
    for notice in skipped:
        log.info("%s", notice)
    failures = [error for error in errors if not isinstance(error, Skipped)]
    return results, failures, [*notices, *skipped]


def _add_pictures(game: AnyGame, results: Sequence["Result"]) -> None:
    """Draw a few episodes of each new or grown run, and add the picture's path to every row."""
    from ..reports.picture import episodes_sheet, write_sheets

    outdated = []
    for result in results:
        path = Path(result.row["run"], "games.png")
        result.row["picture"] = str(path)
        if result.grown or not path.exists():
            outdated.append((path, result))
    with blaming(game.declaration):
        write_sheets(
            (path, episodes_sheet(game, title_of(result.row), result.examples()))
            for path, result in outdated
        )
