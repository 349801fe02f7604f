"""A study's results: its runs, and its tables as CSV, text and JSON."""

import math
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from isqa_bench_registry.errors import IsqaError
from isqa_bench_registry.games import all_flags

from ..interfaces.loading import load_game
from ..reports.frames import games_frame, results_frame
from ..reports.numbers import decimals_for, gaps, with_interval
from ..reports.results_table import results_table
from ..runner.spec import Spec
from ..store.finished import FinishedRun, who_played
from .collecting import collect, runs_of
from .folder import check_tables, write_tables
from .study import Study
from .task import Collected, Rows
from .tasks import task_named


def write_results(folder: Path, spec: Spec, judged: bool) -> tuple[dict[str, Any], list[IsqaError]]:
    """The study's JSON, and the errors of broken metrics."""
    study = Study(folder)
    with closing(study.ledger):
        task, rows = task_named(study.terms["task"]), []
        check_tables(folder, task)
        found, failures = collect(study, spec, judged)
        people = study.ledger.people()
    tables = task.report(found) if found.answers else {}
    if found.answers:
        rows = [run.row for run in runs_of(found)]
        listed: dict[str, Any] = {
            "answers": _games(found),
            "runs": results_frame(rows).to_dict("records"),
        }
        flat = {
            name: [{**_flat(row), "scripted": study.scripted} for row in table]
            for name, table in {**listed, **tables}.items()
        }
        write_tables(folder, flat)
    tables.pop("answers", None)
    done = pd.Series([each.party for each in found.answers]).value_counts()
    return {
        "study": str(folder),
        "task": task.name,
        "scripted": study.scripted,
        "participants": {each.name: int(done.get(each.party, 0)) for each in people},
        "items": len(study.items),
        "tables": {name: [*map(_known, table)] for name, table in tables.items()},
        "results": rows,
    }, failures


def _games(found: Collected) -> Rows:
    questions = {run: _questions(run) for run in set(found.people.values())}
    rows = []
    for answer in (each for each in found.answers if each.record):
        run, item = found.people[answer.party, answer.place], answer.facts["item"]
        players = {**who_played(run.result), **run.result["params"], "turn": answer.place + 1}
        # A rule such as `rounds` is the most that a game may have, not how many it had.
        facts = questions[run].loc[item].rename({e: f"{e}_played" for e in players}).to_dict()
        rows.append({**players, "item": item, **facts, **answer.facts.get("columns", {})})
    return rows


def _questions(run: FinishedRun) -> pd.DataFrame:
    """Without the metrics that pool over games, and so have no value for one."""
    games = games_frame(run).set_index("id")
    return games.drop(columns=[name for name in run.metrics if games[name].isna().all()])


def _known(row: Mapping[Any, Any]) -> dict[str, Any]:
    return {
        key: None if isinstance(each, float) and math.isnan(each) else each
        for key, each in row.items()
    }


def _flat(row: Mapping[Any, Any]) -> dict[str, Any]:
    flat = {}
    for key, each in _known(row).items():
        if isinstance(each, Mapping):
            flat.update(
                {key: each["value"], **{f"{key}_{e}": each.get(e) for e in ("low", "high")}}
            )
        else:
            flat[key] = " | ".join(each) if isinstance(each, list | tuple) else each
    return flat


def results_text(results: Mapping[str, Any]) -> str:
    counts, folder = list(results["participants"].values()), results["study"]
    lines = [
        f"{folder}: {results['task']}. Of {len(counts)} participants, "
        f"{sum(map(bool, counts))} have begun and {counts.count(results['items'])} have finished "
        f"the {results['items']} items."
    ]
    if not results["results"]:
        return lines[0]
    if results["scripted"]:
        lines.append("These participants are scripts, not people.")
    task = task_named(results["task"])
    for name, table in results["tables"].items():
        lines += [f"\n{_table_text(table)}\n{task.legends[name]}"] if table else []
    if results["tables"]:
        units = load_game(task.game).wording.units
        lines.append(f"[low, high]: 95% interval over {units}, for these participants.")
        cells = (each for table in results["tables"].values() for r in table for each in r.items())
        lines += gaps((name, each) for name, each in cells if isinstance(each, Mapping))
        scores = (each for row in results["results"] for each in row["metrics"].items())
        lines += {f"{k} is null: {e['reason']}": 0 for k, e in scores if e["value"] is None}
    else:
        lines.append(f"\n{results_table(results['results'])}")
    return "\n".join([*lines, f"\nThe runs and the CSV files are in {folder}."])


def _table_text(table: Rows) -> str:
    """What all rows share goes above them."""
    frame = pd.DataFrame(table)
    cells = pd.DataFrame({name: column_text(str(name), list(frame[name])) for name in frame})
    naming = [*cells][: [*cells].index("settings") + 1] if "settings" in cells else []
    shared = [name for name in naming if cells[name].nunique() == 1]
    heading = ", ".join(f"{name} {cells[name][0]}" for name in shared if cells[name][0])
    return f"{heading}\n{cells.drop(columns=shared).to_string(index=False)}".strip("\n")


def column_text(name: str, values: list[Any]) -> list[str]:
    if name in all_flags() or not any(isinstance(each, float | Mapping | None) for each in values):
        return [*map(str, values)]
    scores = [
        each if isinstance(each, Mapping) else {**_known({"value": each}), "low": None}
        for each in values
    ]
    decimals = decimals_for(max(abs(each["value"] or 0) for each in scores) or 100)
    return ["null" if each["value"] is None else with_interval(each, decimals) for each in scores]
