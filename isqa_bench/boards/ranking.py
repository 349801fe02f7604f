"""A board's ranking as text: the cells of its rows, and sentences on who leads and by how much."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import package_of
from isqa_bench_registry.registries import METRICS

from ..interfaces.game import baseline_seat
from ..interfaces.transcripts import INVALID
from ..reports.numbers import counted, invalid_text, number, p_value, three_figures, with_interval
from ..reports.plots import colours_of
from ..results.comparison import VERDICTS
from ..stats.paired import Difference
from ..store.finished import SEEN, SEEN_NOTE, UNLIMITED
from .folder import BoardFolder
from .standings import Row, Standings

# What stands between the names of two rows, for each `Difference.sign`.
VERDICT_PHRASES = {
    1: f"scores {VERDICTS[1]} than",
    0: f"is {VERDICTS[0]} from",
    -1: f"scores {VERDICTS[-1]} than",
}
AMONG_MANY = "Alone it would be significant, but among so many pairs of rows it may be chance."

_SUGGESTED_ROWS = 5


@dataclass(frozen=True)
class ColumnHelp:
    """The explanation of one column of the ranking."""

    text: str
    lower_is_better: bool = False


class RankingTable:
    """The ranking of a board, in words and table cells. `BoardPage` adds what follows it.

    A game's subclass may override `agent_cells`, `label_parts`, `extra_cells`, `extra_values`,
    `score_help` and `column_help`.

    Attributes:
        standings: The board's rows and their tests.
        score_name: The name of the ranking's metric in sentences and figures.
        score_column: The heading of the score in tables.
        text_columns: The columns that are aligned left in tables.
        colours: The colour of each agent, which is the same in all tables and figures.
    """

    def __init__(self, folder: BoardFolder) -> None:
        self.folder, self.ranking, self.grid = folder, folder.game.ranking, folder.adapter.grid
        self.standings = Standings(folder)
        self.ranks = self.standings.ranks(self.standings.ranked)
        self.score_name = self.ranking.label or self.ranking.metric
        self.score_column = (
            f"mean {self.ranking.metric}" if self.ranking.axis else self.ranking.metric
        )
        self.decimals = 1 if self.ranking.bounds[1] >= 10 else 3
        rows = self.standings.all_rows
        roles = dict.fromkeys(role for row in rows for role in row.names)
        self.text_columns = {*roles, "ablation", "note", "evidence", "verdict"}
        self.colours = colours_of(
            [row.names[role] for row in rows if role in row.names] for role in roles
        )

    def agent_cells(self, row: Row) -> dict[str, str]:
        """Return the cells that name a row in a table."""
        return row.names

    def label_parts(self, row: Row) -> dict[str, str]:
        """Return the parts of a row's label. A role that is left empty gets its baseline's name."""
        parts, seat = dict(self.agent_cells(row)), baseline_seat(self.folder.game)
        if seat and seat.baseline and parts.get(seat.kind) == seat.baseline[0]:
            parts[seat.kind] = seat.baseline[1]
        return parts

    def extra_cells(self, row: Row) -> dict[str, str]:
        """Return the ranking's cells that follow the score."""
        return {name: three_figures(mean) for name, mean in self.metric_means(row).items()}

    def extra_values(self, row: Row) -> Mapping[str, object]:
        """Return the unrounded values that follow a complete row's score in ranking.csv."""
        return self.metric_means(row)

    def score_help(self) -> str:
        """Return the sentence that explains the score."""
        over_axis = f" over log {self.ranking.axis}" if self.ranking.axis else ""
        return f"The score is the mean {self.ranking.metric}{over_axis}, with its 95% interval."

    def column_help(self, column: str) -> ColumnHelp | None:
        """Explain a column that follows the score.

        Only the game's own metrics are explained, so that no other plugin changes a page.
        """
        if column in (f"at {position}" for position in self.grid):
            axis = self.ranking.axis_label or self.ranking.axis
            return ColumnHelp(f"The {self.score_name} when the {axis} is {column[3:]}.")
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
        if not row.complete:
            notes.append(f"lacks a {self.ranking.axis}")
        return ", ".join(filter(None, notes))

    def rank_text(self, row: Row) -> str:
        return rank_range(*self.ranks[row]) if row.ranked else "-"

    def score_text(self, row: Row) -> str:
        """Return a row's score with its interval, or a dash if the row is incomplete."""
        return with_interval(self.standings.estimate(row), self.decimals) if row.complete else "-"

    def head_cells(self, row: Row) -> dict[str, str]:
        """Return the cells with which a row begins in any table: its agents and its note."""
        return {**self.agent_cells(row), "note": self.note(row)}

    def position_cells(self, row: Row) -> dict[str, str]:
        """Return a row's score at each position on the axis, if there are several."""
        if len(self.grid) < 2:
            return {}
        means = {x: number(cell.mean, self.decimals) for x, cell in row.cells.items()}
        return {f"at {position}": means.get(position, "-") for position in self.grid}

    def tail_cells(self, row: Row) -> dict[str, str]:
        """Return all the ranking's cells that follow the score."""
        return {**self.position_cells(row), **self.extra_cells(row), "evidence": row.evidence}

    def csv_head(self, row: Row) -> dict[str, str]:
        """Return the columns that name a row in a CSV file."""
        return {**row.names, "check": row.ablation, "note": self.note(row)}

    def legend(self) -> str:
        """Return the paragraph that explains the ranking."""
        return (
            f"{self.score_help()} An interval leaves room for kinds of episode that the board "
            "lacks, so it reaches further down from a high score, and further up from a low one. "
            "A rank such as 1\N{EN DASH}3 gives the ranks that the row could hold, by paired "
            "tests of all ranked rows with Holm's correction. A dash is a value that was not "
            "measured. Replayed: all of the row's episodes were played again from installed code "
            "and agreed with its entries, and the scores shown are the replay's own. "
            "Self-reported: the scores are the submitter's."
        )

    def named_score(self, row: Row) -> tuple[str, str]:
        """Return the score's name and a row's value, with any percent sign after the value."""
        name, value = self.score_name.removesuffix(" (%)"), number(row.score, self.decimals)
        return name, value if name == self.score_name else f"{value}%"

    def leader_sentence(self) -> str:
        """Say which row leads, and with what score."""
        if not (ranked := self.standings.ranked):
            return "There is no entry under the board's own rules yet."
        first = ranked[0]
        control = ", a control," if first.is_control else ""
        equals = sum(row.score == first.score for row in ranked) - 1
        joint = f", with the same score as {counted(equals, 'other row')}" if equals else ""
        name, value = self.named_score(first)
        return f"{self.badged_label(first)}{control} leads{joint}. Its {name} is {value}."

    def lead_sentence(self) -> str:
        """Say whether the first row is significantly better than the second."""
        tests, ranked = self.standings.ranks, self.standings.ranked
        if len(ranked) < 2:
            return "It is the only ranked row." if ranked else ""
        if tests.no_verdict:
            return f"No verdict on any two rows: {tests.no_verdict}. The ranks are open."
        difference = tests.difference(*ranked[:2])
        size = number(difference.value, self.decimals) + self._test_details(difference)
        claim = f"It {VERDICT_PHRASES[difference.sign]} the second, {self.badged_label(ranked[1])}"
        if difference.sign:
            return f"{claim}, by {size}."
        contenders = [row for row in ranked if self.ranks[row][0] == 1]
        controls = [row for row in contenders if row.is_control]
        even = f", even the control {self.badged_label(controls[-1])}" if controls else ""
        return (
            f"{claim}: the difference is {size}. "
            f"Any of {len(contenders)} rows could be the best{even}."
        )

    def pair_sentence(self, first: Row, second: Row) -> str:
        """Say whether any two complete rows differ significantly."""
        difference = self.standings.difference(first, second)
        size = number(difference.value, self.decimals, signed=True) + self._test_details(difference)
        one, other = self.badged_label(first), self.badged_label(second)
        if difference.no_verdict:
            return f"{one} against {other}: {size}. No verdict: {difference.no_verdict}."
        sentence = f"{one} {VERDICT_PHRASES[difference.sign]} {other}: {size}."
        low, high = (round(end or 0, self.decimals) for end in (difference.low, difference.high))
        return f"{sentence} {AMONG_MANY}" if not difference.sign and low * high > 0 else sentence

    def _test_details(self, difference: Difference) -> str:
        if difference.no_verdict or difference.low is None or difference.high is None:
            return ""
        ends = (
            number(end, self.decimals, signed=True) for end in (difference.low, difference.high)
        )
        return f" (95% interval {' to '.join(ends)}, corrected p {p_value(difference.p)})"


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}\N{EN DASH}{worst}"


