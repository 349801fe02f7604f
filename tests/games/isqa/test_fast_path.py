"""A sweep gives what the plain loop does, with less work."""

import threading
from collections import Counter

import pytest
import torch
from hypothesis import given, strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from helpers import episodes, scenes, transcripts
from isqa_bench import DATASETS, Request, Source
from isqa_bench.games.isqa.dataset import Questions
from isqa_bench.games.isqa.episode import to_record
from isqa_bench.games.isqa.table import IsqaTable
from isqa_bench.interfaces.team import Member
from isqa_bench.kit import select_pixels
from isqa_bench.runner.options import Spec
from isqa_bench.runner.plan import plan_without_data
from isqa_bench.runner.suites import loaded_batches
from isqa_bench_plugins.isqa.receivers.mcan.network import Mcan
from isqa_bench_plugins.isqa.senders.prageo.sender import PraGeoSender
from isqa_bench_registry.discovery import load_plugins
from plain import plain_sweep


def by_combination(results, read):
    return {(row["sender"], row["feedback"], row["budget"]): read(row) for row in results}


@pytest.mark.slow
@pytest.mark.parametrize("rules", [{}, {"binary": True, "shift": 2, "first_share": 0.3}])
def test_players_with_no_network_give_the_plain_loops_transcripts(toy, notebook, rules):
    settings = "".join(f" --set rules.{key}={value}" for key, value in rules.items())
    command = "--sender edges,random --feedback corner,random,oracle --budget 0.01,0.02"
    swept = toy(f"{command} --rounds 3 --limit 9 --batch-size 4{settings}").results
    load_plugins(["toys.py"])
    feedbacks = ["corner", "random", "oracle"]
    plain = plain_sweep(
        ["edges", "random"], "parity", feedbacks, [0.01, 0.02], 9, rounds=3, **rules
    )
    assert by_combination(swept, transcripts) == {
        key: {each.sample.id: to_record(each).digest() for each in own}
        for key, own in plain.items()
    }


@pytest.mark.slow
def test_the_networks_give_the_plain_loops_answers(cli):
    command = "run --json --metric cost --feedback none,gradcam,attention --budget 0.01,0.02"
    swept = by_combination(cli(f"{command} --limit 20").results, episodes)
    plain = plain_sweep(["prageo"], "mcan", ["none", "gradcam", "attention"], [0.01, 0.02], 20)
    answers = [
        {(key, each.sample.id, each.answer) for key, own in way.items() for each in own}
        for way in (swept, plain)
    ]
    assert len(answers[0]) == 120 and len(answers[0] - answers[1]) <= 1


@pytest.mark.slow
def test_four_feedbacks_cost_the_first_round_of_one(cli, monkeypatch):
    calls = Counter()

    def count(owner, name, size):
        method = getattr(owner, name)

        def counted(self, first, *more):
            calls[name] += size(first)
            return method(self, first, *more)

        monkeypatch.setattr(owner, name, counted)

    count(PraGeoSender, "encode_image", len)
    count(PraGeoSender, "prepare", len)
    count(PraGeoSender, "draw", lambda view: len(view.image) * (view.round == 1))
    count(Mcan, "encode", len)
    for feedback in ("gradcam", "gradcam,saliency,attention,random"):
        calls.clear()
        command = f"run --metric cost --budget 0.01,0.02 --limit 8 --feedback {feedback}"
        assert cli(f"{command} --no-baseline --out {len(feedback)}").code == 0
        # 8 questions on 4 images, at the levels 0.005, 0.01 and 0.02.
        assert calls == {"encode_image": 4, "prepare": 4 * 3, "draw": 4 * 2, "encode": 8 * 2}


@pytest.mark.slow
@pytest.mark.parametrize("feedback", ["gradcam", "attention", "oracle"])
def test_a_batch_takes_as_many_tensor_operations_whatever_its_size(feedback):
    """So none is made, and no device is waited for, once for each episode."""

    class Counting(TorchDispatchMode):
        count = 0

        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            self.count += 1
            return operation(*args, **(kwargs or {}))

    spec = Spec(
        agents={"feedback": [feedback]}, flags={"budget": [0.03]}, settings={"rules.shift": [1]}
    )
    [combination] = plan_without_data(spec).combinations
    team = {
        place: Member(choice.component, choice.params, choice.build())
        for place, choice in combination.agents.items()
    }
    counts = []
    for size in (4, 4, 36):
        samples, images = scenes(size)
        batch = IsqaTable([each.image_id for each in samples[::2]], images[::2], 0)
        with Counting() as counting:
            batch.play(combination.rules, team, samples)
        counts.append(counting.count)
    assert abs(counts[2] - counts[1]) < 36 - 4  # breaking a tie takes a few


@given(st.integers(0, 2**31), st.integers(0, 70), st.sampled_from([3, 255, 10**6]))
def test_play_selects_the_pixels_that_training_does(seed, allowance, greys):
    torch.manual_seed(seed)
    ink = (torch.rand(3, 1, 8, 8) * greys).round() / greys
    low = torch.randint(0, 6, (3, 2, 2))
    boxes = Request(xyxy=torch.cat([low, low + 3], -1), weight=torch.randint(0, 3, (3, 2)) / 2)
    given = torch.full([3], allowance), (torch.rand_like(ink) < 0.2).float(), boxes
    assert torch.equal(
        select_pixels(ink, *given), select_pixels(ink.clone().requires_grad_(), *given)
    )


def test_the_next_images_load_while_a_batch_plays():
    suite = DATASETS.build({"type": "scenes"}, source=Source())
    data, image, second = Questions(suite, 4, "scenes"), suite.image, threading.Event()

    def watched(image_id):
        if image_id.endswith("-1"):
            second.set()
        return image(image_id)

    suite.image = watched
    loading = loaded_batches(data, data.samples, 2)
    assert next(loading)[1][0] == ["test-0-0"] and second.wait(60)
    assert [image_ids for _, (image_ids, _) in loading] == [["test-0-1"]]
