"""The columns and sections of an ISQA board: on judges, on feedback and on private codes."""

import shlex
from collections.abc import Iterator, Mapping
from typing import cast

from isqa_bench.boards.folder import BoardFolder
from isqa_bench.boards.kinds import BoardKind
from isqa_bench.boards.page import BoardPage, TradeOff, interval_columns
from isqa_bench.boards.ranking import ColumnHelp, rank_range
from isqa_bench.boards.standings import Contrast, Row
from isqa_bench.reports.document import Block, Heading, Table
from isqa_bench.reports.escaping import CsvRow
from isqa_bench.reports.numbers import decimals_for, number, with_interval
from isqa_bench.results.comparison import SIGNIFICANCE, VERDICTS, verdict
from isqa_bench.stats.clusters import FEWEST_WITHOUT_BOUNDS

from . import charts
from .adapter import IsqaAdapter, IsqaOptions
from .contrasts import ablations_against_ranked, against_chance, against_one_round, ink_to_match
from .judges import Judges, is_distance

_COSTS = ("pixels", "bits")
_ROWS_UNDER_A_CEILING = 5
_SHARED_MODEL = "\N{DAGGER}"
_PAPERS_JUDGE = "clip-distance"  # its column is shown even if it is empty


class IsqaPage(BoardPage):
    """The pages of an ISQA board."""

    plots = ("senders.svg", "feedback.svg", "pareto.svg", "triangle.svg")
    picture_legend = (
        "A question's true answer is in brackets. A sketch's caption gives the receiver's answer "
        "in each round, and an orange box shows where it asked for more detail."
    )

    def __init__(self, folder: BoardFolder) -> None:
        super().__init__(folder)
        standings, self._options = self.standings, cast(IsqaOptions, folder.adapter.options)
        self.text_columns.add("vs chance")
        self._receivers = sorted({row.names["receiver"] for row in standings.rows})
        self._one_round = against_one_round(standings)
        self._chance = against_chance(standings, self._options.chance_feedback)
        self._ablated = ablations_against_ranked(standings)
        judges = self._judges = Judges(standings, self._options.ceilings)
        self._fronts = {judge: judges.front(judge) for judge in judges.models}
        self._ranks_under_ceilings = {
            (judge, ceiling): standings.ranks(rows)
            for judge in judges.models
            for ceiling, rows in judges.under_ceilings(judge).items()
        }

    def agent_cells(self, row: Row) -> dict[str, str]:
        """Return a row's names, without the receiver if the board has only one."""
        hidden = "receiver" if len(self._receivers) == 1 else None
        return {role: name for role, name in self.display_names(row).items() if role != hidden}

    def extra_cells(self, row: Row) -> dict[str, str]:
        cells = {name: _cost_text(row, name) for name in _COSTS}
        for judge in dict.fromkeys([*self._judges.models, _PAPERS_JUDGE]):
            cells[judge] = "-"
            if (mean := self._judges.mean(row, judge)) is not None:
                mark = _SHARED_MODEL if self._judges.shares_model(row, judge) else ""
                cells[judge] = number(mean, 3 if is_distance(judge) else 1) + mark
        return cells

    def extra_values(self, row: Row) -> CsvRow:
        values: CsvRow = {name: _mean_cost(row, name) for name in _COSTS}
        for judge, front in self._fronts.items():
            values[judge] = self._judges.mean(row, judge)
            values[f"on the {judge} front"] = row in front
        for (judge, ceiling), ranks in self._ranks_under_ceilings.items():
            values[f"rank under {judge} {ceiling:.4g}"] = ranks[row][0] if row in ranks else None
        return values

    def score_phrase(self, row: Row) -> str:
        return f"{self.score_with_unit(row.score)} of the questions answered correctly"

    def score_help(self) -> str:
        text = (
            "The score is the accuracy averaged over the budgets on a log scale, with its 95% "
            "interval. Pixels, bits and the judges' scores are averaged in the same way. An oracle "
            "sees the truth, and the ceiling has no budget, so neither is ranked. Nor is a row "
            "that was not played at every budget."
        )
        rows, judges = self.standings.rows, self._judges
        if any(judges.shares_model(row, judge) for row in rows for judge in judges.models):
            text += (
                f" {_SHARED_MODEL} marks a judge that shares its pretrained model with an agent of "
                "that row, and so is not independent of it."
            )
        return text

    def column_help(self, column: str) -> ColumnHelp | None:
        if column == "pixels":
            text = "The mean number of pixels sent in an episode. Each feedback box counts as five."
            return ColumnHelp(text, lower_is_better=True)
        return super().column_help(column)

    def setting(self) -> str:
        text = (
            f"{len(self.folder.questions.ids):,} questions about {self.standings.clusters.count:,} "
            f"images. Budgets: {', '.join(map(str, self.grid))} of the pixels, in one round "
            f"or {self._options.rounds}, with boxes paid from the same total."
        )
        return f"{text} Receiver: {self._receivers[0]}." if len(self._receivers) == 1 else text

    def run_options(self) -> list[str]:
        metrics = ",".join(dict.fromkeys(judge.split()[0] for judge in self._judges.models))
        return [f"--metric {shlex.quote(metrics)}"] if metrics else []

    def sections(self) -> Iterator[Block]:
        yield from self.trade_off_section(self._trade_off())
        if curves := charts.by_sender(self):
            yield Heading("Accuracy at each budget")
            yield from curves
        yield from self._judges_section()
        yield from self._feedback_section()
        yield from self._ablations_section()

    def csv_files(self) -> dict[str, list[CsvRow]]:
        return {"cells.csv": [*self._cell_rows()], "differences.csv": [*self._difference_rows()]}

    def _trade_off(self) -> TradeOff:
        """Use the judge that has read the most rows, and among equals recognition."""
        means = {judge: self._judges.ranked_means(judge) for judge in self._judges.models}
        judge = max(means, key=lambda name: (len(means[name]), not is_distance(name)), default="")
        judged = means.get(judge, {})
        cost = "bits" if all(_mean_cost(row, "bits") is not None for row in judged) else "pixels"
        rows = {row: (_mean_cost(row, cost) or 0, mean) for row, mean in judged.items()}
        return TradeOff(cost, judge, rows, bool(judge) and is_distance(judge))

    def _judges_section(self) -> Iterator[Block]:
        if not (judges := [judge for judge, front in self._fronts.items() if front]):
            return
        yield Heading("Accuracy and the judges")
        models = "; ".join(f"{judge}: {self._judges.models[judge]}" for judge in judges)
        yield (
            f"A judge reads the final sketches of the first {self.folder.adapter.judged} questions "
            f"({models}). Rows that it has not scored are left out of its tables. Each judge "
            "only weakly predicts which sketches people recognise."
        )
        if any(map(is_distance, judges)):
            yield (
                "A distance compares the sketch with a reference drawing, and lower is closer. It "
                "rewards looking like a drawing, but does not show that the sketch depicts the "
                "right image."
            )
        if not all(map(is_distance, judges)):
            yield (
                "Recognition is how often a sketch is matched to its own image in preference to "
                "another, in percent. Chance is 50."
            )
        if reason := self._judges.clusters.too_few(FEWEST_WITHOUT_BOUNDS):
            yield f"No interval for the judges: {reason}."
        yield from charts.pareto_fronts(self, self._judges)
        for judge in judges:
            lines = [self._judged_cells(row, judge) for row in self._fronts[judge]]
            yield Table(
                f"Pareto front of {self.score_column} and {judge}", lines, self.text_columns
            )
            if lines := [*self._ceiling_lines(judge)]:
                yield Table(f"The best rows within a limit on {judge}", lines, self.text_columns)

    def _ceiling_lines(self, judge: str) -> Iterator[dict[str, str]]:
        for (name, ceiling), ranks in self._ranks_under_ceilings.items():
            if name != judge:
                continue
            head = {
                "limit": number(ceiling, decimals_for(ceiling)),
                "rows within it": str(len(ranks)),
            }
            if not ranks:
                yield head
            for row in [*ranks][:_ROWS_UNDER_A_CEILING]:
                yield {
                    **head,
                    "rank range": rank_range(*ranks[row]),
                    **self._judged_cells(row, judge),
                }

    def _judged_cells(self, row: Row, judge: str) -> dict[str, str]:
        score = self._judges.clusters.estimate(self._judges.values(row, judge))
        column = "distance" if is_distance(judge) else "score"
        return {
            **self.head_cells(row),
            self.score_column: self.score_text(row),
            "pixels": _cost_text(row, "pixels"),
            column: with_interval(score, decimals_for(abs(score["value"]))),
        }

    def _feedback_section(self) -> Iterator[Block]:
        if not self._one_round:
            return
        yield Heading("Does feedback help?")
        yield (
            "Each row is compared, question by question, with the same sender in one round, and "
            f"with the feedback {self._options.chance_feedback} as a chance baseline. A "
            f"significant difference has {SIGNIFICANCE}. The correction covers the whole ranking, "
            "or for an unranked row its column. The intervals are not corrected."
        )
        if not self.standings.ranks.no_verdict:
            yield _verdicts_by_sender(self._one_round)
        yield from charts.by_feedback(self)
        if len(self.grid) > 2:
            yield (
                "Ink to match is the number of pixels that a team with feedback needs to reach the "
                "accuracy of one round, as a percentage of what one round uses. Under 100% is a "
                "saving. It is interpolated linearly in log pixels, so it has no interval, and < "
                "or > means that the match lies outside the board's budgets."
            )
        rows = sorted(self._one_round, key=lambda row: row.names["sender"])
        lines = [*map(self._feedback_cells, rows)]
        yield Table("Feedback against one round and against chance", lines, self.text_columns)

    def _feedback_cells(self, row: Row) -> dict[str, str]:
        one_round, chance = self._one_round[row], self._chance.get(row)
        cells = self.head_cells(row) | self.contrast_cells("gain over one round", one_round)
        cells["gain over chance"] = self.estimate_text(chance.score) if chance else ""
        cells["vs chance"] = verdict(chance.score) if chance else ""
        for budget in self.grid[1:-1]:
            match = ink_to_match(row, one_round.baseline, budget)
            share = f"{match[0].strip('=')}{number(100 * match[1], 0)}%" if match else "-"
            cells[f"ink to match at budget {budget}"] = share
        return cells

    def _ablations_section(self) -> Iterator[Block]:
        rows = sorted(
            self.standings.ablations, key=lambda row: (row.ablation, row.names["feedback"])
        )
        if not rows:
            return
        yield Heading("Ablations: is there a private code?")
        yield (
            "These rows were played under other rules, and are unranked. Each is paired with the "
            "ranked row of the same sender and feedback. A sender that loses more than an "
            "untrained one does may be using a private code, which depends on exact grey levels, "
            "positions or boxes, or on one receiver."
        )
        lines = [
            {
                "ablation": row.ablation,
                **self.head_cells(row),
                self.score_column: self.score_text(row),
            }
            | self.contrast_cells("change from the ranked row", self._ablated.get(row))
            | {"bits": _cost_text(row, "bits"), "evidence": row.evidence}
            for row in rows
        ]
        yield Table("Ablations of the channel, and other rules", lines, self.text_columns)

    def _cell_rows(self) -> Iterator[CsvRow]:
        for row in [*self.standings.rows, *self.standings.ablations]:
            for budget, cell in row.cells.items():
                costs = {name: summary.value for name, summary in cell.entry.summaries.items()}
                line: CsvRow = {**self.csv_head(row), "budget": budget}
                line["rounds"] = cell.entry.rules["rounds"]
                line |= interval_columns("accuracy", self.standings.cell_estimate(cell))
                line |= {name: costs.get(name) for name in _COSTS}
                line |= {"replayed": cell.replayed, "entry": cell.file}
                for judge, values in self._judges.cell_values(cell).items():
                    line |= interval_columns(judge, self._judges.clusters.estimate(values))
                yield line

    def _difference_rows(self) -> Iterator[CsvRow]:
        families = {
            "one round": self._one_round,
            "chance": self._chance,
            "the plain row": self._ablated,
        }
        for against, family in families.items():
            for row, contrast in family.items():
                for line in _contrast_rows(row, contrast):
                    yield {**self.csv_head(row), "against": against, **line}


