"""Find the row that a user names on the command line."""

import shlex
from collections.abc import Sequence

from isqa_bench_registry.errors import InputError

from .ranking import RankingTable
from .standings import Row, Standings

_SUGGESTED_ROWS = 5


def find_row(table: RankingTable, query: str) -> Row:
    """Return the complete row with this label, or with all the names or words in a comma list.

    A setting counts as a word of its agent's name. A row is preferred to its ablations.
    """
    standings = table.standings
    labelled = [row for row in standings.complete_rows if query.strip() in _labels(table, row)]
    if len(labelled) == 1:
        return labelled[0]
    wanted = [name.strip() for name in query.split(",")]
    names = {row: _row_names(row) for row in standings.complete_rows}
    if not any(_contains(row_names, wanted) for row_names in names.values()):
        wanted = " ".join(wanted).split()
        names = {row: " ".join(row_names).split() for row, row_names in names.items()}
    matches = [row for row in names if _contains(names[row], wanted)]
    matches = [row for row in matches if not row.ablation] or matches
    # A name such as "random" may fill two roles, so the order can decide.
    matches = [row for row in matches if _contains_in_order(names[row], wanted)] or matches
    if len(matches) != 1:
        raise _ambiguous(standings, query, matches)
    return matches[0]


def _labels(table: RankingTable, row: Row) -> set[str]:
    """Return the ways in which the pages write a row's name."""
    label = table.label(row)
    return {label, table.badged_label(row), f"{label} {row.evidence}"}


def _ambiguous(standings: Standings, query: str, matches: Sequence[Row]) -> InputError:
    suggested = (matches or standings.complete_rows)[:_SUGGESTED_ROWS]
    listed = "; ".join(shlex.quote(",".join(_row_names(row))) for row in suggested)
    count = f"{len(matches)} rows have" if matches else "no row has"
    return InputError(
        f"{standings.folder.path}: {count} the names {query!r}. Give those of one row, "
        f"such as: {listed}."
    )


def _row_names(row: Row) -> list[str]:
    return [*row.names.values(), *filter(None, row.ablation.split(", "))]


def _contains(names: Sequence[str], wanted: Sequence[str]) -> bool:
    return all(names.count(name) >= wanted.count(name) for name in wanted)


def _contains_in_order(names: Sequence[str], wanted: Sequence[str]) -> bool:
    remaining = iter(names)
    return all(name in remaining for name in wanted)
