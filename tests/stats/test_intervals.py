"""Intervals and tests, against textbook values and by simulation."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from isqa_bench.stats.intervals import Clusters, summarise
from isqa_bench.stats.paired import Difference, Ranks, holm, paired, paired_over_seeds
from simulation import PERCENT, SIZES, draw, rates, worlds

COINS = np.random.default_rng(0).integers(2, size=400)
TRIALS = 1500


def width(summary):
    return summary["high"] - summary["low"]


def bounds(summary):
    return summary["low"], summary["high"]


def test_independent_rows_get_the_textbook_interval():
    summary = summarise(pd.DataFrame({"value": COINS, "cluster": range(400)}))
    assert summary["value"] == COINS.mean()
    assert bounds(summary) == pytest.approx(
        stats.ttest_1samp(COINS, 0).confidence_interval(), abs=0.001
    )


def test_a_bounded_score_gets_the_exact_binomial_interval():
    rows = pd.DataFrame({"value": 100 * (np.arange(400) < 388), "cluster": range(400)})
    exact = stats.binomtest(388, 400).proportion_ci()
    assert bounds(summarise(rows, bounds=(0, 100))) == pytest.approx(
        [100 * each for each in exact], abs=0.02
    )


def test_a_perfect_score_is_still_uncertain():
    summary = summarise(pd.DataFrame({"value": [100] * 20, "cluster": range(20)}), bounds=(0, 100))
    assert 80 < summary["low"] < 85 and summary["high"] == 100


def test_questions_that_repeat_their_image_add_no_confidence():
    once = pd.DataFrame({"value": COINS, "cluster": range(400)})
    assert width(summarise(pd.concat([once] * 4))) == pytest.approx(width(summarise(once)))


def test_a_reduce_that_is_a_mean_gets_the_means_interval():
    rows = pd.DataFrame({"value": np.repeat(COINS[:100], 3), "cluster": np.arange(300) // 3})
    resampled = summarise(rows, lambda part: part["value"].mean())
    assert resampled == pytest.approx(summarise(rows), abs=0.015)


def test_one_image_has_no_interval():
    summary = summarise(pd.DataFrame({"value": [0, 1], "cluster": "same"}))
    assert (summary["value"], *bounds(summary)) == (0.5, None, None)
    found = paired(Clusters(["same"] * 2), [1, 1], [0, 0], (0, 1))
    assert (found.value, found.low, found.high, found.sign) == (1, None, None, 0)
    assert "at least 2 images" in found.no_interval and "at least 10" in found.no_verdict


def study(rng, images, accuracy):
    """One to seven questions an image, where images differ much in how hard they are."""
    labels = np.repeat(np.arange(images), rng.integers(1, 8, images))
    return labels, rng.beta(2 * accuracy, 2 * (1 - accuracy), images)[labels]


@pytest.mark.slow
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
    assert 0.935 <= covered / TRIALS <= 0.995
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
    assert 0.93 <= covered / TRIALS <= 0.98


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
    assert found.p == pytest.approx(stats.ttest_rel(COINS, other).pvalue, abs=0.001)


def test_a_few_images_that_all_agree_prove_nothing():
    assert paired(Clusters(range(500)), np.arange(500) < 4, [0] * 500, (0, 1)).p == 0.125
    assert paired(Clusters(range(30)), [1] * 30, [0] * 30).sign == 1
    assert paired(Clusters(range(30)), [1] * 30, [1] * 30).p == 1


def test_holm():
    family = [Difference(1, 0, 2, p, 9) for p in (0.04, 0.01, 0.03, 0.005, 0.6)]
    assert [each.p for each in holm(family)] == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])
    assert holm([]) == []
    untested = Difference(1, 0, 2, 1, 9, no_verdict="too few")
    assert holm([untested, family[0]]) == [untested, family[0]]


@pytest.mark.slow
@pytest.mark.parametrize("images", [10, 30])
def test_the_level_holds_in_every_simulated_world(images):
    """A short pass finds the doubtful cases, and a long one on other data measures them."""
    cases = product(worlds(images), ("1", "20", "mostly 2, a few 100"))
    for seed, ((name, kinds), size) in enumerate(cases):
        if min(rates(kinds, SIZES[size], images, 25, seed)[:2]) < 0.9:
            score, difference, false = rates(kinds, SIZES[size], images, 1000, 1000 + seed)
            assert min(score, difference) >= 0.93 and false <= 0.07, (name, kinds, size)


@pytest.mark.parametrize(("images", "questions"), [(10, 20), (10, 100), (30, 100)])
def test_one_image_in_ten_much_harder(images, questions):
    kinds = [(0.9, 0.9, 0.82, 0), (0.1, 0.1, 0.82, 0)]
    score, difference, false = rates(kinds, [questions], images, 1000)
    assert min(score, difference) >= 0.93 and false <= 0.07


def test_ten_images_can_show_a_large_difference_and_nine_get_no_verdict():
    for images in (9, 10):
        labels, *scores = draw(np.random.default_rng(0), [(1, 0.9, 0.3, 0)], [20], images)
        found = paired(Clusters(labels), *scores, PERCENT)
        assert (found.sign, bool(found.no_verdict)) == ((1, False) if images == 10 else (0, True))


@pytest.mark.parametrize(("images", "questions"), [(20, 50), (10, 1), (500, 2)])
def test_a_few_wrong_answers_are_no_narrower_than_none(images, questions):
    clusters, places = Clusters(np.arange(images).repeat(questions)), np.arange(images * questions)
    perfect, *others = (clusters.estimate(100 * (places >= n), PERCENT) for n in range(4))
    for each in others:
        assert each["low"] < perfect["low"] and width(each) >= width(perfect) - 1e-9


@pytest.mark.parametrize("scores", [100 * COINS, np.full(400, 100)])
def test_a_pair_in_which_no_answer_differs_has_a_real_interval(scores):
    found = paired(Clusters(np.arange(400) // 4), scores, scores, PERCENT)
    assert (found.low, found.high) == pytest.approx((-3, 3), abs=0.1)  # the rule of three
    assert (found.p, found.no_verdict) == (1, None)


def test_without_bounds_too_no_interval_has_zero_width():
    images = Clusters(range(400))
    assert paired(images, COINS, COINS).high > 0
    assert images.estimate([0.1] * 400)["no_interval"] == "its value never varies"
    same = paired(images, [0.1] * 400, [0.1] * 400)
    assert (same.low, same.no_interval, same.no_verdict) == (None, "its value never varies", None)


def test_intervals_stay_within_what_is_possible():
    two = Clusters("a b".split())
    assert "at least 30" in two.estimate([21, 120])["no_interval"]
    found = paired(two, [100, 0], [0, 100], PERCENT)
    assert (found.low, found.high) == (-100, 100)
    seeds = np.array([[100.0, 100], [0, 0]])
    found = paired_over_seeds(two, seeds, seeds, PERCENT)
    assert (found.low, found.high, found.p) == (-100, 100, 1)
    for seconds in ([120] * 29 + [5], [0] * 29 + [120]):
        for declared in (None, (0, np.inf)):
            low, high = bounds(Clusters(range(30)).estimate(seconds, declared))
            assert 0 <= low < np.mean(seconds) < high <= 120


@pytest.mark.parametrize(
    ("sample", "truth"),
    [
        (lambda rng: rng.exponential(size=30), 1),
        (lambda rng: rng.normal(size=30) + 20 * (rng.random(30) < 0.1), 2),
    ],
)
def test_a_skewed_metric_without_bounds_is_covered_from_30_images(sample, truth):
    rng, images = np.random.default_rng(0), Clusters(range(30))
    found = [bounds(images.estimate(sample(rng))) for _ in range(TRIALS)]
    assert np.mean([low <= truth <= high for low, high in found]) >= 0.93


def likeness(rows):
    """The correlation, over pairs of episodes, of how far apart they are in x and in y."""
    pairs = np.triu_indices(len(rows), 1)
    x, y = (rows[name].to_numpy() for name in "xy")
    return np.corrcoef(abs(x[:, None] - x)[pairs], abs(y[:, None] - y)[pairs])[0, 1]


def squared_gap(rows):
    """Like a distance between two samples: never below 0, and so too high on random data."""
    return float(np.mean((np.sort(rows["x"]) - np.sort(rows["y"])) ** 2))


@pytest.mark.slow
@pytest.mark.parametrize("reduce", [likeness, squared_gap])
def test_a_reduce_over_pairs_covers_zero_on_random_data(reduce):
    rng = np.random.default_rng(0)
    frames = (pd.DataFrame(rng.random((40, 2)), columns=[*"xy"]) for _ in range(40))
    found = [summarise(each.assign(cluster=range(40)), reduce, resamples=60) for each in frames]
    assert np.mean([each["low"] <= 0 <= each["high"] for each in found]) >= 0.9
    assert max(map(width, found)) < 0.6


def test_a_reduce_stays_possible_or_says_why_it_has_no_interval():
    def share(rows):
        return {"value": rows["value"].mean(), "missed": 1 - rows["value"].mean(), "fixed": 3}

    rows = pd.DataFrame({"value": 1.0 * (np.arange(40) > 0), "cluster": range(40)})
    found = summarise(rows, share, (0, 1), 100)
    assert found["low"] < 0.9 and found["high"] == 1 and found["parts"]["missed"]["low"] == 0
    assert found["parts"]["fixed"]["no_interval"] == "its value never varies"
    assert summarise(rows.assign(value=1), share, (0, 1), 100)["low"] < 0.95
    assert "at least 30" in summarise(rows[:29], share)["no_interval"]
    alone = summarise(rows, lambda part: part["value"].where(part["value"] == 0).mean(), None, 100)
    assert "too few" in alone["no_interval"]


@pytest.mark.parametrize("images", [5, 25, 200])
def test_ranks_give_the_verdicts_of_paired_tests_with_holms_correction(images):
    rng = np.random.default_rng(images)
    labels, chance = study(rng, images, 0.6)
    luck = rng.random(len(labels))
    scores = [100.0 * (rng.random(len(labels)) < chance + n / 5) for n in range(-5, 6)]
    scores += [100.0 * (luck < chance + n / 100) for n in range(12)]  # which differ rarely
    scores += [scores[3], scores[4] / 3, scores[4] / 3 + 1e-12]
    clusters, rows = Clusters(labels), range(len(scores))
    ranks, pairs = Ranks(clusters, dict(enumerate(scores)), PERCENT), [*combinations(rows, 2)]
    tests = holm([paired(clusters, scores[a], scores[b], PERCENT) for a, b in pairs])
    signs = np.zeros((len(scores), len(scores)))
    for (a, b), test in zip(pairs, tests, strict=True):
        assert vars(ranks.difference(a, b)) == pytest.approx(vars(test))
        assert ranks.difference(b, a).sign == -test.sign
        signs[a, b], signs[b, a] = test.sign, -test.sign
    places = [(1 + (each < 0).sum(), len(rows) - (each > 0).sum()) for each in signs]
    assert ranks(rows) == dict(enumerate(places))
    assert signs.any() == (images > 5) == (ranks.no_verdict is None)


def test_ranks_of_no_row_and_of_one():
    assert Ranks(Clusters(range(400)), {})([]) == {}
    assert Ranks(Clusters(range(400)), {"only": COINS})(["only"]) == {"only": (1, 1)}


def test_equal_methods_that_each_fail_on_their_own_rare_images_are_not_ranked_apart():
    rng, clusters, false = np.random.default_rng(0), Clusters(np.arange(30).repeat(100)), 0
    rare = np.linspace(0, 0.14, 8)[:, None]
    for _ in range(300):
        chances = np.where(rng.random((8, 30)) < rare, 0, 0.85 / (1 - rare)).repeat(100, 1)
        scores = dict(enumerate(rng.random(chances.shape) < chances))
        false += {*Ranks(clusters, scores)(range(8)).values()} != {(1, 8)}
    assert false / 300 <= 0.07