def find_row(standings: Standings, query: str) -> Row:
    """Return the complete row that has all the names in a comma list, or else all its words.

    A setting counts as a word of its agent's name. A row is preferred to its ablations.
    """
    wanted = [name.strip() for name in query.split(",")]
    names = {row: _row_names(row) for row in standings.complete_rows}
    if not any(_contains(row_names, wanted) for row_names in names.values()):
        wanted = " ".join(wanted).split()
        names = {row: " ".join(row_names).split() for row, row_names in names.items()}
    matches = [row for row in names if _contains(names[row], wanted)]
    matches = [row for row in matches if not row.ablation] or matches
    # A name such as "random" may fill two roles, so the order can decide.
    matches = [row for row in matches if _contains_in_order(names[row], wanted)] or matches
    if len(matches) != 1:
        raise _ambiguous(standings, query, matches)
    return matches[0]


def _ambiguous(standings: Standings, query: str, matches: Sequence[Row]) -> InputError:
    suggested = (matches or standings.complete_rows)[:_SUGGESTED_ROWS]
    listed = "; ".join(shlex.quote(",".join(_row_names(row))) for row in suggested)
    count = f"{len(matches)} rows have" if matches else "no row has"
    return InputError(
        f"{standings.folder.path}: {count} the names {query!r}. Give those of one row, "
        f"such as: {listed}."
    )


def _row_names(row: Row) -> list[str]:
    return [*row.names.values(), *filter(None, row.ablation.split(", "))]


def _contains(names: Sequence[str], wanted: Sequence[str]) -> bool:
    return all(names.count(name) >= wanted.count(name) for name in wanted)


def _contains_in_order(names: Sequence[str], wanted: Sequence[str]) -> bool:
    remaining = iter(names)
    return all(name in remaining for name in wanted)
