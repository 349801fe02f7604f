"""The typed row of results, and the one comparison with a baseline."""

import numpy as np
import pytest

from isqa_bench.results.comparison import PairedScores, compare_family, verdict
from isqa_bench.results.rows import ResultRow
from isqa_bench.stats.clusters import Clusters
from isqa_bench.stats.paired import paired


def test_a_row_is_read_from_json_and_written_back_with_the_same_keys(toy):
    [stored] = toy("--set feedback.side=5").results
    row = ResultRow.from_json(stored)
    assert row.agents == {"sender": "edges", "receiver": "parity", "feedback": "corner"}
    assert (row.flags, row.params) == ({"budget": 0.02, "rounds": 2}, {"feedback.side": 5})
    assert row.to_json() == {key: value for key, value in stored.items() if key != "picture"}


def test_a_family_is_corrected_together_and_has_one_wording():
    clusters, half = Clusters(np.arange(100)), np.arange(100) % 2
    family = {
        "up": PairedScores(clusters, np.ones(100), half, (0, 1)),
        "down": PairedScores(clusters, np.zeros(100), half, (0, 1)),
        "same": PairedScores(clusters, half, half, (0, 1)),
        "few": PairedScores(Clusters([0, 1]), [1, 1], [0, 0], (0, 1)),
    }
    differences = compare_family(family)
    assert {key: verdict(difference) for key, difference in differences.items()} == {
        "up": "significantly higher",
        "down": "significantly lower",
        "same": "not significantly different",
        "few": "no verdict",
    }
    alone = paired(clusters, np.ones(100), half, (0, 1))
    assert differences["up"].p / alone.p == pytest.approx(3)
