"""The content of a board's pages: the ranking, and the sections that follow it for any game."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace

from isqa_bench_registry.registries import METRICS
from isqa_bench_registry.values import write_value

from ..interfaces.game import baseline_seat
from ..reports.document import Block, Heading, Table
from ..reports.escaping import CsvRow, one_line
from ..reports.numbers import p_value, three_figures
from ..reports.plots import Panel, Point, Series
from ..results.comparison import SIGNIFICANCE, verdict
from ..stats.pareto import pareto_front
from .charts import chart
from .ranking import RankingTable
from .standings import Contrast, Row

TRADE_OFF_HEADING = "Score, cost and readability"

_FEW_ROWS = 5  # with at most this many methods, the trade-off plot also shows the controls
_MOST_ERROR_BARS = 12


@dataclass(frozen=True)
class TradeOff:
    """The names of a cost and of a readability judge, and each row's values of the two."""

    cost: str
    judge: str
    rows: Mapping[Row, tuple[float, float]]
    lower_is_readable: bool = False


class BoardPage(RankingTable):
    """The content of a board's pages. The defaults serve any game.

    A game's subclass may override `sections`, `csv_files`, `setting` and `run_options`, and the
    methods that `RankingTable` lists. The content must depend only on the board's files.

    Attributes:
        picture_legend: The explanation of the marks and captions in the game's pictures.
        plots: The file of every figure that the page may have, so that a stale one is deleted.
    """

    picture_legend = ""
    plots: tuple[str, ...] = ("triangle.svg",)

    def sections(self) -> Iterator[Block]:
        """Yield what follows the ranking: headings, paragraphs as text, tables and figures."""
        yield from self._declared_trade_off()
        yield from self._cross_play()
        yield from self._against_baseline()
        yield from self._ablations()

    def csv_files(self) -> dict[str, list[CsvRow]]:
        """Return the rows of further CSV files, by file name."""
        return {}

    def setting(self) -> str:
        """Return the end of the sentence that describes the board's data."""
        rules = self.folder.board.rules.items()
        listed = "".join(
            f", {key} {write_value(value)}" for key, value in rules if value is not None
        )
        return f"{len(self.folder.questions.ids):,} {self.folder.game.wording.item}s{listed}."

    def run_options(self) -> list[str]:
        """Return the options that the command for a new entry needs beside its agents."""
        rules, judge = self.folder.board.rules, self.ranking.judge
        settings = [
            f"rules.{rule.name}={write_value(rules[rule.name])}"
            for rule in fields(self.folder.game.rules)
            if rules.get(rule.name, rule.default) != rule.default
        ]
        used = {name for entry in self.folder.entries.values() for name in entry.metric_models()}
        options = [f"--metric {self.ranking.metric}"] if judge and judge not in used else []
        if judge in used and judge in METRICS and "subsample" in METRICS.component(judge).params:
            settings.append(f"{judge}.subsample=null")
        return [*options, shlex.join(["--set", *settings])] if settings else options

    def contrast_cells(self, heading: str, contrast: Contrast | None) -> dict[str, str]:
        """Return the cells for a row's difference from its baseline, its p and its verdict."""
        if contrast is None:
            return {heading: "-", "p": "", "verdict": ""}
        difference = contrast.score
        return {
            heading: self.estimate_text(difference),
            "p": "-" if difference.no_verdict else p_value(difference.p),
            "verdict": verdict(difference),
        }

    def trade_off_section(self, trade_off: TradeOff) -> Iterator[Block]:
        """Yield a plot of score against readability, in which a dot's area is the cost."""
        # Controls would stretch the axes, so they are drawn only if there is little else.
        methods = {row: values for row, values in trade_off.rows.items() if not row.is_control}
        if not (rows := methods if len(methods) > _FEW_ROWS else trade_off.rows):
            return
        cost_name, judge = trade_off.cost, trade_off.judge
        points: dict[str, list[Point]] = defaultdict(list)
        labels = {}
        for row, (cost, readability) in rows.items():
            values = f"{cost_name} {three_figures(cost)}, {judge} {three_figures(readability)}"
            note = one_line(
                f"{self.badged_label(row)}: {self.score_with_unit(row.score)}, {values}"
            )
            labels[note] = one_line(self.label(row))
            point = Point(readability, self.scale * row.score, note=note, size=cost)
            low, high = (self.standings.estimate(row)[end] for end in ("low", "high"))
            if len(rows) <= _MOST_ERROR_BARS and low is not None and high is not None:
                point = replace(point, low=self.scale * low, high=self.scale * high)
            points[next(iter(self.display_names(row).values()))].append(point)
        series = [Series(agent, dots, "none") for agent, dots in points.items()]
        better = "lower" if trade_off.lower_is_readable else "higher"
        panel = Panel("", f"{judge} ({better} is more readable)", self.score_name, series)
        caption = f"Each row's {self.score_name} against its {judge} and its {cost_name}"
        yield Heading(TRADE_OFF_HEADING)
        yield self._trade_off_text(trade_off, rows)
        yield chart("triangle.svg", caption, [panel], self.colours, labels)

    def _trade_off_text(self, trade_off: TradeOff, drawn: Mapping[Row, tuple[float, float]]) -> str:
        role, costs = next(iter(next(iter(drawn)).names)), [cost for cost, _ in drawn.values()]
        good, poor = ("left", "right") if trade_off.lower_is_readable else ("right", "left")
        least, most = three_figures(min(costs)), three_figures(max(costs))
        reach = f"which is {most} for all" if least == most else f"from {least} to {most}"
        text = (
            f"Each dot is a row, in the colour of its {role}. The top {good} is best, and the top "
            f"{poor} holds sketches that work but are hard to read. A dot's area shows its "
            f"{trade_off.cost}, {reach}. Readability here is the metric {trade_off.judge}, and not "
            "a human judgement. Where there is no room for a name, point at the dot to see it."
        )
        if len(drawn) <= _MOST_ERROR_BARS:
            text += " A bar is a 95% interval."
        if len(drawn) < len(trade_off.rows):
            text += " Controls are left out."
        if len(trade_off.rows) < (ranked := len(self.standings.ranked)):
            text += (
                f" That metric was measured for {len(trade_off.rows)} of the {ranked} ranked rows."
            )
        return text

    def _declared_trade_off(self) -> Iterator[Block]:
        """Yield the plot and the Pareto front, if the game's `Ranking` names a cost and a judge."""
        cost, judge, score = self.ranking.cost, self.ranking.judge, self.score_column
        if not (cost and judge):
            return
        rows, merits = {}, {}
        for row in self.standings.ranked:
            if {cost, judge} <= (means := self.metric_means(row)).keys():
                rows[row] = means[cost], means[judge]
                if not row.is_control:
                    merits[row] = row.score, -means[cost], means[judge]
        yield from self.trade_off_section(TradeOff(cost, judge, rows))
        lines = [
            {**self.agent_cells(row), score: self.score_text(row)}
            | {cost: three_figures(rows[row][0]), judge: three_figures(rows[row][1])}
            for row in pareto_front(merits)
        ]
        if lines:
            yield (
                f"The table lists the Pareto front: no other row is as good in {score}, {cost} and "
                f"{judge}, and better in one. It leaves out controls, and uses no test."
            )
            yield Table(f"Pareto front of {score}, {cost} and {judge}", lines, self.text_columns)

    def _cross_play(self) -> Iterator[Block]:
        """Yield a matrix of scores, for a game with two roles that each have several agents."""
        rows = [row for row in self.standings.ranked if len(row.names) == 2]
        if not rows or any(len({row.names[role] for row in rows}) < 2 for role in rows[0].names):
            return
        first, second = rows[0].names
        names = {row: self.display_names(row) for row in rows}
        empty = dict.fromkeys(sorted({names[row][second] for row in rows}), "-")
        lines: dict[str, dict[str, str]] = {}
        for row in rows:
            line = lines.setdefault(row.names[first], {first: names[row][first], **empty})
            line[names[row][second]] = self.shown(row.score)
        yield Heading("Cross-play")
        yield (
            f"The table gives the score of each {first} with each {second}. A {first} that does "
            "well with only one may be using a private code."
        )
        yield Table(f"Each {first} with each {second}", [*lines.values()], [first])

    def _against_baseline(self) -> Iterator[Block]:
        """Yield each row's gain over the same team without its optional role, if there is one."""
        seat = baseline_seat(self.folder.game)
        if not (seat and seat.baseline):
            return
        absent, label = seat.baseline

        def baselines(row: Row) -> list[Row]:
            optional = seat.places_among(row.names)
            others = {role: name for role, name in row.names.items() if role not in optional}
            return self.standings.ranked_as({**others, seat.kind: absent})

        if gains := self.standings.contrasts(self.standings.rows, baselines):
            heading = f"gain over {label}"
            lines = [
                self.head_cells(row) | self.contrast_cells(heading, gains[row]) for row in gains
            ]
            yield Heading(f"Does {seat.kind} help?")
            yield f"Each row is compared with the same team in {label}."
            yield Table(f"Each {seat.kind} against {label}", lines, self.text_columns)

    def _ablations(self) -> Iterator[Block]:
        if not (rows := sorted(self.standings.ablations, key=lambda row: row.ablation)):
            return
        contrasts = self.standings.contrasts(rows, lambda row: self.standings.ranked_as(row.names))
        lines = [
            {"ablation": row.ablation, **self.head_cells(row)}
            | {self.score_column: self.score_text(row)}
            | self.contrast_cells("change from the ranked row", contrasts.get(row))
            | {**self.extra_cells(row), "evidence": row.evidence}
            for row in rows
        ]
        yield Heading("Ablations")
        yield (
            "These rows were played under other rules, and are unranked. Each is paired with the "
            f"ranked row of the same agents. A significant difference has {SIGNIFICANCE}."
        )
        yield Table("Rows under other rules", lines, self.text_columns)


def interval_columns(name: str, score: Mapping[str, object]) -> CsvRow:
    """Return the three CSV columns for a value and the ends of its interval."""
    return {name: score["value"], f"{name} low": score["low"], f"{name} high": score["high"]}
