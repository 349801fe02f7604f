"""A study's results: its tables, written as CSV files and returned as JSON or as text."""

import math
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
from ..reports.numbers import counted, decimals_for, missing_statistics, with_interval
from ..reports.results_table import results_table
from ..results.rows import Score
from ..runner.options import Spec
from ..stats.crossed import FEWEST_OF_EACH
from ..store.finished import FinishedRun, agents_and_flags, left_out_notice
from .participants import progress_table, write_private_table
from .runs import write_runs
from .scoring import score_runs
from .study import PARTICIPANTS, Study, table_outputs
from .task import Rows, StudyRuns, task_named


class StudyResults(TypedDict):
    """One study's entry in the output of `isqa-bench results --json`."""

    study: str  # its folder
    task: str
    scripted: bool
    participants: dict[str, int]  # the number of answers from each
    items: int
    progress: Rows  # the rows of progress.csv
    skipped: list[str]  # each item that was skipped, with the agent's error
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
        progress = progress_table(study)
        write_private_table(study)
        turns = study.ledger.answers()
    rows = [run.row for run in runs.all()]
    tables, files = {}, {"progress": progress}
    if runs.answers:
        tables = task.report(runs)
        run_table = cast(Rows, results_frame(rows).to_dict("records"))
        files |= {"answers": _episode_table(runs), "runs": run_table, **tables}
        tables.pop("answers", None)  # too long to print
    _write_csv_files(study, files)
    results = StudyResults(
        study=str(folder),
        task=task.name,
        scripted=study.scripted,
        participants={str(row["id"]): cast(int, row["answers"]) for row in progress},
        items=len(study.items),
        progress=progress,
        skipped=[f"{t.item}: {t.details['skipped']}" for t in turns if "skipped" in t.details],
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
    table_outputs(study.folder).write(files, only=True)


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
    lines, folder = list(_progress_text(results)), results["study"]
    if not results["results"]:
        return "\n".join(lines)
    if results["scripted"]:
        lines.append("These participants are scripts, not people.")
    if results["tables"]:
        lines += _task_tables_text(results)
    else:
        lines.append(f"\n{results_table(results['results'])}")
    return "\n".join([*lines, f"\nThe runs and the CSV files are in {folder}."])


def _progress_text(results: StudyResults) -> Iterator[str]:
    people, folder = results["progress"], Path(results["study"])
    begun, finished = (sum(bool(row[key]) for row in people) for key in ("answers", "finished"))
    enrolled = sum(row["left_out"] != "withdrawn" for row in people)
    yield (
        f"{folder}: the task {results['task']}, with {counted(results['items'], 'item')}. "
        f"Participants: {enrolled} enrolled, {begun} begun, {finished} finished."
    )
    if enrolled < len(people):
        yield "The answers and platform ids of withdrawn participants have been deleted."
    if begun and all(row["left_out"] for row in people if row["answers"]):
        yield "No answers count, so there are no tables. See --include and --no-finished-only."
    if failed := [str(row["id"]) for row in people if row["checks_failed"]]:
        yield f"Failed an attention check: {', '.join(failed)}. --exclude ID leaves a person out."
    listed = (row for row in people if row["answers"] or row["left_out"] != "unfinished")
    yield from left_out_notice({str(r["id"]): str(r["left_out"]) for r in listed if r["left_out"]})
    yield from (f"Skipped the item {text}" for text in dict.fromkeys(results["skipped"]))
    if (folder / PARTICIPANTS).exists():
        yield f"{folder / PARTICIPANTS} says who has finished. Do not publish it."


def _task_tables_text(results: StudyResults) -> Iterator[str]:
    """Yield the task's own tables with their legends, and then notes on what is missing."""
    task, tables = task_named(results["task"]), results["tables"]
    for name, table in tables.items():
        if table:
            yield f"\n{_table_text(table)}\n{task.legends[name]}"
    clusters = load_game(task.game).wording.units
    yield (
        f"[low, high]: 95% interval over {clusters}. With at least {FEWEST_OF_EACH} {clusters} "
        "and as many participants, a mean's interval also covers how participants vary."
    )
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
