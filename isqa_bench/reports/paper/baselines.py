"""Pairing each method with the baseline that `--baseline` names."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isqa_bench.stats.paired import Difference, holm, paired_over_seeds
from isqa_bench.store.latest import LATEST
from isqa_bench_registry.errors import InputError

from ..escaping import latex_text, markdown_text, one_line
from .methods import Cell, Method, Methods
from .scored import Answer


@dataclass(frozen=True)
class Contrast:
    method: Method
    baseline: Method
    position: float
    difference: Difference
    among: int  # the tests that its p is corrected for


def pair_up(gathered: Methods, baseline: str) -> dict[Method, Method]:
    """Where several methods fit the name, each other gets the one that it shares the rest with."""
    terms = [each.strip() for each in baseline.split(",")]
    found = {each: _named_columns(each, terms) for each in gathered.methods}
    fitting: dict[Method, set[str]] = {
        each: set()
        for each in gathered.methods
        if one_line(baseline)
        in _printed(gathered.label(each)) | _printed(gathered.label(each, True))
    } or {each: named for each, named in found.items() if named is not None}
    if not fitting:
        known = "; ".join(map(gathered.label, gathered.methods))
        raise InputError(f"--baseline {baseline} names none of these methods: {known}.")
    pairs = {}
    for method in (each for each in gathered.methods if each not in fitting):
        near = [
            each
            for each, named in fitting.items()
            if len(fitting) == 1 or _agree(gathered, method, each, named)
        ]
        if len(near) > 1:
            raise InputError(
                f"--baseline {baseline} could be {' or '.join(map(gathered.label, near))}: add "
                "KEY=VALUE after a comma, or give a run's folder."
            )
        if near and near[0].cells.keys() & method.cells.keys():
            pairs[method] = near[0]
        else:
            gathered.notices.append(
                f"{gathered.label(method)} has no baseline at its {gathered.axis}s."
            )
    if not pairs:
        raise InputError(f"--baseline {baseline} leaves no method to compare with it.")
    return pairs


def contrasts(gathered: Methods, pairs: dict[Method, Method], metric: str) -> list[Contrast]:
    """A metric's differences are one family of tests. Runs at several positions count once."""
    cells, differences = [], dict[tuple[Path, ...], Difference]()
    for method, baseline in pairs.items():
        for position in (each for each in method.cells if each in baseline.cells):
            both = method.cells[position], baseline.cells[position]
            if answers := _shared(gathered, both, metric):
                runs = tuple(run.folder for cell in both for run in cell)
                cells.append((method, baseline, position, runs))
                if runs not in differences:
                    own, base = (_scores_on(gathered, cell, metric, answers) for cell in both)
                    images, bounds = gathered.clusters(answers), gathered.bounds(metric)
                    differences[runs] = paired_over_seeds(images, own, base, bounds)
            else:
                gathered.notices.append(
                    f"{gathered.label(method)} shares no {gathered.words.item} with its baseline"
                    + f" at {position}" * bool(gathered.axis)
                    + "."
                )
    corrected = dict(zip(differences, holm([*differences.values()]), strict=True))
    tested = sum(not each.no_verdict for each in corrected.values())
    return [Contrast(a, b, at, corrected[runs], tested) for a, b, at, runs in cells]


def _shared(gathered: Methods, cells: Sequence[Cell], metric: str) -> list[Answer]:
    """The questions of both cells, each as often as people answered it."""
    sides = [gathered.answers(cell, metric) for cell in cells]
    ids = set.intersection(*({id for id, _ in side} for side in sides))
    return max(([each for each in side if each[0] in ids] for side in sides), key=len)


def _scores_on(
    gathered: Methods, cell: Cell, metric: str, answers: Sequence[Answer]
) -> NDArray[np.float64]:
    """[seeds, answers]. Another's answer is set against the cell's mean for that question."""
    own, scores = gathered.answers(cell, metric), gathered.scores(cell, metric)
    if own == answers:
        return scores
    places, asked = {answer: [place] for place, answer in enumerate(own)}, defaultdict(list)
    for place, (id, _) in enumerate(own):
        asked[id].append(place)
    return np.stack([scores[:, places.get(each, asked[each[0]])].mean(1) for each in answers], 1)


def _printed(label: str) -> set[str]:
    """A label as the terminal, Markdown and LaTeX have it."""
    return {one_line(label), markdown_text(label, True), latex_text(label)}


def _named_columns(method: Method, terms: Sequence[str]) -> set[str] | None:
    """The columns that the terms speak of, if the method fits them all."""
    named: set[str] = set()
    given = [(name, str(value)) for name, value in method.runs[0].result["params"].items()]
    for term in terms:
        bare = term.removesuffix(" (oracle)") if method.runs[0].result["oracle"] else term
        key, value = bare.split("=", 1) if "=" in bare else ("", bare)
        fits = {
            name
            for name, own in (*method.columns.items(), *given)
            if value.lower() in (own.lower(), own.removesuffix(LATEST).lower())
            and (
                key in (name, name.rpartition(".")[2])
                if key
                else name in (*method.runs[0].places, "pairing")
            )
        }
        folders = (folder.resolve() for run in method.runs for folder in run.folders)
        if not fits and Path(term).resolve() not in folders:
            return None
        named |= fits
    return named


def _agree(gathered: Methods, method: Method, baseline: Method, named: set[str]) -> bool:
    named = {*named, *method.runs[0].people, *baseline.runs[0].people}
    seats = (seat for seat in gathered.game.declaration.seats if seat.kind in named)
    settled = [rule for seat in seats for rule in seat.settles]
    free = {*named, "run", "pairing", *settled, *(f"rules.{rule}" for rule in settled)}
    pairings = {each.columns.get("pairing") for each in (method, baseline)} - {"", None}
    if len(pairings) > 1 and "pairing" not in named:
        return False
    return all(
        value == baseline.columns[name]
        for name, value in method.columns.items()
        if name not in free and name.partition(".")[0] not in named
    )
