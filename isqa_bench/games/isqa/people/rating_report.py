"""The tables of a `rate` study: ratings by sender, agreement between raters, and with judges.

They correspond to the ISQA paper's Table 1.
"""

from collections.abc import Mapping, Sequence
from typing import cast

import pandas as pd

from isqa_bench.interfaces.metric import JUDGE_SUFFIX
from isqa_bench.runner.manifests import make_key
from isqa_bench.stats.agreement import alpha, correlations
from isqa_bench.stats.crossed import CrossedClusters, equally_weighted, study_clusters
from isqa_bench.stats.intervals import summarise
from isqa_bench.store.finished import SCRIPTED, FinishedRun
from isqa_bench.store.run import MetricRow
from isqa_bench.studies.baselines import team_columns
from isqa_bench.studies.ledger import Answer, Details
from isqa_bench.studies.task import Rows, StudyRuns

_RESAMPLES = 500
_TEAM_KEYS = ("sender", "budget", "rounds", "feedback")


class RatingDetails(Details):
    """One rater's answer for one image. `teams` and `ratings` are in the page's order."""

    rater: str
    teams: list[int]
    ratings: list[float]
    seconds: float


def ratings_of(answers: Sequence[Answer]) -> pd.DataFrame:
    """Return a row for each rating of a sketch. `turn` and `position` count from 1."""
    rows = []
    for answer in answers:
        details = cast(RatingDetails, answer.details)
        shared = {"rater": details["rater"], "item": answer.item, "seconds": details["seconds"]}
        rated = zip(details["teams"], details["ratings"], strict=True)
        rows += [
            {
                **shared,
                "turn": answer.place + 1,
                "position": position,
                "team": team,
                "rating": rating,
            }
            for position, (team, rating) in enumerate(rated, 1)
        ]
    return pd.DataFrame(rows)


def add_rating_metric(runs: StudyRuns) -> None:
    """Give each sender's run the metric `rating`, in which a sketch scores its raters' mean."""
    name, ratings = _metric_name(runs), ratings_of(runs.answers)
    for team, run in runs.machine.items():
        score, by_item = _rating_score(ratings[ratings["team"] == team])
        rows = {run.records[id].digest(): {"episode": id, **by_item[id]} for id in run.ids}
        file = f"{name}-{make_key(rows)[:12]}"  # named by content: a stored row is never replaced
        if (run.result["scores"].get(name), run.result["metrics"].get(name)) != (file, score):
            run.stored.add_scores(
                file, {"name": name, "version": "1", "weights": None, "params": {}}, rows
            )
            run.add_scores({name: score}, {name: file})
        # Earlier files may hold the ratings of someone who has withdrawn since.
        for earlier in (run.folder / "scores").glob(f"{name}-{'[0-9a-f]' * 12}.json"):
            if earlier.stem != file:
                earlier.unlink(missing_ok=True)


def _rating_score(ratings: pd.DataFrame) -> tuple[dict[str, object], dict[str, MetricRow]]:
    """Return one sender's score, and each sketch's row.

    With enough raters, the interval counts them too, and a row's `by_rater` lets a report do so.
    """
    means = ratings.groupby("item")["rating"].mean()
    score = summarise(pd.DataFrame({"cluster": means.index, "value": means}), bounds=(0, 1))
    rows: dict[str, MetricRow] = {str(item): {"value": mean} for item, mean in means.items()}
    if isinstance(clusters := study_clusters(ratings["item"], ratings["rater"]), CrossedClusters):
        values = equally_weighted(ratings["rating"], ratings["item"])
        estimate = clusters.estimate(values, (0, 1))
        score |= {"low": estimate["low"], "high": estimate["high"]}
        for item, rater, value in zip(ratings["item"], ratings["rater"], values, strict=True):
            rows[item].setdefault("by_rater", {})[rater] = value
    return score, rows


def _metric_name(runs: StudyRuns) -> str:
    return f"{SCRIPTED}-rating" if runs.study.scripted else "rating"


def rating_tables(runs: StudyRuns) -> dict[str, Rows]:
    """Return the tables `senders`, `agreement`, `judges` and `answers`."""
    machine, ratings = runs.machine, ratings_of(runs.answers)
    names = (name for name in machine[0].result["metrics"] if name.endswith(JUDGE_SUFFIX))
    judges = {name: rows for name in names if len(rows := _distances(name, machine))}
    senders = []
    for team, run in machine.items():
        rows, scores = ratings[ratings["team"] == team], run.result["metrics"]
        senders.append(
            {
                **team_columns(run, _TEAM_KEYS),
                "sketches": len(run.ids),
                "ratings": len(rows),
                "rating": scores[_metric_name(runs)],
                "sd": rows["rating"].std(),
                "rater_sd": rows.groupby("rater")["rating"].mean().std(),
                **{judge: scores[judge] for judge in judges},
            }
        )
    answers = [
        {**team_columns(machine[row.pop("team")], _TEAM_KEYS), **cast(dict[str, object], row)}
        for row in ratings.to_dict("records")
    ]
    return {
        "senders": senders,
        "agreement": [_agreement_row(ratings)],
        "judges": [_judge_row(judge, ratings, distances) for judge, distances in judges.items()],
        "answers": answers,
    }


def _agreement_row(ratings: pd.DataFrame) -> dict[str, object]:
    sketches = ratings.groupby(["item", "team"])["rating"].agg(["count", "mean", "var"])
    sketches = sketches.reset_index()
    return {
        "raters": ratings["rater"].nunique(),
        "sketches": len(sketches),
        "rated_twice": int((sketches["count"] > 1).sum()),
        "alpha": summarise(
            sketches.assign(cluster=sketches["item"]),
            lambda rows: alpha(rows["count"], rows["mean"], rows["var"]),
            resamples=_RESAMPLES,
        ),
    }


def _distances(judge: str, runs: Mapping[int, FinishedRun]) -> pd.DataFrame:
    """Return a row for each sketch that a judge has measured, which may exclude the newest."""
    rows = []
    for team, run in runs.items():
        stored = run.stored.read_scores(run.result["scores"].get(judge, judge))[1]
        for id in run.ids:
            if row := stored.get(run.records[id].digest()):
                rows.append({"team": team, "item": id, "distance": row["value"]})
    return pd.DataFrame(rows)


def _judge_row(judge: str, ratings: pd.DataFrame, distances: pd.DataFrame) -> dict[str, object]:
    """Correlate a judge's distances with the sketches' mean ratings.

    `within` first subtracts each sender's means, so it shows whether the judge ranks the sketches
    of one sender.
    """
    sketches = ratings.groupby(["item", "team"], as_index=False)[["rating"]].mean().merge(distances)

    def correlate(rows: pd.DataFrame) -> dict[str, float]:
        pairs = rows[["rating", "distance"]]
        centred = pairs - rows.groupby("team")[["rating", "distance"]].transform("mean")
        pearson, spearman = correlations(pairs)
        return {"value": spearman, "pearson": pearson, "within": correlations(centred)[0]}

    spearman = summarise(sketches.assign(cluster=sketches["item"]), correlate, resamples=_RESAMPLES)
    parts = spearman.pop("parts")
    return {"judge": judge, "sketches": len(sketches), "spearman": spearman, **parts}
