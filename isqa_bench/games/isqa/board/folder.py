"""What an ISQA board's files hold, and how a run fills them."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue

from isqa_bench.boards.folder import BoardFolder
from isqa_bench.boards.schema import (
    Amount,
    AnyBoard,
    AnyEntry,
    Data,
    Judged,
    Model,
    Name,
    Player,
    Questions,
)
from isqa_bench.boards.scores import covers, judges_of, rounded, values_of
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.interfaces.game import AnyGame
from isqa_bench.store.finished import FinishedRun
from isqa_bench_registry.errors import InputError

from ..episode import Episode
from ..records import from_record
from ..samples import Sample

Share = Annotated[float, Field(gt=0, le=1)]

_JUDGED = 64


class IsqaBoard(AnyBoard):
    rounds: Annotated[int, Field(ge=1)] = 2
    budgets: Annotated[list[Share], Field(min_length=1)]
    judged: Annotated[int, Field(ge=1)]
    ceilings: dict[str, list[float]] = {}
    chance_feedback: str = "random"


class IsqaTerms(Model):
    version: int
    budget: Share
    rounds: Annotated[int, Field(ge=1, le=1000)]
    first_share: Share | None = None
    binary: bool = False
    shift: Annotated[int, Field(ge=0)] = 0
    jitter: Annotated[int, Field(ge=0)] = 0
    equal_weights: bool = False


class IsqaEntry(AnyEntry):
    """`pixels`, with five for each box, and `bits` are means over the questions."""

    roles: ClassVar[tuple[str, ...]] = ("sender", "receiver", "feedback")
    results: ClassVar[tuple[str, ...]] = ("pixels", "bits", "judges", "accuracy", "answers")
    axis: ClassVar[str] = "budget"
    optional_rules: ClassVar[tuple[str, ...]] = ("jitter", "equal_weights")

    format: Literal[1]
    data: Data
    sender: Player
    receiver: Player
    feedback: Player
    oracle: bool
    rules: IsqaTerms
    play_seed: int
    provenance: dict[str, JsonValue]
    pixels: Amount
    bits: Amount | None
    judges: dict[Name, Judged]
    accuracy: list[Annotated[float, Field(ge=0, le=100)]]
    answers: list[str]

    def outcomes(self) -> Sequence[object]:
        return self.answers

    def amounts(self) -> dict[tuple[str, str], Sequence[float]]:
        means = {"pixels": self.pixels, "bits": self.bits}
        return {
            **{(name, ""): [mean] for name, mean in means.items() if mean is not None},
            **{(name, each.model): each.distances for name, each in self.judges.items()},
        }

    def measures(self) -> dict[str, str]:
        return {name: each.model for name, each in self.judges.items()}

    def completed_by(self, other: Self) -> Self:
        bits = other.bits if self.bits is None else self.bits
        return self.model_copy(update={"bits": bits, "judges": other.judges | self.judges})


class IsqaFolder(BoardFolder):
    models = IsqaBoard, Questions, IsqaEntry
    basics = ("accuracy", "bits")
    board: IsqaBoard

    @property
    def grid(self) -> list[float]:
        return sorted(set(self.board.budgets))

    @property
    def judged(self) -> int:
        return min(self.board.judged, len(self.questions.ids))

    @classmethod
    def terms(
        cls, game: AnyGame, run: FinishedRun, grid: list[float]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"budgets": grid, "judged": min(_JUDGED, len(run.ids))}, {}

    def fields(self, run: FinishedRun) -> dict[str, Any]:
        ids = self.ids_among(run.ids)
        if "accuracy" not in run.metrics:
            raise InputError(f"{run.folder} has no accuracy, which is what a board ranks.")
        episodes = [from_record(run.records[id]) for id in ids]
        bits = round(fmean(values_of(run, "bits", ids)), 3) if covers(run, "bits", ids) else None
        return {
            "oracle": run.result["oracle"],
            "pixels": round(fmean(episode.spent for episode in episodes), 3),
            "bits": bits,
            "judges": judges_of(run, ids[: self.judged]),
            "accuracy": values_of(run, "accuracy", ids),
            "answers": [episode.answer for episode in episodes],
        }

    def misfit(self, entry: IsqaEntry) -> str | None:
        for name, judged in entry.judges.items():
            if len(judged.distances) != self.judged:
                return f"it has {len(judged.distances)} values of {name}, not {self.judged}"
        return self.miscount(answers=entry.answers, scores=entry.accuracy)

    def values(self, entry: IsqaEntry) -> Sequence[float]:
        return entry.accuracy

    def other_terms(self, entry: IsqaEntry) -> str:
        rules = entry.rules
        differences = {
            "binary ink": rules.binary,
            f"ink shifted by up to {rules.shift}": rules.shift,
            f"boxes jittered by up to {rules.jitter}": rules.jitter,
            "equal weights": rules.equal_weights,
            f"{rules.rounds} rounds": rules.rounds not in (1, self.board.rounds),
            f"first share {rules.first_share}": rules.first_share,
            f"cross-play with {entry.receiver.name}": entry.marked("held-out"),
        }
        return ", ".join(text for text, applies in differences.items() if applies)

    def outcome(self, episode: Episode) -> str:
        return episode.answer

    def scores_follow(self, entry: IsqaEntry, samples: Sequence[Sample]) -> bool:
        pairs = zip(entry.answers, samples, strict=True)
        return [rounded(100 * answer_accuracy(*each)) for each in pairs] == entry.accuracy
