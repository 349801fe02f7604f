"""The ISQA paper's senders, and the line-drawing network that they start from."""

import pytest
import torch

from helpers import scenes
from isqa_bench import SENDERS
from isqa_bench.kit import line_drawing
from isqa_bench_plugins.isqa.senders.prageo.sender import PraGeoSender

TRAINED = {"pragmatic": 0, "prageo": 0.5, "geometric": 1}


def test_eq_5_mixes_the_encoders_before_the_deconvolution():
    sender = PraGeoSender(a=0.25, width=4, blocks=1, unet=[4, 4], weights=None)
    image = torch.rand(2, 3, 32, 32)
    mixed = 0.25 * sender.geometric(image) + 0.75 * sender.pragmatic(image)
    assert torch.allclose(sender.fuse(image), sender.deconv(mixed))


def test_the_line_network_draws_like_the_filter():
    _, images = scenes(8)
    ink = SENDERS.build({"type": "lines"}).prepare(images, torch.ones(8))
    assert (ink - line_drawing(images)).square().mean() < 0.05 * line_drawing(images).var()


@pytest.mark.parametrize(("name", "a"), TRAINED.items())
def test_each_was_trained_with_its_geometric_encoder_frozen(name, a):
    sender, lines = SENDERS.build({"type": name}), SENDERS.build({"type": "lines"})
    assert sender.a == a
    start = lines.encoder[0].weight
    assert torch.equal(sender.geometric[0].weight, start)
    assert torch.equal(sender.pragmatic[0].weight, start) == (a == 1)
    assert sender.unet.leave.weight.any()


@pytest.mark.parametrize("name", TRAINED)
def test_the_drawing_depends_on_the_budget(name):
    sender, (_, images) = SENDERS.build({"type": name}), scenes(1)
    low, high = (sender.prepare(images, torch.tensor([level])) for level in (0.01, 0.2))
    assert (low - high).abs().max() > 0.1


@pytest.mark.parametrize("name", TRAINED)
def test_no_ink_saturates_into_a_tie_that_favours_the_top_of_the_image(name):
    sender, (_, images) = SENDERS.build({"type": name}), scenes(32)
    ink = sender.prepare(images, torch.full([32], 0.01))
    assert (ink == 1).flatten(1).sum(1).max() < 10


@pytest.mark.parametrize("size", [(224, 224), (50, 77)])
def test_any_image_size_will_do(size):
    ink = SENDERS.build({"type": "prageo"}).prepare(torch.rand(2, 3, *size), torch.full([2], 0.1))
    assert ink.shape == (2, 1, *size)
    assert ink.min() >= 0 and ink.max() <= 1
