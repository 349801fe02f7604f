"""Intervals for a study, whose answers are grouped both by item and by participant."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .clusters import Clusters
from .spread import Bounds, Floats, Spread, t_quantile

FEWEST_OF_EACH = 10


class CrossedClusters(Clusters):
    """Clusters of items, whose means also count how much the participants differ.

    The variance is that of two-way clustering (Cameron, Gelbach and Miller, 2011): over items, plus
    over participants, minus over single answers. It is never less than that over items.
    """

    def __init__(self, items: ArrayLike, participants: ArrayLike) -> None:
        super().__init__(items)
        self._participants = Clusters(participants)
        self._cells = Clusters(self._codes * self.size + pd.factorize(np.asarray(participants))[0])

    def spread(self, values: Floats, extremes: Bounds) -> Spread:
        over_items = super().spread(values, extremes)
        people, cells = (
            each.spread(values, extremes) for each in (self._participants, self._cells)
        )
        # There may be fewer participants than items, and then their part is the less certain.
        widening = max(t_quantile(people.effective_count) / t_quantile(self.effective_count), 1)
        more = widening**2 * people.variance - cells.variance
        return replace(over_items, variance=over_items.variance + max(float(more), 0))


def study_clusters(items: ArrayLike, participants: ArrayLike) -> Clusters:
    """Group answers by item, and by participant too if there are enough of both."""
    if min(Clusters(items).count, Clusters(participants).count) < FEWEST_OF_EACH:
        return Clusters(items)
    return CrossedClusters(items, participants)


def equally_weighted(values: "pd.Series[float]", items: "pd.Series[str]") -> "pd.Series[float]":
    """Rescale answers about their items' mean of means, so that their plain mean is that value.

    Each item then moves the mean as far as if all had been answered equally often.
    """
    by_item = values.groupby(items)
    mean = by_item.mean().mean()
    return mean + (values - mean) * by_item.size().mean() / by_item.transform("size")
