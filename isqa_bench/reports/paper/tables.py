"""A report's tables, and the same figures as rows for CSV."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..document import Table
from ..figures import change, decimals_for, gaps, number, with_interval
from .baselines import Contrast
from .study import Method, Study


def estimate(study: Study, method: Method, budget: float, metric: str) -> dict[str, Any]:
    """The mean over seeds, its interval over images, and the seeds' standard deviation."""
    cell = method.cells[budget]
    scores, images = study.scores(cell, metric), study.clusters(study.answers(cell, metric))
    found = images.estimate(scores.mean(0), study.bounds(metric))
    return {
        **found,
        "no_interval": found.get("no_interval"),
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
            **({"p": None} if each.difference.no_verdict else {}),
        }
        for each in contrasts
    ]


def scores_table(study: Study, metric: str) -> Table:
    decimals, rows, bracketed = _decimals(study, metric), [], []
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
                bracketed += [(metric, score)] if score else []
            cells[str(budget)] += f" (n = {score['n']:,})" if score and study.uneven else ""
        rows.append(cells)
    caption = f"{metric} by budget, on {_size(study, metric)}. Brackets: 95% interval over images."
    spread = " \N{PLUS-MINUS SIGN}: standard deviation over training seeds."
    return Table(" ".join([caption + spread * several, *gaps(bracketed)]), rows, study.varying)


def differences_table(study: Study, metric: str, contrasts: Sequence[Contrast]) -> Table:
    decimals = _decimals(study, metric)
    budgets = sorted({each.budget for each in contrasts})
    rows: dict[Method, dict[str, str]] = {}
    for each in contrasts:
        empty = dict.fromkeys(map(str, budgets), "-")
        head = {**_names(study, each.method), "baseline": study.label(each.baseline), **empty}
        text = change(each.difference, decimals) + "*" * bool(each.difference.sign)
        text += " (no verdict)" * bool(each.difference.no_verdict)
        text += f" (n = {each.difference.n:,})" * study.uneven
        rows.setdefault(each.method, head)[str(each.budget)] = text
    paired = "the n answers to questions that both had" if study.uneven else _size(study, metric)
    caption = (
        f"{metric} minus the baseline's, by budget, paired on {paired}. Brackets: 95% interval "
        "over images, and over training seeds where there are several."
    )
    if tested := sum(not each.difference.no_verdict for each in contrasts):
        caption += f" *: p below 0.05 after Holm's correction for these {tested} differences."
    caption = " ".join([caption, *gaps((metric, each.difference) for each in contrasts)])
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
    if study.uneven:
        return "each cell's own n answers, so two cells may differ in their questions"
    answers = study.answers(study.methods[0].runs, metric)
    return f"{len(answers):,} questions about {study.clusters(answers).count:,} images"
