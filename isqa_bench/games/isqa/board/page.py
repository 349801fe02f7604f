"""What an ISQA board says beside its ranking: of judges, of feedback and of private codes."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from isqa_bench.boards.contrasts import VERDICTS, Contrast
from isqa_bench.boards.folder import BoardFolder
from isqa_bench.boards.kinds import BoardKind
from isqa_bench.boards.meanings import Meaning
from isqa_bench.boards.page import BoardPage, Sheet, interval, span
from isqa_bench.boards.schema import Replay
from isqa_bench.boards.sections import difference
from isqa_bench.boards.standings import Row
from isqa_bench.boards.triangle import Sides, triangle
from isqa_bench.reports.document import Block, Heading, Table
from isqa_bench.reports.numbers import change, decimals_for, number, verdict, with_interval
from isqa_bench.stats.clusters import FEWEST_WITHOUT_BOUNDS

from . import charts
from .contrasts import against_chance, against_one_round, against_plain, ink_to_match
from .folder import IsqaFolder
from .judges import Judges, is_distance

_SHOWN_UNDER_A_CEILING = 5
_SHARED = "\N{DAGGER}"
_EXPECTED_JUDGE = "clip-distance"  # the paper's: its column stands even when empty


class IsqaPage(BoardPage):
    plots = ("senders.svg", "feedback.svg", "pareto.svg", "triangle.svg")
    picture_legend = (
        "A question's true answer is in brackets. Under a sketch is the receiver's answer in each "
        "round, and an orange box is where it asked for more."
    )

    def __init__(
        self, folder: BoardFolder, entries: Mapping[str, Any], replays: Mapping[str, Replay]
    ) -> None:
        super().__init__(folder, entries, replays)
        standings = self.standings
        self.words |= {"vs chance"}
        self._judges, self._plain = Judges(standings), against_plain(standings)
        self._one_round, self._chance = against_one_round(standings), against_chance(standings)
        self._receivers = sorted({row.names["receiver"] for row in standings.rows})
        self._fronts = {judge: self._judges.front(judge) for judge in self._judges.models}
        self._under = {
            judge: {c: standings.ranks(e) for c, e in self._judges.under_ceilings(judge).items()}
            for judge in self._judges.models
        }

    def setting(self) -> str:
        return (
            f"{len(self.folder.questions.ids):,} questions about {self.standings.units.count:,} "
            f"images. Budgets: {', '.join(map(str, self.folder.grid))} of the pixels, in one round "
            f"or {self.folder.board.rounds}, with boxes paid from the same total."
        ) + (f" Receiver: {self._receivers[0]}." if len(self._receivers) == 1 else "")

    def about(self) -> str:
        return (
            "The score, or area, is the mean accuracy over log budget, with its 95% interval. "
            "The pixels, the bits and the judges' scores are such means too. Oracles, which are "
            "shown the truth, the ceiling, which has no budget, and rows that lack a budget are "
            "unranked."
        ) + (
            f" {_SHARED} marks a judge that shares its pretrained model with a player of that row, "
            "and so is not independent of it."
        ) * any(
            self._judges.shares_model(row, e)
            for row in self.standings.rows
            for e in self._judges.models
        )

    def meaning(self, column: str) -> Meaning | None:
        spent = "The pixels that a game spends. Each box that asks for more ink costs five."
        return Meaning(spent, True) if column == "pixels" else super().meaning(column)

    def players(self, row: Row) -> dict[str, str]:
        """The receiver is left out where the board has only one."""
        alone = len(self._receivers) == 1
        return {role: name for role, name in row.names.items() if not alone or role != "receiver"}

    def columns(self, row: Row) -> dict[str, str]:
        cells = {name: _amount(row, name) for name in ("pixels", "bits")}
        for judge in dict.fromkeys([*self._judges.models, _EXPECTED_JUDGE]):
            far = self._judges.distance(row, judge) if row.complete else None
            cells[judge] = "-" if far is None else number(far, 3 if is_distance(judge) else 1)
            cells[judge] += _SHARED * (far is not None and self._judges.shares_model(row, judge))
        return cells

    def figures(self, row: Row) -> dict[str, Any]:
        line: dict[str, Any] = {name: _mean(row, name) for name in ("pixels", "bits")}
        for judge, front in self._fronts.items():
            line |= {
                judge: self._judges.distance(row, judge),
                f"on the {judge} front": row in front,
            }
        for judge, ceilings in self._under.items():
            for ceiling, ranks in ceilings.items():
                line[f"rank under {judge} {ceiling:.4g}"] = ranks.get(row, [None])[0]
        return line

    def options(self) -> list[str]:
        metrics = ",".join(dict.fromkeys(judge.split()[0] for judge in self._judges.models))
        return [f"--metric {shlex.quote(metrics)}"] if metrics else []

    def sections(self) -> Iterator[Block]:
        yield from triangle(self, self._sides())
        if curves := charts.by_sender(self.standings, self.colours):
            yield Heading("Accuracy at each budget")
            yield from curves
        yield from self._readability()
        yield from self._feedback()
        yield from self._checks()

    def sheets(self) -> dict[str, Sheet]:
        return {"cells.csv": [*self._cell_lines()], "differences.csv": [*self._difference_lines()]}

    def _sides(self) -> Sides:
        """By the judge that has read the most rows. Recognition comes first among equals."""
        read = {judge: self._judges.read(judge) for judge in self._judges.models}
        judge = max(read, key=lambda e: (len(read[e]), not is_distance(e)), default="")
        own = read.get(judge, {})
        cost = "bits" if all(_mean(row, "bits") is not None for row in own) else "pixels"
        rows = {row: (_mean(row, cost) or 0, far) for row, far in own.items()}
        return Sides(cost, judge, rows, bool(judge) and is_distance(judge))

    def _readability(self) -> Iterator[Block]:
        if not (judges := [judge for judge, front in self._fronts.items() if front]):
            return
        yield Heading("Accuracy and the judges")
        models = "; ".join(f"{judge}: {self._judges.models[judge]}" for judge in judges)
        yield (
            f"A judge reads the final sketches of the first {self.folder.judged} questions "
            f"({models}). A row that it has not read is absent from its tables. No judge stands in "
            "for people: each foretells only weakly which sketches they recognise."
        )
        if any(map(is_distance, judges)):
            yield (
                "A distance runs from the sketch to the reference drawing, and lower is nearer. "
                "It rewards looking like a drawing, and does not show that the sketch is of this "
                "picture."
            )
        if not all(map(is_distance, judges)):
            yield (
                "Recognition does ask that: it is how often the sketch's own picture is preferred "
                "to another, in percent, so a sketch of anything else scores 50."
            )
        if reason := self._judges.images.too_few(FEWEST_WITHOUT_BOUNDS):
            yield f"No interval for the judges: {reason}."
        yield from charts.fronts(self._judges, self.colours)
        for judge in judges:
            lines = [self._standing(row, judge) for row in self._fronts[judge]]
            yield Table(f"Pareto front of area and {judge}", lines, self.words)
            if lines := [*self._under_ceilings(judge)]:
                yield Table(f"The best rows under ceilings on {judge}", lines, self.words)

    def _under_ceilings(self, judge: str) -> Iterator[dict[str, str]]:
        for ceiling, ranks in self._under[judge].items():
            head = {
                "ceiling": number(ceiling, decimals_for(ceiling)),
                "rows under it": str(len(ranks)),
            }
            best = [*ranks][:_SHOWN_UNDER_A_CEILING]
            lines = [{**head, "rank": span(*ranks[e]), **self._standing(e, judge)} for e in best]
            yield from lines or [head]

    def _standing(self, row: Row, judge: str) -> dict[str, str]:
        distances = self._judges.distances(row, judge)
        assert distances is not None
        score = self._judges.images.estimate(distances)
        return {
            **self.players(row),
            "note": self.note(row),
            "area": self.area(row),
            "pixels": _amount(row, "pixels"),
            "distance" if is_distance(judge) else "score": with_interval(
                score, decimals_for(abs(score["value"]))
            ),
        }

    def _feedback(self) -> Iterator[Block]:
        if not self._one_round:
            return
        yield Heading("Does feedback pay?")
        yield (
            "Each row is paired, question by question, with the same sender in one round and under "
            f"the feedback {self.folder.board.chance_feedback} (chance). A win or a loss has p "
            "below 0.05 after Holm's correction, which is the ranking's own, or for an unranked "
            "row over its column. The intervals are not corrected."
        )
        if not self.standings.ranks.no_verdict:
            yield _verdicts(self._one_round)
        yield from charts.by_feedback(self.standings, self.colours)
        if len(self.folder.grid) > 2:
            yield (
                "Ink to match is what a feedback must spend to reach one round's accuracy at a "
                "budget, as a share of what one round spends there. Under 100% is a saving."
            )
        rows = sorted(self._one_round, key=lambda row: row.names["sender"])
        lines = [*map(self._against_one_round, rows)]
        yield Table("Feedback against one round and against chance", lines, self.words)

    def _against_one_round(self, row: Row) -> dict[str, str]:
        contrast, chance = self._one_round[row], self._chance.get(row)
        cells = {**self.players(row), "note": self.note(row)}
        cells |= difference("area minus one round's", contrast)
        cells["area minus chance's"] = change(chance.area, 1) if chance else ""
        cells["vs chance"] = verdict(chance.area, VERDICTS) if chance else ""
        for budget in self.folder.grid[1:-1]:
            match = ink_to_match(row, contrast.baseline, budget)
            share = f"{match[0].strip('=')}{number(100 * match[1], 0)}%" if match else "-"
            cells[f"ink to match at {budget}"] = share
        return cells

    def _checks(self) -> Iterator[Block]:
        if not (
            rows := sorted(self.standings.checks, key=lambda r: (r.check, r.names["feedback"]))
        ):
            return
        yield Heading("Checks for a private code")
        yield (
            "These rows were played on other terms, and are unranked. Each is paired with the row "
            "of the same sender and feedback in the ranking. A sender that loses more than an "
            "untrained one leans on something private: grey levels, exact places, exact boxes, "
            "or one receiver."
        )
        lines = [
            {
                **{"check": row.check, **self.players(row), "note": self.note(row)},
                "area": self.area(row),
                **difference("area minus the plain row's", self._plain.get(row)),
                **{"bits": _amount(row, "bits"), "evidence": row.evidence},
            }
            for row in rows
        ]
        yield Table("Checks on the channel, and other rules", lines, self.words)

    def _cell_lines(self) -> Iterator[dict[str, Any]]:
        for row in [*self.standings.rows, *self.standings.checks]:
            for budget, cell in row.cells.items():
                entry = cell.entry
                line = {**self.who(row), "budget": budget, "rounds": entry.rules.rounds}
                line |= interval("accuracy", self.standings.estimate(cell.values))
                line |= {"pixels": entry.pixels, "bits": entry.bits}
                line |= {"replayed": cell.replayed, "entry": cell.file}
                for judge, distances in self._judges.of_cell(cell).items():
                    line |= interval(judge, self._judges.images.estimate(distances))
                yield line

    def _difference_lines(self) -> Iterator[dict[str, Any]]:
        families = {
            "one round": self._one_round,
            "chance": self._chance,
            "the plain row": self._plain,
        }
        pairs = ((name, *pair) for name, family in families.items() for pair in family.items())
        for against, row, contrast in pairs:
            for budget, each in [(None, contrast.area), *contrast.details.items()]:
                line: dict[str, Any] = {
                    **self.who(row),
                    "against": against,
                    "budget": budget or "area",
                }
                line |= interval("difference", vars(each))
                line |= {"p": each.p, "real": None if each.no_verdict else bool(each.sign)}
                if budget and (match := ink_to_match(row, contrast.baseline, budget)):
                    bound = {"=": "", "<": "less", ">": "more"}[match[0]]
                    line |= {"ink to match": match[1], "ink to match is": bound}
                yield line


KIND = BoardKind(IsqaFolder, IsqaPage)


def _verdicts(one_round: Mapping[Row, Contrast]) -> Table:
    """For each feedback, the senders with which it wins, loses, or does neither."""
    lines = []
    for name in sorted({row.names["feedback"] for row in one_round}):
        signs = {row: e.area.sign for row, e in one_round.items() if row.names["feedback"] == name}
        cells = {"feedback": name}
        for sign, heading in {
            1: "wins with",
            0: "not significantly different with",
            -1: "loses with",
        }.items():
            senders = sorted({row.names["sender"] for row in signs if signs[row] == sign})
            cells[heading] = ", ".join(senders) or "-"
        lines.append(cells)
    return Table("Each feedback against one round, by sender", lines, lines[0].keys())


def _mean(row: Row, name: str) -> float | None:
    """Of "pixels" or "bits"."""
    values = [getattr(cell.entry, name) for cell in row.cells.values()]
    return None if None in values else float(row.over_axis(values))


def _amount(row: Row, name: str) -> str:
    value = _mean(row, name) if row.complete else None
    return "-" if value is None else number(value, 0)
