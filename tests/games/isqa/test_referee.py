from dataclasses import fields

import numpy as np
import pytest
import torch

from helpers import samples
from isqa_bench import Drawing, Game, InputError, IsqaError, Reading, Request, Rules, Sample

NAN = float("nan")


def start(games=2, **rules):
    """Games on 100 pixels."""
    return Game.start(
        Rules(**{"budget": 0.4, **rules}), samples(games), torch.rand(games, 3, 10, 10)
    )


def ink(*counts, level=1.0):
    return Drawing(
        ink=(level * (torch.arange(100) < torch.tensor(counts)[:, None])).view(-1, 1, 10, 10)
    )


def boxes(*weights, box=(0, 0, 5, 5), **more):
    weight = torch.tensor(weights, dtype=torch.float32)
    return Request(xyxy=torch.tensor(box).expand(*weight.shape, 4), weight=weight, **more)


def answer(game, **more):
    game.step(Reading(answers=["yes"] * len(game.playing), **more))


def at_feedback():
    game = start()
    game.step(ink(20, 20))
    answer(game)
    return game


def test_unspent_budget_carries_on_and_boxes_are_paid_from_the_next_share():
    game = start()
    assert game.view().allowance.tolist() == [20, 20]
    game.step(ink(20, 3))
    answer(game)
    assert game.view().max_boxes.tolist() == [4, 7]
    game.step(boxes([1, 0.5], [1, 0]))
    view = game.view()
    assert view.allowance.tolist() == [10, 32]
    assert view.level.tolist() == pytest.approx([0.4, 0.4])
    game.step(ink(10, 0))
    answer(game)
    assert game.turn is None
    assert [episode.spent for episode in game.episodes()] == [40, 8]


@pytest.mark.parametrize(
    ("rules", "ceilings"),
    [
        (Rules(budget=0.29, rounds=1), [29]),
        (Rules(budget=0.3, rounds=3), [10, 20, 30]),
        (Rules(budget=0.5, rounds=3, first_share=0.8), [40, 45, 50]),
    ],
)
def test_schedule(rules, ceilings):
    assert [rules.ceiling(round + 1, 100) for round in range(rules.rounds)] == ceilings


@pytest.mark.parametrize("budget", [0, -0.1, 1.01, NAN, float("inf")])
def test_a_budget_lies_in_the_unit_interval(budget):
    with pytest.raises(InputError, match=r"outside \(0, 1\]"):
        Rules(budget=budget)


def test_ink_is_counted_after_quantising():
    game = start(rounds=1)
    game.step(ink(100, 100, level=0.001))
    answer(game)
    assert [episode.spent for episode in game.episodes()] == [0, 0]
    assert (game.canvas == 1).all()


