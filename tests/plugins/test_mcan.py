"""The receiver `mcan`."""

from dataclasses import replace

import pytest
import torch

from helpers import episodes, receiver_view, scenes
from isqa_bench import RECEIVERS
from isqa_bench_plugins.isqa.datasets.scenes.batches import plain_sketches


@pytest.fixture(scope="module")
def mcan():
    return RECEIVERS.build({"type": "mcan"})


@pytest.fixture(scope="module")
def view():
    asked, images = scenes(6)
    return receiver_view(plain_sketches(images, 0.1), [sample.question for sample in asked])


def test_a_blank_canvas_and_strange_questions_leave_their_neighbours_alone(mcan, view):
    odd = ["Is there a zyzzyva?", "", "何ですか", "why " * 500]
    canvas = torch.cat([torch.ones(len(odd), 1, 128, 128), view.canvas])
    mixed, alone = mcan.read(receiver_view(canvas, [*odd, *view.question])), mcan.read(view)
    assert mixed.logits.isfinite().all() and mixed.answers[0] in ("yes", "no")
    assert torch.allclose(mixed.logits[len(odd) :], alone.logits, atol=1e-2)
    assert mixed.answers[len(odd) :] == alone.answers


def test_rescoring_the_same_regions_gives_the_same_probabilities(mcan, view):
    reading = mcan.read(view)
    rescored = mcan.rescore(view, reading, reading.regions)
    assert torch.allclose(rescored.exp(), reading.logits.sigmoid())
    assert torch.allclose(reading.attention.sum(1), torch.ones(6))


def test_with_no_region_at_all_it_answers_from_the_question(mcan, view):
    reading = mcan.read(view)
    nothing = replace(reading.regions, valid=torch.zeros_like(reading.regions.valid))
    scores = mcan.rescore(view, reading, nothing)
    assert scores.isfinite().all()
    assert torch.equal(
        scores, mcan.rescore(view, reading, replace(nothing, features=-nothing.features))
    )


def test_gradcam_asks_for_boxes_and_survives_a_blank_canvas(cli):
    drawn, blank = cli(
        "run --sender edges,blank --budget 0.03 --limit 16 --metric cost --json"
    ).results
    assert sum(len(episode.turns[0].boxes) for episode in episodes(drawn)) > 16
    assert {episode.spent for episode in episodes(drawn)} == {491}
    assert all(episode.spent <= 25 for episode in episodes(blank))


@pytest.mark.slow
def test_answers_hardly_depend_on_the_batch_size(cli):
    def answers(options):
        [row] = cli(f"run --budget 0.03 --limit 100 --metric cost --json {options}").results
        return [episode.answer for episode in episodes(row)]

    pairs = zip(answers("--batch-size 3 --out small"), answers("--out large"), strict=True)
    assert sum(small == large for small, large in pairs) >= 99


@pytest.mark.parametrize(("name", "vanishes"), [("mcan", True), ("mcan-details", False)])
def test_only_the_scaled_form_makes_a_gradient_orthogonal_to_its_features(view, name, vanishes):
    receiver = RECEIVERS.build({"type": name})
    reading = receiver.read(view)
    features = reading.regions.features.detach().requires_grad_()
    best = receiver.rescore(view, reading, replace(reading.regions, features=features)).amax(1)
    [gradient] = torch.autograd.grad(best.sum(), features)
    cosine = torch.cosine_similarity(gradient.double(), features.double(), -1, eps=1e-30)
    typical = cosine[reading.regions.valid].abs().median()
    assert typical < 1e-4 if vanishes else typical > 5e-3
