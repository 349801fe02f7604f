"""A board's ranking as text: the names, scores and other cells of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from isqa_bench_registry.loaded import package_of
from isqa_bench_registry.registries import METRICS
from isqa_bench_registry.seats import kind_at

from ..interfaces.game import baseline_seat
from ..interfaces.transcripts import INVALID
from ..reports.numbers import invalid_text, number, three_figures, with_interval
from ..reports.plots import colours_of
from ..stats.clusters import Estimate
from ..stats.paired import Difference
from ..store.finished import SEEN, SEEN_NOTE, UNLIMITED
from .folder import BoardFolder
from .standings import TRAINED_TOGETHER, Row, Standings


@dataclass(frozen=True)
class ColumnHelp:
    """The explanation of one column of the ranking."""

    text: str
    lower_is_better: bool = False


class RankingTable:
    """The ranking of a board, in words and table cells. `BoardPage` adds what follows it.

    A game's subclass may override `agent_cells`, `label_parts`, `extra_cells`, `extra_values`,
    `score_phrase`, `score_help` and `column_help`.

    Attributes:
        standings: The board's rows and their tests.
        in_percent: Whether scores are shown in percent, as those from 0 to 1 or to 100 are.
        scale: The factor from a stored score to the one that is shown.
        score_name: The name of the ranking's metric in sentences and figures.
        score_column: The heading of the score in tables.
        text_columns: The columns that are aligned left in tables.
        colours: The colour of each agent, which is the same in all tables and figures.
    """

    def __init__(self, folder: BoardFolder) -> None:
        self.folder, self.ranking, self.grid = folder, folder.game.ranking, folder.adapter.grid
        self.standings = Standings(folder)
        self.ranks = {
            row: ranks
            for division in self.standings.divisions
            for row, ranks in division.tests(division.rows).items()
        }
        self.positions = {
            row: position
            for division in self.standings.divisions
            for row, position in division.positions.items()
        }
        self.in_percent = tuple(self.ranking.bounds) in ((0, 1), (0, 100))
        self.scale = 100 / self.ranking.bounds[1] if self.in_percent else 1
        self._bare_score_name = (self.ranking.label or self.ranking.metric).removesuffix(" (%)")
        self.score_name = self._bare_score_name + (" (%)" if self.in_percent else "")
        self.score_column = (
            f"mean {self.ranking.metric}" if self.ranking.axis else self.ranking.metric
        ) + (" (%)" if self.in_percent else "")
        self.decimals = 1 if self.scale * self.ranking.bounds[1] >= 10 else 3
        rows = self.standings.all_rows
        roles = dict.fromkeys(role for row in rows for role in row.names)
        self.text_columns = {*roles, "ablation", "note", "evidence", "verdict"}
        self.colours = colours_of(
            [row.names[role] for row in rows if role in row.names] for role in roles
        )
        for row in rows:
            for role, name in self.display_names(row).items():
                self.colours.setdefault(name, self.colours[row.names[role]])

    def display_name(self, kind: str, name: str) -> str:
        """Return what the pages call an agent: the name in `board.json`, or its registered one."""
        names = self.folder.board.display_names
        return names.get(f"{kind} {name}") or names.get(name) or name

    def display_names(self, row: Row) -> dict[str, str]:
        """Return a row's `names`, with each agent under its display name."""
        names = dict(row.names)
        for role, agent in row.entry.team.items():
            details = names[role].removeprefix(agent.name)
            names[role] = self.display_name(kind_at(role), agent.name) + details
        return names

    def agent_cells(self, row: Row) -> dict[str, str]:
        """Return the cells that name a row in a table."""
        return self.display_names(row)

    def label_parts(self, row: Row) -> dict[str, str]:
        """Return the parts of a row's label. A role that is left empty gets its baseline's name."""
        parts, seat = dict(self.agent_cells(row)), baseline_seat(self.folder.game)
        if seat and seat.baseline and row.names.get(seat.kind) == seat.baseline[0]:
            parts[seat.kind] = seat.baseline[1]
        return parts

    def extra_cells(self, row: Row) -> dict[str, str]:
        """Return the ranking's cells that follow the score."""
        return {name: three_figures(mean) for name, mean in self.metric_means(row).items()}

    def extra_values(self, row: Row) -> Mapping[str, object]:
        """Return the unrounded values that follow a complete row's score in ranking.csv."""
        return self.metric_means(row)

    def score_phrase(self, row: Row) -> str:
        """Return a row's score as the headline words it, after "leads with"."""
        score = self.score_with_unit(row.score)
        if self.in_percent:
            return f"{score} {self._bare_score_name}"
        return f"a mean {self.score_name} of {score}"

    def score_help(self) -> str:
        """Return the sentence that explains the score."""
        axis = self.ranking.axis
        over_axis = f" over the {axis}s on a log scale" if axis else ""
        return f"The score is the mean {self.ranking.metric}{over_axis}, with its 95% interval."

    def column_help(self, column: str) -> ColumnHelp | None:
        """Explain a column that follows the score.

        Only the game's own metrics are explained, so that no other plugin changes a page.
        """
        if position := {self.position_heading(x): x for x in self.grid}.get(column):
            axis = self.ranking.axis_label or self.ranking.axis
            return ColumnHelp(f"The {self.score_name} when the {axis} is {position}.")
        if (name := column.partition(" (")[0]) not in METRICS:
            return None
        metric = METRICS.component(name)
        if package_of(metric) not in ("isqa-bench", package_of(self.folder.game.declaration) or ""):
            return None
        return ColumnHelp(metric.summary, metric.defaults.get("better") == "lower")

    def metric_means(self, row: Row) -> dict[str, float]:
        """Return a complete row's mean of each further metric that all its entries have."""
        entries, means = [cell.entry for cell in row.cells.values()], {}
        for name, scores in entries[0].scores.items() if row.complete else ():
            if name != self.ranking.metric and all(name in entry.scores for entry in entries):
                mean = row.mean_over_axis(entry.scores[name].values for entry in entries).mean()
                means[self.standings.metric_label(name, scores.model)] = float(mean)
        return means

    def label(self, row: Row) -> str:
        """Return a row's name on one line, such as "prageo + gradcam"."""
        parts, team = self.label_parts(row), row.entry.team
        label = " + ".join(text for role, text in parts.items() if role in team)
        label += "".join(f" ({text})" for column, text in parts.items() if column not in team)
        return f"{label}, {row.ablation}" if row.ablation else label

    def badged_label(self, row: Row) -> str:
        """Return a row's label, which says if it is unverified or scored on training photos."""
        label = self.label(row)
        if row.entry.marked(SEEN):
            label += f" [{SEEN_NOTE}]"
        return label if row.is_replayed else f"{label} [{row.evidence}]"

    def note(self, row: Row) -> str:
        """Return what is special about a row, such as being a control or an oracle."""
        entry = row.entry
        if entry.marked(UNLIMITED):
            return "ceiling"
        notes = [note for mark, note in self.folder.game.marks.items() if entry.marked(mark)]
        if entry.oracle:
            notes = ["oracle"]
        if entry.marked(SEEN):
            notes.append(SEEN_NOTE)
        summaries = [cell.entry.summaries for cell in row.cells.values()]
        if rates := [summary[INVALID].value for summary in summaries if INVALID in summary]:
            notes.append(invalid_text(fmean(rates)))
        if row.division is None:
            notes.append("training partners not recorded: submit it again")
        if not row.complete:
            notes.append(f"lacks a {self.ranking.axis}")
        return ", ".join(filter(None, notes))

    def rank_text(self, row: Row) -> str:
        return rank_range(*self.ranks[row]) if row.ranked else "-"

    def position_text(self, row: Row) -> str:
        return str(self.positions.get(row, "-"))

    def shown(self, score: float, signed: bool = False) -> str:
        """Format a score, or a difference of scores, in the unit that the pages use."""
        return number(self.scale * score, self.decimals, signed)

    def score_with_unit(self, score: float) -> str:
        return self.shown(score) + ("%" if self.in_percent else "")

    def estimate_text(self, estimate: Estimate | Difference) -> str:
        """Format a score with its interval, or a difference with its sign and its interval."""
        fields = vars(estimate) if isinstance(estimate, Difference) else estimate
        given = {"value": fields["value"], "low": fields["low"], "high": fields["high"]}
        ends = {key: end and self.scale * end for key, end in given.items()}
        return with_interval(ends, self.decimals, signed=isinstance(estimate, Difference))

    def score_text(self, row: Row) -> str:
        """Return a row's score with its interval, or a dash if the row is incomplete."""
        return self.estimate_text(self.standings.estimate(row)) if row.complete else "-"

    def head_cells(self, row: Row) -> dict[str, str]:
        """Return the cells with which a row begins in any table: its agents and its note."""
        together = TRAINED_TOGETHER if row.division == TRAINED_TOGETHER else ""
        note = ", ".join(filter(None, [together, self.note(row)]))
        return {**self.agent_cells(row), "note": note}

    def position_cells(self, row: Row) -> dict[str, str]:
        """Return a row's score at each position on the axis, if there are several."""
        if len(self.grid) < 2:
            return {}
        means = {x: self.shown(cell.mean) for x, cell in row.cells.items()}
        return {self.position_heading(x): means.get(x, "-") for x in self.grid}

    def position_heading(self, position: float) -> str:
        """Return the heading of the score at one position on the axis, such as "budget 0.01"."""
        return f"{self.ranking.axis} {position}"

    def tail_cells(self, row: Row) -> dict[str, str]:
        """Return all the ranking's cells that follow the score."""
        return {**self.position_cells(row), **self.extra_cells(row), "evidence": row.evidence}

    def csv_head(self, row: Row) -> dict[str, str]:
        """Return the columns that name a row in a CSV file."""
        head = {**row.names, "check": row.ablation, "note": self.note(row)}
        if self.folder.board.rank_pairs_apart:
            head["ranking"] = row.division or ""
        return head

    def legend(self) -> str:
        """Return the paragraph that explains the ranking."""
        return (
            f"{self.score_help()} The intervals are asymmetric near the ends of the scale. The "
            "position orders the rows by score. The rank range, such as 1\N{EN DASH}3, gives the "
            "positions that a row could hold, by paired tests of all rows in its ranking with "
            "Holm's correction. A dash means that a value was not measured. A row is replayed if "
            "all its episodes were played again from installed code and agreed with its entries. "
            "It then shows the replay's scores. Otherwise it is self-reported."
        )


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}\N{EN DASH}{worst}"
