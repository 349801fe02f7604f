"""What a Pictionary board says beside its ranking: by kind of word, and of each part's worth."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from isqa_bench.boards.contrasts import VERDICTS, Contrast, contrasts
from isqa_bench.boards.folder import BoardFolder
from isqa_bench.boards.kinds import BoardKind
from isqa_bench.boards.meanings import Meaning
from isqa_bench.boards.page import BoardPage, Sheet, interval
from isqa_bench.boards.schema import Replay
from isqa_bench.boards.standings import Floats, Row
from isqa_bench.boards.triangle import Sides, triangle
from isqa_bench.reports.document import Block, Heading, Table
from isqa_bench.reports.numbers import change, gaps, number, verdict, with_interval
from isqa_bench.stats.intervals import Bounds, Clusters
from isqa_bench.stats.paired import Difference

from ..rules import Rules
from ..words import half_of
from .folder import PictionaryFolder

_WINS = {"wr@1": 1, "wr@3": 3, "wr": np.inf}
_DECIMALS = {"wr@5": 3, "wr@1": 3, "wr@3": 3, "wr": 3, "seconds": 1}


@dataclass(frozen=True)
class _Part:
    """What one is worth: each row against that which has its `control` in this `column`."""

    heading: str
    about: str
    column: str
    control: Callable[[str], str]

    def is_baseline(self, row: Row, other: Row) -> bool:
        return other.names == {**row.names, self.column: self.control(row.names[self.column])}


_PARTS = (
    _Part(
        "What feedback is worth",
        "A guesser against its twin NAME-deaf, which ignores the thumbs and highlights.",
        "guesser",
        lambda name: f"{name}-deaf",
    ),
    _Part(
        "What asynchrony is worth",
        "The same players against themselves, taking turns.",
        "clock",
        lambda name: "turns",
    ),
    _Part(
        "What deciding is worth", "A decider against a fixed pace.", "decider", lambda name: "fixed"
    ),
)


class PictionaryPage(BoardPage):
    picture_legend = (
        "Under a drawing are the game's outcome, its number of guesses, and any word from the "
        "drawer on how it came by the drawing."
    )

    def __init__(
        self, folder: BoardFolder, entries: Mapping[str, Any], replays: Mapping[str, Replay]
    ) -> None:
        super().__init__(folder, entries, replays)
        self.words |= {"shares", "against", "verdict"}
        self._worth = {
            part: contrasts(
                self.standings,
                self.standings.rows,
                part.is_baseline,
                lambda row: {name: _details(row)[name] for name in ("wr", "seconds")},
            )
            for part in _PARTS
        }

    def setting(self) -> str:
        return f"{len(self.folder.questions.ids):,} games of {self.folder.board.seconds:g} s."

    def about(self) -> str:
        return "The score, wr@5, is the share of games won by guess 5, with its 95% interval."

    def parts(self, row: Row) -> dict[str, str]:
        clock = row.names["clock"]
        return super().parts(row) | {
            "clock": "at the same time" if clock == "free" else f"in {clock}"
        }

    def meaning(self, column: str) -> Meaning | None:
        shares = "A model or assets that the drawer and the guesser both have, which may help them."
        return Meaning(shares) if column == "shares" else super().meaning(column)

    def columns(self, row: Row) -> dict[str, str]:
        means = {name: number(e.mean(), _DECIMALS[name]) for name, (e, _) in _details(row).items()}
        return {**means, "shares": ", ".join(row.entry.shared)}

    def figures(self, row: Row) -> dict[str, Any]:
        scores = {name: self.standings.units.estimate(*e) for name, e in _details(row).items()}
        scores |= {name: vars(each) for name, each in row.entry.metrics.items()}
        figures = (each for name, score in scores.items() for each in interval(name, score).items())
        return {"shares": ", ".join(row.entry.shared), **dict(figures)}

    def sheets(self) -> dict[str, Sheet]:
        lines = [
            {
                **row.names,
                "against": contrast.baseline.names[part.column],
                "metric": name,
                **vars(e),
            }
            for part, own in self._worth.items()
            for row, contrast in own.items()
            for name, e in _differences(contrast).items()
        ]
        return {"differences.csv": lines}

    def options(self) -> list[str]:
        terms = {key: getattr(self.folder.board, key) for key in ("seconds", "pen")}
        return [f"--set rules.{k}={e:g}" for k, e in terms.items() if e != getattr(Rules, k)]

    def sections(self) -> Iterator[Block]:
        yield from triangle(self, self._sides())
        if self.standings.rows:
            yield from self._by_kind_of_word()
            yield from self._manner()
        for part, own in self._worth.items():
            yield from self._worth_of(part, own) if own else ()

    def _sides(self) -> Sides:
        """By the MMD that has read the most rows."""
        read: dict[tuple[str, str], dict[Row, tuple[float, float]]] = {}
        for row in self.standings.ranked:
            for name, each in row.entry.metrics.items():
                if name.endswith("mmd"):
                    sides = float(np.mean(row.entry.seconds)), each.value
                    read.setdefault((name, each.model), {})[row] = sides
        judge = max(read, key=lambda each: len(read[each]), default=("", ""))
        return Sides("seconds", judge[0], read.get(judge, {}), lower_is_better=True)

    def _by_kind_of_word(self) -> Iterator[Block]:
        questions, rows = self.folder.questions, self.standings.rows
        halves = [*map(half_of, questions.images)]
        lines = [row.names | self._by(row, halves) | self._by(row, questions.pos) for row in rows]
        yield Heading("By kind of word")
        yield "Methods are tuned on the half dev, and not on the half test."
        yield Table("wr@5 by half and by part of speech", lines, self.words)
        if ways := [
            {**row.names, "way": way, "games": str(row.entry.ways.count(way)), "wr@5": score}
            for row in rows
            for way, score in self._by(row, row.entry.ways).items()
        ]:
            yield "A drawer may say how it came by each drawing, such as learnt or composed."
            yield Table("wr@5 by the drawer's way", ways, self.words | {"way"})

    def _by(self, row: Row, labels: Sequence[str]) -> dict[str, str]:
        words = np.array(self.folder.questions.images)
        groups = {name: np.array(labels) == name for name in sorted({*labels} - {""})}
        return {
            name: with_interval(Clusters(words[own]).estimate(row.scores[own], (0, 1)), 2)
            for name, own in groups.items()
        }

    def _manner(self) -> Iterator[Block]:
        """The values of different models never share a column."""
        rows = self.standings.rows
        found = dict.fromkeys((n, e.model) for row in rows for n, e in row.entry.metrics.items())
        names = [name for name, _ in found]
        labels = {(n, model): n if names.count(n) == 1 else f"{n} ({model})" for n, model in found}
        lines = [
            row.names
            | dict.fromkeys(labels.values(), "-")
            | {labels[n, e.model]: with_interval(vars(e), 2) for n, e in row.entry.metrics.items()}
            for row in rows
        ]
        if labels:
            yield Heading("How they play")
            meanings = ((name, self.meaning(name)) for name in dict.fromkeys(names))
            said = (f"{name}: {each.text}" for name, each in meanings if each)
            yield " ".join(["These are pooled over the games.", *said])
            yield Table("Other metrics", lines, self.words)

    def _worth_of(self, part: _Part, own: Mapping[Row, Contrast]) -> Iterator[Block]:
        yield Heading(part.heading)
        yield (
            f"{part.about} Differences are paired by word. A star is one with p below 0.05 after "
            "Holm's correction over the table. The verdict is the ranking's, on wr@5."
        )
        lines = [
            {
                **row.names,
                "against": contrast.baseline.names[part.column],
                **{
                    name: change(each, _DECIMALS[name]) + "*" * abs(each.sign)
                    for name, each in _differences(contrast).items()
                },
                "verdict": verdict(contrast.area, VERDICTS),
            }
            for row, contrast in own.items()
        ]
        yield Table(part.heading, lines, self.words)
        yield from gaps(each for one in own.values() for each in _differences(one).items())


KIND = BoardKind(PictionaryFolder, PictionaryPage)


def _details(row: Row) -> dict[str, tuple[Floats, Bounds | None]]:
    won_by = np.array(row.entry.won_by)
    wins = {name: ((won_by > 0) & (won_by <= most)).astype(float) for name, most in _WINS.items()}
    seconds = np.array(row.entry.seconds, float)
    return {**{name: (each, (0, 1)) for name, each in wins.items()}, "seconds": (seconds, None)}


def _differences(contrast: Contrast) -> dict[str, Difference]:
    return {"wr@5": contrast.area, **contrast.details}
