"""The ISQA paper's Table 2: people beside the machine, on the same questions."""

import pandas as pd

from isqa_bench.stats.intervals import Clusters
from isqa_bench.stats.paired import paired
from isqa_bench.store.finished import FinishedRun
from isqa_bench.studies.task import Collected, Rows


def people_and_machine(found: Collected) -> Rows:
    """For each machine, by answer type. A question counts as often as people answered it."""
    table = []
    for condition, teams in enumerate(found.study.conditions):
        answers = _answers(found, condition)
        for team in teams if len(answers) else ():
            machine = found.machine[team]
            theirs = _scores(machine)
            rows = answers.assign(
                machine=answers["item"].map(theirs["accuracy"]),
                machine_cost=answers["item"].map(theirs["cost"]),
            )
            for kind, part in [("all", rows), *rows.groupby("type")]:
                table.append({**_heading(machine), "type": kind, **_figures(part)})
    return table


def _heading(machine: FinishedRun) -> dict[str, object]:
    result = machine.result
    return {
        **{key: result[key] for key in ("sender", "budget", "rounds", "receiver", "feedback")},
        "settings": " ".join(f"{key}={value}" for key, value in result["params"].items()),
    }


def _scores(run: FinishedRun) -> dict[str, dict[str, float]]:
    return {
        name: {id: row["value"] for id, row in run.scores(name)[1].items()}
        for name in ("accuracy", "cost")
    }


def _answers(found: Collected, condition: int) -> pd.DataFrame:
    scores = {run: _scores(run) for run in set(found.people.values())}
    rows = []
    for answer in (each for each in found.answers if each.facts["condition"] == condition):
        run, item = found.people[answer.party, answer.place], answer.facts["item"]
        kind = run.records[item].fields["sample"]["answer_type"]
        own = {name: each[item] for name, each in scores[run].items()}
        rows.append({"person": answer.party, "item": item, "type": kind, **own})
    return pd.DataFrame(rows)


def _figures(rows: pd.DataFrame) -> dict[str, object]:
    images, means = Clusters(rows["item"]), rows.groupby("person")["accuracy"].mean()
    difference = paired(images, rows["accuracy"], rows["machine"], (0, 100))
    return {
        "participants": len(means),
        "answers": len(rows),
        "accuracy": images.estimate(rows["accuracy"], (0, 100)),
        "sd": means.std(),
        "machine": images.estimate(rows["machine"], (0, 100)),
        "difference": {
            key: getattr(difference, key) for key in ("value", "low", "high", "no_interval")
        },
        "cost": rows["cost"].mean(),
        "machine_cost": rows["machine_cost"].mean(),
    }
