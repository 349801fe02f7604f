"""A paired test of any two rows of a board."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from isqa_bench_registry.errors import InputError

from ..stats.paired import Difference, Ranks
from .standings import Row, Standings

_LISTED = 5


class Pairs:
    """Two ranked rows have the ranking's p. Any other pair's is corrected over all pairs."""

    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self.rows = [each for each in standings.everyone if each.complete]

    @cached_property
    def _all(self) -> Ranks[Row]:
        standings, scores = self._standings, {row: row.scores for row in self.rows}
        if len(scores) == len(standings.ranked):
            return standings.ranks
        return Ranks(standings.units, scores, standings.bounds)

    def between(self, first: Row, second: Row) -> Difference:
        return self._tests(first, second).difference(first, second)

    def among_first(self, count: int) -> Iterator[list[Difference]]:
        """Each of so many rows, less each later one."""
        rows = self.rows[:count]
        for place, differences in enumerate(self._all.differences(len(rows))):
            pairs = zip(rows[place + 1 :], differences, strict=True)
            yield [replace(e, p=self._tests(rows[place], b).p(rows[place], b)) for b, e in pairs]

    def _tests(self, first: Row, second: Row) -> Ranks[Row]:
        return self._standings.ranks if first.ranked and second.ranked else self._all

    def find(self, text: str) -> Row:
        """The row that has all the names in a comma list, or else all its words.

        A setting is a word of its player's name. A plain row comes before its checks.
        """
        names = [each.strip() for each in text.split(",")]
        own = {row: _names(row) for row in self.rows}
        if not any(_has(each, names) for each in own.values()):
            names, own = _words(names), {row: _words(each) for row, each in own.items()}
        fitting = [row for row in self.rows if _has(own[row], names)]
        fitting = [row for row in fitting if not row.check] or fitting
        ordered = [row for row in fitting if _has_in_order(own[row], names)] or fitting
        if len(ordered) == 1:
            return ordered[0]
        some = (ordered or self.rows)[:_LISTED]
        listed = "; ".join(shlex.quote(",".join(_names(row))) for row in some)
        found = f"{len(ordered)} rows have" if ordered else "no row has"
        raise InputError(
            f"{self._standings.folder.path}: {found} the names {text!r}. Give those of one row, "
            f"such as: {listed}."
        )


def _names(row: Row) -> list[str]:
    return [*row.names.values(), *filter(None, row.check.split(", "))]


def _words(names: Sequence[str]) -> list[str]:
    return " ".join(names).split()


def _has(own: Sequence[str], names: Sequence[str]) -> bool:
    return all(own.count(each) >= names.count(each) for each in names)


def _has_in_order(own: Sequence[str], names: Sequence[str]) -> bool:
    """A name such as `random` may be in two seats."""
    rest = iter(own)
    return all(each in rest for each in names)
