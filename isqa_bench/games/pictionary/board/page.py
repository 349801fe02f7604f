"""The columns and sections of a Pictionary board: scores by kind of word, and ablations."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from isqa_bench.boards.folder import BoardFolder
from isqa_bench.boards.kinds import BoardKind
from isqa_bench.boards.page import BoardPage, TradeOff, interval_columns
from isqa_bench.boards.ranking import ColumnHelp
from isqa_bench.boards.standings import Contrast, Row
from isqa_bench.reports.document import Block, Heading, Table
from isqa_bench.reports.escaping import CsvRow
from isqa_bench.reports.numbers import difference_text, missing_statistics, number, with_interval
from isqa_bench.results.comparison import SIGNIFICANCE, verdict
from isqa_bench.stats.clusters import Clusters
from isqa_bench.stats.paired import Difference
from isqa_bench.stats.spread import Bounds, Floats

from .. import half_of
from ..rules import Rules
from .adapter import WIN_METRICS, PictionaryAdapter

_HEADINGS = {
    "wr@5": "won in 5 guesses (%)",
    "wr@1": "won in 1 guess (%)",
    "wr@3": "won in 3 guesses (%)",
    "wr": "won in time (%)",
    "seconds": "seconds",
}
_SHARED_COLUMN = "shared model"
_FURTHER_METRICS = ("wr@1", "wr@3", "wr", "seconds")
_COMPARED_METRICS = ("wr", "seconds")  # beside wr@5


@dataclass(frozen=True)
class _Ablation:
    """A comparison of each row with the row that differs only in one `column`.

    `control` maps a row's name in that column to the baseline's.
    """

    heading: str
    description: str
    column: str
    control: Callable[[str], str]


_ABLATIONS = (
    _Ablation(
        "Does feedback help?",
        "Each guesser is compared with its version NAME-deaf, which ignores thumbs and highlights.",
        "guesser",
        lambda name: f"{name}-deaf",
    ),
    _Ablation(
        "Does acting at the same time help?",
        "Each team is compared with the same agents taking turns.",
        "clock",
        lambda name: "turns",
    ),
    _Ablation(
        "Does choosing when to act help?",
        "Each decider is compared with one that guesses at fixed intervals.",
        "decider",
        lambda name: "fixed",
    ),
)


class PictionaryPage(BoardPage):
    """The pages of a Pictionary board."""

    picture_legend = (
        "Under a drawing are the episode's outcome, its number of guesses, and how the drawer made "
        "the drawing, if it says so."
    )

    def __init__(self, folder: BoardFolder) -> None:
        super().__init__(folder)
        self.text_columns |= {_SHARED_COLUMN, "against", "technique"}
        self.score_name = self.score_column = _HEADINGS[self.ranking.metric]
        self._fixed_rules = dict(folder.adapter.options)
        self._contrasts = {ablation: self._compare(ablation) for ablation in _ABLATIONS}

    def _compare(self, ablation: _Ablation) -> dict[Row, Contrast]:
        def baselines(row: Row) -> list[Row]:
            control = ablation.control(row.names[ablation.column])
            return self.standings.ranked_as({**row.names, ablation.column: control})

        def details(row: Row) -> dict[Hashable, tuple[Floats, Bounds | None]]:
            return {name: _bounded_values(row, name) for name in _COMPARED_METRICS}

        return self.standings.contrasts(self.standings.rows, baselines, details)

    def label_parts(self, row: Row) -> dict[str, str]:
        clock = row.names["clock"]
        text = "at the same time" if clock == "free" else f"in {clock}"
        return super().label_parts(row) | {"clock": text}

    def extra_cells(self, row: Row) -> dict[str, str]:
        means = {name: _bounded_values(row, name)[0].mean() for name in _FURTHER_METRICS}
        cells = {
            _HEADINGS[name]: self.shown(mean) if name in WIN_METRICS else number(mean, 1)
            for name, mean in means.items()
        }
        return {**cells, _SHARED_COLUMN: re.sub(r"[^\s/]+/", "", _shared_assets(row))}

    def extra_values(self, row: Row) -> CsvRow:
        values: CsvRow = {"shares": _shared_assets(row)}
        for name in _FURTHER_METRICS:
            estimate = self.standings.clusters.estimate(*_bounded_values(row, name))
            values |= interval_columns(name, estimate)
        for name, summary in row.entry.summaries.items():
            values |= interval_columns(name, dict(summary))
        return values

    def score_phrase(self, row: Row) -> str:
        return f"{self.score_with_unit(row.score)} of the words guessed within five tries"

    def score_help(self) -> str:
        return (
            "The score is the percentage of episodes won within five guesses (the metric wr@5), "
            "with its 95% interval."
        )

    def column_help(self, column: str) -> ColumnHelp | None:
        text = "A model or assets that the drawer and the guesser both have, which may help them."
        if column == _SHARED_COLUMN:
            return ColumnHelp(text)
        metric = {heading: name for name, heading in _HEADINGS.items()}.get(column, column)
        return super().column_help(metric)

    def setting(self) -> str:
        return f"{len(self.folder.questions.ids):,} episodes of {self._fixed_rules['seconds']:g} s."

    def run_options(self) -> list[str]:
        rules = self._fixed_rules.items()
        return [
            f"--set rules.{key}={value:g}" for key, value in rules if value != getattr(Rules, key)
        ]

    def sections(self) -> Iterator[Block]:
        yield from self.trade_off_section(self._trade_off())
        if self.standings.rows:
            yield from self._kinds_of_word_section()
            yield from self._pooled_metrics_section()
        for ablation, contrasts in self._contrasts.items():
            if contrasts:
                yield from self._ablation_section(ablation, contrasts)

    def csv_files(self) -> dict[str, list[CsvRow]]:
        lines = [
            {**row.names, "against": contrast.baseline.names[ablation.column], "metric": name}
            | vars(difference)
            for ablation, contrasts in self._contrasts.items()
            for row, contrast in contrasts.items()
            for name, difference in _differences(contrast).items()
        ]
        return {"differences.csv": lines}

    def _trade_off(self) -> TradeOff:
        """Use the seconds as the cost, and the MMD that has read the most rows as the judge."""
        judges: dict[tuple[str, str], dict[Row, tuple[float, float]]] = {}
        for row in self.standings.ranked:
            seconds = float(np.mean(row.entry.scores["seconds"].values))
            for name, summary in row.entry.summaries.items():
                if name.endswith("mmd"):
                    judges.setdefault((name, summary.model), {})[row] = seconds, summary.value
        judge = max(judges, key=lambda key: len(judges[key]), default=("", ""))
        return TradeOff("seconds", judge[0], judges.get(judge, {}), lower_is_readable=True)

    def _kinds_of_word_section(self) -> Iterator[Block]:
        questions, rows = self.folder.questions, self.standings.rows
        halves = self._groups([*map(half_of, questions.images)])
        groups = halves | self._groups(questions.labels["pos"])
        lines = [self.agent_cells(row) | self._scores_by_group(row, groups) for row in rows]
        yield Heading("By kind of word")
        yield "The words are split into a dev half, on which methods may be tuned, and a test half."
        yield Table("Score (%) by half and by part of speech", lines, self.text_columns)
        lines = [
            self.agent_cells(row)
            | {
                "technique": way,
                "episodes": str(row.entry.labels.count(way)),
                self.score_column: score,
            }
            for row in rows
            for way, score in self._scores_by_group(row, self._groups(row.entry.labels)).items()
        ]
        if lines:
            yield "A drawer may report how it made each drawing, such as from icons."
            yield Table("Score (%) by the drawer's technique", lines, self.text_columns)

    def _scores_by_group(
        self, row: Row, groups: Mapping[str, tuple[list[int], Clusters]]
    ) -> dict[str, str]:
        return {
            name: self.estimate_text(clusters.estimate(row.scores[indices], (0, 1)))
            for name, (indices, clusters) in groups.items()
        }

    def _groups(self, labels: Sequence[str]) -> dict[str, tuple[list[int], Clusters]]:
        """Return, for each label, the indices of its episodes and their clusters."""
        words, groups = self.folder.questions.images, {}
        for name in sorted({*labels} - {""}):
            indices = [index for index, label in enumerate(labels) if label == name]
            groups[name] = indices, Clusters([words[index] for index in indices])
        return groups

    def _pooled_metrics_section(self) -> Iterator[Block]:
        rows, label = self.standings.rows, self.standings.metric_label
        cells = [
            {
                label(name, summary.model): with_interval(dict(summary), 2)
                for name, summary in row.entry.summaries.items()
            }
            for row in rows
        ]
        if not (empty := {column: "-" for row_cells in cells for column in row_cells}):
            return
        names = dict.fromkeys(name for row in rows for name in row.entry.summaries)
        explained = [f"{name}: {help.text}" for name in names if (help := self.column_help(name))]
        lines = [
            self.agent_cells(row) | empty | row_cells
            for row, row_cells in zip(rows, cells, strict=True)
        ]
        yield Heading("How the teams play")
        yield " ".join(
            ["Each of these metrics has one value for all of a row's episodes.", *explained]
        )
        yield Table("Other metrics", lines, self.text_columns)

    def _ablation_section(
        self, ablation: _Ablation, contrasts: Mapping[Row, Contrast]
    ) -> Iterator[Block]:
        lines, differences = [], list[tuple[str, Difference]]()
        for row, contrast in contrasts.items():
            against = self.agent_cells(contrast.baseline)[ablation.column]
            line = {**self.agent_cells(row), "against": against}
            for name, difference in _differences(contrast).items():
                text = difference_text(difference, 1)
                if name in WIN_METRICS:
                    text = self.estimate_text(difference)
                line[_HEADINGS[name]] = f"{text}*" if difference.sign else text
                differences.append((name, difference))
            lines.append({**line, "verdict": verdict(contrast.score)})
        yield Heading(ablation.heading)
        yield (
            f"{ablation.description} Differences are paired by word. A star marks a significant "
            f"one, with {SIGNIFICANCE} over the table. The verdict is the ranking's."
        )
        yield Table("Differences from the baseline", lines, self.text_columns)
        yield from missing_statistics(differences)


KIND = BoardKind(PictionaryAdapter, PictionaryPage)


def _bounded_values(row: Row, metric: str) -> tuple[Floats, Bounds | None]:
    """Return a basic metric's value for each episode, and its bounds."""
    return np.array(row.entry.scores[metric].values), (0, 1) if metric in WIN_METRICS else None


def _shared_assets(row: Row) -> str:
    shared = row.entry.traits.get("shared")
    return ", ".join(map(str, shared)) if isinstance(shared, list) else ""


def _differences(contrast: Contrast) -> dict[str, Difference]:
    return {"wr@5": contrast.score, **{name: contrast.details[name] for name in _COMPARED_METRICS}}
