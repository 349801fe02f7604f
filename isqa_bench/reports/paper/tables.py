"""A report's tables, and the same figures as rows for CSV."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from isqa_bench.store.finished import SEEN, SEEN_NOTE

from ..document import Bold, Table
from ..numbers import change, counted, decimals_for, gaps, number, with_interval
from .baselines import Contrast
from .methods import Method, Methods, by_seed


def estimate(
    gathered: Methods, method: Method, position: float, metric: str, group: str = ""
) -> dict[str, Any]:
    """The mean over seeds, its interval over images, and the seeds' standard deviation."""
    cell = method.cells[position]
    scores, answers = gathered.scores(cell, metric), gathered.answers(cell, metric)
    if group:
        places = [n for n, each in enumerate(answers) if each in cell[0].groups[metric][group]]
        scores, answers = scores[:, places], [answers[each] for each in places]
    found = gathered.clusters(answers).estimate(scores.mean(0), gathered.bounds(metric))
    return {
        **found,
        "no_interval": found.get("no_interval"),
        "seeds": len(scores),
        "sd": float(scores.mean(1).std(ddof=1)) if len(scores) > 1 else None,
    }


def _groups(gathered: Methods, method: Method, position: float, metric: str) -> list[str]:
    """Such as the answer types, of which the cell has any answers."""
    cell = method.cells[position]
    answers, groups = gathered.answers(cell, metric), cell[0].groups[metric].items()
    return sorted(name for name, own in groups if name and not own.isdisjoint(answers))


def group_rows(gathered: Methods, metric: str) -> list[dict[str, Any]]:
    return [
        {**method.columns, **gathered.x.at(position), "metric": metric, "group": group}
        | estimate(gathered, method, position, metric, group)
        for method in gathered.methods
        for position in method.cells
        for group in _groups(gathered, method, position, metric)
    ]


def _columns(gathered: Methods, method: Method) -> dict[str, str | bool]:
    if not any(each.has_seen_the_data for each in gathered.methods):
        return {**method.columns}
    return {**method.columns, "trained_on_these_photos": method.has_seen_the_data}


def score_rows(gathered: Methods) -> list[dict[str, Any]]:
    return [
        {
            **_columns(gathered, method),
            **gathered.x.at(position),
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
            **_columns(gathered, each.method),
            **gathered.x.at(each.position),
            "metric": metric,
            "baseline": gathered.label(each.baseline),
            **asdict(each.difference),
            **({"p": None} if each.difference.no_verdict else {}),
        }
        for each in contrasts
    ]


def scores_table(gathered: Methods, metric: str) -> Table:
    rows = {method: _names(gathered, method) for method in gathered.methods}
    several = any(
        len(by_seed(cell)) > 1 for each in gathered.methods for cell in each.cells.values()
    )
    for method, cells in rows.items():
        counts = {len(by_seed(cell)) for cell in method.cells.values()}
        cells["seeds"] = " or ".join(map(str, sorted(counts))) if several else ""
    found: list[dict[str, Any]] = []
    for position in gathered.positions:
        having = (each for each in gathered.methods if position in each.cells)
        scores = {each: estimate(gathered, each, position, metric) for each in having}
        texts = _column(gathered, metric, scores)
        for method, cells in rows.items():
            cells[gathered.heading(position, metric)] = texts.get(method, "-")
        found += scores.values()
    about = f"{gathered.shown(metric)}{_by(gathered)}"
    return _table(gathered, metric, about, [*rows.values()], found)


def groups_table(gathered: Methods, metric: str) -> Table:
    """A block of rows for each position, and a column for each group."""
    lines: list[dict[str, str]] = []
    found: list[dict[str, Any]] = []
    for position in gathered.positions:
        methods = [each for each in gathered.methods if position in each.cells]
        place = {gathered.shown(gathered.axis): gathered.x.ticks[position]} if gathered.axis else {}
        rows = {method: place | _names(gathered, method) for method in methods}
        groups = {each: ["", *_groups(gathered, each, position, metric)] for each in methods}
        for group in sorted({name for own in groups.values() for name in own}):
            having = (each for each in methods if group in groups[each])
            scores = {each: estimate(gathered, each, position, metric, group) for each in having}
            texts = _column(gathered, metric, scores)
            for method, cells in rows.items():
                cells[gathered.shown(group) or "all"] = texts.get(method, "-")
            found += scores.values()
        lines += rows.values()
    about = f"{gathered.shown(metric)} for each type of {gathered.words.item}"
    return _table(gathered, metric, about, lines, found)


def _column(
    gathered: Methods, metric: str, scores: Mapping[Method, dict[str, Any]]
) -> dict[Method, str]:
    """The best, as it is printed, is bold. Only rivals compete for that."""
    decimals, texts = _decimals(gathered, metric), {}
    for method, score in scores.items():
        texts[method] = with_interval(score, decimals)
        if score["sd"] is not None:
            parts = (number(score[key], decimals) for key in ("value", "sd"))
            texts[method] = " \N{PLUS-MINUS SIGN} ".join(parts)
        texts[method] += f" (n = {score['n']:,})" * gathered.uneven
    merits = {
        method: gathered.better(metric) * float(number(score["value"], decimals))
        for method, score in scores.items()
        if method.is_rival
    }
    if len({*merits.values()}) > 1:
        texts |= {m: Bold(texts[m]) for m, e in merits.items() if e == max(merits.values())}
    return texts


def _table(
    gathered: Methods,
    metric: str,
    about: str,
    rows: list[dict[str, str]],
    scores: Sequence[dict[str, Any]],
) -> Table:
    units, best = gathered.words.units, "highest" if gathered.better(metric) > 0 else "lowest"
    caption = [f"{about}, on {_size(gathered, metric)}. Brackets: 95% interval over {units}."]
    if any(each["sd"] is not None for each in scores):
        caption.append("\N{PLUS-MINUS SIGN}: standard deviation over training seeds.")
    if any(isinstance(cell, Bold) for row in rows for cell in row.values()):
        caption.append(f"Bold: the {best} mean, whether or not its lead is significant.")
    caption += gaps((metric, each) for each in scores if each["sd"] is None)
    return Table(" ".join(caption), rows, [*map(gathered.shown, gathered.varying)])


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
        f"{gathered.shown(metric)} minus the baseline's{_by(gathered, ',')}, paired on {paired}. "
        f"Brackets: 95% interval over {gathered.words.units}, and over training seeds where there "
        "are several."
    )
    if tested := contrasts[0].among:
        caption += f" *: p below 0.05 after Holm's correction for {counted(tested, 'difference')}."
    caption = " ".join([caption, *gaps((metric, each.difference) for each in contrasts)])
    return Table(caption, list(rows.values()), [*map(gathered.shown, gathered.varying), "baseline"])


def _by(gathered: Methods, comma: str = "") -> str:
    return f"{comma} by {gathered.shown(gathered.axis)}" if gathered.axis else ""


def _names(gathered: Methods, method: Method) -> dict[str, str]:
    seen = {e for run in method.runs for e, marks in run.result["marks"].items() if SEEN in marks}
    if seen.difference(gathered.varying):  # that agent is in every row, and has no column
        seen.add(gathered.varying[-1])
    return {
        gathered.shown(name): gathered.shown(method.columns[name])
        + " (oracle)" * (name == method.oracle)
        + f" ({SEEN_NOTE})" * (name in seen)
        for name in gathered.varying
    }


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
