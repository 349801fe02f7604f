"""A study's results: its tables, written as CSV files and returned as JSON or as text."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypedDict, cast

import pandas as pd

from isqa_bench_registry.errors import IsqaError
from isqa_bench_registry.games import all_flags

from ..interfaces.loading import load_game
from ..reports.escaping import to_csv
from ..reports.frames import episodes_frame, results_frame
from ..reports.numbers import decimals_for, missing_statistics, with_interval
from ..reports.results_table import results_table
from ..results.rows import Score
from ..runner.options import Spec
from ..store.finished import FinishedRun, agents_and_flags
from .runs import write_runs
from .scoring import score_runs
from .study import Study, table_outputs
from .task import Rows, StudyRuns, task_named


class StudyResults(TypedDict):
    """One study's entry in the output of `isqa-bench results --json`."""

    study: str  # its folder
    task: str
    scripted: bool
    participants: dict[str, int]  # the number of answers from each
    items: int
    tables: dict[str, Rows]
    results: list[dict[str, Any]]  # each run's `ResultRow`, as JSON


def write_results(
    folder: Path, spec: Spec, with_judges: bool
) -> tuple[StudyResults, list[IsqaError]]:
    """Update and score a study's runs, as `score_runs` does, and write its CSV files.

    Return the results, and the errors of any metrics that failed.
    """
    study = Study(folder)
    with closing(study.ledger):
        task = task_named(study.terms["task"])
        table_outputs(folder).check(f"{name}.csv" for name in task.tables)
        runs = write_runs(study)
        failures = score_runs(runs, spec, with_judges)
        people = study.ledger.people()
    rows = [run.row for run in runs.all()]
    tables = {}
    if runs.answers:
        tables = task.report(runs)
        run_table = cast(Rows, results_frame(rows).to_dict("records"))
        _write_csv_files(study, {"answers": _episode_table(runs), "runs": run_table, **tables})
        tables.pop("answers", None)  # too long to print
    answer_counts = Counter(answer.party for answer in runs.answers)
    results = StudyResults(
        study=str(folder),
        task=task.name,
        scripted=study.scripted,
        participants={person.name: answer_counts[person.party] for person in people},
        items=len(study.items),
        tables={name: [_nan_to_none(row) for row in table] for name, table in tables.items()},
        results=rows,
    )
    return results, failures


def _episode_table(runs: StudyRuns) -> Rows:
    """Return a row for each episode that a person played."""
    frames = {run: _episode_frame(run) for run in set(runs.people.values())}
    rows = []
    for answer in runs.answers:
        if not answer.record:
            continue
        run = runs.people[answer.party, answer.place]
        team = {**agents_and_flags(run.result), **run.result["params"], "turn": answer.place + 1}
        # A rule such as `rounds` is a maximum, and an episode's column of that name is a count.
        renames = {name: f"{name}_played" for name in team}
        episode = frames[run].loc[answer.item].rename(renames).to_dict()
        rows.append({**team, "item": answer.item, **episode, **answer.details.get("columns", {})})
    return rows


def _episode_frame(run: FinishedRun) -> pd.DataFrame:
    """Return a run's episodes by id, without the metrics that have no value for a single one."""
    frame = episodes_frame(run).set_index("id")
    return frame.drop(columns=[name for name in run.metrics if frame[name].isna().all()])


def _write_csv_files(study: Study, tables: Mapping[str, Rows]) -> None:
    files = {}
    for name, table in tables.items():
        if rows := [{**_csv_row(row), "scripted": study.scripted} for row in table]:
            files[f"{name}.csv"] = to_csv(rows).encode()
    table_outputs(study.folder).write(files)


def _csv_row(row: Mapping[str, object]) -> dict[str, object]:
    """Flatten a row: a score becomes three columns, and a list becomes one cell."""
    flat: dict[str, object] = {}
    for name, cell in _nan_to_none(row).items():
        if isinstance(cell, Mapping):
            flat[name] = cell["value"]
            flat[f"{name}_low"], flat[f"{name}_high"] = cell.get("low"), cell.get("high")
        else:
            flat[name] = " | ".join(cell) if isinstance(cell, list | tuple) else cell
    return flat


def _nan_to_none(row: Mapping[str, object]) -> dict[str, object]:
    return {
        name: None if isinstance(cell, float) and math.isnan(cell) else cell
        for name, cell in row.items()
    }


def results_text(results: StudyResults) -> str:
    """Return the results as they are printed."""
    counts, folder = list(results["participants"].values()), results["study"]
    progress = (
        f"{folder}: {results['task']}. Of {len(counts)} participants, "
        f"{sum(map(bool, counts))} have begun and {counts.count(results['items'])} have finished "
        f"the {results['items']} items."
    )
    if not results["results"]:
        return progress
    lines = [progress]
    if results["scripted"]:
        lines.append("These participants are scripts, not people.")
    if results["tables"]:
        lines += _task_tables_text(results)
    else:
        lines.append(f"\n{results_table(results['results'])}")
    return "\n".join([*lines, f"\nThe runs and the CSV files are in {folder}."])


def _task_tables_text(results: StudyResults) -> Iterator[str]:
    """Yield the task's own tables with their legends, and then notes on what is missing."""
    task, tables = task_named(results["task"]), results["tables"]
    for name, table in tables.items():
        if table:
            yield f"\n{_table_text(table)}\n{task.legends[name]}"
    clusters = load_game(task.game).wording.units
    yield f"[low, high]: 95% interval over {clusters}, for these participants."
    cells = (cell for table in tables.values() for row in table for cell in row.items())
    yield from missing_statistics((name, cell) for name, cell in cells if isinstance(cell, Mapping))
    yield from dict.fromkeys(
        f"{name} is null: {score['reason']}"
        for row in results["results"]
        for name, score in row["metrics"].items()
        if score["value"] is None
    )


def _table_text(table: Rows) -> str:
    """Format a table. Of the columns up to `settings`, any that is constant goes in a heading."""
    frame = pd.DataFrame(table)
    cells = pd.DataFrame({name: _column_text(str(name), list(frame[name])) for name in frame})
    names = list(cells)
    team_columns = names[: names.index("settings") + 1] if "settings" in names else []
    constant = [name for name in team_columns if cells[name].nunique() == 1]
    heading = ", ".join(f"{name} {cells[name][0]}" for name in constant if cells[name][0])
    return f"{heading}\n{cells.drop(columns=constant).to_string(index=False)}".strip("\n")


def _column_text(name: str, cells: list[object]) -> list[str]:
    """Format a column. Measurements all get the same number of decimals."""
    if name in all_flags() or not any(isinstance(cell, float | Mapping | None) for cell in cells):
        return [str(cell) for cell in cells]
    scores = [
        cast(
            Score, cell if isinstance(cell, Mapping) else _nan_to_none({"value": cell, "low": None})
        )
        for cell in cells
    ]
    decimals = decimals_for(max(abs(score["value"] or 0) for score in scores) or 100)
    return [
        "null" if score["value"] is None else with_interval(score, decimals) for score in scores
    ]
