"""A run only gains episodes and metrics, and each command prints what it was asked."""

from pathlib import Path

import pytest

from isqa_bench import load_run
from isqa_bench.store.finished import FinishedRun

METRICS = """
from isqa_bench import METRICS

for name in ("one-distance", "other"):
    @METRICS.register_module(name)
    class Constant:
        def __init__(self, value=1):
            self.value = value

        def measure(self, episodes):
            return [self.value] * len(episodes)
"""


@pytest.fixture
def run(toy, write):
    write("metrics.py", METRICS)
    return lambda command: toy(f"--plugin metrics.py {command}").results[0]


def covered(row):
    return {name: score["n"] for name, score in row["metrics"].items()}


def stored(row):
    return FinishedRun(Path(row["run"])).result


@pytest.mark.slow
def test_a_smaller_command_takes_nothing_away(run, cli):
    large = run("--limit 12 --metric one-distance")
    small = run("--limit 4 --metric other")
    assert small["n"] == 4 and covered(small) == dict.fromkeys(
        ("accuracy", "first-round", "cost", "bits", "in-boxes", "other"), 4
    )
    assert stored(small)["n"] == 12 and covered(stored(small)) == {**covered(large), "other": 4}
    assert load_run(small["run"]).questions().other.count() == 4
    assert cli("submit runs --board board").code == 0 and cli("report runs").code == 0
    assert "one-distance" in next(Path("board/entries").iterdir()).read_text()


def test_a_larger_command_keeps_the_earlier_metrics(run):
    run("--limit 4 --metric other")
    assert covered(stored(run("--limit 12"))) == {
        "accuracy": 12,
        "cost": 12,
        "bits": 12,
        "first-round": 12,
        "in-boxes": 12,
        "other": 4,
    }


def test_a_metric_with_other_settings_covers_all_that_it_replaces(run):
    run("--limit 12 --metric other")
    small = run("--limit 4 --metric other --set other.value=2")
    assert covered(small)["other"] == 4
    assert load_run(small["run"]).questions().other.tolist() == [2] * 12


def test_score_beside_a_run_keeps_both(run):
    opened = load_run(run("--limit 4")["run"])
    grown = run("--limit 12 --metric other")

    class Late:
        def measure(self, episodes):
            return [5] * len(episodes)

    assert opened.score(Late()).Late[0] == 5
    assert covered(stored(grown)) == {**covered(grown), "Late": 4}
