"""Did it help? Each run against its baseline, as a table for the terminal."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ..interfaces.game import baseline_seat
from ..interfaces.loading import load_game
from ..stats.intervals import Clusters
from ..stats.paired import Difference, holm, paired
from ..store.finished import FinishedRun
from .numbers import change, decimals_for, gaps, number, verdict
from .results_table import Row, teams_frame

_VERDICTS = {1: "helps", -1: "hurts", 0: "no clear difference"}


def gains_table(pairs: Sequence[tuple[Row, Path]]) -> str:
    """Each pair is a row of results and its baseline's folder."""
    game = load_game(pairs[0][0]["game"])
    seat = baseline_seat(game)
    assert seat and seat.baseline
    label, metric, bounds = seat.baseline[1], game.ranking.metric, game.ranking.bounds
    baselines = {folder: FinishedRun(folder) for _, folder in pairs}
    rows, before, tests = [], [], list[Difference]()
    for row, folder in pairs:
        run = FinishedRun(Path(row["run"]))
        if metric in run.metrics and metric in baselines[folder].metrics:
            ids = run.ids[: row["n"]]
            scores = (each.scores(metric)[1] for each in (run, baselines[folder]))
            own, theirs = ([each[id]["value"] for id in ids] for each in scores)
            rows.append(row)
            before.append(fmean(theirs))
            clusters = Clusters([run.records[id].unit for id in ids])
            tests.append(paired(clusters, own, theirs, bounds))
    if not rows:
        return f"There is no {metric} to set against {label}."
    tests, decimals = holm(tests), decimals_for(bounds[1] * 0.99)
    table = teams_frame(game, rows)[1]
    table[metric] = [number(row["metrics"][metric]["value"], decimals) for row in rows]
    table[label] = [number(each, decimals) for each in before]
    table["difference"] = [change(each, decimals) for each in tests]
    table["verdict"] = [verdict(each, _VERDICTS) for each in tests]
    legend = f"Differences are paired, over {clusters.count:,} {game.wording.units}."
    if (tested := sum(not each.no_verdict for each in tests)) > 1:
        legend += (
            f"\nThe verdicts are corrected for {tested} comparisons by Holm's method. The "
            "intervals are not, so one may miss 0 without a clear difference."
        )
    heading = f"Did the {seat.kind} help? Against {label} under the same rules:"
    remarks = gaps(("the difference", each) for each in tests)
    return "\n".join([heading, "", table.to_string(index=False), "", legend, *remarks])
