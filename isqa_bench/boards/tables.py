"""A board's tables, as people read them."""

from collections.abc import Mapping
from statistics import fmean

from ..reports.document import Table
from ..reports.figures import change, decimals_for, number, p_value, verdict, with_interval
from ..stats.paired import Key, Ranks
from .contrasts import Contrast, ink_to_match
from .standings import PERCENT, Row, Standings

_WORDS = ("check", "sender", "receiver", "feedback", "note", "evidence", "verdict", "vs chance")
VERDICTS = {1: "wins", -1: "loses", 0: "tie"}
_SHOWN_UNDER_A_CEILING = 5
EXPECTED_JUDGE = "clip-distance"  # the paper's: its column stands even when empty


def note(row: Row) -> str:
    entry = row.entry
    if entry.marked("unlimited"):
        return "ceiling"
    kind = "oracle" if entry.oracle else "control" if entry.marked("control") else ""
    return ", ".join(filter(None, [kind, "" if row.complete else "lacks a budget"]))


def evidence(row: Row) -> str:
    return "replayed" if all(cell.replayed for cell in row.cells.values()) else "self-reported"


def ranking(standings: Standings) -> Table:
    ranks = standings.ranks(standings.ranked)
    rows = []
    for row in sorted(standings.rows, key=lambda each: not each.ranked):
        cells = {
            "rank": span(*ranks[row]) if row.ranked else "-",
            **_players(standings, row),
            "note": note(row),
            "area": _area(standings, row),
        }
        if len(standings.folder.budgets) > 1:
            for budget in standings.folder.budgets:
                cell = row.cells.get(budget)
                cells[f"at {budget}"] = number(fmean(cell.entry.accuracy), 1) if cell else "-"
        cells.update({name: _amount(row, name) for name in ("pixels", "bits")})
        for judge in dict.fromkeys([*standings.judges, EXPECTED_JUDGE]):
            cells[judge] = _distance(row, judge)
        rows.append({**cells, "evidence": evidence(row)})
    return Table("Ranking", rows, _WORDS)


def front(standings: Standings, judge: str) -> Table:
    rows = [_standing(standings, row, judge) for row in standings.front(judge)]
    return Table(f"Pareto front of area and {judge}", rows, _WORDS)


def under_ceilings(standings: Standings, judge: str) -> Table:
    rows = []
    for ceiling, under in standings.under_ceilings(judge).items():
        ranks = standings.ranks(under)
        head = {"ceiling": number(ceiling, decimals_for(ceiling)), "rows under it": str(len(under))}
        rows += [
            {**head, "rank": span(*ranks[row]), **_standing(standings, row, judge)}
            for row in under[:_SHOWN_UNDER_A_CEILING]
        ] or [head]
    return Table(f"The best rows under ceilings on {judge}", rows, _WORDS)


def feedback(
    standings: Standings, one_round: dict[Row, Contrast], chance: dict[Row, Contrast]
) -> Table:
    rows = []
    for row, contrast in sorted(one_round.items(), key=lambda each: each[0].names["sender"]):
        cells = {**_players(standings, row), "note": note(row)}
        cells.update(_difference("area minus one round's", contrast))
        other = chance.get(row)
        cells["area minus chance's"] = change(other.area, 1) if other else ""
        cells["vs chance"] = verdict(other.area, VERDICTS) if other else ""
        for budget in standings.folder.budgets[1:-1]:
            match = ink_to_match(row, contrast.baseline, budget)
            share = f"{match[0].strip('=')}{number(100 * match[1], 0)}%" if match else "-"
            cells[f"ink to match at {budget}"] = share
        rows.append(cells)
    return Table("Feedback against one round and against chance", rows, _WORDS)


def checks(standings: Standings, contrasts: dict[Row, Contrast]) -> Table:
    rows = []
    for row in sorted(standings.checks, key=lambda r: (r.check, r.names["feedback"])):
        cells = {"check": row.check, **_players(standings, row), "note": note(row)}
        cells["area"] = _area(standings, row)
        cells.update(_difference("area minus the plain row's", contrasts.get(row)))
        rows.append({**cells, "bits": _amount(row, "bits"), "evidence": evidence(row)})
    return Table("Checks on the channel, and other rules", rows, _WORDS)


def verdicts(one_round: dict[Row, Contrast]) -> Table:
    """For each feedback, the senders with which it wins, ties and loses."""
    rows = []
    for name in sorted({row.names["feedback"] for row in one_round}):
        own = {
            row: each.area.sign for row, each in one_round.items() if row.names["feedback"] == name
        }
        cells = {"feedback": name}
        for sign, heading in {1: "wins with", 0: "ties with", -1: "loses with"}.items():
            senders = sorted({r.names["sender"] for r in own if own[r] == sign})
            cells[heading] = ", ".join(senders) or "-"
        rows.append(cells)
    return Table("Each feedback against one round, by sender", rows, rows[0].keys())


def _players(standings: Standings, row: Row) -> dict[str, str]:
    """The receiver is left out where the board has only one."""
    several = len({each.names["receiver"] for each in standings.rows}) != 1
    return {role: name for role, name in row.names.items() if several or role != "receiver"}


def _standing(standings: Standings, row: Row, judge: str) -> dict[str, str]:
    distances = row.distances(judge)
    assert distances is not None
    score = standings.judged_images.estimate(distances)
    return {
        **_players(standings, row),
        "note": note(row),
        "area": _area(standings, row),
        "pixels": _amount(row, "pixels"),
        "distance": with_interval(score, decimals_for(abs(score["value"]))),
    }


def _difference(heading: str, contrast: Contrast | None) -> dict[str, str]:
    if contrast is None:
        return {heading: "-", "p": "", "verdict": ""}
    area = contrast.area
    p = "-" if area.no_verdict else p_value(area.p)
    return {heading: change(area, 1), "p": p, "verdict": verdict(area, VERDICTS)}


def first_against_second(ranks: Ranks[Key], names: Mapping[Key, str], decimals: int) -> list[str]:
    """A sentence on the first two of these rows, if there are two."""
    if len(names) < 2:
        return []
    if ranks.no_verdict:
        return [f"No verdict on any two rows: {ranks.no_verdict}. The ranks are open, not tied."]
    first, second, *_ = names
    lead = ranks.difference(first, second)
    return [
        f"The first row ({names[first]}) {'beats' if lead.sign else 'ties with'} the second "
        f"({names[second]}): {change(lead, decimals)}, p {p_value(lead.p)}."
    ]


def span(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}\N{EN DASH}{worst}"


def _area(standings: Standings, row: Row) -> str:
    return with_interval(standings.images.estimate(row.scores, PERCENT), 1) if row.complete else "-"


def _amount(row: Row, name: str) -> str:
    value = row.mean(name) if row.complete else None
    return "-" if value is None else number(value, 0)


def _distance(row: Row, judge: str) -> str:
    value = row.distance(judge) if row.complete else None
    return "-" if value is None else number(value, 3)
