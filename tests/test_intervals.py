import numpy as np
import pandas as pd
import pytest

from isqa_bench.stats.intervals import summarise

COINS = np.random.default_rng(0).integers(2, size=400)


def width(summary):
    return summary["high"] - summary["low"]


def test_independent_rows_get_the_textbook_interval():
    summary = summarise(pd.DataFrame({"value": COINS, "cluster": range(400)}))
    assert summary["value"] == COINS.mean()
    assert width(summary) == pytest.approx(2 * 1.96 * 0.5 / 20, rel=0.1)


def test_questions_that_repeat_their_image_add_no_confidence():
    once = pd.DataFrame({"value": COINS, "cluster": range(400)})
    assert width(summarise(pd.concat([once] * 4))) == pytest.approx(width(summarise(once)))


def test_a_reduce_is_bootstrapped_like_the_mean():
    rows = pd.DataFrame({"value": COINS[:40], "cluster": np.arange(40) // 3})
    assert summarise(rows, lambda part: part["value"].mean()) == pytest.approx(summarise(rows))


def test_one_image_has_no_interval():
    summary = summarise(pd.DataFrame({"value": [0, 1], "cluster": "same"}))
    assert summary == {"value": 0.5, "low": None, "high": None, "n": 2}
