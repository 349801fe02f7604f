"""`isqa_bench.compare` and `isqa_bench.report`: the Python forms of those two commands."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import all_flags

from ..reports.console import show_notices
from ..reports.differences import comparison_notices
from ..results.runs import compare_runs
from ..runner.options import as_list
from ..runner.rescoring import optional_dataset_loader, score_on
from ..store.finished import FinishedRun
from ..store.latest import only_latest
from ..store.outputs import Outputs
from ..store.run import without_superseded
from .runs import Paths, as_path, folders_of

log = logging.getLogger(__name__)


def compare(baseline: Paths, *runs: Paths) -> pd.DataFrame:
    """Test whether runs differ significantly from the first, as `isqa-bench compare` does.

        table = isqa_bench.run(sender=["edges", "prageo"], budget=0.03)
        isqa_bench.compare(table)

    Each argument is a run, a folder or a list of runs, or a frame from `run`. The result has a row
    for each later run and metric: the paired difference `value`, its interval from `low` to `high`,
    the corrected `p` and the `verdict`.
    """
    show_notices()
    folders = dict.fromkeys(run for paths in (baseline, *runs) for run in folders_of(paths, None))
    if len(folders) < 2:
        raise InputError("compare needs a baseline and at least one other run.")
    comparison = compare_runs([*map(FinishedRun, folders)])
    for notice in comparison_notices(comparison):
        log.info("%s", notice)
    frame = pd.DataFrame([line.to_json() for line in comparison.differences])
    return frame.assign(baseline=comparison.baseline)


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

    Args:
        runs: A run, a folder or a list of runs, a study, or a frame with the column `run`.
        baseline: The method that the others are tested against. Give a label as the report prints
            it, an agent, "KEY=VALUE", several of those with commas, or a run's folder.
        metric: The metrics to report. The default is each mean that all the runs measured with the
            same settings.
        x: A swept setting to put on the x axis in place of the budget, or a metric such as "bits"
            to plot against, with the Pareto front.
        rename: The names to print for agents, columns, metrics and answer types, such as
            `{"prageo": "Ours"}`.
        latest: Whether to leave out each run that was repeated later, or whose agent has changed.
        games: The number of example episodes in `games.pdf`.
        data: The path of the suite's files, if they have moved.
        out: The folder to write.
        **flags: The value on the x axis at which to show the examples, the cross-play matrix and
            the curves by repetition, such as `budget=0.01`. The default is the middle value.
    """
    from ..reports.paper.build import report_files
    from ..reports.paper.report import Report

    show_notices()
    for name in flags.keys() - all_flags():
        raise unknown("keyword", name, all_flags())
    folder, files = Path(out).expanduser(), as_path(data)
    if folder.is_file():
        raise InputError(f"--out {folder}: give a folder.")
    outputs = Outputs(folder, "report", "Give another --out, or move that folder's files away.")
    outputs.check(["report.md", "results.csv", "games.pdf"])
    folders = folders_of(runs, files)
    folders = without_superseded(folders) or folders
    content = Report(only_latest(folders) if latest else folders, as_list(metric), x, rename)
    position = _example_position(flags, content.axis.settings, content.first.game)
    open_dataset = optional_dataset_loader(content.first, files)
    baseline_name = str(baseline) if baseline else None
    written = report_files(content, baseline_name, position, games, open_dataset, score_on)
    outputs.write(written, only=True)
    return [folder / name for name in written]


def _example_position(
    flags: Mapping[str, float | None], axes: Sequence[str], game: str
) -> float | None:
    """Return the value given for the flag on the report's axis, and refuse any other flag."""
    for name, value in flags.items():
        if value is not None and name not in axes:
            options = [flag.option for flag in all_flags().values() if flag.name in axes]
            instead = f": {' or '.join(options)} does" if options else ""
            raise InputError(f"--{name} does not choose the examples of {game}{instead}.")
    return next((flags[name] for name in axes if flags.get(name) is not None), None)
