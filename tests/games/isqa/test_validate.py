"""Judges against people."""

import json
import re
from itertools import combinations, product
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


def test_a_metric_is_paired_with_ink(fan):
    found = json.loads(fan("--json").out)
    _, _, which, ink = found["results"]
    difference = which["minus_ink"]["auc"]
    assert 0 < difference["low"] < difference["value"] == 0.25 and ink["minus_ink"] is None
    assert found["people"] is None  # No sketch was judged twice.


PAIRS_TABLE = Path("pairs/data/experiment/refgame/recog_data.csv")
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="[0, 0, 300, 300]">{}</svg>'
SHADES = {"t1": 0, "t2": 10, "c1": 20, "c2": 30, "c3": 40}
LINEUP_JUDGE = """
@METRICS.register_module("lineup")
class Lineup:
    def measure(self, episodes):
        with open("lineups.txt", "a") as file:
            for each in episodes:
                images = each.image(), *each.lineup(32)
                print(*(image.getpixel((0, 0))[0] for image in images), file=file)
        return [0.0] * len(episodes)
"""


@pytest.fixture
def pairs(cli, write):
    """Twelve pairs. Two outsiders recognise each sketch on the left, and the partner any other."""
    write("judges.py", JUDGES + LINEUP_JUDGE)
    lines = ["version,orig_gameID,trialNum,repetition,condition,target,correct"]
    for pair, (number, target) in product(range(12), enumerate(SHADES)):
        left, condition = (pair + number) % 2, "repeated" if target[0] == "t" else "control"
        stroke = f'<path d="M{50 if left else 250},20v200" stroke="black" stroke-width="5"/>'
        write(f"pairs/data/sketches/all/svg/{pair}_{target}_00.svg", SVG.format(stroke))
        for version, correct in [("refgame", 1 - left), ("yoked", left), ("scrambled", left)]:
            lines.append(f"{version},{pair},{number},0,{condition},{target},{correct}")
    write(PAIRS_TABLE, "\n".join(lines))
    Path("pairs/objects").mkdir()
    for name, shade in SHADES.items():
        Image.new("L", (8, 8), shade).save(f"pairs/objects/{name}.png")
    return lambda more="": cli(f"validate left lineup --plugin judges.py --data pairs {more}")


def test_repeated_reference_is_judged_by_outsiders_among_the_real_distractors(pairs):
    outcome = pairs("--json")
    found = json.loads(outcome.out)
    assert (found["sketches"], found["judgements"], found["units"]) == (60, 120, 12)
    assert areas(outcome)["left"] == (1, 1) and found["people"]["auc"]["value"] == 1
    lineups = set(Path("lineups.txt").read_text().splitlines())
    assert lineups == {"0 10", "10 0", "20 30 40", "30 20 40", "40 20 30"}
    text = pairs().out
    assert "in 12 pairs" in text and "other people" in text and "minus ink" in text
    halves = (json.loads(pairs(f"--json --split {half}").out) for half in ("dev", "test"))
    assert sum(half["units"] for half in halves) == 12


def test_a_judgement_is_not_in_its_own_reference(pairs):
    """The two outsiders always disagree, so each predicts the opposite of the other."""
    text = re.sub(
        r"(?m)^(scrambled.*)(.)$", lambda m: f"{m[1]}{1 - int(m[2])}", PAIRS_TABLE.read_text()
    )
    PAIRS_TABLE.write_text(text)
    assert json.loads(pairs("--json").out)["people"]["auc"]["value"] == 0


def test_a_fault_in_repeated_reference_is_named(pairs):
    text, sketch = PAIRS_TABLE.read_text(), Path("pairs/data/sketches/all/svg/3_t1_00.svg")
    for line, cause in {
        "yoked,3,0,0,repeated,t1,maybe": "line 182: correct",
        "yoked,3,0,7,repeated,t1,1": "3_t1_07, which no pair drew",
    }.items():
        PAIRS_TABLE.write_text(f"{text}\n{line}")
        assert cause in (error := pairs().error) and PAIRS_TABLE.name in error
    PAIRS_TABLE.write_text(re.sub(r"\n(yoked|scrambled).*", "", text))
    assert "holds no judgement" in pairs("--split dev").error
    PAIRS_TABLE.write_text(text)
    for content in (b"<svg", b"\xff\xfe"):
        sketch.write_bytes(content)
        assert sketch.name in pairs().error
    sketch.unlink()
    assert sketch.name in pairs().error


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
def test_on_peoples_most_judged_sketches_ink_has_its_known_area(cli, judged_sketches):
    [ink] = cli("validate ink --json --limit 400 --data", judged_sketches).results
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
