"""What an ISQA entry holds: each answer and its accuracy, the mean cost, and the judges' scores."""

import logging
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Annotated

from pydantic import Field, JsonValue

from isqa_bench.boards.adapter import EntryAdapter, covers, rounded, scores_of, values_of
from isqa_bench.boards.schema import Entry, Model
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.interfaces.game import AnyGame, rule_values
from isqa_bench.interfaces.metric import is_judge
from isqa_bench.store.finished import FinishedRun
from isqa_bench_registry.errors import InputError

from ..dataset import Sample
from ..episode import Episode
from ..rules import Rules

log = logging.getLogger(__name__)

_JUDGED = 64
_DEFAULT_RULES = {
    name: value for name, value in rule_values(Rules(budget=1)).items() if name != "budget"
}


class IsqaOptions(Model):
    """ISQA's own keys in `board.json`, which docs/how-to/leaderboards.md describes."""

    rounds: Annotated[int, Field(ge=1)] = 2
    judged: Annotated[int, Field(ge=1)]
    ceilings: dict[str, list[float]] = {}
    chance_feedback: str = "random"


class IsqaAdapter(EntryAdapter):
    """An entry's outcomes are its answers, and its summaries are the mean `pixels` and `bits`."""

    options_model = IsqaOptions
    outcome_metrics = ("accuracy",)
    basic_metrics = ("accuracy", "bits")
    options: IsqaOptions

    @classmethod
    def new_board_fields(cls, game: AnyGame, run: FinishedRun) -> dict[str, object]:
        return {"rules": {}, **IsqaOptions(judged=min(_JUDGED, len(run.ids))).model_dump()}

    @property
    def judged(self) -> int:
        return min(self.options.judged, len(self.questions.ids))

    def results(self, run: FinishedRun, ids: Sequence[str]) -> dict[str, object]:
        if "accuracy" not in run.metrics:
            raise InputError(f"{run.folder} has no accuracy, which is what a board ranks.")
        episodes: list[Episode] = [self.game.decode(run.records[id]) for id in ids]
        means = {"pixels": fmean(episode.spent for episode in episodes)}
        if covers(run, "bits", ids):
            means["bits"] = fmean(values_of(run, "bits", ids))
        judges = _judge_scores(run, ids[: self.judged])
        return {
            "summaries": {name: {"value": round(mean, 3)} for name, mean in means.items()},
            "scores": {**judges, "accuracy": {"values": values_of(run, "accuracy", ids)}},
            "outcomes": [*map(self.outcome, episodes)],
        }

    def outcome(self, episode: Episode) -> str:
        return episode.answer

    def scores_follow(self, entry: Entry, items: Sequence[Sample]) -> bool:
        pairs = zip(entry.outcomes, items, strict=True)
        accuracy = [rounded(100 * answer_accuracy(str(answer), item)) for answer, item in pairs]
        return accuracy == entry.scores["accuracy"].values

    def complete_rules(self, rules: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
        return {**rules} | {key: value for key, value in _DEFAULT_RULES.items() if key not in rules}

    def ablation(self, entry: Entry) -> str:
        rules: Rules = self.parse_rules(entry)
        is_cross_play = entry.marked("held-out") and not self.board.rank_pairs_apart
        ablations = {
            "binary ink": rules.binary,
            f"ink shifted by up to {rules.shift}": rules.shift,
            f"boxes jittered by up to {rules.jitter}": rules.jitter,
            f"noise {rules.noise}": rules.noise,
            "equal weights": rules.equal_weights,
            "free boxes": rules.free_boxes,
            "ink only in the boxes": rules.only_in_boxes,
            "the same level in every round": rules.same_level,
            f"{rules.rounds} rounds": rules.rounds not in (1, self.options.rounds),
            f"first share {rules.first_share}": rules.first_share,
            f"cross-play with {entry.team['receiver'].name}": is_cross_play,
        }
        return ", ".join(text for text, applies in ablations.items() if applies)

    def rule_differences(self, rules: Mapping[str, object]) -> int:
        return int(rules["rounds"] not in (1, self.options.rounds))

    def mismatch(self, entry: Entry) -> str | None:
        if "pixels" not in entry.summaries:
            return "it has no pixels"
        if not all(0 <= summary.value <= 1e12 for summary in entry.summaries.values()):
            return "its pixels or bits are out of range"
        return super().mismatch(entry) or self.rules_mismatch(entry)


def _judge_scores(run: FinishedRun, ids: Sequence[str]) -> dict[str, object]:
    judges: dict[str, object] = {}
    for name in filter(is_judge, run.metrics):
        if covers(run, name, ids):
            judges[name] = scores_of(run, name, ids)
        else:
            log.warning(
                "%s of %s is left out: it must read the first %d.", name, run.folder, len(ids)
            )
    return judges