def test_a_pixel_inked_again_is_charged_again_and_the_darker_stays():
    game = start(games=1)
    game.step(ink(2, level=0.8))
    answer(game)
    game.step(boxes([0]))
    game.step(ink(3, level=0.4))
    answer(game)
    [episode] = game.episodes()
    assert episode.spent == 5
    assert episode.canvas()[0, :4].tolist() == pytest.approx([0.2, 0.2, 0.6, 1])


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        (ink(20, 21), r"overspent: 21 pixels, with 20 allowed \(episode q1, round 1\)"),
        (ink(1, 1, level=NAN), "returned NaN"),
        (ink(1, 1, level=1.5), r"returned ink outside \[0, 1\]"),
        (ink(1, 1, level=-0.5), r"returned ink outside \[0, 1\]"),
        (
            Drawing(ink=torch.zeros(2, 10, 10)),
            r"gave ink of shape \[2, 10, 10\], not \[2,1,10,10\]",
        ),
        (Drawing(ink=np.zeros((2, 1, 10, 10))), "gave ink as ndarray"),
        (Drawing(ink=torch.zeros(2, 1, 10, 10), state=[1]), "gave a list of length 1 for 2"),
        (Drawing(ink=torch.zeros(2, 1, 10, 10), state={1, 2}), "gave a set, which cannot be split"),
        (None, "returned NoneType, not Drawing"),
    ],
)
def test_a_bad_drawing_names_its_sender_and_changes_nothing(move, cause):
    game = start()
    with pytest.raises(IsqaError, match=f"sender mine {cause}"):
        game.step(move, "mine")
    assert game.turn == "sender"
    assert game.view().allowance.tolist() == [20, 20]


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        (boxes([1] * 5, [0] * 5), "5 boxes, with 4 allowed"),
        (boxes([1], [NAN]), r"NaN or infinite box weight \(episode q1"),
        (boxes([1], [-1]), "negative box weight"),
        (boxes([1], [1], box=(-1, 0, 5, 5)), "leaves the 10 x 10 image"),
        (boxes([1], [1], box=(0, 0, 11, 5)), "leaves the 10 x 10 image"),
        (boxes([1], [1], box=(3, 3, 3, 5)), "no area"),
        (boxes([1], [1], box=(0, 0, NAN, 5)), "NaN or infinite box corner"),
        (boxes([1], [1], stop=torch.tensor([True])), "stop of shape"),
    ],
)
def test_a_bad_request_names_its_feedback(move, cause):
    with pytest.raises(IsqaError, match=f"feedback mine .*{cause}"):
        at_feedback().step(move, "mine")


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        (Reading(answers=["yes"]), "list of 2 answers"),
        (Reading(answers="no"), "list of 2 answers"),
        (Reading(answers=["yes", 2]), "answered 2, which is not a string"),
        (Reading(answers=["yes", "no"], logits=torch.tensor([[0], [NAN]])), "NaN logits"),
    ],
)
def test_a_bad_reading_names_its_receiver(move, cause):
    game = start()
    game.step(ink(0, 0))
    with pytest.raises(IsqaError, match=f"receiver mine .*{cause}"):
        game.step(move, "mine")


def test_boxes_arrive_as_whole_pixels_with_eight_bit_weights():
    game = at_feedback()
    game.step(boxes([8, 2, 0.001], [0, 0, 0], box=(0.5, 1.2, 4.1, 5.0)))
    first, second = game.episodes()
    assert first.turns[0].boxes == ((0, 1, 5, 5, 255), (0, 1, 5, 5, 64))
    assert second.turns[0].boxes == ()
    assert game.view().requests.xyxy[1].count_nonzero() == 0  # an unpaid box tells nothing


def test_stopping_keeps_the_ink_and_slices_every_state():
    game = start(games=3)
    game.step(Drawing(ink=ink(1, 2, 3).ink, state={"n": torch.tensor([1, 2, 3]), "shared": 7}))
    answer(game, state=["a", "b", "c"])
    game.step(boxes([1], [1], [1], stop=torch.tensor([False, True, False])))
    view = game.view()
    assert (view.state["n"].tolist(), view.state["shared"]) == ([1, 3], 7)
    assert view.allowance.tolist() == [34, 32]
    game.step(ink(4, 4))
    assert game.view().state == ["a", "c"]
    answer(game)
    assert [(len(each.turns), each.spent) for each in game.episodes()] == [(2, 10), (1, 2), (2, 12)]


def test_the_game_ends_when_all_stop():
    game = at_feedback()
    game.step(boxes([1], [1], stop=torch.ones(2)))
    assert game.turn is None
    with pytest.raises(IsqaError, match="over"):
        game.view()


def test_the_sender_learns_nothing_of_the_question():
    asked = [Sample(id=id, image_id="same", question=id, answers=("x",)) for id in ("a", "b")]
    game = Game.start(Rules(budget=0.4), asked, torch.rand(2, 3, 10, 10))
    view = game.view()
    assert view.seed[0] == view.seed[1]
    assert "question" not in {field.name for field in fields(view)}
    game.step(ink(0, 0))
    assert game.view().seed[0] != game.view().seed[1]


def test_a_player_that_writes_on_its_view_harms_nothing():
    game = start()
    view = game.view()
    view.image.zero_(), view.sent.fill_(1), view.allowance.fill_(99)
    view = game.view()
    assert view.image.any() and not view.sent.any() and view.allowance.tolist() == [20, 20]


def test_gradients_pass_straight_through_the_channel():
    game = start(games=1, rounds=1)
    drawn = ink(5, level=0.3).ink.requires_grad_()
    game.step(Drawing(ink=drawn))
    game.canvas.sum().backward()
    assert (drawn.grad == -1).all()
