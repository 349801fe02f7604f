"""Eq. 7, against values worked out on paper.

Three regions have the features (1, 2), (3, 0) and (0, 4). Answer v has the probability
sum over regions j of G[v][j] . F[j], so its gradient is G[v]:

    answer 0: G = (.1, 0), (.1, -.02), (0, -.02)    probability 0.32
    answer 1: G = (0, .05), (0, 0), (0, .05)        probability 0.30
    answer 2: G = (.01, 0), (0, 0), (0, 0)          probability 0.01

    l = 1: beta = (.2, -.04); w = ReLU(.12, .6, -.16) = (.12, .6, 0)
    l = 2: beta = (.2, .06);  w = (.32, .6, .24)
"""

import pytest
import torch

from isqa_bench import FEEDBACKS, FeedbackView, Reading, Regions
from isqa_bench.kit import request_map
from isqa_bench_plugins.isqa.feedback.gradcam import region_weights

FEATURES = torch.tensor([[[1.0, 2], [3, 0], [0, 4]]])
GRADIENTS = torch.tensor(
    [
        [[0.1, 0], [0.1, -0.02], [0, -0.02]],
        [[0, 0.05], [0, 0], [0, 0.05]],
        [[0.01, 0], [0, 0], [0, 0]],
    ]
)
BOXES = torch.tensor([[[0.0, 0, 2, 1], [1, 0, 4, 2], [0, 1, 1, 2]]])
VALID = torch.ones(1, 3, dtype=torch.bool)


def linear(regions):
    return torch.einsum("vjk,bjk->bv", GRADIENTS, regions.features).log()


def request(rescore=linear, max_boxes=9, **params):
    regions = Regions(xyxy=BOXES, features=FEATURES, valid=VALID, confidence=torch.ones(1, 3))
    view = FeedbackView(
        round=1,
        rounds=2,
        seed=torch.zeros(1),
        canvas=torch.ones(1, 1, 2, 4),
        question=["?"],
        reading=Reading(answers=["0"], regions=regions),
        max_boxes=torch.tensor([max_boxes]),
        rescore=rescore,
    )
    with torch.no_grad():
        return FEEDBACKS.build({"type": "gradcam", **params}).request(view)


def test_7a_and_7b():
    assert region_weights(FEATURES, GRADIENTS[:1], VALID)[0].tolist() == pytest.approx(
        [0.12, 0.6, 0]
    )


def test_padding_regions_add_nothing():
    valid = torch.tensor([[True, True, False]])
    assert region_weights(FEATURES, GRADIENTS[:1], valid)[0].tolist() == pytest.approx(
        [0.16, 0.6, 0]
    )


@pytest.mark.parametrize(
    ("top", "probability", "weights"), [(1, 0.32, [0.6, 0.12, 0]), (2, 0.62, [0.6, 0.32, 0.24])]
)
def test_the_request_ranks_regions_by_7b(top, probability, weights):
    asked = request(top_answers=top)
    assert torch.equal(asked.xyxy, BOXES[:, [1, 0, 2]])
    assert (asked.weight[0] * probability).tolist() == pytest.approx(weights)


def test_7c_and_7d():
    # 0.12 over an area of 2 is 0.06, 0.6 over 6 is 0.1, and they overlap in one pixel.
    expected = [0.06, 0.16, 0.1, 0.1, 0, 0.1, 0.1, 0.1]
    assert (request_map(request(), 2, 4).flatten() * 0.32).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("boxes", "affordable", "used"), [(1, 9, 1), (5, 2, 2), (5, 0, 0)])
def test_it_asks_for_no_more_than_it_may(boxes, affordable, used):
    asked = request(max_boxes=affordable, boxes=boxes, top_answers=2)
    assert asked.weight.count_nonzero() == used


def test_zero_scores_ask_for_nothing():
    asked = request(lambda regions: 0 * regions.features.sum(1))
    assert asked.weight.tolist() == [[0, 0, 0]]
