import numpy as np
import pytest

from helpers import samples
from isqa_bench import METRICS, Episode, Turn, group


def game(*turns):
    """On 10 by 10 pixels. Each turn is its pixels and then its boxes."""
    made = (
        Turn(
            pixels=np.int32(e),
            ink=np.ones(len(e), np.uint8),
            answer="",
            raw_answer="",
            boxes=(*boxes,),
        )
        for e, *boxes in turns
    )
    return Episode(sample=samples(1)[0], size=(10, 10), turns=tuple(made))


def both(episode):
    return [METRICS.build({"type": e}).measure([episode])[0] for e in ("in-boxes", "box-area")]


def test_each_rounds_ink_is_set_against_the_boxes_before_it():
    first = [[0, 1], (0, 0, 5, 2, 255), (0, 0, 2, 5, 9)]
    assert both(game(first, [[2, 14, 15, 41]])) == [75, 16]
    assert both(game(first, [[2, 14, 15, 41], (9, 9, 10, 10, 1)], [[3, 99, 98, 97]])) == [50, 8.5]
    assert both(game([[0]], [[1, 2]])) == both(game([[0]])) == [0, 0]


@pytest.mark.parametrize(("private", "expected"), [(False, [100, 2]), (True, [50, 1])])
def test_a_shared_canvas_has_every_receivers_boxes(private, expected):
    games = tuple(game([[9], (n, 0, n + 1, 1, 1)], [[0, 1]]) for n in (0, 1))
    assert both(group.Episode(sample=group.Picture("p"), games=games, private=private)) == expected


def test_every_run_with_feedback_reports_it_and_no_other(toy):
    asked, alone = toy("--feedback oracle,none --limit 10").results
    assert 50 < asked["metrics"]["in-boxes"]["value"] <= 100
    assert "in-boxes" not in alone["metrics"]
