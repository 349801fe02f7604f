"""Harnesses, which exercise a component and record its results for the checks to compare.

A game's module may import this one, so torch and pandas are imported only when a check runs.
"""

import json
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..interfaces.capabilities import supports
from ..interfaces.game import AnyEpisode, AnyGame
from ..interfaces.learning import UNTRAINED
from ..interfaces.loading import require_ranking
from ..interfaces.metric import Metric, RunMetric
from ..interfaces.suite import Dataset, Item, Suite
from ..interfaces.team import Member
from ..interfaces.transcripts import Prices, Recording, TranscriptEntry, recording
from ..runner.choices import Choice
from ..runner.suites import open_suite
from ..runner.teams import fill_unset_params
from ..store.chunks import pack, unpack
from .subject import Subject

_EPISODES = 4
_SAMPLES = 12


class CheckFailed(Exception):
    """Raised by a check to fail, with the reason.

    `Harness.run` may give `check`, the name under which the failure is reported in place of "runs".
    """

    def __init__(self, reason: str, check: str = "runs") -> None:
        super().__init__(reason)
        self.check = check


class CheckSkipped(Exception):
    """Raised by a check that does not apply, with the reason."""


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and torch, and restore them afterwards."""
    import numpy as np
    import torch

    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


class Harness(ABC):
    """Exercises one component. The engine calls `run` once, before any other check.

    Attributes:
        validates: The names of the checks that `run` makes as it goes, such as "shapes".
        seed_advice: How to fix a result that depends on a global random generator.
        state_advice: How to fix a result that depends on earlier calls.
    """

    validates: Sequence[str] = ()
    seed_advice = "use the generator that the game provides"
    state_advice = "keep no episode's data on self"

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    @abstractmethod
    def run(self) -> None:
        """Build the component, exercise it, and record its results."""

    @abstractmethod
    def rerun_fresh(self) -> str | None:
        """Repeat `run` with a new instance and other global seeds. Name what differs, if any."""

    @abstractmethod
    def rerun_used(self) -> str | None:
        """Repeat `run` with the same instance and global seeds. Name what differs, if any."""

    def load(self, choice: Choice) -> Any:
        """Build an agent or a metric on the subject's device."""
        from ..runner.loading import load_agent

        return load_agent(choice, self.subject.device)


@dataclass(frozen=True)
class _Run:
    """A few finished episodes, in the form of the `ScoredRun` that a `RunMetric` expects."""

    game: AnyGame
    rules: Mapping[str, object]
    team: Mapping[str, Member]
    episodes: Sequence[AnyEpisode]
    recorded: Recording

    @property
    def prices(self) -> Prices:
        return self.recorded.prices

    def transcripts(self, episodes: Sequence[AnyEpisode], /) -> list[list[TranscriptEntry]]:
        return [self.recorded.entries[episode.sample.id] for episode in episodes]

    def member(self, place: str, /) -> Member:
        return self.team[place]

    def others(self, episodes: Sequence[AnyEpisode], /) -> list[AnyEpisode]:
        ids = [episode.sample.id for episode in self.episodes]
        return [self.episodes[ids.index(episode.sample.id) - 1] for episode in episodes]


