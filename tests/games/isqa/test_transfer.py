"""The paper's Tables 3 and 4, and the official results file."""

import json
from pathlib import Path

import pytest

from helpers import episodes, value
from isqa_bench import DATASETS, Source

GREY = """
from isqa_bench import RECEIVERS, Reading

@RECEIVERS.register_module("channels")
class Channels:
    def read(self, view):
        return Reading(answers=["yes" if view.canvas.shape[1] == 3 else "2"] * len(view.canvas))

@RECEIVERS.register_module("colour")
class Colour(Channels):
    provides = ("rgb",)
"""


@pytest.mark.slow
def test_each_model_is_best_on_its_own_kind_of_input(cli):
    rows = {(r["trained_on"], r["tested_on"]): r for r in cli("transfer --limit 48 --json").results}
    for own, other in (("rgb", "sketch"), ("sketch", "rgb")):
        for metric, least in (("map@0.5", 0.95), ("weighted-map@0.5", 0.95), ("accuracy", 85)):
            assert value(rows[own, own], metric) > least > value(rows[own, other], metric)
    assert set(rows["rgb", "rgb"]["metrics"]["accuracy"]["by"]) == {"yes/no", "number", "other"}
    [whole] = cli("run --sender unlimited --feedback none --limit 48 --metric cost --json").results
    assert value(rows["sketch", "sketch"]) == pytest.approx(value(whole), abs=2.1)


def test_the_papers_figures_stand_beside_ours_as_not_comparable(cli):
    text = cli("transfer --limit 2").out
    assert "| 0.034 | 0.085 |" in text and "| 54.58 | 40.81 | 74.81 | 37.01 |" in text
    assert "not comparable" in text


def test_on_photos_a_receiver_with_no_detector_has_accuracy_alone(cli, write, vqa):
    write("grey.py", GREY)
    command = "transfer --plugin grey.py --suite vqa-v2 --data vqa --rgb colour"
    rows = cli(f"{command} --sketch channels --json").results
    assert [row["metrics"]["accuracy"]["by"]["yes/no"]["value"] for row in rows] == [100, 0, 0, 0]
    assert "has no detector" in rows[0]["metrics"]["map@0.5"]["reason"]
    assert "mAP is missing where colour has no detector" in cli(f"{command} --sketch channels").out
    coco = cli(f"{command} --sketch mcan-coco --json").results[-1]
    assert coco["metrics"]["map@0.5"]["boxes"] == 10


def test_the_boxes_of_photos_are_cocos_or_visual_genomes(vqa, genome):
    suite = DATASETS.build({"type": "vqa-v2"}, source=Source(data=vqa.path))
    assert suite.objects(["2"], None) == {"2": [("cat", pytest.approx((56, 22.4, 168, 134.4)))]}
    facts = json.loads((genome / "image_data.json").read_bytes())
    facts[0]["coco_id"] = 2
    (genome / "image_data.json").write_text(json.dumps(facts))
    found = suite.objects(["2", "3"], genome)
    assert list(found) == ["2"] and found["2"][0][0] == "clock"
    vqa.instances_file.unlink()
    assert suite.objects(["2"], None) == {}


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--rgb mcan", "was not trained on rgb input"),
        ("--sketch mcan-rgb", "was not trained on sketch input"),
        ("--suite vqa-v2 --data vqa", "--rgb NAME"),
        ("--suite vqa-v2 --data vqa --rgb mcan-rgb --sketch mcan", "needs scene-questions"),
        ("--boxes vqa", "takes no --boxes"),
    ],
)
def test_tables_that_would_mislead_are_refused(cli, vqa, options, says):
    outcome = cli(f"transfer --limit 2 {options}")
    assert outcome.code == 2 and says in outcome.error


def test_answers_in_the_official_format(cli, toy, vqa):
    [row] = toy("--suite vqa-v2 --data vqa").results
    outcome = cli("answers", row["run"])
    written = json.loads(Path(row["run"], "answers.json").read_bytes())
    assert {each["question_id"]: each["answer"] for each in written} == {
        int(each.sample.id): each.answer for each in episodes(row)
    }
    assert all(list(each) == ["question_id", "answer"] for each in written)
    assert "suite.colour_questions=true" in outcome.err

    [row] = toy("--suite vqa-v2 --data vqa --limit 99 --set suite.colour_questions=true").results
    assert cli("answers --out all.json", row["run"]).err == ""
    every = sorted(each["question_id"] for each in vqa.questions)  # as the evaluator demands
    assert [each["question_id"] for each in json.loads(Path("all.json").read_bytes())] == every
    assert "only vqa-v2" in cli("answers", toy().results[0]["run"]).error
