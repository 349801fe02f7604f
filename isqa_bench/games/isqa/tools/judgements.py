"""Human judgements of sketches, with each sketch as an episode that metrics can read."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import pandas as pd

from isqa_bench.runner.rescoring import dataset_loader
from isqa_bench.studies.exclusions import counted_answers
from isqa_bench.studies.study import Study
from isqa_bench_registry.errors import InputError

from ..dataset import Questions
from ..episode import Episode, from_record
from ..people.rating_report import ratings_of


@dataclass(frozen=True)
class Judgements:
    """Human judgements of sketches.

    Attributes:
        rows: One for each judgement, with its `sketch`, that sketch's `picture`, its `cluster`, and
            an `outcome` that is higher where the sketch was better understood.
        episodes: The episode of each sketch.
        cluster_noun: What a cluster is, such as "image".
        scripted: Whether the raters were scripts, and not people.
    """

    rows: pd.DataFrame
    episodes: Mapping[str, Episode]
    cluster_noun: str
    scripted: bool = False


def load_ratings(folder: Path, images: Path | None, limit: int | None) -> Judgements:
    """Load a study's ratings. `images` is the data of its suite, if that has moved."""
    study = Study(folder)
    with closing(study.ledger):
        answers = counted_answers(study)
    if study.terms["task"] != "rate" or not answers:
        raise InputError(f"{folder}: give a study of the task rate that has answers.")
    ratings = ratings_of(answers)
    rows = ratings.assign(
        sketch=ratings["team"].astype(str) + "/" + ratings["item"],
        picture=ratings["item"],
        cluster=ratings["item"],
        outcome=-ratings["rating"],
    )
    rows = most_judged(rows, limit)
    runs = [study.machine(team) for team in range(len(study.teams))]
    data = cast(Callable[[], Questions], dataset_loader(runs[0], images))
    episodes = {
        sketch: from_record(runs[team].records[item], data)
        for sketch, team, item in zip(rows["sketch"], rows["team"], rows["item"], strict=True)
    }
    return Judgements(rows, episodes, "image", study.scripted)


def most_judged(rows: pd.DataFrame, limit: int | None) -> pd.DataFrame:
    """Keep the rows of the `limit` sketches that have the most judgements."""
    counts = rows.groupby("sketch").size().sort_values(ascending=False, kind="stable")
    return rows[rows["sketch"].isin(counts.index[:limit])]
