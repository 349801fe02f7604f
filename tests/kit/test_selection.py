import pytest
import torch

from helpers import scenes
from isqa_bench import Request
from isqa_bench.kit import line_drawing, select_pixels


def chosen(ink, count, sent=None, requests=None):
    ink = torch.tensor(ink).view(1, 1, 1, -1)
    sent = None if sent is None else torch.tensor(sent).view_as(ink)
    return (
        select_pixels(ink, torch.tensor([count]), sent, requests).flatten().nonzero()[:, 0].tolist()
    )


def spans(*boxes):
    xyxy = torch.tensor([[[left, 0, right, 1] for left, right, _ in boxes]])
    return Request(xyxy=xyxy, weight=torch.tensor([[weight for *_, weight in boxes]]))


def test_the_darkest_pixels_keep_their_grey():
    ink = torch.tensor([[0.2, 0.9, 0.5, 0.7]] * 2).view(2, 1, 2, 2)
    kept = select_pixels(ink, torch.tensor([2, 0])).flatten().tolist()
    assert kept == pytest.approx([0, 0.9, 0, 0.7, 0, 0, 0, 0])


@pytest.mark.parametrize("level", [0.5, 1.0])
def test_pixels_that_tie_are_thinned_evenly_to_the_exact_count(level):
    rows, columns = torch.meshgrid(*[torch.arange(128) % 32 - 15.5] * 2, indexing="ij")
    circles = level * ((rows.hypot(columns) - 10).abs() < 1)[None, None]
    room = int(0.4 * circles.count_nonzero())
    kept = select_pixels(circles, torch.tensor([room])) > 0
    for_each_circle = kept.view(4, 32, 4, 32).sum((1, 3))
    assert kept.sum() == room and (for_each_circle - room / 16).abs().max() < 0.2 * room / 16


def test_white_and_sent_pixels_are_never_chosen():
    assert chosen([0.0, 0.001, 0.5, 0.9], 99, sent=[0, 0, 0, 0.9]) == [2]


def test_boxes_rank_by_ink_times_weight_over_area():
    # Priorities: 0.3 * 1/1, then 0.9, 0.5 and 0.4 times 0.6/3.
    ink, boxes = [0.3, 0.9, 0.5, 0.4, 1.0], spans((0, 1, 1.0), (1, 4, 0.6))
    assert chosen(ink, 1, requests=boxes) == [0]
    assert chosen(ink, 2, requests=boxes) == [0, 1]


def test_what_does_not_fit_in_the_boxes_goes_to_the_best_pixels_outside():
    assert chosen([0.3, 0.02, 0.5, 0.9], 2, requests=spans((0, 2, 1.0))) == [0, 3]


def test_the_gradient_moves_ink_and_cannot_add_it():
    logits = torch.randn(1, 1, 8, 8, requires_grad=True)
    ink = logits.sigmoid()
    mask = select_pixels(ink, torch.tensor([10])) / ink
    [more] = torch.autograd.grad(mask.sum(), logits, retain_graph=True)
    assert more.abs().max() < 1e-5
    left_out = int(ink.flatten().argsort(descending=True)[10])
    [wanted] = torch.autograd.grad(mask.flatten()[left_out], logits)
    assert (wanted.flatten() > 1e-6).nonzero()[:, 0].tolist() == [left_out]


def test_the_line_filter_draws_a_thin_line_once_and_leaves_flat_areas_white():
    image = torch.full((1, 3, 9, 9), 0.9)
    image[..., 4] = 0.1
    ink = line_drawing(image)[0, 0]
    assert (ink[:, 4] > 0.9).all()
    assert ink.count_nonzero() == 9


def test_the_line_filter_does_not_depend_on_the_batch():
    _, images = scenes(6)
    assert torch.equal(line_drawing(images)[3:4], line_drawing(images[3:4]))
