"""Intervals over both participants and items."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from isqa_bench.stats.clusters import Clusters
from isqa_bench.stats.crossed import CrossedClusters, equally_weighted, study_clusters


@pytest.mark.parametrize("binary", [False, True], ids=["ratings", "right or wrong"])
@pytest.mark.parametrize(
    ("people", "items", "person_sd"), [(10, 10, 1), (10, 40, 1), (30, 20, 1), (20, 20, 0)]
)
def test_the_interval_covers_the_mean_of_new_people_on_new_items(people, items, person_sd, binary):
    rng, trials = np.random.default_rng(0), 300
    person, item = (index.ravel() for index in np.indices((people, items)))
    covered = {study_clusters(item, person): 0, Clusters(item): 0}
    for _ in range(trials):
        latent = person_sd * rng.normal(size=people)[person] + rng.normal(size=items)[item]
        latent += rng.normal(size=len(latent))
        values = (latent > 0) * 1.0 if binary else expit(latent)  # The true mean is 0.5.
        for clusters in covered:
            found = clusters.estimate(values, (0, 1))
            covered[clusters] += found["low"] <= 0.5 <= found["high"]
    over_both, over_items = (count / trials for count in covered.values())
    assert over_both >= 0.93
    if items > people:
        assert over_items < 0.85 and over_both < 0.99
    if not person_sd:
        assert over_both == pytest.approx(over_items, abs=0.01)


@pytest.mark.parametrize(("people", "items"), [(9, 10), (10, 9), (10, 10)])
def test_participants_count_from_ten_of_each(people, items):
    person, item = (index.ravel() for index in np.indices((people, items)))
    assert isinstance(study_clusters(item, person), CrossedClusters) == (people == items)


def test_rescaled_answers_have_the_mean_of_their_items_means():
    values, items = pd.Series([0, 0, 0.3, 0.9]), pd.Series([*"aaab"])
    assert equally_weighted(values, items).mean() == pytest.approx(0.5)
