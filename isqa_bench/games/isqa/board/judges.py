"""The judges' scores of a board's rows, and the rows that are best by accuracy and a judge."""

from collections.abc import Mapping

import numpy as np

from isqa_bench.boards.standings import Cell, Row, Standings
from isqa_bench.interfaces.metric import RECOGNITION
from isqa_bench.stats.clusters import Clusters
from isqa_bench.stats.pareto import pareto_front
from isqa_bench.stats.spread import Floats
from isqa_bench.store.manifest import SHARED_MODEL_KEY


def is_distance(judge: str) -> bool:
    """Return whether a judge's label names a distance, for which lower is better."""
    return judge.split()[0] != RECOGNITION


class Judges:
    """The judges on a board. Each has a label: its name, with its model if the name has several.

    Attributes:
        models: The model of each judge, by its label.
        clusters: The images of the questions that the judges read.
    """

    def __init__(self, standings: Standings, ceilings: Mapping[str, list[float]]) -> None:
        self._standings, self._ceilings, folder = standings, ceilings, standings.folder
        self.clusters = Clusters(folder.questions.images[: folder.adapter.judged])
        entries = standings.entries.values()
        judges = sorted({judge for entry in entries for judge in entry.metric_models().items()})
        self.models = {standings.metric_label(name, model): model for name, model in judges}
        self._values = {row: self._row_values(row) for row in standings.complete_rows}

    def cell_values(self, cell: Cell) -> dict[str, list[float]]:
        """Return each judge's value for each question of one entry."""
        return {
            self._standings.metric_label(name, scores.model): scores.values
            for name, scores in cell.entry.scores.items()
            if scores.model
        }

    def _row_values(self, row: Row) -> dict[str, Floats]:
        cells = [*map(self.cell_values, row.cells.values())]
        judges = (judge for judge in cells[0] if all(judge in cell for cell in cells))
        return {judge: row.mean_over_axis(cell[judge] for cell in cells) for judge in judges}

    def values(self, row: Row, judge: str) -> Floats:
        """Return a judge's value for each question, averaged over log budget."""
        return self._values[row][judge]

    def mean(self, row: Row, judge: str) -> float | None:
        """Return a complete row's mean, or None unless the judge has read all its entries."""
        values = self._values.get(row, {}).get(judge)
        return None if values is None else round(float(values.mean()), 9)

    def ranked_means(self, judge: str) -> dict[Row, float]:
        """Return the mean of each ranked row that has one."""
        means = {row: self.mean(row, judge) for row in self._standings.ranked}
        return {row: mean for row, mean in means.items() if mean is not None}

    def shares_model(self, row: Row, judge: str) -> bool:
        """Return whether one of a row's agents uses the judge's pretrained model."""
        records = (cell.entry.provenance.get(SHARED_MODEL_KEY) for cell in row.cells.values())
        return any(isinstance(record, dict) and judge.split()[0] in record for record in records)

    def front(self, judge: str) -> list[Row]:
        """Return the Pareto front of accuracy and this judge's score."""
        sign, means = -1 if is_distance(judge) else 1, self.ranked_means(judge)
        return pareto_front({row: (row.score, sign * mean) for row, mean in means.items()})

    def under_ceilings(self, judge: str) -> dict[float, list[Row]]:
        """Return the main ranking's rows under each of the board's ceilings, or each quartile."""
        if not is_distance(judge):
            return {}
        main, ceilings = self._standings.divisions[0].rows, self._ceilings.get(judge)
        distances = {row: mean for row, mean in self.ranked_means(judge).items() if row in main}
        if ceilings is None:
            quartiles = np.percentile([*distances.values()] or [0], [25, 50, 75], method="higher")
            ceilings = quartiles.tolist()
        return {
            ceiling: [row for row, distance in distances.items() if distance <= ceiling]
            for ceiling in sorted(ceilings)
        }
