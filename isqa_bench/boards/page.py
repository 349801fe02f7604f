"""The files that a board's entries generate, always with the same bytes."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import fields
from statistics import fmean
from typing import Any

from isqa_bench_registry.registries import METRICS
from isqa_bench_registry.words import write_value

from ..interfaces.game import baseline_seat
from ..reports.document import (
    Block,
    Commands,
    Downloads,
    Figure,
    Heading,
    Table,
    to_latex,
    to_markdown,
)
from ..reports.escaping import to_csv
from ..reports.numbers import decimals_for, number, with_interval
from ..reports.plots import colours_of
from ..store.finished import SEEN, SEEN_NOTE, UNLIMITED
from . import answer
from .folder import BoardFolder
from .meanings import Meaning, of_metric
from .pairs import Pairs
from .schema import Replay
from .sections import against_baseline, cross_play, other_terms
from .site.pages import Site
from .standings import Row, Standings
from .submission import run_command
from .triangle import TRIANGLE, declared_triangle

Sheet = list[dict[str, Any]]

_DETAILS, _SHORT = "details.md", 10
_EVIDENCE = (
    "Replayed: all of the row's games were played again from installed code and agreed with its "
    "entries, and the scores shown are the replay's own. Self-reported: they are the submitter's."
)


class BoardPage:
    """It serves any game. One with more to say overrides all from `setting` on."""

    def __init__(
        self, folder: BoardFolder, entries: Mapping[str, Any], replays: Mapping[str, Replay]
    ) -> None:
        self.folder, self.entries = folder, entries
        self.standings = Standings(folder, entries, replays)
        self.pairs = Pairs(self.standings)
        self.ranking, self.ranks = folder.game.ranking, self.standings.ranks(self.standings.ranked)
        self.score = "area" if self.ranking.axis else self.ranking.metric
        self.decimals = 1 if self.ranking.bounds[1] >= 10 else 3
        self.score_name = self.ranking.label or self.ranking.metric
        rows = self.standings.everyone
        places = dict.fromkeys(place for row in rows for place in row.names)
        self.words = {*places, "check", "note", "evidence", "verdict"}  # the columns of no numbers
        self.colours = colours_of([e.names[at] for e in rows if at in e.names] for at in places)

    def files(self) -> dict[str, str | None]:
        """What each should hold, or None if it should not be there."""
        sheets = {"ranking.csv": [*map(self._line, self.standings.everyone)], **self.sheets()}
        downloads = Downloads([_DETAILS, *sheets, "tables.tex"])
        terms: list[Block] = [Heading("About this board"), *self._terms(), downloads]
        sections, closing = [*self.sections()], [*terms, Heading("Add an entry"), *self._joining()]
        blocks = [*self._ranking(), *sections, *closing]
        return {
            **dict.fromkeys(self.plots),
            "README.md": to_markdown(self.folder.board.title, [*self._short(), *closing]),
            _DETAILS: to_markdown(self.folder.board.title, blocks),
            **Site(self).files(sections, closing),
            "tables.tex": to_latex(blocks),
            **{name: to_csv(sheet) for name, sheet in sheets.items()},
            **{block.file: block.svg for block in blocks if isinstance(block, Figure)},
        }

    def parts(self, row: Row) -> dict[str, str]:
        """Its `players` in words. A seat that it does without goes by that baseline's name."""
        parts, seat = dict(self.players(row)), baseline_seat(self.folder.game)
        if seat and seat.baseline and parts.get(seat.kind) == seat.baseline[0]:
            parts[seat.kind] = seat.baseline[1]
        return parts

    def label(self, row: Row) -> str:
        parts, manner = self.parts(row), row.entry.manner
        players = " + ".join(text for at, text in parts.items() if at not in manner)
        team = players + "".join(f" ({parts[at]})" for at in manner)
        return ", ".join(filter(None, [team, row.check]))

    def rank(self, row: Row) -> str:
        return span(*self.ranks[row]) if row.ranked else "-"

    def details(self, row: Row) -> dict[str, str]:
        """The ranking's cells after the score."""
        return {**self.along(row), **self.columns(row), "evidence": row.evidence}

    def along(self, row: Row) -> dict[str, str]:
        """Its score at each position of the axis, if that has several."""
        cells = {}
        for position in self.folder.grid if len(self.folder.grid) > 1 else ():
            cell = row.cells.get(position)
            cells[f"at {position}"] = number(fmean(cell.values), self.decimals) if cell else "-"
        return cells

    def legend(self) -> str:
        return (
            f"{self.about()} An interval leaves room for kinds of game that the board lacks, so it "
            "reaches further down from a high score, and further up from a low one. "
            "A rank such as 1\N{EN DASH}3 gives the places that the row could hold, by paired "
            "tests of all ranked rows with Holm's correction. A dash is a value that was not "
            f"measured. {_EVIDENCE}"
        )

    def badged(self, row: Row) -> str:
        """Return a row's label, which says if it is unverified or scored on training photos."""
        badges = [SEEN_NOTE] * bool(row.entry.marked(SEEN)) + [row.evidence] * (not row.is_replayed)
        return " ".join([self.label(row), *(f"[{each}]" for each in badges)])

    def note(self, row: Row) -> str:
        entry, marks = row.entry, self.folder.game.marks
        if entry.marked(UNLIMITED):
            return "ceiling"
        notes = ["oracle"] if entry.is_oracle else [e for m, e in marks.items() if entry.marked(m)]
        if entry.marked(SEEN):
            notes.append(SEEN_NOTE)
        lacking = "" if row.complete else f"lacks a {self.ranking.axis}"
        return ", ".join(filter(None, [*notes, lacking]))

    def area(self, row: Row) -> str:
        return (
            with_interval(self.standings.estimate(row.scores), self.decimals)
            if row.complete
            else "-"
        )

    def who(self, row: Row) -> dict[str, str]:
        """For a sheet."""
        return {**row.names, "check": row.check, "note": self.note(row)}

    def _terms(self) -> Iterator[Block]:
        board, data = self.folder.board, self.folder.board.data
        if board.closed:
            yield "This board is closed: the project does not ship its data."
        yield from board.notes
        split = f", split {data.split}" if data.split else ""
        yield (
            f"Suite {data.suite}, version {data.version}{split}, seed {data.seed}, data digest "
            f"{data.digest[:16]}: {self.setting()}"
        )

    def _short(self) -> Iterator[Block]:
        yield self.folder.board.summary or self.folder.game.declaration.summary
        yield f"{answer.leader(self)} {answer.lead(self)}".strip()
        if ranked := self.standings.ranked:
            lines = [
                {"rank": self.rank(row), "method": self.badged(row), "note": self.note(row)}
                | {self.score_name: self.area(row), "evidence": row.evidence}
                for row in ranked[:_SHORT]
            ]
            some = f": the first {_SHORT} of {len(ranked)} rows" * (len(ranked) > _SHORT)
            yield Table(f"Ranking{some}", lines, self.words | {"method"})
            yield (
                "Brackets hold a 95% interval, and a rank such as 1\N{EN DASH}3 gives the places "
                f"that the tests leave open. {_DETAILS} has every table. index.html, in a browser, "
                "also has each method's page and a test of any two rows."
            )

    def _ranking(self) -> Iterator[Block]:
        yield Heading("Ranking")
        yield f"{answer.leader(self)} {answer.lead(self)}".strip()
        if rows := sorted(self.standings.rows, key=lambda each: not each.ranked):
            lines = [
                {"rank": self.rank(row), **self.players(row), "note": self.note(row)}
                | {self.score: self.area(row), **self.details(row)}
                for row in rows
            ]
            yield Table("Ranking", lines, self.words)
            yield self.legend()

    def _line(self, row: Row) -> dict[str, Any]:
        best, worst = self.ranks.get(row, (None, None))
        line = {"best rank": best, "worst rank": worst, **self.who(row), "evidence": row.evidence}
        if row.complete:
            line |= interval(self.score, self.standings.estimate(row.scores)) | self.figures(row)
        return line

    def _joining(self) -> Iterator[Block]:
        axis, seats = self.ranking.axis, self.folder.game.declaration.seats
        words = [f"--{axis} {','.join(map(str, self.folder.grid))}"] if axis else []
        words += [f"--{e.kind} {'NAME:NAME' if e.many else 'NAME'}" for e in seats if e.plays]
        play = " ".join([run_command(self.folder), *words, *self.options(), "--out mine"])
        submit, rebuild = ("", "") if self.folder.is_at_home else (" --board BOARD", " BOARD")
        yield Commands(
            [play, f"isqa-bench submit mine{submit}", f"isqa-bench leaderboard{rebuild}"]
        )
        yield "BOARD is this page's folder. " * bool(submit) + (
            "Do not edit this page: the last command makes it from board.json and the entries."
        )

    triangle_heading = TRIANGLE
    picture_legend = ""  # what the marks and the captions of its games' pictures are
    plots: tuple[str, ...] = ("triangle.svg",)  # every figure's file that it may have

    def setting(self) -> str:
        """The rest of the sentence on its data."""
        given = ((key, each) for key, each in self.folder.board.rules.items() if each is not None)
        rules = "".join(f", {key} {write_value(each)}" for key, each in given)
        return f"{len(self.folder.questions.ids):,} {self.folder.game.wording.item}s{rules}."

    def about(self) -> str:
        """What the ranking's columns are."""
        metric, axis = self.ranking.metric, self.ranking.axis
        mean = f"The score is the mean {metric}" + f" over log {axis}, or area" * bool(axis)
        return f"{mean}, with its 95% interval."

    def meaning(self, column: str) -> Meaning | None:
        """Of a column after the score."""
        if column in (f"at {each}" for each in self.folder.grid):
            axis = self.ranking.axis_label or self.ranking.axis
            return Meaning(f"The {self.score_name} when the {axis} is {column[3:]}.")
        return of_metric(self.folder.game, column)

    def players(self, row: Row) -> dict[str, str]:
        return row.names

    def columns(self, row: Row) -> dict[str, str]:
        """The ranking's further cells."""
        return {
            name: number(e, decimals_for(abs(e)) if e else 0)
            for name, e in self.figures(row).items()
        }

    def figures(self, row: Row) -> dict[str, Any]:
        """The same in full, for its sheet."""
        scores = [cell.entry.scores for cell in row.cells.values()]
        others = (e for e in scores[0] if e != self.ranking.metric and all(e in s for s in scores))
        return {
            f"{name} ({scores[0][name].model})" if self._has_two_measurers(name) else name: float(
                row.over_axis(each[name].values for each in scores).mean()
            )
            for name in (others if row.complete else ())
        }

    def _has_two_measurers(self, name: str) -> bool:
        return (
            len({each.measures().get(name) for each in self.standings.entries.values()} - {None})
            > 1
        )

    def sections(self) -> Iterator[Block]:
        """What follows the ranking."""
        yield from declared_triangle(self)
        yield from cross_play(self)
        yield from against_baseline(self)
        yield from other_terms(self)

    def sheets(self) -> dict[str, Sheet]:
        """Further CSV files."""
        return {}

    def options(self) -> list[str]:
        """What else the command for an entry needs."""
        rules, usual = self.folder.board.rules, fields(self.folder.game.rules)
        own = (e.name for e in usual if e.name in rules and rules[e.name] != e.default)
        settings = [f"rules.{name}={write_value(rules[name])}" for name in own]
        if (
            (judge := self.ranking.judge)
            and judge in METRICS
            and "subsample" in METRICS.component(judge).params
        ):
            settings.append(f"{judge}.subsample=null")
        return [shlex.join(["--set", *settings])] if settings else []


def span(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}\N{EN DASH}{worst}"


def interval(name: str, score: Mapping[str, Any]) -> dict[str, Any]:
    return {name: score["value"], f"{name} low": score["low"], f"{name} high": score["high"]}
