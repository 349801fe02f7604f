"""The feedback `scout`: its plans, its accuracy and its recipes."""

import pytest
import torch

from helpers import episodes, value
from isqa_bench import Regions
from isqa_bench.channel.boxes import send_boxes
from isqa_bench.channel.messages import Request
from isqa_bench.kit import request_map
from isqa_bench_plugins.isqa.feedback.scout.plans import PLANS, fit_plans
from isqa_bench_plugins.isqa.feedback.scout.recipe import relevance_target

OBJECTS = torch.tensor([[[8.0, 16, 40, 40], [88, 80, 120, 120]]])
TINY = "steps=2 batch_size=2 dev_batches=1 senders=['edges']"


def plans(max_boxes=9):
    """Over a map that is sure of the first object, and half sure of the second."""
    heat = relevance_target(OBJECTS[:, :1]) + relevance_target(OBJECTS[:, 1:]) / 2
    ones = torch.ones(1, 2)
    regions = Regions(xyxy=OBJECTS, features=ones[..., None], valid=ones > 0, confidence=ones)
    allowed = torch.tensor([max_boxes])
    laid, _ = fit_plans(heat, regions, allowed)
    return {
        name: send_boxes(Request(xyxy=xyxy, weight=weight), 128, 128, allowed)[0]
        for name, xyxy, weight in zip(
            PLANS, laid.xyxy.unbind(1), laid.weight.unbind(1), strict=True
        )
    }


def test_plans_ask_equally_for_the_likeliest_objects():
    laid = plans()
    assert not laid["nothing"].weight.any()
    assert laid["1 object"].xyxy[0, 0].tolist() == OBJECTS[0, 0].tolist()
    wanted = request_map(laid["2 objects"], 128, 128)[0, 0]
    assert (
        float(wanted[28, 24]) == pytest.approx(float(wanted[100, 104]), rel=0.01)
        and wanted[28, 24] > 0
    )
    assert wanted[64, 64] == 0


def test_a_nudge_survives_the_channels_rounding():
    wanted = request_map(plans()["a nudge to 2 objects"], 128, 128)[0, 0]
    assert 1.05 < wanted[28, 24] / wanted[64, 64] < 1.25


@pytest.mark.parametrize("max_boxes", [0, 1, 2])
def test_no_plan_overspends(max_boxes):
    assert max(plan.weight.count_nonzero() for plan in plans(max_boxes).values()) == max_boxes


@pytest.mark.slow
def test_scout_looks_where_the_question_points_and_beats_chance(cli):
    command = "run --split dev --sender edges --feedback scout,random --budget 0.01 --limit 300"
    scout, chance = cli(f"{command} --metric cost --json").results
    assert value(scout) > value(chance) + 5
    centres = {"leftmost": [], "rightmost": []}
    for episode in episodes(scout):
        for word, xs in centres.items():
            if word in episode.sample.question:
                xs += [(box[0] + box[2]) / 2 for box in episode.turns[0].boxes]
    left, right = (sum(xs) / len(xs) for xs in centres.values())
    assert left < 50 and right > 78


@pytest.mark.slow
def test_both_recipes_make_a_preset_that_plays(cli):
    assert cli(f"train scout-map --name map --set {TINY} width=8").code == 0
    outcome = cli(f"train scout --plugin models/map.json --name own --set {TINY} map=map batches=1")
    assert outcome.code == 0, outcome.err
    command = "run --plugin models/own.json --feedback own --sender edges --budget 0.02 --limit 4"
    [result] = cli(f"{command} --rounds 3 --metric cost --json").results
    assert [len(episode.turns) for episode in episodes(result)] == [3] * 4


@pytest.mark.parametrize(
    ("setting", "cause"), [("map=gradcam", "give a model from"), ("receiver=mcan-b", "held out")]
)
def test_the_recipe_refuses_what_it_cannot_learn_from(cli, setting, cause):
    outcome = cli(f"train scout --set {TINY} {setting}")
    assert outcome.code == 2 and cause in outcome.error