class EpisodeHarness(Harness):
    """Plays a few episodes, and compares them exactly. It checks an agent, a metric or a game.

    By default the `rules`, `data` and `partners` are the suite's. After `run`, `episodes` holds
    the episodes that were played.
    """

    episodes: Sequence[Any]

    def __init__(
        self,
        subject: Subject,
        rules: object = None,
        data: Dataset[Any] | None = None,
        partners: Mapping[str, Choice] | None = None,
    ) -> None:
        super().__init__(subject)
        game, suite = subject.game, subject.suite
        self._seats = [seat.kind for seat in game.declaration.seats if seat.plays]
        self.data = data or game.dataset(open_suite(suite, subject.source), _EPISODES, suite.name)
        self.rules = game.rules(**subject.flags) if rules is None else rules
        self.partners = partners or {
            seat: subject.partner(seat) for seat in self._seats if seat != subject.kind
        }

    def run(self) -> None:
        self._instance = self._build()
        self.episodes, self._results = self._exercise(self._instance, 0, self.data, self.partners)

    def rerun_fresh(self) -> str | None:
        return self._difference(self._build(), seed=1)

    def rerun_used(self) -> str | None:
        return self._difference(self._instance, seed=0)

    def play(self, data: Dataset[Any], partners: Mapping[str, Choice]) -> Sequence[AnyEpisode]:
        """Exercise the instance that `run` built on other data, with other partners."""
        return self._exercise(self._instance, 0, data, partners)[0]

    def check_records(self) -> None:
        """Fail unless each episode is unchanged by storing it, and can then be displayed."""
        game = self.subject.game
        require_ranking(game)
        records = unpack(pack([game.encode(episode) for episode in self.episodes]), "its record")
        for episode, record in zip(self.episodes, records, strict=True):
            restored = game.decode(record, lambda: self.data)
            before, after = game.facts(episode), game.facts(restored)
            same_facts = json.dumps([*before.values()]) == json.dumps([*map(after.get, before)])
            if not same_facts or game.encode(restored).digest() != record.digest():
                raise CheckFailed(f"episode {record.id} differs once it has been stored")
            game.frames(restored)

    def _build(self) -> object:
        if self.subject.kind == "game":
            return None
        choice = self.subject.choice
        if UNTRAINED in choice.component.requires:
            choice = fill_unset_params(choice, vars(self.rules))
        return self.load(choice)

    def _difference(self, instance: object, seed: int) -> str | None:
        if self._exercise(instance, seed, self.data, self.partners)[1] == self._results:
            return None
        return "score" if self.subject.kind == "metric" else "episode"

    def _exercise(
        self, instance: Any, seed: int, data: Dataset[Any], partners: Mapping[str, Choice]
    ) -> tuple[Sequence[AnyEpisode], Sequence[object]]:
        """Return the episodes, and the results to compare: a metric's rows, or else digests."""
        try:
            with global_seed(seed):
                run = self._play(instance, data, partners)
                if self.subject.kind == "metric":
                    return run.episodes, self._measure(instance, run, data)
        except Unavailable as error:
            raise CheckSkipped(str(error)) from error
        except IsqaError as error:
            raise CheckFailed(str(error)) from error
        encode = self.subject.game.encode
        return run.episodes, [encode(episode).digest() for episode in run.episodes]

    def _play(self, instance: object, data: Dataset[Any], partners: Mapping[str, Choice]) -> _Run:
        subject, game, team = self.subject, self.subject.game, {}
        for seat in self._seats:
            choice = subject.choice if seat == subject.kind else partners[seat]
            agent = instance if seat == subject.kind else self.load(choice)
            team[seat] = Member(choice.as_set, choice.params, agent)
        rules = game.fit(self.rules, team, data)
        table = game.table(data.content(data.samples, [rules]), str(subject.device), 0)
        with recording(0, [sample.id for sample in data.samples]) as recorded:
            episodes = table.play(rules, team, data.samples)
        return _Run(game, asdict(rules), team, episodes, recorded)

    def _measure(self, metric: Metric[AnyEpisode], run: _Run, data: Dataset[Any]) -> list[object]:
        """Score the episodes as a run does: decoded from their records, with access to the data."""
        from ..runner.scoring import validated_row

        game = self.subject.game
        episodes = [game.decode(game.encode(episode), lambda: data) for episode in run.episodes]
        if supports(run_metric := metric, RunMetric):
            run_metric.attend(replace(run, episodes=episodes))
        scored = zip(metric.measure(episodes), episodes, strict=True)
        return [validated_row(row, episode.sample.id) for row, episode in scored]


class DatasetHarness(Harness):
    """Opens a suite and reads its first samples. After `run`, they are `suite` and `samples`."""

    seed_advice = "draw random numbers from source.seed"
    state_advice = "reading a sample must not change the suite"

    def run(self) -> None:
        self.suite = self._open()
        self.samples = self.read(self.suite, _SAMPLES)
        self._digest = self.suite.digest

    def rerun_fresh(self) -> str | None:
        with global_seed(1):
            return self.difference(self._open())

    def rerun_used(self) -> str | None:
        return self.difference(self.suite)

    def read(self, suite: Suite, limit: int) -> Sequence[Item]:
        """Return a suite's first samples, as its game reads them."""
        try:
            return self.subject.game.dataset(suite, limit, self.subject.choice.name).samples
        except InputError as error:
            raise CheckFailed(str(error)) from error

    def difference(self, suite: Suite) -> str | None:
        """Name what differs between this suite and what `run` read, if anything does."""
        if self.read(suite, _SAMPLES) != self.samples:
            return "sample"
        return "digest" if suite.digest != self._digest else None

    def check_limit(self) -> None:
        """Fail unless a smaller limit gives a prefix of the samples, and the same digest."""
        suite, half = self._open(), max(1, len(self.samples) // 2)
        if len(self.samples) > _SAMPLES or self.read(suite, half) != self.samples[:half]:
            raise CheckFailed("a limit must give the first samples of one fixed order")
        if suite.digest != self._digest:
            raise CheckFailed("its digest changes with the limit")

    def _open(self) -> Suite:
        return open_suite(self.subject.choice, self.subject.source)