KIND = BoardKind(IsqaAdapter, IsqaPage)


def _contrast_rows(row: Row, contrast: Contrast) -> Iterator[CsvRow]:
    """Yield a contrast's rows of differences.csv: the overall one, and one for each budget."""
    for budget in (None, *row.cells):
        difference = contrast.score if budget is None else contrast.details[budget]
        line: CsvRow = {"budget": budget or "area"}
        line |= interval_columns("difference", vars(difference))
        line |= {
            "p": difference.p,
            "real": None if difference.no_verdict else bool(difference.sign),
        }
        if budget and (match := ink_to_match(row, contrast.baseline, budget)):
            bound = {"=": "", "<": "less", ">": "more"}[match[0]]
            line |= {"ink to match": match[1], "ink to match is": bound}
        yield line


def _verdicts_by_sender(one_round: Mapping[Row, Contrast]) -> Table:
    """Return a table that lists, for each feedback and each verdict, the senders that have it."""
    senders: dict[str, dict[int, set[str]]] = {}
    for row, contrast in one_round.items():
        by_sign = senders.setdefault(row.names["feedback"], {sign: set() for sign in VERDICTS})
        by_sign[contrast.score.sign].add(row.names["sender"])
    lines = [
        {"feedback": feedback}
        | {f"{VERDICTS[sign]} with": ", ".join(sorted(by_sign[sign])) or "-" for sign in by_sign}
        for feedback, by_sign in sorted(senders.items())
    ]
    return Table("Each feedback against one round, by sender", lines, lines[0].keys())


def _mean_cost(row: Row, name: str) -> float | None:
    """Return a row's "pixels" or "bits", averaged over log budget, if all its entries have it."""
    summaries = [cell.entry.summaries for cell in row.cells.values()]
    if not all(name in summary for summary in summaries):
        return None
    return float(row.mean_over_axis(summary[name].value for summary in summaries))


def _cost_text(row: Row, name: str) -> str:
    mean = _mean_cost(row, name) if row.complete else None
    return "-" if mean is None else number(mean, 0)
