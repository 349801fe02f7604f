"""The differentiable rasteriser, and strokes as SVG."""

import pytest
import torch
from hypothesis import given, strategies as st

from isqa_bench import InputError
from isqa_bench.kit import draw_strokes, rasterize, strokes_svg
from referential_games import dense_lines

SIZE = (64, 64)
coordinates = st.sampled_from([0.0, 0.5, 1.0]) | st.floats(-0.25, 1.25, width=32)


@given(st.lists(st.lists(coordinates, min_size=4, max_size=4), min_size=1, max_size=5))
def test_lines_are_the_dense_formulas(lines):
    points = torch.tensor(lines).view(1, -1, 2, 2)
    assert torch.allclose(draw_strokes(points, SIZE), dense_lines(points, 64), atol=1e-3)


def test_gradients_are_the_dense_formulas():
    points, weights = torch.rand(3, 6, 2, 2).requires_grad_(), torch.rand(3, 1, *SIZE)
    ours, dense = (
        torch.autograd.grad((ink * weights).sum(), points)[0]
        for ink in (draw_strokes(points, SIZE), dense_lines(points, 64))
    )
    assert (ours - dense).norm() < 2e-3 * dense.norm()


@pytest.mark.parametrize("count", [3, 4])
def test_a_straight_curve_is_its_line_with_no_blots_at_the_joints(count):
    line = torch.tensor([[0.1, 0.2], [0.9, 0.7]])
    curve = torch.lerp(line[0], line[1], torch.linspace(0, 1, count)[:, None])
    drawn = (draw_strokes(each[None, None], (128, 128)) for each in (line, curve))
    assert torch.allclose(*drawn, atol=1e-3)


def test_a_curve_has_the_gradient_of_finite_differences():
    curve = torch.tensor([[[[0.1, 0.2], [0.3, 0.9], [0.7, 0.1], [0.9, 0.6]]]], dtype=torch.float64)
    ramp = torch.linspace(0, 1, 128).double()

    def weighed(points):
        return (draw_strokes(points, (128, 128)) * ramp).sum()

    assert torch.autograd.gradcheck(weighed, curve.requires_grad_(), eps=1e-5, atol=0.5, rtol=0.02)


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("size", [(128, 128), (96, 160)])
def test_the_svg_shows_what_is_drawn(count, size):
    points = torch.rand(4, count, 2)
    ink, exported = draw_strokes(points[None], size)[0], rasterize(strokes_svg(points, size), size)
    assert ((ink > 0.45) & (exported > 0)).sum() > 0.75 * ((ink > 0.45) | (exported > 0)).sum()


def test_unused_strokes_leave_no_ink_and_a_sketch_does_not_depend_on_its_batch():
    points, used = torch.rand(2, 3, 4, 2), torch.tensor([[False] * 3, [True, False, True]])
    ink = draw_strokes(points, SIZE, used)
    assert not ink[0].any() and torch.equal(ink[1:], draw_strokes(points[1:, ::2], SIZE))
    assert not draw_strokes(points[:, :0], SIZE).any()


@pytest.mark.parametrize("points", [torch.rand(1, 2, 5, 2), torch.full([1, 1, 2, 2], torch.nan)])
def test_what_is_not_strokes_is_refused(points):
    with pytest.raises(InputError):
        draw_strokes(points, SIZE)
