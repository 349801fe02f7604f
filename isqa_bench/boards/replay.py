"""Playing entries again with installed players, to see that their recorded answers are real."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from isqa_bench_registry.errors import InputError, Unavailable
from isqa_bench_registry.registries import REGISTRIES, resolve_params

from ..games import ISQA
from ..games.isqa import rules
from ..games.isqa.episode import Episode, Turn
from ..games.isqa.samples import Sample
from ..runner.choices import Choice
from ..runner.combination import Combination
from ..runner.data import batches, open_data, reopen_suite
from ..runner.devices import choose_device
from ..runner.keys import identity
from ..runner.loading import load_player
from ..runner.picks import pick_one
from ..runner.stage import Work
from ..runner.sweep import Progress
from .schema import Entry, Judged, Player, digest_of
from .submission import judge_model, rounded

log = logging.getLogger(__name__)

_BATCH = 32
# Another machine or batch moves a network's last digits, which now and then changes an answer.
_TOLERANCE, _TOLERANCE_OF_ONE = 0.01, 0.1


class Replayer:
    """`playable` holds the entries whose players are installed, and `absent` why others do not.

    Another game overrides the three values here, `differs`, `flags_hold` and `scores_follow`.
    """

    game: str = ISQA
    rules: Any = rules
    combination: Any = Combination

    def __init__(
        self, folder: Any, entries: dict[str, Any], files: Path | None, device: str | None
    ) -> None:
        self._folder, self._entries, board = folder, entries, folder.board
        suite = reopen_suite(board.data.model_dump(), board.suite_params, files)
        self._data = open_data(self.game, suite, len(folder.questions.ids), str(folder.path))
        if [sample.id for sample in self._data.samples] != folder.questions.ids:
            raise InputError(f"{folder.path}: the suite no longer gives this board's questions.")
        self._choices: dict[str, Choice] = {}
        self.playable: dict[str, Combination] = {}
        self.absent: dict[str, str] = {}
        for name, entry in entries.items():
            try:
                self.playable[name] = self._combination(entry)
            except InputError as error:
                self.absent[name] = str(error)
        self._device = choose_device(device)
        needed = dict.fromkeys(c for each in self.playable.values() for c in each.players.values())
        self._players = {choice: load_player(choice, self._device) for choice in needed}

    def _combination(self, entry: Entry) -> Combination:
        if entry.rules.version != self.rules.VERSION:
            raise InputError(f"its rules are version {entry.rules.version}.")
        players = {role: self._choice(role, player) for role, player in entry.players.items()}
        terms = self.rules.Rules(**entry.rules.model_dump(exclude={"version"}))
        combination: Combination = self.combination(players, terms)
        return combination

    def _choice(self, role: str, player: Player) -> Choice:
        if player.name not in REGISTRIES[role]:
            raise InputError(f"the {role} {player.name} is not installed.")
        component = REGISTRIES[role].component(player.name)
        build = component.version, component.weights and component.weights.sha256
        if build != (player.version, player.weights):
            raise InputError(f"the installed {player.name} has another version or other weights.")
        if not all(isinstance(each, int | float | None) for each in player.settings.values()):
            raise InputError("a setting is not a number, and an entry may not choose what loads.")
        choice = Choice(component, player.settings, resolve_params(component, player.settings))
        if choice.unset:
            raise InputError(choice.unset)
        return self._choices.setdefault(digest_of([role, player.model_dump()]), choice)

    def faults(self, count: int, show: Progress) -> dict[str, str]:
        """Why each playable entry that fails does, on a slice of `count` questions.

        The entries' own digests choose the slice, so none can be written to fit it.
        """
        seed = digest_of([entry.digest() for entry in self._entries.values()])
        samples = self._data.samples
        chosen = sorted(samples, key=lambda each: digest_of([seed, each.image_id]))[:count]
        places = {sample.id: place for place, sample in enumerate(samples)}
        differing = dict.fromkeys(self.playable, 0)
        for name, episodes in self._play(list(self.playable), chosen, "Replaying", show):
            entry = self._entries[name]
            differing[name] += sum(self.differs(entry, places[e.sample.id], e) for e in episodes)
        allowed = max(1, int(_TOLERANCE_OF_ONE * len(chosen))) if len(chosen) > 4 else 0
        within = [wrong for wrong in differing.values() if wrong <= allowed]
        if sum(within) > max(1, _TOLERANCE * len(chosen) * len(within)):
            allowed = 0
        log.info(
            "Replayed %d questions of %d entries: %d answers differ.",
            *(len(chosen), len(differing), sum(differing.values())),
        )
        faults = {
            name: cause
            for name, entry in self._entries.items()
            if (cause := self._untrue(name, entry))
        }
        for name, wrong in differing.items():
            if wrong > allowed:
                faults[name] = f"{wrong} of {len(chosen)} replayed answers are not those recorded"
        return faults

    def differs(self, entry: Any, place: int, episode: Any) -> bool:
        return bool(episode.answer != entry.answers[place])

    def _untrue(self, name: str, entry: Any) -> str | None:
        """How an entry hides what it is, or has scores that do not follow from its answers."""
        if name not in self.playable:
            return None
        combination = self.playable[name]
        marks = {role: player.marks for role, player in entry.players.items() if player.marks}
        if marks != combination.marks or not self.flags_hold(entry, combination):
            return "it marks its players otherwise than their declarations do"
        return None if self.scores_follow(entry) else "its scores do not follow from its answers"

    def flags_hold(self, entry: Any, combination: Any) -> bool:
        return bool(entry.oracle == combination.oracle)

    def scores_follow(self, entry: Any) -> bool:
        return bool([self._score(*each) for each in enumerate(entry.answers)] == entry.accuracy)

    @cached_property
    def _score(self) -> Callable[[int, str], float]:
        metric, samples = pick_one("metric", "accuracy").build(), self._data.samples
        nothing = np.zeros(0, np.uint8)

        @cache
        def score(place: int, answer: str) -> float:
            turn = Turn(pixels=nothing.astype(np.int32), ink=nothing, answer=answer, raw_answer="")
            [row] = metric.measure([Episode(sample=samples[place], size=(1, 1), turns=(turn,))])
            return rounded(row["value"])

        return score

    def judge(self, judge: str, names: Sequence[str], show: Progress) -> dict[str, Judged]:
        """A judge's distances for these entries, or none where its weights cannot be had."""
        choice = pick_one("metric", judge)
        metric, samples = choice.build(), self._data.samples[: self._folder.judged]
        if hasattr(metric, "to"):
            metric.to(str(self._device))
        values: dict[str, dict[str, float]] = {name: {} for name in names}
        try:
            for name, episodes in self._play(names, samples, f"Measuring {judge}", show):
                rows = metric.measure(episodes)
                for episode, row in zip(episodes, rows, strict=True):
                    value = row["value"] if isinstance(row, dict) else row
                    values[name][episode.sample.id] = rounded(value)
        except Unavailable as error:
            log.warning("The column %s stays empty: %s", judge, error)
            return {}
        model = judge_model(identity(choice))
        return {
            name: Judged(model=model, distances=[own[sample.id] for sample in samples])
            for name, own in values.items()
        }

    def _play(
        self, names: Sequence[str], samples: Sequence[Sample], label: str, show: Progress
    ) -> Iterator[tuple[str, list[Episode]]]:
        done = 0
        for part, image_ids, content in self._data.loading(batches(samples, _BATCH)):
            work, tables = Work(image_ids, content, {}), {}
            for name in names:
                seed = self._entries[name].play_seed
                if seed not in tables:
                    tables[seed] = self.combination.table(work, self._players, self._device, seed)
                yield (
                    name,
                    [*map(self._data.episode, tables[seed].records(self.playable[name], part))],
                )
                done += len(part)
                show(label, done, len(names) * len(samples))
