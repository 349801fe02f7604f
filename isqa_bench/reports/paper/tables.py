"""A report's tables, and the same figures as rows for CSV."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..document import Table
from ..numbers import change, counted, decimals_for, gaps, number, with_interval
from .baselines import Contrast
from .methods import Method, Methods


def estimate(gathered: Methods, method: Method, position: float, metric: str) -> dict[str, Any]:
    """The mean over seeds, its interval over images, and the seeds' standard deviation."""
    cell = method.cells[position]
    scores, images = (
        gathered.scores(cell, metric),
        gathered.clusters(gathered.answers(cell, metric)),
    )
    found = images.estimate(scores.mean(0), gathered.bounds(metric))
    return {
        **found,
        "no_interval": found.get("no_interval"),
        "seeds": len(scores),
        "sd": float(scores.mean(1).std(ddof=1)) if len(scores) > 1 else None,
    }


def score_rows(gathered: Methods) -> list[dict[str, Any]]:
    return [
        {
            **method.columns,
            **gathered.at(position),
            "metric": metric,
            **estimate(gathered, method, position, metric),
        }
        for metric in gathered.metrics
        for method in gathered.methods
        for position in method.cells
    ]


def difference_rows(
    gathered: Methods, metric: str, contrasts: Sequence[Contrast]
) -> list[dict[str, Any]]:
    return [
        {
            **each.method.columns,
            **gathered.at(each.position),
            "metric": metric,
            "baseline": gathered.label(each.baseline),
            **asdict(each.difference),
            **({"p": None} if each.difference.no_verdict else {}),
        }
        for each in contrasts
    ]


def scores_table(gathered: Methods, metric: str) -> Table:
    decimals, rows, bracketed = _decimals(gathered, metric), [], []
    several = any(len(cell) > 1 for each in gathered.methods for cell in each.cells.values())
    for method in gathered.methods:
        cells = _names(gathered, method)
        counts = {len(cell) for cell in method.cells.values()}
        cells["seeds"] = " or ".join(map(str, sorted(counts))) if several else ""
        for position in gathered.positions:
            heading = gathered.heading(position, metric)
            score = (
                estimate(gathered, method, position, metric) if position in method.cells else None
            )
            if score and score["sd"] is not None:
                parts = (number(score[key], decimals) for key in ("value", "sd"))
                cells[heading] = " \N{PLUS-MINUS SIGN} ".join(parts)
            else:
                cells[heading] = with_interval(score, decimals) if score else "-"
                bracketed += [(metric, score)] if score else []
            cells[heading] += f" (n = {score['n']:,})" if score and gathered.uneven else ""
        rows.append(cells)
    caption = (
        f"{metric}{_by(gathered)}, on {_size(gathered, metric)}. Brackets: 95% interval over "
        f"{gathered.words.units}."
    )
    spread = " \N{PLUS-MINUS SIGN}: standard deviation over training seeds."
    return Table(" ".join([caption + spread * several, *gaps(bracketed)]), rows, gathered.varying)


def differences_table(gathered: Methods, metric: str, contrasts: Sequence[Contrast]) -> Table:
    decimals = _decimals(gathered, metric)
    positions = sorted({each.position for each in contrasts})
    rows: dict[Method, dict[str, str]] = {}
    for each in contrasts:
        empty = {gathered.heading(position, metric): "-" for position in positions}
        head = {**_names(gathered, each.method), "baseline": gathered.label(each.baseline), **empty}
        text = change(each.difference, decimals) + "*" * bool(each.difference.sign)
        text += " (no verdict)" * bool(each.difference.no_verdict)
        text += f" (n = {each.difference.n:,})" * gathered.uneven
        rows.setdefault(each.method, head)[gathered.heading(each.position, metric)] = text
    paired = (
        "the n answers to questions that both had" if gathered.uneven else _size(gathered, metric)
    )
    caption = (
        f"{metric} minus the baseline's{_by(gathered, ',')}, paired on {paired}. Brackets: 95% "
        f"interval over {gathered.words.units}, and over training seeds where there are several."
    )
    if tested := sum(not each.difference.no_verdict for each in contrasts):
        caption += f" *: p below 0.05 after Holm's correction for {counted(tested, 'difference')}."
    caption = " ".join([caption, *gaps((metric, each.difference) for each in contrasts)])
    return Table(caption, list(rows.values()), [*gathered.varying, "baseline"])


def _by(gathered: Methods, comma: str = "") -> str:
    return f"{comma} by {gathered.axis}" if gathered.axis else ""


def _names(gathered: Methods, method: Method) -> dict[str, str]:
    names = {name: method.columns[name] for name in gathered.varying}
    if method.oracle in names:
        names[str(method.oracle)] += " (oracle)"
    return names


def _decimals(gathered: Methods, metric: str) -> int:
    cells = (cell for each in gathered.methods for cell in each.cells.values())
    return decimals_for(max(abs(gathered.scores(cell, metric).mean()) for cell in cells))


def _size(gathered: Methods, metric: str) -> str:
    if gathered.uneven:
        return "each cell's own n answers, so two cells may differ in their questions"
    answers = gathered.answers(gathered.methods[0].runs, metric)
    words, units = gathered.words, gathered.clusters(answers).count
    about = f" about {units:,} {words.units}" * (units < len(answers) or words.unit != words.item)
    return f"{len(answers):,} {words.item}s{about}"
