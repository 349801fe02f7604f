"""Pairing each method with the baseline that `--baseline` names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from isqa_bench_registry.errors import InputError

from ...stats.paired import Difference, holm, paired_over_seeds
from ...store.finished import ROLES
from .study import Method, Study


@dataclass(frozen=True)
class Contrast:
    method: Method
    baseline: Method
    budget: float
    difference: Difference


def pair_up(study: Study, baseline: str) -> dict[Method, Method]:
    """Where several methods fit the name, each other gets the one that it shares the rest with."""
    terms = [each.strip() for each in baseline.split(",")]
    found = {each: _named_columns(each, terms) for each in study.methods}
    fitting = {each: named for each, named in found.items() if named is not None}
    if not fitting:
        known = "; ".join(map(study.label, study.methods))
        raise InputError(f"--baseline {baseline} names none of these methods: {known}.")
    pairs = {}
    for method in (each for each in study.methods if each not in fitting):
        near = [
            each
            for each, named in fitting.items()
            if len(fitting) == 1 or _agree(method, each, named)
        ]
        if len(near) > 1:
            raise InputError(
                f"--baseline {baseline} could be {' or '.join(map(study.label, near))}: add "
                "KEY=VALUE after a comma, or give a run's folder."
            )
        if near and near[0].cells.keys() & method.cells.keys():
            pairs[method] = near[0]
        else:
            study.notices.append(f"{study.label(method)} has no baseline at its budgets.")
    if not pairs:
        raise InputError(f"--baseline {baseline} leaves no method to compare with it.")
    return pairs


def contrasts(study: Study, pairs: dict[Method, Method], metric: str) -> list[Contrast]:
    """A metric's differences are one family of tests."""
    cells = [(m, b, budget) for m, b in pairs.items() for budget in m.cells if budget in b.cells]
    images = study.clusters(metric)
    differences = [
        paired_over_seeds(images, *(study.scores(each.cells[budget], metric) for each in both))
        for *both, budget in cells
    ]
    return [Contrast(*cell, each) for cell, each in zip(cells, holm(differences), strict=True)]


def _named_columns(method: Method, terms: Sequence[str]) -> set[str] | None:
    """The columns that the terms speak of, if the method fits them all."""
    named: set[str] = set()
    for term in terms:
        key, _, value = term.rpartition("=")
        fits = {
            name
            for name, own in method.columns.items()
            if own.lower() == value.lower() and (name == key or (not key and name in ROLES))
        }
        if not fits and not any(
            run.folder.resolve() == Path(term).resolve() for run in method.runs
        ):
            return None
        named |= fits
    return named


def _agree(method: Method, baseline: Method, named: set[str]) -> bool:
    free = {*named, "run", *(["rounds", "rules.first_share"] if "feedback" in named else [])}
    return all(
        value == baseline.columns[name]
        for name, value in method.columns.items()
        if name not in free and name.partition(".")[0] not in named
    )
