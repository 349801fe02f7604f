"""The senders that redraw: `glyph-sender`, `pictograms` and `pictograms-coco`."""

from dataclasses import replace

import pytest
import torch
from PIL import Image, ImageDraw

from helpers import scenes, skip_if_unavailable, value
from isqa_bench import SENDERS, InputError, Request, kit


@pytest.fixture(scope="module")
def pictograms():
    return SENDERS.build({"type": "pictograms"})


def accuracies(cli, options):
    command = f"run --json --feedback none --limit 1000 --metric cost {options}"
    return [value(row) for row in cli(command).results]


@pytest.mark.slow
def test_the_glyphs_are_an_accurate_code_that_is_private(cli):
    options = "--sender glyph-sender --receiver glyph-receiver,mcan-b --budget 0.003"
    own, held_out = accuracies(cli, options)
    assert own >= 93 and held_out < 50


@pytest.mark.slow
def test_a_receiver_that_never_met_the_pictograms_reads_them(cli):
    assert accuracies(cli, "--sender pictograms --receiver mcan-b --budget 0.01")[0] >= 85


@torch.no_grad()
def test_more_ink_adds_detail_to_the_same_signs(pictograms):
    images = scenes(4)[1]
    little, much = (pictograms.draw(kit.sender_view(images, n)).ink > 0 for n in (30, 200))
    assert little.flatten(1).sum(1).tolist() == [30] * 4 and (much.flatten(1).sum(1) > 150).all()
    assert not (little & ~much).any()


@torch.no_grad()
def test_a_requested_object_gets_the_ink(pictograms):
    images = scenes(1)[1]
    box = pictograms.encode_image(images).xyxy[:, :1]
    request = Request(xyxy=box + torch.tensor([-3, -3, 3, 3]), weight=torch.ones(1, 1))
    inside, view = kit.request_map(request, 128, 128) > 0, kit.sender_view(images, 40)
    plain, asked = (
        pictograms.draw(each).ink > 0 for each in (view, replace(view, requests=request))
    )
    assert (asked & inside).sum() == 40 > (plain & inside).sum()


def test_the_weight_moves_the_signs_from_a_free_code_to_the_outlines():
    def distance(a):
        sender = SENDERS.build({"type": "sign-net", "a": a, "points": 16})
        # With nothing to learn, `train team` would save no preset, and the sender could not play.
        assert sender.position.requires_grad
        return (sender.signs()[0] - sender.outline).norm(dim=2).mean()

    assert distance(0.0) > distance(0.5) > distance(1.0) == 0


def test_a_folder_of_drawings_gives_the_outlines(tmp_path, pictograms):
    with pytest.raises(InputError, match="none of the detector's classes"):
        SENDERS.build({"type": "sign-net", "outlines": str(tmp_path)})
    paper = Image.new("RGB", (64, 64), "white")
    ImageDraw.Draw(paper).line([5, 5, 58, 58], "black")
    paper.save(tmp_path / f"{pictograms.base.classes[0]}.png")
    sender = SENDERS.build({"type": "sign-net", "outlines": str(tmp_path), "points": 8})
    x, y = sender.outline[0].unbind(1)
    assert sender.has_outline.sum() == 1 and (x - y).abs().max() < 0.05 and x.max() - x.min() > 0.9


@torch.no_grad()
def test_a_photo_of_nothing_known_is_drawn_as_contours():
    with skip_if_unavailable():
        sender = SENDERS.build({"type": "pictograms-coco", "threshold": 1.0})
    image = torch.ones(1, 3, 224, 224)
    image[..., 60:160, 60:160] = 0.2
    ink = sender.draw(kit.sender_view(image, 300)).ink
    assert (ink > 0).sum() == 300 and not ink[kit.line_drawing(image) == 0].any()
