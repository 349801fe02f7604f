"""The checks that any game allows: a few games are played, and played again."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from isqa_bench_registry.errors import IsqaError, Unavailable

from ..interfaces.capabilities import able
from ..interfaces.dataset import Dataset
from ..interfaces.game import AnyGame, Played
from ..interfaces.learning import UNTRAINED
from ..interfaces.loading import require_ranking
from ..interfaces.metric import RunMetric
from ..interfaces.team import Member
from ..runner.choices import Choice
from ..runner.lineups import as_a_training_builds
from ..runner.loading import keeping_modes, load_player
from ..runner.scoring import plain_row
from ..runner.suites import open_suite
from ..store.chunks import pack, unpack
from .subject import Subject, ambient
from .verdicts import NOT_REACHED, PASSED, Failed, Skipped, Verdicts, verdict_of

_GAMES = 4


@dataclass(frozen=True)
class Rehearsal:
    """The games to play. `inspect` may fail them, and `advice` is on randomness and on memory."""

    rules: object
    data: Dataset[Any]
    partners: Mapping[str, Choice]
    inspect: Callable[[Any], None] = lambda episodes: None
    advice: tuple[str, str] = ("use the game's own", "keep nothing of a game on self")


@dataclass(frozen=True)
class _Played:
    """A rehearsal's games, as a `ScoredRun`."""

    rules: Mapping[str, Any]
    team: Mapping[str, Member]
    episodes: Sequence[Played]

    def member(self, place: str, /) -> Member:
        return self.team[place]

    def others(self, episodes: Sequence[Played], /) -> list[Played]:
        ids = [each.sample.id for each in self.episodes]
        return [self.episodes[ids.index(each.sample.id) - 1] for each in episodes]


def check_by_playing(
    subject: Subject, usual: Rehearsal | None = None, blank: Rehearsal | None = None
) -> Verdicts:
    """For a player, a metric or the game itself. `blank` has partners who do nothing."""
    rehearsal, choice = usual or _of_suite(subject), subject.choice
    is_game = choice.component.kind == "game"
    first: list[object] = []
    if UNTRAINED in choice.component.requires:
        choice = as_a_training_builds(choice, vars(rehearsal.rules))

    def build() -> Any:
        return None if is_game else load_player(choice, subject.device)

    def seeds() -> None:
        if _results(subject, rehearsal, build(), 1) != first:
            raise Failed(f"its games depend on a global random generator: {rehearsal.advice[0]}")

    def earlier() -> None:
        if _results(subject, rehearsal, instance, 0) != first:
            raise Failed(f"its games depend on those before: {rehearsal.advice[1]}")

    with keeping_modes([choice]):
        instance = build()
        checks: dict[str, Callable[[], object]] = {
            "runs": lambda: first.extend(_results(subject, rehearsal, instance, 0)),
            "seeds": seeds,
            "earlier episodes": earlier,
        }
        if blank:
            checks["blank input"] = lambda: _results(subject, blank, instance, 0)
        if is_game:
            checks["records"] = lambda: _records(
                subject.game, _play(subject, rehearsal, None).episodes, rehearsal
            )
        return _in_turn(checks, choice)


def check_suite(subject: Subject, inspect: Callable[[Any], None] = lambda data: None) -> Verdicts:
    def opened(limit: int) -> tuple[str, list[object]]:
        choice = subject.choice
        inspect(
            data := subject.game.dataset(open_suite(choice, subject.source), limit, choice.name)
        )
        return data.suite.digest, data.samples

    def seeds() -> None:
        if opened(8) != opened(8):
            raise Failed("it differs when opened again")

    def limit() -> None:
        (digest, few), (same, more) = opened(2), opened(8)
        if len(few) > 2 or (digest, few) != (same, more[: len(few)]):
            raise Failed("its order or its digest changes with the limit")

    return _in_turn({"runs": lambda: opened(8), "seeds": seeds, "limit": limit}, subject.choice)


def _in_turn(checks: Mapping[str, Callable[[], object]], choice: Choice) -> Verdicts:
    """None is tried unless the first has passed."""
    first, *others = checks
    verdicts = {first: (opening := verdict_of(checks[first], choice.component))}
    for name in others:
        unreached = NOT_REACHED if opening.failed else opening
        verdicts[name] = (
            verdict_of(checks[name], choice.component) if opening == PASSED else unreached
        )
    return verdicts


def _of_suite(subject: Subject) -> Rehearsal:
    game, suite, kind = subject.game, subject.suite, subject.choice.component.kind
    others = (each.kind for each in game.declaration.seats if each.plays and each.kind != kind)
    data = game.dataset(open_suite(suite, subject.source), _GAMES, suite.name)
    return Rehearsal(game.rules(**subject.flags), data, {e: subject.partner(e) for e in others})


def _results(subject: Subject, rehearsal: Rehearsal, instance: Any, seed: int) -> list[object]:
    try:
        with ambient(seed):
            episodes = (played := _play(subject, rehearsal, instance)).episodes
            if subject.choice.component.kind == "metric":
                return _rows(subject.game, played, rehearsal, instance)
    except Unavailable as error:
        raise Skipped(str(error)) from error
    except IsqaError as error:
        raise Failed(str(error)) from error
    rehearsal.inspect(episodes)
    return [subject.game.encode(each).digest() for each in episodes]


def _rows(game: AnyGame, played: _Played, rehearsal: Rehearsal, metric: Any) -> list[object]:
    """Of the episodes as a run gives them, which can load from their suite."""
    episodes = [game.decode(game.encode(each), lambda: rehearsal.data) for each in played.episodes]
    if able(attending := metric, RunMetric):
        attending.attend(replace(played, episodes=episodes))
    rows = zip(metric.measure(episodes), episodes, strict=True)
    return [plain_row(row, each.sample.id) for row, each in rows]


def _play(subject: Subject, rehearsal: Rehearsal, instance: Any) -> _Played:
    game, own, data, team = subject.game, subject.choice, rehearsal.data, {}
    for kind in (seat.kind for seat in game.declaration.seats if seat.plays):
        choice = own if kind == own.component.kind else rehearsal.partners[kind]
        player = instance if choice is own else load_player(choice, subject.device)
        team[kind] = Member(choice.component, choice.params, player)
    rules = game.fit(rehearsal.rules, team, data)
    table = game.table(data.content(data.samples, [rules]), str(subject.device), 0)
    return _Played(asdict(rules), team, table.play(rules, team, data.samples))


def _records(game: AnyGame, episodes: Sequence[Played], rehearsal: Rehearsal) -> None:
    """Whether an episode that was stored comes back whole, and can be shown."""
    require_ranking(game)
    stored = unpack(pack([game.encode(each) for each in episodes]), "its record")
    for episode, record in zip(episodes, stored, strict=True):
        again = game.decode(record, lambda: rehearsal.data)
        before, after = game.facts(episode), game.facts(again)
        facts = [json.dumps([each.get(key) for key in before]) for each in (before, after)]
        if facts[0] != facts[1] or game.encode(again).digest() != record.digest():
            raise Failed(f"episode {record.id} differs once it has been stored")
        game.frames(again)
