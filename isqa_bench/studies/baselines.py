"""The table that sets people beside the agents who played the same seats on the same items."""

from collections.abc import Callable, Sequence

import pandas as pd

from ..results.comparison import PairedScores, compare_family
from ..stats.crossed import study_clusters
from ..store.chunks import Record
from ..store.finished import FinishedRun
from .task import Rows, StudyRuns

_PERCENT = (0, 100)


def team_columns(run: FinishedRun, keys: Sequence[str]) -> dict[str, object]:
    """Return the first cells of a run's row in a table: its `keys`, and then its settings."""
    settings = " ".join(f"{key}={value}" for key, value in run.result["params"].items())
    return {**{key: run.result[key] for key in keys}, "settings": settings}


def baseline_table(
    runs: StudyRuns,
    keys: Sequence[str],
    metrics: Sequence[str],
    type_of: Callable[[Record], str] | None = None,
) -> Rows:
    """Compare people with each team of agents, whose score on an item counts once for each answer.

    Args:
        keys: The seats and flags that name a team.
        metrics: The metric to compare, in percent, and then any whose means are only shown.
        type_of: Gives an episode's type. Each type gets a row, after that of all episodes.
    """
    table, scores = [], {run: _scores_by_item(run, metrics) for run in runs.all()}
    for condition, teams in enumerate(runs.study.conditions):
        answers = [answer for answer in runs.answers if answer.condition == condition]
        if not answers:
            continue
        items, played = [a.item for a in answers], [runs.people[a.party, a.place] for a in answers]
        people = pd.DataFrame(scores[run][item] for run, item in zip(played, items, strict=True))
        people = people.assign(item=items, person=[answer.party for answer in answers])
        for machine in (runs.machine[team] for team in teams):
            machines = pd.DataFrame([scores[machine].get(item) for item in items])
            rows = people.join(machines.add_prefix("machine_"))
            columns = team_columns(machine, keys)
            if type_of is None:
                table.append({**columns, **_compare(rows, *metrics)})
                continue
            types = pd.Series([type_of(machine.records[item]) for item in items])
            for name, subset in [("all", rows), *rows.groupby(types)]:
                table.append({**columns, "type": name, **_compare(subset, *metrics)})
    return table


def _scores_by_item(run: FinishedRun, metrics: Sequence[str]) -> dict[str, dict[str, float]]:
    return {id: {name: run.scores(name)[1][id]["value"] for name in metrics} for id in run.ids}


def _compare(rows: pd.DataFrame, metric: str, *others: str) -> dict[str, object]:
    clusters = study_clusters(rows["item"], rows["person"])
    people, machine = rows[metric], rows[f"machine_{metric}"]
    [difference] = compare_family({0: PairedScores(clusters, people, machine, _PERCENT)}).values()
    person_means = people.groupby(rows["person"]).mean()
    shown = (column for name in others for column in (name, f"machine_{name}"))
    return {
        "participants": len(person_means),
        "answers": len(rows),
        metric: clusters.estimate(people, _PERCENT),
        "sd": person_means.std(),
        "machine": clusters.estimate(machine, _PERCENT),
        "difference": {
            key: getattr(difference, key) for key in ("value", "low", "high", "no_interval")
        },
        **{column: rows[column].mean() for column in shown},
    }
