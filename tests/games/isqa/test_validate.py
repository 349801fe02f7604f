"""Judges against people."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from isqa_bench.games.isqa.people.common import sketch_url
from isqa_bench.stats.agreement import auc
from isqa_bench.stats.clusters import Clusters
from servers import images_of
from studies import participants

REAL = Path(__file__).parents[4] / "shared/data/sketch-recognition"
TABLE = Path("fan/data/csv/sketchpad_basic_recog_group_data.csv")
JUDGES = """
from isqa_bench import METRICS

@METRICS.register_module("left")
class Left:
    def measure(self, episodes):
        return [float(1 - each.canvas()[:, :100].mean()) for each in episodes]

@METRICS.register_module("left-distance")
class LeftDistance(Left): ...

@METRICS.register_module("which")
class Which:
    def measure(self, episodes):
        return [each.image().getpixel((0, 0))[0] + len(each.lineup(9)) for each in episodes]
"""


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=30))
def test_the_area_counts_the_pairs_in_order(rows):
    scores, outcomes, groups = zip(*rows, strict=True)
    for within in (None, groups):
        pairs = [
            (a, b)
            for a, b in combinations(rows, 2)
            if a[1] != b[1] and (not within or a[2] == b[2])
        ]
        wins = [0.5 if a[0] == b[0] else (a[0] > b[0]) == (a[1] > b[1]) for a, b in pairs]
        expected = sum(wins) / len(wins) if wins else float("nan")
        assert auc(scores, outcomes, within) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("games", [5, 30])
def test_the_interval_covers_the_true_area_though_drawers_differ(games):
    rng, covered = np.random.default_rng(0), 0

    def judgements(count):
        drawer = np.repeat(np.arange(count), 20)
        quality = rng.normal(size=count)[drawer] + rng.normal(size=len(drawer))
        noise = rng.normal(size=count)[drawer] + 2 * rng.normal(size=len(drawer))
        return drawer, quality + noise, quality + rng.normal(size=len(drawer)) > 0

    truth = auc(*judgements(5000)[1:])
    for _ in range(100):
        drawer, scores, right = judgements(games)
        found = Clusters(drawer).jackknife(lambda e, s=scores, r=right: auc(s[e], r[e]), (0, 1))
        covered += found["low"] <= truth <= found["high"]
    assert covered >= 93 and found["high"] - found["low"] < (0.25 if games == 30 else 1)


@pytest.fixture
def fan(cli, write):
    """In 40 games. The dark object is recognised in a quarter, and the light one in the rest."""
    write("judges.py", JUDGES)
    lines = [",fname,target,correct,original_gameID"]
    for folder in ("fan/experiments/recog/object", "fan/data/sketches/raw"):
        Path(folder).mkdir(parents=True)
    for trial, (name, grey) in {1: ("dark", 0), 10: ("light", 200)}.items():
        Image.new("L", (8, 8), grey).save(f"fan/experiments/recog/object/{name}.png")
        for game in range(40):
            right = (game % 4 == 0) == (name == "dark")
            sketch = Image.new("RGBA", (224, 224))
            sketch.paste("black", (0, 0, 50, 50) if right else (150, 0, 200, 50))
            sketch.save(f"fan/data/sketches/raw/gameID_{game}_trial_{trial}_{name}_closer.png")
            lines.append(f"0,gameID_{game}_trial_{trial}.png,{name},{int(right)},{game}")
    write(TABLE, "\n".join(lines))
    return lambda more="": cli(
        f"validate left left-distance,which --plugin judges.py --data fan {more}"
    )


def areas(outcome):
    return {e["metric"]: (e["auc"]["value"], e["auc_within"]["value"]) for e in outcome.results}


def test_each_metric_has_both_areas_and_ink_is_the_control(fan):
    outcome = fan("--json")
    expected = {"left": (1, 1), "left-distance": (0, 0), "which": (0.75, 0.5), "ink": (0.5, 0.5)}
    assert areas(outcome) == expected
    assert 0.55 < outcome.results[2]["auc"]["low"] < 0.75 < outcome.results[2]["auc"]["high"] < 0.9
    assert "80 judgements of 80 sketches, in 40 drawing games" in fan().out


def test_dev_and_test_split_the_games(fan):
    dev, test = (json.loads(fan(f"--json --split {each}").out) for each in ("dev", "test"))
    assert dev["units"] + test["units"] == 40 and min(dev["units"], test["units"]) > 10
    assert json.loads(fan("--json --limit 7").out)["sketches"] == 7


def test_a_table_that_a_spreadsheet_has_saved_gives_the_same(fan):
    clean, text = areas(fan("--json")), TABLE.read_text()
    text = text.replace("dark,1", "dark,TRUE").replace(",0,", ", False,").replace("\n", "\r\n")
    TABLE.write_text(f"{text}\r\n,,,,\r\n", "utf-8-sig", newline="")
    assert areas(fan("--json")) == clean


def test_bad_input_is_named(fan, cli):
    assert "no score for a sketch by itself" in cli("validate positive-listening --data fan").error
    assert "is for referential" in cli("validate success --data fan").error
    assert "is neither a study nor" in cli("validate ink --data .").error
    Path("fan/data/sketches/raw/gameID_3_trial_1_dark_closer.png").unlink()
    assert "0 sketches whose names start gameID_3_trial_1," in fan().error
    TABLE.write_text(TABLE.read_text().replace("dark,1", "dark,maybe", 1))
    assert f"{TABLE}, line 2" in fan().error
    TABLE.write_text(TABLE.read_text().replace("fname", "file"))
    assert "fname" in fan().error


def test_a_rate_study_is_judged_by_its_ratings(play, cli, write):
    write("s.yaml", "task: rate\nparticipants: 1\nlimit: 4\nsender: [edges, blank]")
    blank = sketch_url(np.ones((128, 128), "f4"))
    with play("s.yaml --plugin toys.py --receiver parity"):
        [person] = participants("studies/s")
        while view := person.state()["view"]:
            person.move(ratings=[1 if each == blank else 0.25 for each in view["sketches"]])
    outcome = cli("validate cost --data studies/s --json")
    assert areas(outcome) == {"cost": (0, 0), "ink": (1, 1)}  # for cost, lower is better
    assert json.loads(outcome.out)["scripted"]


@pytest.mark.slow
@pytest.mark.skipif(not REAL.is_dir(), reason=f"{REAL} is absent")
def test_on_peoples_most_judged_sketches_ink_has_its_known_area(cli):
    [ink] = cli("validate ink --json --limit 400 --data", REAL).results
    assert ink["auc"]["low"] < ink["auc"]["value"] == pytest.approx(0.59, abs=0.03)


@pytest.mark.parametrize(("separator", "title"), [(";", ""), ("\t", ""), (",", "Our judgements\n")])
def test_a_table_as_people_save_it_gives_the_same_result(fan, separator, title):
    clean = fan().out
    TABLE.write_text(title + TABLE.read_text().replace(",", separator))
    assert (again := fan()).code == 0 and again.out == clean


def test_a_language_model_is_validated_as_a_judge_and_asked_only_once(cli, fan, endpoint):
    """The mock is right for a quarter of the sketches that people knew, and for no other."""
    objects = Path("fan/experiments/recog/object")
    Image.new("L", (8, 8), 100).save(objects / "other.png")

    def judge(body):
        sketch, *pictures = (image.convert("L") for image in images_of(body))
        greys = [picture.getpixel((0, 0)) for picture in pictures]
        return f"{1 + greys.index(min(greys))}" if sketch.getpixel((5, 5)) < 128 else "No idea."

    endpoint.script = judge
    settings = [f"chat-recognition{key[4:]}={to}" for key, to in endpoint.settings.items()]
    command = "validate chat-recognition --data fan --json --set chat-recognition.lineup=2"
    first, again = cli(command, *settings), cli(command, *settings)
    assert areas(first)["chat-recognition"][0] == 0.25 + 0.75 / 2
    assert areas(again) == areas(first) and len(endpoint.requests) == 4
