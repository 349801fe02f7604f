"""What the judges make of the rows, and which rows are best by accuracy and a judge together."""

from collections import Counter

import numpy as np

from isqa_bench.boards.pareto import pareto_front
from isqa_bench.boards.standings import Cell, Floats, Row, Standings
from isqa_bench.interfaces.metric import RECOGNITION
from isqa_bench.stats.intervals import Clusters
from isqa_bench.store.sharing import KEY


def is_distance(judge: str) -> bool:
    """By its label. Lower is better of a distance, and higher of recognition."""
    return judge.split()[0] != RECOGNITION


class Judges:
    """`models` is by each judge's label: its name, and its model too where a name has several."""

    def __init__(self, standings: Standings) -> None:
        self._standings, folder = standings, standings.folder
        self.images = Clusters(folder.questions.images[: folder.judged])
        found = sorted(
            {e for entry in standings.entries.values() for e in entry.measures().items()}
        )
        uses = Counter(name for name, _ in found)
        self._labels = {(n, model): n if uses[n] == 1 else f"{n} ({model})" for n, model in found}
        self.models = {label: model for (_, model), label in self._labels.items()}

    def of_cell(self, cell: Cell) -> dict[str, list[float]]:
        return {self._labels[name, e.model]: e.distances for name, e in cell.entry.judges.items()}

    def distances(self, row: Row, judge: str) -> Floats | None:
        """Each question's mean over the budgets, if the judge has read them all."""
        values = [self.of_cell(cell).get(judge) for cell in row.cells.values()]
        return None if None in values else row.over_axis(values)

    def distance(self, row: Row, judge: str) -> float | None:
        values = self.distances(row, judge)
        return None if values is None else round(float(values.mean()), 9)

    def shares_model(self, row: Row, judge: str) -> bool:
        """Whether one of the row's players stands on the judge's pretrained model."""
        found = (cell.entry.provenance.get(KEY) for cell in row.cells.values())
        return any(isinstance(each, dict) and judge.split()[0] in each for each in found)

    def read(self, judge: str) -> dict[Row, float]:
        """The distance of each ranked row that has one."""
        values = {row: self.distance(row, judge) for row in self._standings.ranked}
        return {row: value for row, value in values.items() if value is not None}

    def front(self, judge: str) -> list[Row]:
        """The rows that no other matches on both area and distance while beating on one."""
        sign = -1 if is_distance(judge) else 1
        return pareto_front({row: (row.area, sign * far) for row, far in self.read(judge).items()})

    def under_ceilings(self, judge: str) -> dict[float, list[Row]]:
        """The rows under each of the board's ceilings, or else under the distances' quartiles."""
        if not is_distance(judge):
            return {}
        distances = self.read(judge)
        ceilings = self._standings.folder.board.ceilings.get(judge)
        if ceilings is None:
            quartiles = np.percentile([*distances.values()] or [0], [25, 50, 75], method="higher")
            ceilings = quartiles.tolist()
        return {
            ceiling: [row for row, far in distances.items() if far <= ceiling]
            for ceiling in sorted(ceilings)
        }
