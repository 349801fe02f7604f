import hashlib
import math

import numpy as np
import pytest
import torch
from hypothesis import assume, given, strategies as st
from scipy import ndimage

from isqa_bench import InputError
from isqa_bench.kit import rasterize

POINT = st.tuples(st.integers(0, 31), st.integers(0, 23))


def svg(body, size='width="32" height="24"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'


def inked(ink):
    return [(x, y) for y, x in ink[0].nonzero().tolist()]


def test_a_point_is_the_centre_of_its_pixel():
    ink = rasterize([[(2, 5), (6, 5)], np.array([[30, 20]]), []], (24, 32))
    assert inked(ink) == [(2, 5), (3, 5), (4, 5), (5, 5), (6, 5), (30, 20)]
    assert ink.shape == (1, 24, 32) and ink.unique().tolist() == [0, 1]
    assert not rasterize([], (24, 32)).any()
    assert rasterize([[(-9, 5), (99, 5)]], (24, 32), width=3).sum() == 3 * 32


@given(POINT, POINT)
def test_a_line_is_unbroken_and_costs_about_its_length(start, end):
    ink = rasterize([[start, end]], (24, 32))
    assert ndimage.label(ink[0], np.ones((3, 3)))[1] == 1
    assert {start, end} <= set(inked(ink))
    assert ink.count_nonzero() <= 1.5 * math.dist(start, end) + 2


def test_version_1_never_changes():
    rng = np.random.default_rng(0)
    strokes = rasterize(rng.uniform(-5, 70, (9, 5, 2)), (64, 64), width=1.5)
    curve = rasterize(svg('<path d="M2 2C40 0 -9 30 30 20" fill="none" stroke="#444"/>'), (48, 64))
    levels = (255 * torch.cat([strokes, curve], 1)).round().byte().numpy()
    assert hashlib.sha256(levels.tobytes()).hexdigest()[:16] == "56d3b02be2280a29"
    with pytest.raises(InputError, match="version 3"):
        rasterize([], (8, 8), version=3)


def test_version_2_never_changes():
    body = '<path d="M2 2C40 0 -9 30 30 20" fill="none" stroke="#444" stroke-width="0.1"/>'
    levels = (255 * rasterize(svg(body), (48, 64), version=2)).round().byte().numpy()
    assert hashlib.sha256(levels.tobytes()).hexdigest()[:16] == "f0f3fcf1db32601c"


@pytest.mark.parametrize("side", [512, 2048, 8192])
@pytest.mark.parametrize(
    "square",
    [
        '<rect x="{0}" y="{0}" width="{1}" height="{1}" fill="none" stroke="black"/>',
        '<g transform="scale(0.01)"><rect x="{0}00" y="{0}00" width="{1}00" height="{1}00" '
        'style="fill:none;stroke:black;stroke-width:100"/></g>',
        '<path d="M{0} {0}h{1}v{1}h-{1}zm1 1v{2}h{2}v-{2}z"/>',
    ],
)
def test_a_line_thinner_than_a_pixel_is_one_pixel_wide(side, square):
    start, length = side // 4 + 2, side // 2
    document = svg(square.format(start, length, length - 2), f'width="{side}" height="{side}"')
    outline = torch.zeros(1, 64, 64)
    outline[0, 16:49, 16:49], outline[0, 17:48, 17:48] = 1, 0
    wrong = (rasterize(document, (64, 64), version=2) != outline).nonzero()[:, 1:].tolist()
    assert {*map(tuple, wrong)} <= {(16, 16), (16, 48), (48, 16), (48, 48)}  # a corner may be cut
    assert not rasterize(document, (64, 64), version=1).any()


@given(POINT, POINT)
def test_a_thin_line_is_unbroken_and_costs_about_its_length(start, end):
    assume(math.dist(start, end) > 2)
    path = "M{} {}L{} {}".format(*start, *end)
    line = f'<path d="{path}" transform="translate(.3 .6)" stroke="black" stroke-width="0.1"/>'
    ink = rasterize(svg(line), (24, 32), version=2)
    assert ndimage.label(ink[0], np.ones((3, 3)))[1] == 1
    assert 0.6 * math.dist(start, end) <= ink.count_nonzero() <= 1.5 * math.dist(start, end) + 2


@pytest.mark.parametrize("size", ["", 'width="100%" height="100%"', 'width="32"'])
def test_an_svg_with_no_size_is_refused(size):
    with pytest.raises(InputError, match="has no size"):
        rasterize(svg('<path d="M0 0L4 3" stroke="black"/>', size), (24, 32), version=2)


@pytest.mark.parametrize(
    "document",
    [
        svg('<path d="M2 5.5H7" stroke="black"/>'),
        svg('<path d="M4 11H14" stroke="black" stroke-width="2"/>', 'viewBox="0 0 64 48"'),
        svg('<path d="M2 5.5H7" stroke="#000"/>', 'width="4in" height="3in" viewBox="0 0 32 24"'),
        svg('<path d="M2 5.4H7" stroke="black" style="shape-rendering:geometricPrecision"/>'),
        svg('<rect width="100%" height="100%" fill="white"/><path d="M2 5.5H7" stroke="black"/>'),
        '<svg width="32" height="24"><path d="M2 5.5H7" stroke="black"/></svg>',
        svg('<path d="M2 5.5H7" stroke="black"/>').encode("utf-16"),
        svg('<path d="M2 5.5H7" stroke="black"/>').encode("utf-8-sig"),
    ],
)
@pytest.mark.parametrize("version", [1, 2])
def test_the_same_line_costs_the_same_however_its_svg_is_written(document, version):
    ink = rasterize(document, (24, 32), version=version)
    assert torch.equal(ink, rasterize([[(2, 5), (6, 5)]], (24, 32), version=version))


@pytest.mark.parametrize(
    ("drawing", "cause"),
    [
        ("<svg", "not an SVG"),
        (svg("<text>cat</text>"), "holds <text>"),
        (svg('<image href="photo.png"/>'), "holds <image>"),
        (svg("", 'width="32" height="32"'), "32 x 32 pixels, not 32 x 24"),
        ([[(0, 0), (math.nan, 1)]], "stroke 0"),
        ([[(0, 0)], [0, 1]], "stroke 1"),
    ],
)
def test_a_bad_drawing_is_refused(drawing, cause):
    with pytest.raises(InputError, match=cause):
        rasterize(drawing, (24, 32))
