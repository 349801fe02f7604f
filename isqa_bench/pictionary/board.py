"""What a Pictionary board's files hold, and how a run fills them."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue, model_validator

from ..boards import schema
from ..boards.folder import AnyFolder
from ..boards.schema import Amount, Data, Model, Name, Player
from ..boards.submission import judge_model, rounded
from ..store.finished import FinishedRun
from .game.episode import Episode, from_record
from .game.words import Word
from .running import NAME, ROLES

RANKED_WITHIN = 5  # guesses

_OWN = ("wr", "wr@1", "wr@3", "wr@5", "seconds")  # which the board takes from the games themselves


class Board(schema.AnyBoard):
    """An entry must have these `seconds` and this `pen`, in turns or not."""

    game: Literal["pictionary"]
    seconds: Amount
    pen: Amount


class Questions(schema.Questions):
    """`images` are the words."""

    pos: list[str]

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        if not len(self.ids) == len(self.images) == len(self.pos):
            raise ValueError("its lists differ in length")
        return self


class Terms(Model):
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


class Entry(schema.AnyEntry):
    """For each game: the first five guesses, which guess won it or else 0, and its length."""

    roles: ClassVar[tuple[str, ...]] = ROLES
    results: ClassVar[tuple[str, ...]] = ("metrics", "won_by", "seconds", "guesses")

    format: Literal[1]
    data: Data
    drawer: Player
    guesser: Player
    decider: Player
    shared: list[Name]
    rules: Terms
    play_seed: int
    provenance: dict[str, JsonValue]
    metrics: dict[Name, Pooled]
    won_by: list[Annotated[int, Field(ge=0, le=10_000)]]
    seconds: list[Amount]
    guesses: list[list[str]]

    @property
    def label(self) -> str:
        return "turns" * self.rules.turns

    def outcomes(self) -> Sequence[object]:
        return list(zip(self.guesses, self.won_by, strict=True))

    def amounts(self) -> dict[tuple[str, str], Sequence[float]]:
        pooled = {(name, each.model): [each.value] for name, each in self.metrics.items()}
        return {("seconds", ""): [fmean(self.seconds)], **pooled}

    def measures(self) -> dict[str, str]:
        """A metric's parts are labelled with its name and a space."""
        return {label.split(" ")[0]: each.model for label, each in self.metrics.items()}

    def completed_by(self, other: Self) -> Self:
        return self.model_copy(update={"metrics": other.metrics | self.metrics})


class BoardFolder(AnyFolder):
    models = Board, Questions, Entry

    def misfit(self, entry: Entry, **lists: Sequence[Any]) -> str | None:
        for key in ("seconds", "pen"):
            if (own := getattr(entry.rules, key)) != getattr(self.board, key):
                return f"its rules.{key} is {own:g}, not {getattr(self.board, key):g}"
        return super().misfit(entry, wins=entry.won_by, times=entry.seconds, games=entry.guesses)


def board_fields(run: FinishedRun) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a new board.json and questions.json hold beside any game's fields."""
    rules = {key: float(run.manifest["rules"][key]) for key in ("seconds", "pen")}
    return {"game": NAME, **rules}, {
        "pos": [run.records[id].fields["sample"]["pos"] for id in run.ids]
    }


def entry_fields(run: FinishedRun, board: BoardFolder) -> dict[str, Any]:
    ids = board.ids_among(run.ids)
    episodes = [from_record(run.records[id]) for id in ids]
    metrics = {}
    for name in run.metrics:
        identity, rows = run.scores(name)
        if [*rows] != ids[: identity["params"].get("subsample")]:
            continue  # it pools other games
        score, model = run.result["metrics"][name], judge_model(identity)
        parts = {f"{name} {part}": each for part, each in score.get("parts", {}).items()}
        for label, each in {name: score, **parts}.items():
            if name not in _OWN and each["value"] is not None:
                numbers = {k: each[k] and rounded(each[k]) for k in ("value", "low", "high")}
                metrics[label] = {"model": model, **numbers}
    return {
        "shared": run.result["shared"],
        "metrics": metrics,
        "won_by": [winning_guess(each.sample, texts(each)) for each in episodes],
        "seconds": [each.seconds for each in episodes],
        "guesses": [texts(each)[:RANKED_WITHIN] for each in episodes],
    }


def texts(episode: Episode) -> list[str]:
    return [each.text or "" for each in episode.guesses]


def winning_guess(word: Word, guesses: Sequence[str]) -> int:
    return next((number for number, each in enumerate(guesses, 1) if word.matches(each)), 0)
