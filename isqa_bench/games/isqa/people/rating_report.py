"""The ISQA paper's Table 1: ratings by sender, how far raters agree, and whether judges do."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from isqa_bench.interfaces.metric import JUDGE_SUFFIX
from isqa_bench.runner.keys import make_key
from isqa_bench.stats.agreement import alpha, correlations
from isqa_bench.stats.intervals import summarise
from isqa_bench.store.finished import SCRIPTED, FinishedRun
from isqa_bench.studies.ledger import Answer
from isqa_bench.studies.task import Collected, Rows

_RESAMPLES = 500


def add_ratings(found: Collected) -> None:
    """Each sender's run gains the metric `rating`: for each of its sketches, the raters' mean."""
    ratings = ratings_of(found.answers)
    for team, run in found.machine.items():
        _add_metric(run, _metric_name(found), ratings[ratings["team"] == team])


def _metric_name(found: Collected) -> str:
    return f"{SCRIPTED}-rating" if found.study.scripted else "rating"


def ratings_of(answers: Sequence[Answer]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **{key: answer.facts[key] for key in ("rater", "item", "seconds")},
            **{"turn": answer.place + 1, "position": position, "team": team, "rating": rating},
        }
        for answer in answers
        for position, (team, rating) in enumerate(
            zip(answer.facts["teams"], answer.facts["ratings"], strict=True), 1
        )
    )


def rating_tables(found: Collected) -> dict[str, Rows]:
    senders, runs, ratings = [], found.machine, ratings_of(found.answers)
    named = (each for each in runs[0].result["metrics"] if each.endswith(JUDGE_SUFFIX))
    judges = {each: rows for each in named if len(rows := _distances(each, runs))}
    for team, run in runs.items():
        own = ratings[ratings["team"] == team]
        rating = run.result["metrics"][_metric_name(found)]
        figures = {"sketches": len(run.ids), "ratings": len(own), "rating": rating}
        spreads = {"sd": own["rating"].std(), "rater_sd": own.groupby("rater").rating.mean().std()}
        distances = {each: run.result["metrics"][each] for each in judges}
        senders.append({**_heading(run), **figures, **spreads, **distances})
    return {
        "senders": senders,
        "agreement": [_agreement(ratings)],
        "judges": [_against(judge, ratings, rows) for judge, rows in judges.items()],
        "answers": [
            {**_heading(runs[row.pop("team")]), **row} for row in ratings.to_dict("records")
        ],
    }


def _heading(run: FinishedRun) -> dict[str, Any]:
    result = run.result
    return {
        **{key: result[key] for key in ("sender", "budget", "rounds", "feedback")},
        "settings": " ".join(f"{key}={value}" for key, value in result["params"].items()),
    }


def _add_metric(run: FinishedRun, name: str, ratings: pd.DataFrame) -> None:
    means = ratings.groupby("item")["rating"].mean()
    rows = {run.records[id].digest(): {"episode": id, "value": means[id]} for id in run.ids}
    file = f"{name}-{make_key(rows)[:12]}"  # by content, as a stored row is never replaced
    summary = summarise(pd.DataFrame({"cluster": means.index, "value": means}), bounds=(0, 1))
    if (run.result["scores"].get(name), run.result["metrics"].get(name)) == (file, summary):
        return
    run.stored.add_scores(file, {"name": name, "version": "1", "weights": None, "params": {}}, rows)
    run.add_scores({name: summary}, {name: file})


def _over_images(rows: pd.DataFrame, reduce: Callable[[pd.DataFrame], Any]) -> dict[str, Any]:
    return summarise(rows.assign(cluster=rows["item"]), reduce, resamples=_RESAMPLES)


def _agreement(ratings: pd.DataFrame) -> dict[str, Any]:
    sketches = ratings.groupby(["item", "team"])["rating"].agg(["count", "mean", "var"])
    return {
        "raters": ratings["rater"].nunique(),
        "sketches": len(sketches),
        "rated_twice": int((sketches["count"] > 1).sum()),
        "alpha": _over_images(
            sketches.reset_index(), lambda rows: alpha(rows["count"], rows["mean"], rows["var"])
        ),
    }


def _distances(judge: str, runs: dict[int, FinishedRun]) -> pd.DataFrame:
    """Of the sketches that it has measured. A judge that is not loaded lacks the newest."""
    rows = []
    for team, run in runs.items():
        stored = run.stored.read_scores(run.result["scores"].get(judge, judge))[1]
        found = ((id, stored.get(run.records[id].digest())) for id in run.ids)
        rows += [{"team": team, "item": id, "distance": row["value"]} for id, row in found if row]
    return pd.DataFrame(rows)


def _against(judge: str, ratings: pd.DataFrame, distances: pd.DataFrame) -> dict[str, Any]:
    """`within` takes out each sender's means, so it tells whether a judge sorts single sketches."""
    sketches = ratings.groupby(["item", "team"], as_index=False)[["rating"]].mean().merge(distances)

    def reduce(rows: pd.DataFrame) -> dict[str, float]:
        both = rows[["rating", "distance"]]
        centred = both - rows.groupby("team")[["rating", "distance"]].transform("mean")
        pearson, spearman = correlations(both)
        return {"value": spearman, "pearson": pearson, "within": correlations(centred)[0]}

    found = _over_images(sketches, reduce)
    parts = found.pop("parts")
    return {"judge": judge, "sketches": len(sketches), "spearman": found, **parts}
