"""The sender that listens, and the feedback that learns with it."""

from dataclasses import replace

import pytest
import torch

from helpers import episodes, receiver_view, scenes, value
from isqa_bench import RECEIVERS, SENDERS, FeedbackView, Request, kit
from isqa_bench_plugins.isqa.feedback.asker.policy import Asker
from isqa_bench_plugins.isqa.senders.listener.sender import Listener

BOX = (32, 32, 64, 64)


def second_round(images, weight=1.0):
    view = kit.sender_view(images, 100)
    xyxy = torch.tensor([BOX, (64, 64, 96, 96)]).expand(len(images), 2, 4)
    weights = torch.tensor([weight, 1.001 - weight]).expand(len(images), 2)
    return replace(view, round=2, rounds=2, requests=Request(xyxy=xyxy, weight=weights))


def share_in_the_box(sender, view):
    with torch.no_grad():
        inked = sender.draw(view).ink > 0
    assert inked.flatten(1).sum(1).tolist() == [100] * len(inked)
    return float(inked[..., BOX[1] : BOX[3], BOX[0] : BOX[2]].sum() / inked.sum())


def test_a_box_gets_more_ink_the_heavier_it_is_where_selection_gives_it_all():
    images = scenes(12)[1]
    listener, base = (SENDERS.build({"type": name}) for name in ("listener", "pragmatic"))
    light, even, heavy = (
        share_in_the_box(listener, second_round(images, weight)) for weight in (0, 0.5, 1)
    )
    assert light < even < heavy < share_in_the_box(base, second_round(images))


def test_it_draws_the_same_with_shared_work_and_on_any_size():
    listener = SENDERS.build({"type": "listener"})
    view = second_round(scenes(4)[1][..., :101, :115])
    with torch.no_grad():
        prepared = listener.prepare(view.image, view.level, listener.encode_image(view.image))
        direct, shared = (
            listener.draw(seen).ink > 0 for seen in (view, replace(view, prepared=prepared))
        )
    assert direct.shape == (4, 1, 101, 115) and (direct != shared).sum() <= 4


def test_only_its_own_part_learns():
    listener = Listener("pragmatic", 8).train()
    assert not listener.base.training and all(key[:4] == "ear." for key in listener.state_dict())
    listener.draw(second_round(scenes(2)[1])).ink[..., :48, :].sum().backward()
    assert listener.ear.lift.bias.grad.abs() > 0
    assert all(weight.grad is None for weight in listener.base.parameters())
    assert {weight.dtype for weight in listener.double().base.parameters()} == {torch.float64}


@pytest.mark.parametrize("training", [False, True])
def test_the_asker_keeps_to_the_boxes_that_it_can_pay_for(training):
    asked, images = scenes(9)
    mcan = RECEIVERS.build({"type": "mcan"})
    seen = receiver_view(1 - kit.line_drawing(images), [sample.question for sample in asked])
    most = torch.arange(9) % 3
    view = FeedbackView(**vars(seen), reading=mcan.read(seen), max_boxes=most)
    request = Asker(["is"], 2).train(training).request(view)
    used = request.weight > 0
    assert (used.sum(1) <= most).all() and used.any()
    assert (request.xyxy[used] >= 0).all() and (request.xyxy[used] <= 128).all()
    assert request.log_prob.requires_grad if training else request.log_prob is None


def test_a_team_of_both_trains_and_then_plays(cli):
    seats = "--sender listener-net --feedback asker-net --freeze receiver"
    small = "sender.base=edges steps=2 batch_size=2 dev_games=4 budgets=[0.005,0.02]"
    trained = cli(f"train team --suite details {seats} --set {small} --name two")
    assert trained.code == 0, trained.err
    command = trained.out.rpartition("isqa-bench ")[2]
    [row] = cli(f"{command} --budget 0.01 --limit 8 --metric cost --json").results
    assert (row["suite"], row["sender"], row["feedback"]) == (
        "details",
        "two-sender",
        "two-feedback",
    )
    assert value(row, "cost") > 0.009 and any(episode.turns[0].boxes for episode in episodes(row))


def test_untrained_they_do_not_play(cli):
    assert "train team" in cli("run --sender listener-net").error
