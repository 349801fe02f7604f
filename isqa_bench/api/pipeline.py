"""From a spec to finished runs, each with its picture."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import IsqaError

from ..reports.console import progress_bar
from ..runner.baselines import with_baselines
from ..runner.plan import make_plan
from ..runner.signals import stopping_like_ctrl_c
from ..runner.spec import Spec
from ..store.finished import title_of

if TYPE_CHECKING:
    from ..runner.benchmark import Result

log = logging.getLogger(__name__)


def play(spec: Spec) -> tuple[list["Result"], list[IsqaError], list[str]]:
    """The results, the failures, and the notices about the data and skipped combinations."""
    plan, data = make_plan(spec)
    plan = with_baselines(plan, data) if spec.baselines else plan
    notices = [*data.notes, *(f"Skipped: {reason}" for reason in plan.skipped)]
    for notice in notices:
        log.info("%s", notice)

    # Only now, with the command and the data found good, is torch imported.
    from ..reports.picture import games_sheet, write_sheets
    from ..runner.benchmark import run_benchmark
    from ..runner.loading import blaming
    from ..runner.stage import Skipped

    with progress_bar() as show, stopping_like_ctrl_c():
        results, failures = run_benchmark(spec, plan, data, show)
    for result in results:
        result.row["picture"] = str(Path(result.row["run"], "games.png"))
    sheets = (
        (picture, games_sheet(plan.game, title_of(each.row), each.examples()))
        for each in results
        if not (picture := Path(each.row["picture"])).exists() or each.grown
    )
    with blaming(plan.game.declaration):
        write_sheets(sheets)
    skipped = list(dict.fromkeys(str(each) for each in failures if isinstance(each, Skipped)))
    for notice in skipped:
        log.info("%s", notice)
    return results, [e for e in failures if not isinstance(e, Skipped)], [*notices, *skipped]
