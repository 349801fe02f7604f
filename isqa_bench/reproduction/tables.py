"""The tables of Fig. 3's points and the paper's Table 1, with what the paper reports."""

from collections.abc import Sequence

from ..interfaces.metric import JUDGE_SUFFIX
from ..reports.document import Block, Table
from ..reports.numbers import with_interval
from ..results.rows import ResultRow
from .experiments import FEEDBACK, SENDERS, Setup, rows_where

_PAPER_CLIP_DISTANCES = (0.9077, 0.1815, 0.1193)  # its Table 1, in the order of SENDERS
_NOT_COMPARABLE = "not comparable"


def senders_blocks(setup: Setup, rows: Sequence[ResultRow]) -> list[Block]:
    """Return the points of Fig. 3's left panel, and the paper's reading of its own."""
    return [
        Table("Accuracy in percent, in one round", _by_sender(setup, rows, "accuracy", 1)),
        f"In the paper ({_NOT_COMPARABLE}): below a budget of 0.3, Pragmatic is the most accurate "
        "and Geometric the least. Above that, Geometric catches up, and Pragmatic has the lowest "
        "peak. The paper gives no table of its curves.",
    ]


def rounds_blocks(setup: Setup, rows: Sequence[ResultRow]) -> list[Block]:
    """Return the points of Fig. 3's right panel, and the paper's reading of its own."""
    lines = []
    for budget in setup.budgets:
        line = {"budget": f"{budget:g}"}
        for row in sorted(
            rows_where(rows, budget=budget), key=lambda row: str(row.flags["rounds"])
        ):
            rounds = row.flags["rounds"]
            line["1 round" if rounds == 1 else f"{rounds} rounds"] = _score(row, "accuracy", 1)
            if rounds == 2:
                line["the first of those 2"] = _score(row, "first-round", 1)
        lines.append(line)
    return [
        Table(f"PraGeo's accuracy in percent, with {FEEDBACK} under the authors' rules", lines),
        "The budget is the total ink of all rounds, and boxes are free.",
        f"In the paper ({_NOT_COMPARABLE}): two rounds beat one, most clearly at budgets from 0.05 "
        "to 0.3, and a third adds little. Its sender and receiver were trained together through "
        "the rounds, on VQA v2. A different result here does not refute it.",
    ]


def distance_blocks(setup: Setup, rows: Sequence[ResultRow]) -> list[Block]:
    """Return Table 1: each sender's distance from the reference drawing, by the judge that ran."""
    judges = (name for name in rows[0].metrics if name.endswith(JUDGE_SUFFIX))
    judge = next((name for name in judges if rows[0].metrics[name]["value"] is not None), None)
    if judge is None:
        return ["Table 1 is missing, since no judge of distance could be measured."]
    reported = dict(zip(SENDERS, map(str, _PAPER_CLIP_DISTANCES), strict=True))
    lines = [
        *_by_sender(setup, rows, judge, 3),
        {"budget": f"paper ({_NOT_COMPARABLE})", **reported},
    ]
    return [
        Table(f"Table 1: {judge}, where lower is nearer the reference drawing", lines, ["budget"]),
        f"The judge reads the first {rows[0].metrics[judge]['n']} questions. The paper's row is "
        "its CLIP distance, for other models and photos, at a budget that it does not state. Its "
        "row of human ratings needs a study: see `isqa-bench play`.",
    ]


def _by_sender(
    setup: Setup, rows: Sequence[ResultRow], metric: str, decimals: int
) -> list[dict[str, str]]:
    lines = []
    for budget in setup.budgets:
        line = {"budget": f"{budget:g}"}
        for title, sender in zip(SENDERS, setup.senders, strict=True):
            for row in rows_where(rows, sender=sender, budget=budget):
                line[title] = _score(row, metric, decimals)
        lines.append(line)
    return lines


def _score(row: ResultRow, metric: str, decimals: int) -> str:
    return with_interval(row.metrics[metric], decimals)
