"""A run with feedback says whether that helped."""

import json
import re
from pathlib import Path

import pytest

from helpers import value
from toy_plugins import TOYS

HELPED = """
@RECEIVERS.register_module("late")
class Late:
    def read(self, view):
        return Reading(answers=["yes" if view.round > 1 else "maybe" for _ in view.question])
"""


@pytest.fixture
def play(cli, write):
    write("toys.py", TOYS + HELPED)
    return lambda more: cli(f"run --plugin toys.py --sender edges --metric cost {more}")


def gains(outcome):
    assert outcome.code == 0, outcome.err
    return re.findall(r"^ *edges .*", outcome.out.partition("Did the feedback help?")[2], re.M)


def test_it_prints_one_round_at_the_same_cost_and_the_paired_difference(play, cli):
    terms = "--receiver parity --budget 0.02 --limit 60"
    [line] = gains(play(f"{terms} --feedback corner"))
    rows = play(f"{terms} --feedback none,corner --json --out both").results
    compared = json.loads(cli("compare --json", *(row["run"] for row in rows)).out)
    [found] = (each for each in compared["differences"] if each["metric"] == "accuracy")
    final, first = value(rows[1]), value(rows[1], "first-round")
    printed = [*map(float, re.findall(r"-?\d+\.\d\b", line))]
    assert printed[:3] == pytest.approx([final, first, final - first], abs=0.051)
    assert printed[3] < printed[2] < printed[4]
    expected = [value(rows[0]), found["value"], found["low"], found["high"]]
    assert printed[5:] == pytest.approx(expected, abs=0.051)


@pytest.mark.slow
def test_the_verdict_is_of_the_questions_asked_for(play):
    terms = "--receiver late --feedback corner --budget 0.02"
    assert gains(play(f"{terms} --limit 400"))[0].endswith("significantly higher")
    assert not gains(play(f"{terms} --limit 4"))[0].endswith("significantly higher")


def test_the_baseline_is_no_run_of_the_folder_and_is_played_once(play, cli):
    terms = "--receiver parity --feedback corner,random --budget 0.02 --limit 6"
    assert len(gains(play(terms))) == 2
    assert len([*Path("runs").glob("*/run.json")]) == 2
    [stored] = Path("runs/.baselines").glob("*/episodes/*")
    written = stored.stat().st_mtime_ns
    assert "Reusing 12 stored episodes" in play(terms).err and stored.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ("--feedback corner --json", 0),
        ("--feedback corner --no-baseline", 0),
        ("--feedback corner --rounds 1", 0),
        ("--feedback none", 0),
        ("--feedback none,corner", 1),
    ],
)
def test_nothing_more_is_played_where_it_is_not_needed(play, options, lines):
    assert len(gains(play(f"--receiver parity --budget 0.02 --limit 6 {options}"))) == lines
    assert not Path("runs/.baselines").exists()
