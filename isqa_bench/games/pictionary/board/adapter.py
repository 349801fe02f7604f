"""What a Pictionary entry holds: each episode's first guesses and length, and pooled metrics."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import Annotated

from pydantic import Field, JsonValue, TypeAdapter, ValidationError

from isqa_bench.boards.adapter import EntryAdapter, model_of, rounded
from isqa_bench.boards.schema import Entry, Model
from isqa_bench.interfaces.game import AnyGame
from isqa_bench.interfaces.transcripts import USAGE_METRICS
from isqa_bench.store.finished import FinishedRun

from .. import Word
from ..episode import Episode
from ..rules import Rules

# The metrics that count wins, each with the last guess that counts for it.
WIN_METRICS = {"wr@5": 5, "wr@1": 1, "wr@3": 3, "wr": inf}

_STORED_GUESSES = 5
_BASIC_METRICS = (*WIN_METRICS, "seconds")  # an entry takes these from the episodes themselves
_FIXED_RULES = ("seconds", "pen")


class PictionaryOptions(Model):
    """Pictionary's own keys in `board.json`: the two rules that every entry must have."""

    seconds: Annotated[float, Field(ge=0)]
    pen: Annotated[float, Field(ge=0)]


class _Outcome(Model):
    """An episode's first five guesses, and the number of the guess that won it, or else 0."""

    guesses: list[str]
    won_by: Annotated[int, Field(ge=0, le=10_000)]


_OUTCOMES = TypeAdapter(list[_Outcome])


class PictionaryAdapter(EntryAdapter):
    """An entry's `labels` say how the drawer made each drawing, if it reports that."""

    options_model = PictionaryOptions
    outcome_metrics = WIN_METRICS.keys()
    basic_metrics = ()

    @classmethod
    def new_board_fields(cls, game: AnyGame, run: FinishedRun) -> dict[str, object]:
        return {"rules": {}, **{key: float(run.manifest["rules"][key]) for key in _FIXED_RULES}}

    @classmethod
    def item_labels(cls, run: FinishedRun) -> dict[str, list[str]]:
        """Return each word's part of speech."""
        return {"pos": [run.records[id].fields["sample"]["pos"] for id in run.ids]}

    def example_order(self) -> Sequence[int]:
        """Put nouns first, since they are what a drawer can have learned from people's drawings."""
        parts = self.questions.labels["pos"]
        return sorted(range(len(parts)), key=lambda index: parts[index] != "noun")

    def results(self, run: FinishedRun, ids: Sequence[str]) -> dict[str, object]:
        episodes: list[Episode] = [self.game.decode(run.records[id]) for id in ids]
        outcomes = [*map(self.outcome, episodes)]
        scores = _wins(_OUTCOMES.validate_python(outcomes))
        scores["seconds"] = [episode.seconds for episode in episodes]
        ways = [episode.way for episode in episodes]
        return {
            "summaries": dict(_pooled_metrics(run, ids)),
            "scores": {name: {"values": values} for name, values in scores.items()},
            "outcomes": outcomes,
            "labels": ways if any(ways) else [],
        }

    def outcome(self, episode: Episode) -> dict[str, JsonValue]:
        guesses = [guess.text or "" for guess in episode.guesses]
        won_by = _winning_guess(episode.sample, guesses)
        return {"guesses": [*guesses[:_STORED_GUESSES]], "won_by": won_by}

    def scores_follow(self, entry: Entry, items: Sequence[Word]) -> bool:
        outcomes = _OUTCOMES.validate_python(entry.outcomes)
        for word, outcome in zip(items, outcomes, strict=True):
            early_win = outcome.won_by if outcome.won_by <= _STORED_GUESSES else 0
            if _winning_guess(word, outcome.guesses) != early_win:
                return False
        return all(entry.scores[name].values == wins for name, wins in _wins(outcomes).items())

    def variant(self, entry: Entry) -> dict[str, str]:
        """Return the column `clock`. A row in turns is ranked with the others."""
        rules: Rules = self.parse_rules(entry)
        if not rules.turns:
            return {"clock": "free"}
        is_default = rules.turn_seconds == Rules.turn_seconds
        return {"clock": "turns" if is_default else f"turns of {rules.turn_seconds:g} s"}

    def file_tag(self, entry: Entry) -> str:
        return "turns" if entry.rules.get("turns") else ""

    def rule_differences(self, rules: Mapping[str, object]) -> int:
        return super().rule_differences(rules) + sum(rules[key] != x for key, x in self.options)

    def mismatch(self, entry: Entry) -> str | None:
        if cause := self.rules_mismatch(entry):
            return cause
        for key, required in self.options:
            if (value := getattr(self.parse_rules(entry), key)) != required:
                return f"its rules.{key} is {value:g}, not {required:g}"
        if missing := [name for name in _BASIC_METRICS if name not in entry.scores]:
            return f"it has no {missing[0]}"
        try:
            _OUTCOMES.validate_python(entry.outcomes)
        except ValidationError:
            return "an outcome is not a list `guesses` with a number `won_by`"
        return super().mismatch(entry)


def _wins(outcomes: Sequence[_Outcome]) -> dict[str, list[float]]:
    return {
        name: [float(0 < outcome.won_by <= last) for outcome in outcomes]
        for name, last in WIN_METRICS.items()
    }


def _winning_guess(word: Word, guesses: Sequence[str]) -> int:
    return next((number for number, guess in enumerate(guesses, 1) if word.matches(guess)), 0)


def _pooled_metrics(run: FinishedRun, ids: Sequence[str]) -> Iterator[tuple[str, object]]:
    """Yield the summary of each further metric and part, if it is over the board's episodes."""
    for name in run.metrics:
        if name in (*_BASIC_METRICS, *USAGE_METRICS):
            continue
        (identity, rows), score = run.scores(name), run.result["metrics"][name]
        if [*rows] != [*ids[: identity["params"].get("subsample")]]:
            continue
        parts = {f"{name} {part}": value for part, value in score.get("parts", {}).items()}
        for label, part in {name: score, **parts}.items():
            if part["value"] is not None:
                numbers = {
                    key: part[key] and rounded(part[key]) for key in ("value", "low", "high")
                }
                yield label, {"model": model_of(identity), **numbers}
