"""`isqa_bench.compare` and `isqa_bench.report`."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import all_flags

from ..reports import comparison
from ..reports.console import show_notices
from ..runner.options import as_list
from ..runner.rescoring import opening_if_there, score_on
from ..store.finished import FinishedRun
from ..store.latest import only_latest
from ..store.outputs import Outputs
from ..store.superseded import without_superseded
from .runs import Paths, as_path, folders_of

log = logging.getLogger(__name__)


def compare(baseline: Paths, *runs: Paths) -> pd.DataFrame:
    """Whether runs really differ from the first, as `isqa-bench compare` says.

        table = isqa_bench.run(sender=["edges", "prageo"], budget=0.03)
        isqa_bench.compare(table)

    Each argument is a run, a folder or a list of runs, or a frame from `run`. The result has a row
    for each later run and metric: the paired difference `value`, its interval from `low` to `high`,
    the corrected `p` and the `verdict`.
    """
    show_notices()
    folders = [*dict.fromkeys(run for each in (baseline, *runs) for run in folders_of(each, None))]
    if len(folders) < 2:
        raise InputError("compare needs a baseline and at least one other run.")
    found = comparison.compare([*map(FinishedRun, folders)])
    for notice in found["notices"]:
        log.info("%s", notice)
    return pd.DataFrame(found["differences"]).assign(baseline=found["baseline"])


def report(
    runs: Paths,
    *,
    baseline: str | Path | None = None,
    metric: str | Sequence[str] | None = None,
    x: str | None = None,
    rename: Mapping[str, str] | None = None,
    latest: bool = False,
    games: int = 3,
    data: str | Path | None = None,
    out: str | Path = "report",
    **flags: float | None,
) -> list[Path]:
    """Write a paper's tables and figures, as `isqa-bench report` does, and return their files.

        isqa_bench.report("runs", baseline="prageo", out="paper")

    `runs` is as for `compare`. `x` is a swept setting to put along the axis, and `rename` gives
    names to print, as `{"prageo": "Ours"}`. `latest` leaves out the runs of a plugin's earlier
    code. A keyword such as `budget` chooses the example games.
    """
    from ..reports.paper.build import report_files
    from ..reports.paper.methods import Methods

    show_notices()
    for name in flags.keys() - all_flags():
        raise unknown("keyword", name, all_flags())
    folder, files = Path(out).expanduser(), as_path(data)
    if folder.is_file():
        raise InputError(f"--out {folder}: give a folder.")
    outputs = Outputs(folder, "report", "Give another --out, or move that folder's files away.")
    outputs.check(["report.md", "results.csv", "games.pdf"])
    given = folders_of(runs, files)
    folders = without_superseded(given) or given
    methods = Methods(only_latest(folders) if latest else folders, as_list(metric), x, rename)
    for name in (
        each for each, value in flags.items() if value is not None and each != methods.axis
    ):
        instead = f": --{methods.axis} does" if methods.axis in all_flags() else ""
        raise InputError(f"--{name} does not choose the examples of {methods.first.game}{instead}.")
    position, images = flags.get(methods.axis or ""), opening_if_there(methods.first, files)
    written = report_files(
        methods, str(baseline) if baseline else None, position, games, images, score_on
    )
    outputs.write(written, only=True)
    return [folder / name for name in written]
