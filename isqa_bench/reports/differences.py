"""Terminal tables of differences from a baseline, as `run` and `compare` print them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..interfaces.game import baseline_seat
from ..interfaces.loading import load_game
from ..interfaces.presentation import Ranking
from ..results.comparison import SIGNIFICANCE, count_tested, verdict
from ..results.rows import ResultRow
from ..results.runs import RunComparison, RunDifference, pair_runs, run_differences
from ..store.finished import FinishedRun
from .numbers import counted, decimals_for, difference_text, missing_statistics, number, p_value
from .results_table import teams_frame


def gains_table(pairs: Sequence[tuple[Mapping[str, object], Path]]) -> str:
    """Return the table that says whether an optional agent, such as a feedback, raised the score.

    Each pair is a row of results and the folder of its baseline, which played without that agent.
    """
    rows = [(ResultRow.from_json(row), folder) for row, folder in pairs]
    game = load_game(rows[0][0].game)
    seat = baseline_seat(game)
    assert seat and seat.baseline
    label, metric, bounds = seat.baseline[1], game.ranking.metric, game.ranking.bounds
    baselines = {folder: FinishedRun(folder) for folder in {folder for _, folder in rows}}
    compared, family = {}, {}
    for row, folder in rows:
        run, key = FinishedRun(Path(str(row.run))), (str(row.run), metric)
        if metric in run.metrics and metric in baselines[folder].metrics:
            pair = pair_runs(run, baselines[folder], metric, run.ids[: row.n])
            compared[key], family[key] = row, replace(pair, bounds=bounds)
    if not family:
        return f"There is no {metric} to compare with {label}."
    lines, decimals = run_differences(family), decimals_for(bounds[1] * 0.99)
    table = teams_frame(game, [*compared.values()])[1]
    table[metric] = [number(line.run_value, decimals) for line in lines]
    if any(row.invalid is not None for row in compared.values()):
        table["invalid"] = [
            "" if row.invalid is None else number(row.invalid, 1) for row in compared.values()
        ]
    if interim := _interim_columns(game.ranking, [*compared.values()], decimals):
        table = table.assign(**interim)
    table[label] = [number(line.baseline_value, decimals) for line in lines]
    table["difference"] = [difference_text(line.difference, decimals) for line in lines]
    table["verdict"] = [verdict(line.difference) for line in lines]
    heading = f"Did the {seat.kind} help? Against {label} under the same rules:"
    legend = _legend(lines, f"over {pair.clusters.count:,} {game.wording.units}")
    if interim:
        legend[:0] = [
            f"added: {metric} minus {game.ranking.interim}, which is what the later rounds added.",
            f"difference: {metric} minus that of {label} with the whole budget.",
        ]
    missing = missing_statistics(("the difference", line.difference) for line in lines)
    return "\n".join([heading, "", table.to_string(index=False), "", *legend, *missing])


def _interim_columns(
    ranking: Ranking, rows: Sequence[ResultRow], decimals: int
) -> dict[str, list[str]]:
    """Return the columns of each run's score before its later rounds, and of what those added."""
    interim = ranking.interim or ""
    runs = {str(row.run): (FinishedRun(Path(str(row.run))), row.n) for row in rows}
    if not all(interim in run.metrics for run, _ in runs.values()):
        return {}
    family = {}
    for folder, (run, count) in runs.items():
        final, first = (
            pair_runs(run, run, name, run.ids[:count]) for name in (ranking.metric, interim)
        )
        family[folder, interim] = replace(final, baseline=first.scores)
    lines = run_differences(family)
    return {
        interim: [number(line.baseline_value, decimals) for line in lines],
        "added": [difference_text(line.difference, decimals) for line in lines],
    }


def comparison_table(comparison: RunComparison) -> str:
    """Return the output of `compare`. The runs are lettered, and the baseline is A."""
    letters = {run: chr(ord("A") + index) for index, run in enumerate(comparison.runs)}
    heading = [f"{letters[run]}: {title}\n   {run}" for run, title in comparison.runs.items()]
    rows = []
    for line in comparison.differences:
        decimals = decimals_for(max(abs(line.baseline_value), abs(line.run_value)))
        rows.append(
            {
                "metric": line.metric,
                "n": line.difference.n,
                "run": letters[line.run],
                "its value": number(line.run_value, decimals),
                "A": number(line.baseline_value, decimals),
                "difference": difference_text(line.difference, decimals),
                "p": "-" if line.difference.no_verdict else p_value(line.difference.p),
                "against A": verdict(line.difference),
            }
        )
    table = pd.DataFrame(rows).to_string(index=False) if rows else "No metric can be compared."
    legend = _legend(comparison.differences, f"clustered by {comparison.unit}")
    return "\n".join([*heading, "", table, "", *legend, *comparison_notices(comparison)])


def comparison_notices(comparison: RunComparison) -> list[str]:
    """Return a comparison's notices, and the reasons for missing intervals and verdicts."""
    missing = missing_statistics((line.metric, line.difference) for line in comparison.differences)
    return [*comparison.notices, *missing]


def _legend(lines: Sequence[RunDifference], clusters: str) -> list[str]:
    legend = [f"[low, high]: 95% interval of the paired difference, {clusters}."]
    if (tested := count_tested(line.difference for line in lines)) > 1:
        legend.append(
            f"Significant: {SIGNIFICANCE} for {counted(tested, 'comparison')}.\nThe intervals are "
            "not corrected, so one may exclude 0 although the difference is not significant."
        )
    return legend
