"""A report's tables, and the same figures as rows for CSV."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..document import Table
from ..figures import change, decimals_for, number, with_interval
from .baselines import Contrast
from .study import Method, Study

_BOUNDS = {"accuracy": (0, 100)}


def estimate(study: Study, method: Method, budget: float, metric: str) -> dict[str, Any]:
    """The mean over seeds, its interval over images, and the seeds' standard deviation."""
    scores = study.scores(method.cells[budget], metric)
    return {
        **study.clusters(metric).estimate(scores.mean(0), _BOUNDS.get(metric)),
        "seeds": len(scores),
        "sd": float(scores.mean(1).std(ddof=1)) if len(scores) > 1 else None,
    }


def score_rows(study: Study) -> list[dict[str, Any]]:
    return [
        {
            **method.columns,
            "budget": budget,
            "metric": metric,
            **estimate(study, method, budget, metric),
        }
        for metric in study.metrics
        for method in study.methods
        for budget in method.cells
    ]


def difference_rows(
    study: Study, metric: str, contrasts: Sequence[Contrast]
) -> list[dict[str, Any]]:
    return [
        {
            **each.method.columns,
            "budget": each.budget,
            "metric": metric,
            "baseline": study.label(each.baseline),
            **asdict(each.difference),
        }
        for each in contrasts
    ]


def scores_table(study: Study, metric: str) -> Table:
    decimals, rows = _decimals(study, metric), []
    several = any(len(cell) > 1 for each in study.methods for cell in each.cells.values())
    for method in study.methods:
        cells = _names(study, method)
        counts = {len(cell) for cell in method.cells.values()}
        cells["seeds"] = " or ".join(map(str, sorted(counts))) if several else ""
        for budget in study.budgets:
            score = estimate(study, method, budget, metric) if budget in method.cells else None
            if score and score["sd"] is not None:
                parts = (number(score[key], decimals) for key in ("value", "sd"))
                cells[str(budget)] = " \N{PLUS-MINUS SIGN} ".join(parts)
            else:
                cells[str(budget)] = with_interval(score, decimals) if score else "-"
        rows.append(cells)
    caption = f"{metric} by budget, on {_size(study, metric)}. Brackets: 95% interval over images."
    spread = " \N{PLUS-MINUS SIGN}: standard deviation over training seeds."
    return Table(caption + spread * several, rows, study.varying)


def differences_table(study: Study, metric: str, contrasts: Sequence[Contrast]) -> Table:
    decimals = _decimals(study, metric)
    budgets = sorted({each.budget for each in contrasts})
    rows: dict[Method, dict[str, str]] = {}
    for each in contrasts:
        empty = dict.fromkeys(map(str, budgets), "-")
        head = {**_names(study, each.method), "baseline": study.label(each.baseline), **empty}
        text = change(each.difference, decimals) + "*" * bool(each.difference.sign)
        rows.setdefault(each.method, head)[str(each.budget)] = text
    caption = (
        f"{metric} minus the baseline's, by budget, paired on {_size(study, metric)}. Brackets: "
        "95% interval over images, and over training seeds where there are several. *: p below "
        f"0.05 after Holm's correction for these {len(contrasts)} differences."
    )
    return Table(caption, list(rows.values()), [*study.varying, "baseline"])


def _names(study: Study, method: Method) -> dict[str, str]:
    names = {name: method.columns[name] for name in study.varying}
    if method.oracle and names.get("feedback", "oracle") != "oracle":
        names["feedback"] += " (oracle)"
    return names


def _decimals(study: Study, metric: str) -> int:
    cells = (cell for each in study.methods for cell in each.cells.values())
    return decimals_for(max(abs(study.scores(cell, metric).mean()) for cell in cells))


def _size(study: Study, metric: str) -> str:
    questions = study.scores(study.methods[0].runs[:1], metric).shape[1]
    return f"{questions:,} questions about {study.clusters(metric).count:,} images"
