"""The checks on boxes, and that they expose a code in the boxes' numbers."""

import pytest
import torch

from helpers import episodes, samples, value
from isqa_bench import Drawing, Game, Reading, Request, Rules

# The feedback spells the question's last digit in a corner or in a weight. The sender answers
# with as many pixels, and the receiver is right if it counts that many.
CODED = """
import torch
from PIL import Image
from isqa_bench import *

@DATASETS.register_module("digits")
class Digits:
    digest = "1"
    defaults = {"sender": "decoder", "receiver": "counter", "budgets": 0.05, "limit": 60}

    def __init__(self, source): ...

    def samples(self, limit):
        return [Sample(id=str(n), image_id=str(n), question=str(n % 8), answers=(str(n % 8),))
                for n in range(limit)]

    def image(self, image_id):
        return Image.new("RGB", (32, 32), "white")

@FEEDBACKS.register_module("speller")
class Speller:
    def __init__(self, by="corner"):
        self.by = by

    def request(self, view):
        digits = torch.tensor([int(each) for each in view.question])
        xyxy = torch.tensor([0, 0, 30, 30]).repeat(len(digits), 2, 1)
        weight = torch.ones(len(digits), 2)
        xyxy[:, 0, 0] = 8 + digits * (self.by == "corner")
        weight[:, 1] = 1 - digits * (self.by == "weight") / 10
        return Request(xyxy=xyxy, weight=weight)

@SENDERS.register_module("decoder")
class Decoder:
    def draw(self, view):
        if view.round == 1:
            return Drawing(ink=torch.zeros_like(view.sent))
        digits = view.requests.xyxy[:, 0, 0] - 8 + (10 - 10 * view.requests.weight[:, 1]).round()
        return Drawing(ink=(torch.arange(1024) < digits[:, None]).float().view_as(view.sent))

@RECEIVERS.register_module("counter")
class Counter:
    def read(self, view):
        return Reading(answers=[str(int((each < 1).sum())) for each in view.canvas])
"""


@pytest.mark.parametrize(
    ("by", "check"), [("corner", "rules.jitter=3"), ("weight", "rules.equal_weights=true")]
)
def test_a_check_exposes_a_code_at_no_cost(cli, write, by, check):
    write("coded.py", CODED)
    play = f"run --json --plugin coded.py --suite digits --feedback speller --set feedback.by={by}"
    [plain], [checked] = (cli(f"{play} {each}").results for each in ("", check))
    assert value(plain) == 100 and value(checked) < 35
    assert {len(each.turns[0].boxes) for each in episodes(checked)} == {2}


def arriving(seed=0, **rules):
    game = Game.start(Rules(budget=0.5, **rules), samples(200), torch.ones(200, 3, 16, 16), seed)
    game.step(Drawing(ink=torch.zeros(200, 1, 16, 16)))
    game.step(Reading(answers=[""] * 200))
    xyxy = torch.tensor([[4, 4, 12, 12], [0, 0, 1, 1], [15, 15, 16, 16], [2, 2, 9, 9]])
    game.step(Request(xyxy=xyxy.expand(200, 4, 4), weight=torch.tensor([[1, 0.5, 0.2, 0]] * 200)))
    assert set(game.spent) == {15}
    return game.view().requests


def test_jitter_moves_each_side_within_its_limit_and_leaves_a_box_on_the_image():
    plain, moved = arriving(), arriving(jitter=2)
    assert {*(moved.xyxy - plain.xyxy)[:, 0].flatten().tolist()} == {-2, -1, 0, 1, 2}
    used = moved.xyxy[:, :3]
    assert used.min() == 0 and used.max() == 16 and (used[..., 2:] > used[..., :2]).all()
    assert torch.equal(moved.weight, plain.weight)
    assert torch.equal(moved.xyxy, arriving(jitter=2).xyxy)
    assert not torch.equal(moved.xyxy, arriving(1, jitter=2).xyxy)


def test_equal_weights_revive_no_unused_box():
    assert arriving(equal_weights=True).weight.unique(dim=0).tolist() == [[1, 1, 1, 0]]


def test_in_one_round_they_make_no_other_run(toy):
    assert (
        len(toy("--feedback none --set rules.jitter=0,2 rules.equal_weights=false,true").results)
        == 1
    )


@pytest.mark.slow
def test_pointing_counts_the_games_with_a_box_and_a_true_one(toy):
    rows = toy("--feedback oracle,corner,none --limit 60 --metric pointing").results
    oracle, corner, alone = (row["metrics"]["pointing"] for row in rows)
    counted = [each.sample.relevant for each in episodes(rows[1]) if each.sample.relevant]
    hits = [any(a <= 20 <= c and b <= 20 <= d for a, b, c, d in each) for each in counted]
    assert oracle["value"] == 100 and len(counted) < 60
    assert 0 < corner["value"] == pytest.approx(100 * sum(hits) / len(hits))
    assert alone["value"] is None and "no episode has both" in alone["reason"]
