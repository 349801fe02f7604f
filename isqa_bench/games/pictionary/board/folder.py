"""What a Pictionary board's files hold, and how a run fills them."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue, model_validator

from isqa_bench.boards.folder import NO_AXIS, BoardFolder
from isqa_bench.boards.schema import (
    Amount,
    AnyBoard,
    AnyEntry,
    Data,
    Model,
    Name,
    Player,
    Questions,
)
from isqa_bench.boards.scores import measurer, rounded
from isqa_bench.interfaces.game import AnyGame
from isqa_bench.store.finished import FinishedRun

from ..episode import Episode, from_record
from ..rules import MOST_CHARACTERS
from ..words import Word

RANKED_WITHIN = 5  # guesses

_OWN = ("wr", "wr@1", "wr@3", "wr@5", "seconds")  # which the board takes from the games themselves


class PictionaryBoard(AnyBoard):
    """An entry must have these `seconds` and this `pen`, in turns or not."""

    game: Literal["pictionary"]
    seconds: Amount
    pen: Amount


class WordQuestions(Questions):
    """`images` are the words."""

    pos: list[str]

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        if not len(self.ids) == len(self.images) == len(self.pos):
            raise ValueError("its lists differ in length")
        return self


class PictionaryTerms(Model):
    version: int
    seconds: Amount
    pen: Amount
    turns: bool
    turn_seconds: Amount


class Pooled(Model):
    """A metric over all the games. `model` says what measured it."""

    model: Name
    value: float
    low: float | None
    high: float | None


class PictionaryEntry(AnyEntry):
    """For each game: the first five guesses, which guess won it or else 0, and its length.

    `ways` has each game's too, if the drawer names any.
    """

    roles: ClassVar[tuple[str, ...]] = ("drawer", "guesser", "decider")
    axis: ClassVar[None] = None
    results: ClassVar[tuple[str, ...]] = ("metrics", "won_by", "seconds", "guesses", "ways")

    format: Literal[1]
    data: Data
    drawer: Player
    guesser: Player
    decider: Player
    shared: list[Name]
    rules: PictionaryTerms
    play_seed: int
    provenance: dict[str, JsonValue]
    metrics: dict[Name, Pooled]
    won_by: list[Annotated[int, Field(ge=0, le=10_000)]]
    seconds: list[Amount]
    guesses: list[list[str]]
    ways: list[Annotated[str, Field(max_length=MOST_CHARACTERS)]] = []

    @property
    def label(self) -> str:
        return "turns" * self.rules.turns

    @property
    def manner(self) -> dict[str, str]:
        length = f" of {self.rules.turn_seconds:g} s" * (self.rules.turn_seconds != 10)
        return {"clock": f"turns{length}" if self.rules.turns else "free"}

    @property
    def claims(self) -> Mapping[str, object]:
        return {"shared": self.shared}

    def outcomes(self) -> Sequence[object]:
        return list(zip(self.guesses, self.won_by, strict=True))

    def amounts(self) -> dict[tuple[str, str], Sequence[float]]:
        pooled = {(name, each.model): [each.value] for name, each in self.metrics.items()}
        return {("seconds", ""): [fmean(self.seconds)], **pooled}

    def margin(self, name: str) -> float:
        """About one standard error. A pooled metric may rest on few games, and move with one."""
        metric = self.metrics.get(name)
        if metric is None or metric.low is None or metric.high is None:
            return 0
        return (metric.high - metric.low) / 4

    def measures(self) -> dict[str, str]:
        """A metric's parts are labelled with its name and a space."""
        return {label.split(" ")[0]: each.model for label, each in self.metrics.items()}

    def completed_by(self, other: Self) -> Self:
        return self.model_copy(update={"metrics": other.metrics | self.metrics})


class PictionaryFolder(BoardFolder):
    models = PictionaryBoard, WordQuestions, PictionaryEntry
    basics = ()

    @property
    def grid(self) -> list[float]:
        return [NO_AXIS]

    def showing_order(self) -> Sequence[int]:
        """Nouns first, since they are what a drawer can have learnt from people's drawings."""
        parts = self.questions.pos
        return sorted(range(len(parts)), key=lambda place: parts[place] != "noun")

    @classmethod
    def terms(
        cls, game: AnyGame, run: FinishedRun, grid: list[float]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        rules = {key: float(run.manifest["rules"][key]) for key in ("seconds", "pen")}
        parts = [run.records[id].fields["sample"]["pos"] for id in run.ids]
        return {"game": run.game, **rules}, {"pos": parts}

    def fields(self, run: FinishedRun) -> dict[str, Any]:
        ids = self.ids_among(run.ids)
        episodes = [from_record(run.records[id]) for id in ids]
        outcomes = [*map(self.outcome, episodes)]
        return {
            "shared": run.result["shared"],
            "metrics": dict(_pooled(run, ids)),
            "won_by": [won_by for _, won_by in outcomes],
            "seconds": [each.seconds for each in episodes],
            "guesses": [guesses for guesses, _ in outcomes],
            "ways": ways if any(ways := [each.way for each in episodes]) else [],
        }

    def misfit(self, entry: PictionaryEntry) -> str | None:
        for key in ("seconds", "pen"):
            if (own := getattr(entry.rules, key)) != getattr(self.board, key):
                return f"its rules.{key} is {own:g}, not {getattr(self.board, key):g}"
        ways = {"ways": entry.ways} if entry.ways else {}
        return self.miscount(wins=entry.won_by, times=entry.seconds, games=entry.guesses, **ways)

    def values(self, entry: PictionaryEntry) -> Sequence[float]:
        return [float(0 < each <= RANKED_WITHIN) for each in entry.won_by]

    def other_terms(self, entry: PictionaryEntry) -> str:
        """None: a row in turns is ranked with the others."""
        return ""

    def outcome(self, episode: Episode) -> tuple[list[str], int]:
        guesses = [each.text or "" for each in episode.guesses]
        return guesses[:RANKED_WITHIN], _winning_guess(episode.sample, guesses)

    def scores_follow(self, entry: PictionaryEntry, samples: Sequence[Word]) -> bool:
        early = [each * (each <= RANKED_WITHIN) for each in entry.won_by]
        return [*map(_winning_guess, samples, entry.guesses)] == early


def _pooled(run: FinishedRun, ids: list[str]) -> Iterator[tuple[str, dict[str, object]]]:
    """Each further metric and part, unless it pools other games than the board's."""
    for name in (each for each in run.metrics if each not in _OWN):
        (identity, rows), score = run.scores(name), run.result["metrics"][name]
        parts = {f"{name} {part}": each for part, each in score.get("parts", {}).items()}
        for label, each in {name: score, **parts}.items():
            if each["value"] is not None and [*rows] == ids[: identity["params"].get("subsample")]:
                numbers = {k: each[k] and rounded(each[k]) for k in ("value", "low", "high")}
                yield label, {"model": measurer(identity), **numbers}


def _winning_guess(word: Word, guesses: Sequence[str]) -> int:
    return next((number for number, each in enumerate(guesses, 1) if word.matches(each)), 0)
