"""Ratings of sketches, and the statistics on them."""

import json
import math
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import pearsonr, spearmanr

import isqa_bench
from isqa_bench.games.isqa.episode import from_record
from isqa_bench.games.isqa.people.common import sketch_url
from isqa_bench.stats.agreement import alpha
from isqa_bench.store.finished import FinishedRun, run_folders
from studies import participants, read_csv

STUDY = "s.yaml --plugin toys.py --receiver parity"
JUDGE = """
from isqa_bench import METRICS

@METRICS.register_module("paper-distance")
class Paper:
    def measure(self, episodes):
        return [float(each.canvas().mean()) for each in episodes]
"""


def alpha_of(units):
    rated = pd.Series(units).explode().astype(float).groupby(level=0)
    return alpha(rated.count(), rated.mean(), rated.var())


def test_alpha_is_the_ratio_of_squared_differences_within_units_and_overall():
    units = [[1, 1, 1], [2, 2, 3, 2], [3, 3], [1, 2, 3, 4], [5, 5, 4], [3]]

    def disagreement(values):
        return sum((a - b) ** 2 for a in values for b in values) / (len(values) - 1)

    paired = units[:-1]
    overall = disagreement([each for unit in paired for each in unit])
    assert alpha_of(units) == pytest.approx(1 - sum(map(disagreement, paired)) / overall)
    assert alpha_of([[0, 0], [1, 1]]) == 1 and alpha_of([[0, 1], [1, 0]]) == pytest.approx(-0.5)
    assert math.isnan(alpha_of([[1], [0]])) and math.isnan(alpha_of([[0.1] * 3] * 2))


@pytest.mark.slow
def test_blind_ratings_reach_their_senders(write, play, cli):
    write("s.yaml", "task: rate\nparticipants: 2\nlimit: 6\nsender: [edges, lines, blank]")
    write("judge.py", JUDGE)
    scale = [{"edges": 0, "lines": 0.5, "blank": 1}, {"edges": 0.25, "lines": 0.5, "blank": 1}]
    with play(STUDY):
        runs = [*map(FinishedRun, run_folders([Path("studies/s/machine")]))]
        senders = {
            sketch_url(from_record(record).canvas()): run.result["sender"]
            for run in runs
            for record in run.records.values()
        }
        orders, raters = set(), participants("studies/s")
        assert "each of the 3" in raters[0].move(409, ratings=[0, 1])["detail"]
        raters[0].move(422, ratings=[0, 1, 2])
        for rater, ratings in zip(raters, scale, strict=True):
            while view := rater.state()["view"]:
                assert view.keys() == {"sketches"} and view == rater.state()["view"]
                orders.add(order := tuple(senders[each] for each in view["sketches"]))
                rater.move(ratings=[ratings[each] for each in order])
    assert len(orders) > 3

    outcome = cli("results studies/s --json --plugin judge.py --metric paper-distance")
    [found] = json.loads(outcome.out)["studies"]
    rows = {each["sender"]: each for each in found["tables"]["senders"]}
    means = {"edges": 0.125, "lines": 0.5, "blank": 1}
    assert {name: each["rating"]["value"] for name, each in rows.items()} == means
    assert rows["edges"]["rater_sd"] == pytest.approx(0.25 / 2**0.5)
    assert rows["edges"]["sd"] == pytest.approx(0.125 * (12 / 11) ** 0.5)
    units = [[each[name] for each in scale] for name in means] * 6
    assert found["tables"]["agreement"][0]["alpha"]["value"] == pytest.approx(alpha_of(units))
    sketches = pd.concat(isqa_bench.load_run(each["run"]).questions() for each in found["results"])[
        ["scripted-rating", "paper-distance"]
    ].T.to_numpy()
    [judge] = found["tables"]["judges"]
    assert judge["spearman"]["value"] == pytest.approx(spearmanr(*sketches)[0])
    assert judge["pearson"]["value"] == pytest.approx(pearsonr(*sketches)[0])
    assert len(read_csv("studies/s/answers.csv")) == 36
    assert "paper-distance" in cli("results studies/s --metric cost").out
