"""An entry as a row of a Pictionary board."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..stats.intervals import Clusters
from .board import Entry

WORDS = (
    "drawer",
    "guesser",
    "decider",
    "clock",
    "note",
    "shares",
    "evidence",
    "against",
    "verdict",
)
WINS = {"wr@5": 5, "wr@1": 1, "wr@3": 3, "wr": np.inf}


@dataclass(frozen=True, eq=False)
class Row:
    entry: Entry
    names: dict[str, str]
    replayed: bool

    def scores(self, metric: str) -> NDArray[np.float64]:
        if metric == "seconds":
            return np.array(self.entry.seconds, float)
        won_by = np.array(self.entry.won_by)
        return ((won_by > 0) & (won_by <= WINS[metric])).astype(float)


def estimate(row: Row, metric: str, words: Clusters) -> dict[str, Any]:
    return words.estimate(row.scores(metric), (0, 1) if metric in WINS else None)


def remarks(row: Row) -> dict[str, str]:
    marks = {"control": "control", "knows-list": "knows the list", "human": "a person"}
    return {
        "note": ", ".join(text for mark, text in marks.items() if row.entry.marked(mark)),
        "shares": ", ".join(row.entry.shared),
        "evidence": "replayed" if row.replayed else "self-reported",
    }
