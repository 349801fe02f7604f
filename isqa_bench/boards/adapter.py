"""Turn a game's runs into the results of entries, and check entries against a board."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from pydantic import JsonValue

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import places_in

from ..interfaces.game import AnyGame, optional_rules
from ..interfaces.transcripts import INVALID, USAGE_METRICS
from ..results.runs import is_mean, measure_settings
from ..runner.tolerance import amounts_differ, outcome_of, too_many
from ..store.finished import UNLIMITED, FinishedRun
from ..store.manifest import Identity
from ..store.privacy import public
from .schema import NO_AXIS, Board, Entry, Model, Outcome, Questions, digest_of, validate


class EntryAdapter:
    """What a game's entries hold and must satisfy. The defaults serve any game.

    A game may override the public methods in a subclass, and name that in its `BoardKind`.

    Attributes:
        options_model: The model of the game's own keys in `board.json`, which become `options`.
        outcome_metrics: The metrics that follow from an entry's outcomes. A replay checks them
            with `scores_follow`, and not against a tolerance.
    """

    options_model: ClassVar[type[Model]] = Model
    outcome_metrics: ClassVar[Collection[str]] = ()

    def __init__(self, game: AnyGame, board: Board, questions: Questions, folder: Path) -> None:
        self.game, self.board, self.questions = game, board, questions
        self.options = validate(self.options_model, board.model_extra, folder / "board.json")

    @classmethod
    def new_board_fields(cls, game: AnyGame, run: FinishedRun) -> dict[str, object]:
        """Return the `rules` and the game's own keys for the `board.json` that a run starts."""
        seats = game.declaration.seats
        free = {"version", game.ranking.axis, *(rule for seat in seats for rule in seat.settles)}
        rules = {key: value for key, value in run.manifest["rules"].items() if key not in free}
        # The first run may lack an optional agent, so the rules that this affects are defaults.
        optional = {rule for seat in seats if seat.baseline for rule in seat.settles}
        rules |= {rule.name: rule.default for rule in fields(game.rules) if rule.name in optional}
        return {"rules": public(rules)}

    @classmethod
    def item_labels(cls, run: FinishedRun) -> dict[str, list[str]]:
        """Return further lists for the `questions.json` that a run starts."""
        return {}

    @cached_property
    def grid(self) -> list[float]:
        """The values of the ranking's axis at which a method must be played."""
        types = {flag.name: flag.type for flag in self.game.declaration.flags}
        convert = types.get(self.game.ranking.axis or "", float)
        return sorted({*map(convert, self.board.grid)}) or [NO_AXIS]

    @property
    def judged(self) -> int | None:
        """The number of first episodes that judges read, or None if every metric reads all."""
        return None

    @property
    def basic_metrics(self) -> Sequence[str]:
        """The metrics that a run needs in order to become an entry."""
        return [self.game.ranking.metric]

    def example_order(self) -> Sequence[int]:
        """Return the indices of the items, starting with those that the pages should show."""
        return range(len(self.questions.ids))

    def results(self, run: FinishedRun, ids: Sequence[str]) -> dict[str, object]:
        """Return an entry's `scores` and `outcomes`, and any `summaries` and `labels`."""
        metrics = (name for name in run.metrics if name not in USAGE_METRICS)
        means = [name for name in metrics if covers(run, name, ids) and is_mean(run, name)]
        if (ranked := self.game.ranking.metric) not in means:
            raise InputError(f"{run.folder} has no mean of {ranked}, which is what a board ranks.")
        return {
            "scores": {name: scores_of(run, name, ids) for name in means},
            "outcomes": [self.outcome(self.game.decode(run.records[id])) for id in ids],
        }

    def recorded_results(self, run: FinishedRun, ids: Sequence[str]) -> dict[str, object]:
        """Return `results`, with the rate of invalid replies if the team asks a language model."""
        results: dict[str, Any] = self.results(run, ids)
        if covers(run, INVALID, ids):
            invalid = {"value": rounded(fmean(values_of(run, INVALID, ids)))}
            results["summaries"] = {**results.get("summaries", {}), INVALID: invalid}
        return results

    def outcome(self, episode: Any) -> Outcome:
        """Return what a replay must reproduce: by default a digest, which reveals no answer."""
        return digest_of(outcome_of(self.game, episode))[:8]

    def scores_follow(self, entry: Entry, items: Sequence[Any]) -> bool:
        """Return whether an entry's `outcome_metrics` are those of its outcomes."""
        return True

    def complete_rules(self, rules: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
        """Return the rules of a run or an entry, with any that the game has gained since."""
        return dict(rules)

    def parse_rules(self, entry: Entry) -> Any:
        """Return an entry's rules as an instance of the game's class."""
        return self.game.rules(**{key: entry.rules[key] for key in entry.rules if key != "version"})

    def ablation(self, entry: Entry) -> str:
        """Return how an entry's rules differ from the board's. If they do, it is not ranked."""
        irrelevant = {
            rule
            for seat in self.game.declaration.seats
            if seat.baseline and entry.team[seat.kind].name == seat.baseline[0]
            for rule in seat.settles
        }
        optional = dict.fromkeys(optional_rules(self.game.rules))
        return ", ".join(
            f"{key} {entry.rules.get(key)}"
            for key, value in {**optional, **self.board.rules}.items()
            if key not in irrelevant and entry.rules.get(key) != value
        )

    def rule_differences(self, rules: Mapping[str, object]) -> int:
        """Count a run's rules that are not the board's. `submit` chooses a board by this."""
        return sum(rules.get(key, value) != value for key, value in self.board.rules.items())

    def variant(self, entry: Entry) -> dict[str, str]:
        """Return further columns that name an entry's row, beside its agents."""
        return {}

    def file_tag(self, entry: Entry) -> str:
        """Return the part of an entry's file name that follows the names of its agents."""
        return f"{entry.axis[0]}{entry.position}" if entry.axis else ""

    def mismatch(self, entry: Entry) -> str | None:
        """Return why an entry with the board's game and data cannot be on the board, or None."""
        declared, axis = self.game.declaration, self.game.ranking.axis
        if entry.axis != axis:
            return f"it is ranked over {entry.axis}, not {axis}"
        if entry.position not in self.grid and not entry.marked(UNLIMITED):
            grid = ", ".join(map(str, self.grid))
            return f"its {axis} is {entry.position}, and the board's are {grid}"
        roles = {seat.kind for seat in declared.seats if seat.plays}
        if [*entry.team] != places_in(declared, entry.team) or not roles <= entry.team.keys():
            return f"its team does not fill the seats of {declared.name}"
        return self._wrong_length(entry) or self._out_of_range(entry)

    def rules_mismatch(self, entry: Entry) -> str | None:
        """Return why `parse_rules` fails for an entry, or None."""
        try:
            self.parse_rules(entry)
        except (TypeError, InputError) as error:
            return f"its rules are not valid ({str(error).rstrip('.')})"
        return None

    def disagreement(self, recorded: Entry, replayed: Entry) -> str | None:
        """Return how two entries of one method differ beyond the replay tolerance, or None.

        A metric is compared only if both entries measured it with the same model.
        """
        pairs = zip(recorded.outcomes, replayed.outcomes, strict=True)
        if too_many(wrong := sum(old != new for old, new in pairs), len(recorded.outcomes)):
            return f"{wrong} of {len(recorded.outcomes)} answers are not those recorded"
        new_values = self._comparable_values(replayed)
        for (name, model), old in self._comparable_values(recorded).items():
            new = new_values.get((name, model))
            if new is not None and amounts_differ(old, new, _margin(replayed, name)):
                return f"{name} is {fmean(new):.4g}, and {fmean(old):.4g} is recorded"
        return None

    def _comparable_values(self, entry: Entry) -> dict[tuple[str, str], list[float]]:
        """Return the values to compare, by metric and model. A basic metric gives just its mean."""
        values = {(name, s.model): [s.value] for name, s in entry.summaries.items()}
        for name, scores in entry.scores.items():
            if name not in self.outcome_metrics:
                values[name, scores.model] = (
                    scores.values if scores.model else [fmean(scores.values)]
                )
        return values

    def _wrong_length(self, entry: Entry) -> str | None:
        count = len(self.questions.ids)
        lengths = {"outcomes": (len(entry.outcomes), count)}
        if entry.labels:
            lengths["labels"] = len(entry.labels), count
        for name, scores in entry.scores.items():
            expected = self.judged if self.judged and scores.model else count
            lengths[f"values of {name}"] = len(scores.values), expected
        for what, (length, expected) in lengths.items():
            if length != expected:
                return f"it is partial or padded, with {length} {what}, not {expected}"
        return None

    def _out_of_range(self, entry: Entry) -> str | None:
        metric, (lowest, highest) = self.game.ranking.metric, self.game.ranking.bounds
        values = entry.scores[metric].values if metric in entry.scores else []
        if len(values) != len(self.questions.ids):
            return f"it has no {metric}"
        if min(values) < lowest or max(values) > highest:
            return f"its {metric} leaves the range from {lowest} to {highest}"
        return None


def _margin(entry: Entry, name: str) -> float:
    """Return about one standard error of a summary, which may rest on only a few episodes."""
    summary = entry.summaries.get(name)
    if summary is None or summary.low is None or summary.high is None:
        return 0
    return (summary.high - summary.low) / 4


def covers(run: FinishedRun, metric: str, ids: Sequence[str]) -> bool:
    """Return whether a run has a metric's value for all of these episodes."""
    return metric in run.metrics and run.scores(metric)[1].keys() >= set(ids)


def scores_of(run: FinishedRun, metric: str, ids: Sequence[str]) -> dict[str, object]:
    """Return the fields of the `Scores` of a metric that is not basic."""
    return {"model": model_of(run.scores(metric)[0]), "values": values_of(run, metric, ids)}


def values_of(run: FinishedRun, metric: str, ids: Sequence[str]) -> list[float]:
    """Return a metric's rounded value for each of these episodes."""
    if not covers(run, metric, ids):
        raise InputError(
            f"{run.folder} is partial: {metric} must read the first {len(ids)} episodes."
        )
    _, rows = run.scores(metric)
    return [rounded(rows[id]["value"]) for id in ids]


def rounded(value: float) -> float:
    """Round a value to the five significant figures that an entry stores."""
    return float(f"{value:.5g}")


def model_of(identity: Identity) -> str:
    """Return the text that names a metric's version, weights and settings in an entry."""
    settings = measure_settings(identity).items()
    return ", ".join(f"{key} {public(value)}" for key, value in settings if value)[:200]
