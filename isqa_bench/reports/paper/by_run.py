"""Runs one by one: each participant's scores in a study, and the metrics that are no means."""

from collections.abc import Callable, Sequence
from typing import Any

from isqa_bench.store.finished import SEEN, SEEN_NOTE, FinishedRun, marked, who_played
from isqa_bench_registry.errors import IsqaError, unknown

from ..document import Table, to_latex_float
from ..escaping import to_csv
from ..numbers import decimals_for, gaps, with_interval

Rescore = Callable[[FinishedRun, str, Sequence[str]], dict[str, Any]]


def by_run(
    runs: Sequence[FinishedRun],
    wanted: Sequence[str] | None,
    shown: Callable[[str], str],
    rescore: Rescore | None,
) -> tuple[Table, dict[str, str]]:
    """Return the table and its files. With `rescore`, all runs are scored on the same episodes."""
    present = list(dict.fromkeys(metric for run in runs for metric in run.metrics))
    for metric in (each for each in wanted or () if each not in present):
        raise unknown("metric of these runs", metric, present)
    heads = [_head(run) for run in runs]
    cells = [{**head, "games": str(len(run.ids))} for head, run in zip(heads, runs, strict=True)]
    lines, notes = [], []
    for metric in wanted or present:
        having = [place for place, run in enumerate(runs) if metric in run.metrics]
        scores = {place: runs[place].result["metrics"][metric] for place in having}
        read = [runs[place].ids[: scores[place]["n"]] for place in having]
        shared = [*filter(set(read[0]).intersection(*read).__contains__, read[0])]
        if rescore and any(len(ids) > len(shared) for ids in read):
            try:
                scores = {place: rescore(runs[place], metric, shared) for place in having}
            except IsqaError as error:
                notes.append(f"{metric} is left out, since the runs differ in length: {error}")
                continue
            notes.append(f"{metric} is of the {len(shared):,} games that all runs share.")
            if not (scores := {k: e for k, e in scores.items() if e["value"] is not None}):
                continue
        decimals = decimals_for(max(abs(each["value"]) for each in scores.values()))
        for place, score in scores.items():
            cells[place][metric] = with_interval(score, decimals)
            figures = {key: score.get(key) for key in ("value", "low", "high", "n", "no_interval")}
            lines.append({**heads[place], "metric": metric, **figures})
    caption = "Each run, on the games that it holds. Brackets: 95% interval."
    caption = " ".join([caption, *notes, *gaps((each["metric"], each) for each in lines)])
    printed = [{shown(name): shown(text) for name, text in each.items()} for each in cells]
    table = Table(caption, printed, {shown(name) for head in heads for name in head})
    return table, {"by-run.csv": to_csv(lines), "by-run.tex": to_latex_float(table, "by-run")}


def _head(run: FinishedRun) -> dict[str, str]:
    named = {**who_played(run.result), **run.public_params}
    if marked(run.result, SEEN):
        named["note"] = SEEN_NOTE
    return {key: str(value) for key, value in named.items()}
