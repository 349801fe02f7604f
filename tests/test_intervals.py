"""Intervals and tests, against textbook values and by simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from isqa_bench.stats.intervals import Clusters, summarise
from isqa_bench.stats.paired import Difference, holm, paired

COINS = np.random.default_rng(0).integers(2, size=400)
TRIALS = 1500


def width(summary):
    return summary["high"] - summary["low"]


def bounds(summary):
    return summary["low"], summary["high"]


def test_independent_rows_get_the_textbook_interval():
    summary = summarise(pd.DataFrame({"value": COINS, "cluster": range(400)}))
    assert summary["value"] == COINS.mean()
    assert bounds(summary) == pytest.approx(stats.ttest_1samp(COINS, 0).confidence_interval())


def test_a_bounded_score_gets_the_exact_binomial_interval():
    rows = pd.DataFrame({"value": 100 * (np.arange(400) < 388), "cluster": range(400)})
    exact = stats.binomtest(388, 400).proportion_ci()
    assert bounds(summarise(rows, bounds=(0, 100))) == pytest.approx(
        100 * np.array(exact), abs=0.02
    )


def test_a_perfect_score_is_still_uncertain():
    summary = summarise(pd.DataFrame({"value": [100] * 20, "cluster": range(20)}), bounds=(0, 100))
    assert 80 < summary["low"] < 85 and summary["high"] == 100


def test_questions_that_repeat_their_image_add_no_confidence():
    once = pd.DataFrame({"value": COINS, "cluster": range(400)})
    assert width(summarise(pd.concat([once] * 4))) == pytest.approx(width(summarise(once)))


def test_a_reduce_is_bootstrapped_over_images():
    rows = pd.DataFrame({"value": np.repeat(COINS[:100], 3), "cluster": np.arange(300) // 3})
    resampled = summarise(rows, lambda part: part["value"].mean())
    assert resampled == pytest.approx(summarise(rows), abs=0.015)


def test_one_image_has_no_interval():
    summary = summarise(pd.DataFrame({"value": [0, 1], "cluster": "same"}))
    assert summary == {"value": 0.5, "low": None, "high": None, "n": 2}
    assert paired(Clusters(["same"] * 2), [1, 1], [0, 0]) == Difference(1, None, None, 1, 2)


def study(rng, images, accuracy):
    """One to seven questions an image, where images differ much in how hard they are."""
    labels = np.repeat(np.arange(images), rng.integers(1, 8, images))
    return labels, rng.beta(2 * accuracy, 2 * (1 - accuracy), images)[labels]


@pytest.mark.parametrize(("images", "accuracy"), [(500, 0.6), (200, 0.97), (30, 0.5), (30, 0.9)])
def test_intervals_cover_the_truth_95_times_in_100(images, accuracy):
    rng = np.random.default_rng(images)
    covered = naive = 0
    for _ in range(TRIALS):
        labels, chance = study(rng, images, accuracy)
        right = 100 * (rng.random(len(labels)) < chance)
        low, high = bounds(Clusters(labels).estimate(right, (0, 100)))
        covered += low <= 100 * accuracy <= high
        naive += abs(right.mean() - 100 * accuracy) <= 1.96 * stats.sem(right)
    assert 0.935 <= covered / TRIALS <= 0.975
    assert naive / TRIALS < 0.88  # so the simulation would catch an interval that ignores images


@pytest.mark.parametrize("images", [30, 300])
def test_paired_intervals_cover_the_true_difference(images):
    rng = np.random.default_rng(images)
    covered = 0
    for _ in range(TRIALS):
        labels, chance = study(rng, images, 0.6)
        helped = (rng.random(images) < 0.25)[labels]  # a method that solves a quarter of the images
        old, new = (rng.random(len(labels)) < each for each in (chance, np.maximum(chance, helped)))
        difference = paired(Clusters(labels), new, old)
        covered += difference.low <= 0.25 * 0.4 <= difference.high
    assert 0.93 <= covered / TRIALS <= 0.97


def test_among_equal_methods_a_false_winner_is_found_at_most_5_times_in_100():
    rng = np.random.default_rng(0)
    corrected = uncorrected = 0
    for _ in range(400):
        labels, chance = study(rng, 100, 0.6)
        clusters, tastes = Clusters(labels), rng.normal(size=(9, 100))[:, labels]
        base, *others = rng.random(tastes.shape) < special.expit(special.logit(chance) + tastes)
        family = [paired(clusters, each, base) for each in others]
        uncorrected += any(each.sign for each in family)
        corrected += any(each.sign for each in holm(family))
    assert corrected / 400 <= 0.06 and uncorrected / 400 > 0.2


def test_independent_questions_get_the_textbook_paired_test():
    other = np.random.default_rng(1).integers(2, size=400)
    found = paired(Clusters(range(400)), COINS, other)
    assert found.p == pytest.approx(stats.ttest_rel(COINS, other).pvalue)


def test_a_few_images_that_all_agree_prove_nothing():
    assert paired(Clusters(range(3)), [1, 1, 1], [0, 0, 0]).p == 0.25
    assert paired(Clusters(range(30)), [1] * 30, [0] * 30).sign == 1
    assert paired(Clusters(range(30)), [1] * 30, [1] * 30).p == 1


def test_holm():
    family = [Difference(1, 0, 2, p, 9) for p in (0.04, 0.01, 0.03, 0.005, 0.6)]
    assert [each.p for each in holm(family)] == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])
    assert holm([]) == []
