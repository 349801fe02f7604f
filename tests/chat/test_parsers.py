"""Reading strokes, boxes, SVG and choices from a model's reply."""

import numpy as np
import pytest

from isqa_bench import kit

LINE = [[[0.1, 0.2], [0.3, 1.0]]]


@pytest.mark.parametrize(
    "reply",
    [
        "[[[10, 20], [30, 100]]]",
        "[[10, 20], [30, 250]]",
        "```json\n[\n  [[10.0, 20], [30, 100],],\n]\n```",
        'I start at [5, 5]. {"strokes": [[[10, 20], [30, 100]]]} It ends at [30, 100].',
        "<think>Try [[[0, 0], [1, 1]]] or [</think>[[[10, 20], [30, 100]]]",
    ],
)
def test_strokes_are_read_as_models_write_them(reply):
    assert np.allclose(kit.read_strokes(reply), LINE)


@pytest.mark.parametrize(
    "reply",
    [
        "A cat.",
        "[1, 2]",
        "[[[1, 2], [3, 4]], [[5",
        "[[[1, 2, 3]]]",
        "[[[1e999, 2]]]",
        "[[]]",
        "[" * 9999 + "]" * 9999,
        "[[[1, 2], 3]]",
    ],
    ids=lambda reply: reply[:20],
)
def test_what_is_not_a_whole_list_of_strokes_is_refused(reply):
    with pytest.raises(ValueError):
        kit.read_strokes(reply)


def test_boxes_need_an_area():
    assert np.allclose(kit.read_boxes("[10, 20, 30, 40]"), [[0.1, 0.2, 0.3, 0.4]])
    assert np.allclose(kit.read_boxes("[[9, 9, 9, 9], [0, 0, 50, 200]]"), [[0, 0, 0.5, 1]])
    with pytest.raises(ValueError, match="area"):
        kit.read_boxes("[[50, 50, 10, 10]]")


def test_an_svg_with_no_size_is_on_the_grid_and_one_with_text_is_a_foul():
    document = kit.read_svg('Here: <svg><line x2="50" y2="100" stroke="red"/></svg> Done.')
    assert np.allclose(kit.svg_strokes(document, (128, 128)), [[[0, 0], [0.5, 1]]])
    with pytest.raises(kit.Foul, match="text"):
        kit.read_svg("<svg><text>cat</text></svg>")


@pytest.mark.parametrize(
    ("reply", "index"),
    [
        ("Answer: 3", 2),
        ("Picture 1.", 0),
        ("Answer: Picture 4", 3),
        ("Two", 1),
        ("5", None),
        ("0", None),
        ("2 or 3", None),
    ],
)
def test_a_choice_is_one_number_in_range(reply, index):
    assert kit.read_choice(reply, 4) == index
