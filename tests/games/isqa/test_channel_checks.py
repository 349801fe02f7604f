"""Binary ink, shifted ink, cross-play, and the messages' compressed size."""

import zlib

import numpy as np
import pytest
import torch

from helpers import episodes, samples, value
from isqa_bench import RECEIVERS, Drawing, Game, InputError, Reading, Rules
from isqa_bench.games.isqa.episode import Episode, Turn
from isqa_bench_plugins.common.metrics.bits import Bits

# Two private codes for a fact about the image: one in a pixel's grey, and one in its place.
CODES = """
import torch
from PIL import Image
from isqa_bench import DATASETS, RECEIVERS, SENDERS, Drawing, Reading, Sample

@DATASETS.register_module("shades")
class Shades:
    digest = "shades"
    defaults = {"metrics": ["accuracy"]}

    def __init__(self, source): ...

    def samples(self, limit):
        return [
            Sample(id=str(n), image_id=str(n), question="?", answers=(str(n % 20),))
            for n in range(limit)
        ]

    def image(self, image_id):
        return Image.new("RGB", (32, 32), (int(image_id) % 20,) * 3)

@SENDERS.register_module("coder")
class Coder:
    def draw(self, view):
        ink = torch.zeros_like(view.sent)
        for row, shade in enumerate((view.image[:, 0, 0, 0] * 255).round().long()):
            ink[row, 0, 16, 6 + shade] = (100 + shade) / 255
        return Drawing(ink=ink)

@RECEIVERS.register_module("by-grey")
class ByGrey:
    def read(self, view):
        levels = ((1 - view.canvas).flatten(1).amax(1) * 255).round().long()
        return Reading(answers=[str(each - 100) for each in levels.tolist()])

@RECEIVERS.register_module("by-place")
class ByPlace:
    def read(self, view):
        places = view.canvas.flatten(1).argmin(1)
        return Reading(answers=[str(each - 16 * 32 - 6) for each in places.tolist()])
"""


def test_each_check_breaks_the_private_code_that_it_is_meant_to(toy, write):
    write("codes.py", CODES)
    results = toy(
        "--plugin codes.py --suite shades --sender coder --receiver by-grey,by-place --limit 40 "
        "--feedback none --set rules.binary=false,true rules.shift=0,2"
    ).results
    scores = {(row["receiver"], *row["params"]): value(row) for row in results}
    assert scores == {
        ("by-grey",): 100,
        ("by-grey", "rules.shift"): 100,
        ("by-grey", "rules.binary"): 0,
        ("by-grey", "rules.binary", "rules.shift"): 0,
        ("by-place",): 100,
        ("by-place", "rules.shift"): 0,
        ("by-place", "rules.binary"): 100,
        ("by-place", "rules.binary", "rules.shift"): 0,
    }


def dot(games, **rules):
    """Games in which one grey pixel has been drawn in the middle of 9 x 9."""
    game = Game.start(Rules(budget=0.5, **rules), samples(games), torch.rand(games, 3, 9, 9))
    ink = torch.zeros(games, 1, 9, 9)
    ink[..., 4, 4] = 0.4
    game.step(Drawing(ink=ink.requires_grad_()))
    return game, ink


def test_a_shift_takes_every_offset_within_reach_but_none():
    game, _ = dot(200, shift=1)
    places = {tuple(each[2:]) for each in (game.canvas < 1).nonzero().tolist()}
    assert places == {(y, x) for y in (3, 4, 5) for x in (3, 4, 5)} - {(4, 4)}


def test_ink_that_is_shifted_off_the_canvas_is_lost_and_still_charged():
    game, _ = dot(3, shift=10**6, rounds=1)
    game.step(Reading(answers=["?"] * 3))
    assert [(each.spent, each.canvas().min()) for each in game.episodes()] == [(1, 1)] * 3


def test_gradients_pass_through_both_checks():
    game, ink = dot(1, shift=2, binary=True)
    assert game.canvas.min() == 0
    game.canvas.min().backward()
    assert ink.grad.nonzero().tolist() == [[0, 0, 4, 4]]


def test_a_stored_game_holds_the_ink_as_sent_and_as_delivered(toy):
    [plain] = toy().results
    [checked] = toy("--set rules.binary=true rules.shift=2").results
    for before, after in zip(episodes(plain), episodes(checked), strict=True):
        assert all(
            np.array_equal(a.ink, b.ink) for a, b in zip(before.turns, after.turns, strict=True)
        )
        assert set(np.unique(after.canvas())) == {0, 1}
        # One offset serves both rounds, or they would not line up.
        inner = (after.canvas() < 1)[2:-2, 2:-2]
        offsets = [(y - 2, x - 2) for y, x in np.ndindex(5, 5)]
        moved = (np.roll(before.canvas() < 1, each, (0, 1))[2:-2, 2:-2] for each in offsets)
        assert sum(np.array_equal(inner, each) for each in moved) == 1
        assert after.answer == ("yes" if (after.canvas() < 1).sum() % 2 else "no")
    assert value(checked, "cost") == value(plain, "cost")
    assert value(checked, "bits") < 0.7 * value(plain, "bits")


@pytest.mark.parametrize(
    "rules", [{"binary": 1}, {"binary": "yes"}, {"shift": -1}, {"shift": True}]
)
def test_a_bad_check_is_refused(rules):
    with pytest.raises(InputError, match=f"rules.{next(iter(rules))} must be"):
        Rules(budget=0.1, **rules)


def test_the_cross_play_receiver_shares_no_weights_and_trains_no_sender(cli):
    usual, other = (RECEIVERS.component(name) for name in ("mcan", "mcan-b"))
    assert usual.weights.sha256 != other.weights.sha256
    assert usual.weights.trained_with["detector"] != other.weights.trained_with["detector"]
    outcome = cli("train pragmatic --set receiver=mcan-b")
    assert outcome.code == 2 and "held out for cross-play" in outcome.error
    command = "run --sender edges --receiver mcan-b --feedback none --budget 0.1 --limit 60"
    [result] = cli(f"{command} --metric cost --json").results
    assert value(result) > 80 and result["marks"] == {"receiver": ["held-out"]}


def game(pixels, ink, boxes=()):
    arrays = {"pixels": np.array(pixels, np.int32), "ink": np.array(ink, np.uint8)}
    turn = Turn(**arrays, answer="", raw_answer="", boxes=boxes)
    return Episode(sample=samples(1)[0], size=(128, 128), turns=(turn,))


def test_a_message_holds_the_count_the_gaps_the_greys_and_the_boxes():
    episode = game([3, 258, 600], [9, 8, 7], ((0, 1, 20, 30, 255),))
    drawing, request = bytes([3, 3, 255, 0, 255, 87, 9, 8, 7]), bytes([0, 1, 20, 30, 255, 0])
    assert [message.packed() for message in episode.messages()] == [drawing, request]
    sizes = (len(zlib.compress(each, 9)) - 6 for each in (drawing, request))  # less its wrapper
    assert Bits().measure([episode, game([], [])]) == [8 * sum(sizes), 0]


def test_equal_pixel_counts_can_carry_very_different_bits():
    rng = np.random.default_rng(0)
    noise = game(np.sort(rng.choice(128**2, 500, replace=False)), rng.integers(1, 256, 500))
    noisy, line = Bits().measure([noise, game(range(500), [255] * 500)])
    assert noisy > 500 * 13 > 20 * line
