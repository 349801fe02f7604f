"""Runs against a baseline run, on the episodes that they share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from statistics import fmean
from typing import Any, Protocol

import pandas as pd

from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import METRICS

from ..interfaces.loading import load_game
from ..stats.intervals import Bounds, Clusters
from ..stats.paired import Difference, holm, paired
from ..store.finished import (
    SCRIPTED,
    FinishedRun,
    marked,
    oracle_in,
    seen_notices,
    shared_ids,
    title_of,
)
from ..store.latest import last_run, with_latest
from .numbers import change, counted, decimals_for, gaps, number, p_value, verdict

_VERDICTS = {1: "higher", -1: "lower", 0: "no clear difference"}


class Described(Protocol):
    manifest: dict[str, Any]
    result: dict[str, Any]


def compare(runs: Sequence[FinishedRun]) -> dict[str, Any]:
    """Each later run minus the first, for each metric, corrected over all of them together."""
    baseline, *others = runs
    ids = shared_ids(runs)
    notices = rule_notices(runs)
    if any(len(run.ids) > len(ids) for run in runs):
        sizes = " and ".join(str(len(run.ids)) for run in runs)
        notices.append(f"The runs have {sizes} questions: the {len(ids)} they share are compared.")
    found = [each for run in others for each in _differences(baseline, run, ids, notices)]
    corrected = holm([difference for _, difference in found])
    notices += gaps((row["metric"], each) for (row, _), each in zip(found, corrected, strict=True))
    titles = with_latest([title_of(e.result) for e in runs], [last_run(e.manifest) for e in runs])
    return {
        "baseline": str(baseline.folder),
        "runs": {str(run.folder): title for run, title in zip(runs, titles, strict=True)},
        "n": len(ids),
        "unit": load_game(baseline.game).wording.unit,
        "differences": [
            {**row, **asdict(each), "verdict": verdict(each, _VERDICTS)}
            for (row, _), each in zip(found, corrected, strict=True)
        ],
        "notices": list(dict.fromkeys(notices)),
    }


def rule_notices(runs: Sequence[Described], with_settled: bool = True) -> list[str]:
    """What a reader must know before setting these runs side by side."""
    game = load_game(runs[0].result["game"])
    settled = {rule for seat in game.declaration.seats for rule in seat.settles}
    settled &= {flag.name for flag in game.declaration.flags}
    first, *others = (run.manifest["rules"] for run in runs)
    notices = []
    for rules in others:
        for key in {**first, **rules}:
            theirs, ours = first.get(key), rules.get(key)
            if (theirs or None) != (ours or None) and (with_settled or key not in settled):
                label = "" if key in settled else " This is not a comparison on equal terms."
                notices.append(f"The rules differ: {key} is {theirs} against {ours}.{label}")
    for row in (run.result for run in runs):
        if place := oracle_in(row):
            notices.append(f"The {place} {row[place]} sees {game.wording.truth}.")
        notices += [*seen_notices(row), *game.remarks(row)]
    for run in runs:
        notices += [f"{name} is a script, not a person." for name in marked(run.result, SCRIPTED)]
    return list(dict.fromkeys(notices))


def _differences(
    baseline: FinishedRun, run: FinishedRun, ids: Sequence[str], notices: list[str]
) -> Iterator[tuple[dict[str, Any], Difference]]:
    for metric in dict.fromkeys([*baseline.metrics, *run.metrics]):
        if metric not in baseline.metrics or metric not in run.metrics:
            notices.append(f"{metric} is left out: not every run has it.")
            continue
        (identity, theirs), (other, ours) = baseline.scores(metric), run.scores(metric)
        if not same_measure(identity, other):
            notices.append(
                f"{metric} is left out: the runs measured it with other settings or code."
            )
        elif not (is_mean(baseline, metric, theirs) and is_mean(run, metric, ours)):
            notices.append(f"{metric} is left out: it is not a mean over episodes.")
        else:
            both = [id for id in ids if id in theirs and id in ours]
            images = Clusters([run.records[id].unit for id in both])
            before, after = ([rows[id]["value"] for id in both] for rows in (theirs, ours))
            row = {"run": str(run.folder), "metric": metric}
            means = {"baseline_value": fmean(before), "run_value": fmean(after)}
            yield (
                {**row, **means},
                paired(images, after, before, bounds_of([baseline, run], metric)),
            )


def bounds_of(runs: Sequence[Described], metric: str) -> Bounds | None:
    """The least and the most that an episode can score. Not every stored score records them."""
    for run in runs:
        if bounds := run.result["metrics"][metric].get("bounds"):
            return bounds[0], bounds[1]
    ranking = load_game(runs[0].result["game"]).ranking
    return ranking.bounds if metric == ranking.metric else None


def measured_by(identity: dict[str, Any]) -> dict[str, Any]:
    """What decides a metric's value for an episode."""
    params = {key: value for key, value in identity["params"].items() if key != "subsample"}
    return {"version": identity["version"], "SHA-256": identity["weights"], **params}


def same_measure(*metrics: dict[str, Any]) -> bool:
    """Return whether the stored values of these identities of one metric may be compared.

    A built-in metric changes only with its version. Of any other, all that was recorded must agree,
    and none may have been measured before the metric was seen to change.
    """
    first, name = metrics[0], metrics[0]["name"]
    if any(measured_by(each) != measured_by(first) for each in metrics):
        return False
    if first.get("live"):
        return True
    is_plugin = not (name in METRICS and is_built_in(METRICS.component(name)))
    parts = ("commits", "source", "imports", "tensors") if is_plugin else ("commits",)
    recorded = [{part: each[part] for part in parts if part in each} for each in metrics]
    if is_plugin:
        recorded += [each.get("inputs", {}) for each in metrics]  # the digests of files it read
        changed_at = max(each.get("changed_at", "") for each in metrics)
        if any(each.get("measured_at", "") < changed_at for each in metrics):
            return False
    merged = {key: value for each in recorded for key, value in each.items()}
    return all(each.items() <= merged.items() for each in recorded)


def is_mean(run: FinishedRun, metric: str, rows: dict[str, dict[str, Any]]) -> bool:
    values = [row.get("value", math.nan) for row in rows.values()]
    return math.isclose(fmean(values), run.result["metrics"][metric]["value"], abs_tol=1e-12)


def comparison_text(comparison: dict[str, Any]) -> str:
    letters = {run: chr(ord("A") + place) for place, run in enumerate(comparison["runs"])}
    heading = [
        f"{letters[run]}: {players}\n   {run}" for run, players in comparison["runs"].items()
    ]
    rows = []
    for each in comparison["differences"]:
        decimals = decimals_for(max(abs(each["baseline_value"]), abs(each["run_value"])))
        difference = Difference(*(each[field.name] for field in fields(Difference)))
        rows.append(
            {
                "metric": each["metric"],
                "n": each["n"],
                "run": letters[each["run"]],
                "its value": number(each["run_value"], decimals),
                "A": number(each["baseline_value"], decimals),
                "difference": change(difference, decimals),
                "p": "-" if difference.no_verdict else p_value(each["p"]),
                "against A": each["verdict"],
            }
        )
    table = pd.DataFrame(rows).to_string(index=False) if rows else "No metric can be compared."
    tested = sum(not each["no_verdict"] for each in comparison["differences"])
    legend = (
        f"[low, high]: 95% interval of the paired difference, "
        f"with the {comparison['unit']} as the unit.\n"
        f"p: corrected for {counted(tested, 'comparison')} by Holm's method."
    )
    return "\n".join([*heading, "", table, "", legend, *comparison["notices"]])
