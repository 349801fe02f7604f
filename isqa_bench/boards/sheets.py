"""A board's numbers in full, for CSV."""

from collections.abc import Mapping
from typing import Any

from .contrasts import Contrast, ink_to_match
from .standings import PERCENT, Row, Standings
from .tables import evidence, note

Sheet = list[dict[str, Any]]


def ranking(standings: Standings) -> Sheet:
    ranks = standings.ranks(standings.ranked)
    fronts = {judge: standings.front(judge) for judge in standings.judges}
    limited = {
        f"rank under {judge} {ceiling:.4g}": standings.ranks(rows)
        for judge in standings.judges
        for ceiling, rows in standings.under_ceilings(judge).items()
    }
    sheet = []
    for row in sorted([*standings.rows, *standings.checks], key=lambda each: not each.ranked):
        best, worst = ranks.get(row, (None, None))
        line = {"best rank": best, "worst rank": worst, **_who(row), "evidence": evidence(row)}
        if row.complete:
            line.update(_interval("area", standings.images.estimate(row.scores, PERCENT)))
            line.update({name: row.mean(name) for name in ("pixels", "bits")})
            for judge, front in fronts.items():
                line.update({judge: row.distance(judge), f"on the {judge} front": row in front})
            line.update({name: each.get(row, [None])[0] for name, each in limited.items()})
        sheet.append(line)
    return sheet


def cells(standings: Standings) -> Sheet:
    sheet = []
    for row in [*standings.rows, *standings.checks]:
        for budget, cell in row.cells.items():
            entry = cell.entry
            line = {**_who(row), "budget": budget, "rounds": entry.rules.rounds}
            line.update(_interval("accuracy", standings.images.estimate(entry.accuracy, PERCENT)))
            line.update(
                pixels=entry.pixels, bits=entry.bits, replayed=cell.replayed, entry=cell.file
            )
            for judge, distances in cell.distances.items():
                line.update(_interval(judge, standings.judged_images.estimate(distances)))
            sheet.append(line)
    return sheet


def differences(families: Mapping[str, Mapping[Row, Contrast]]) -> Sheet:
    sheet = []
    for against, contrasts in families.items():
        for row, contrast in contrasts.items():
            for budget, each in [(None, contrast.area), *contrast.at.items()]:
                line = {**_who(row), "against": against, "budget": budget or "area"}
                line.update(_interval("difference", vars(each)), p=each.p)
                line.update(real=None if each.no_verdict else bool(each.sign))
                match = ink_to_match(row, contrast.baseline, budget) if budget else None
                if match:
                    bound = {"=": "", "<": "less", ">": "more"}[match[0]]
                    line.update({"ink to match": match[1], "ink to match is": bound})
                sheet.append(line)
    return sheet


def _who(row: Row) -> dict[str, Any]:
    return {**row.names, "check": row.check, "note": note(row)}


def _interval(name: str, score: Mapping[str, Any]) -> dict[str, Any]:
    return {name: score["value"], f"{name} low": score["low"], f"{name} high": score["high"]}
