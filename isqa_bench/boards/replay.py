"""Playing entries again with installed players, as `run` would, to see what they really score."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable
from isqa_bench_registry.registries import DATASETS, registry, resolve_params
from isqa_bench_registry.seats import kind_at

from ..interfaces.suite import Item, unit_of
from ..runner.benchmark import settle
from ..runner.choices import Choice
from ..runner.combination import Combination, rules_version
from ..runner.devices import OutOfMemory
from ..runner.keys import identity
from ..runner.metrics import Metrics
from ..runner.picks import pick_one
from ..runner.plan import Plan
from ..runner.spec import Spec
from ..runner.suites import reopen_suite
from ..runner.sweep import Progress
from ..runner.tolerance import ANSWERS, FEWEST_FORGIVING
from ..store.finished import FinishedRun
from ..store.privacy import public
from .agreement import disagreement
from .files import validate
from .folder import BoardFolder
from .schema import AnyEntry, Judged, Player, digest_of
from .scores import judges_of, measurer

log = logging.getLogger(__name__)

_ANSWERS_OF_ONE_SLICE = 0.1


@dataclass
class Verdicts:
    """By entry: what the replay found, why the entry is untrue, or why it could not be replayed."""

    found: dict[str, Any] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)


class Replayer:
    """`files` are the suite's, if it needs some, and `reference` is for metrics that take one."""

    def __init__(
        self,
        folder: BoardFolder,
        files: Path | None,
        device: str | None,
        reference: Path | None = None,
    ) -> None:
        self._folder, self._game, board = folder, folder.game, folder.board
        self._device, self._reference = device, reference
        files = files if board.needs_files else None
        suite = reopen_suite(board.data.model_dump(), board.suite_params, files)
        declared = DATASETS.component(board.data.suite)  # it may have gained parameters since
        self._suite = Choice(declared, {}, {**declared.params, **board.suite_params})
        self.data = self._game.dataset(suite, len(folder.questions.ids), str(folder.path))
        if board.needs_files and (rules := folder.rules):
            self.data = self.data.under([rules])
        ids = [sample.id for sample in self.data.samples]
        if ids != folder.ids_among(ids):
            raise InputError(f"{folder.path}: the suite no longer gives this board's questions.")
        self._choices: dict[str, Choice] = {}

    def whole(self, entries: Mapping[str, Any], show: Progress) -> Iterator[Verdicts]:
        """Each entry as its replay makes it, for the entries of one sender or drawer at a time."""
        groups: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, entry in entries.items():
            lead = next(iter(entry.players.values()))
            groups[digest_of([lead.model_dump(), entry.measures()])][name] = entry
        for group in groups.values():
            yield self._remade(group, next(iter(group.values())).measures(), show)

    def answers(self, entries: Mapping[str, Any], show: Progress) -> Verdicts:
        """As `whole`, with no judge."""
        return self._remade(entries, {}, show)

    def _remade(
        self, entries: Mapping[str, Any], measures: Mapping[str, str], show: Progress
    ) -> Verdicts:
        verdicts = Verdicts()
        try:
            metrics = [self._metric(name, model) for name, model in measures.items()]
        except InputError as error:
            return Verdicts(absent=dict.fromkeys(entries, str(error)))
        metrics += [self._metric(name) for name in self._folder.basics if name not in measures]
        for name, run in self._runs(entries, self.data.samples, metrics, verdicts, show):
            remade = {**entries[name].model_dump(), **self._folder.fields(run)}
            own = validate(type(entries[name]), remade, run.folder)
            if cause := disagreement(entries[name], own):
                verdicts.faults[name] = f"in a replay, {cause}"
            elif lacking := [each for each in measures if each not in own.measures()]:
                reason = run.result["metrics"][lacking[0]].get("reason")
                verdicts.absent[name] = f"its {lacking[0]} cannot be measured: {reason}"
            else:
                verdicts.found[name] = own
        return verdicts

    def drift(self, entries: Mapping[str, Any], count: int, show: Progress) -> Verdicts:
        """Whether a slice still gives the recorded answers. A submitter can foresee which it is."""
        seed, verdicts = digest_of([entry.digest() for entry in entries.values()]), Verdicts()
        chosen = sorted(self.data.samples, key=lambda e: digest_of([seed, unit_of(e)]))[:count]
        differing = {
            name: self._differing(entries[name], run)
            for name, run in self._runs(entries, chosen, [], verdicts, show)
        }
        allowed = _forgiven(len(chosen))
        within = [wrong for wrong in differing.values() if wrong <= allowed]
        if sum(within) > max(1, ANSWERS * len(chosen) * len(within)):
            allowed = 0
        log.info(
            "Replayed %d questions of %d entries: %d answers differ.",
            *(len(chosen), len(differing), sum(differing.values())),
        )
        for name, wrong in differing.items():
            if wrong > allowed:
                verdicts.faults[name] = _not_recorded(wrong, len(chosen))
        return verdicts

    def judge(self, entries: Mapping[str, Any], judge: str, show: Progress) -> Verdicts:
        """A judge's distances for each entry whose judged games are those recorded."""
        samples, verdicts = self.data.samples[: self._folder.judged], Verdicts()
        for name, run in self._runs(entries, samples, [self._metric(judge)], verdicts, show):
            if (wrong := self._differing(entries[name], run)) > _forgiven(len(samples)):
                verdicts.faults[name] = _not_recorded(wrong, len(samples))
            elif judged := judges_of(run, run.ids).get(judge):
                verdicts.found[name] = Judged(**judged)
            else:
                reason = run.result["metrics"][judge].get("reason")
                log.warning("The column %s stays empty: %s", judge, reason)
                break
        return verdicts

    def can_play(self, entry: AnyEntry) -> bool:
        with suppress(InputError):
            return bool(self._combination(entry))
        return False

    def glimpses(
        self, entries: Mapping[str, AnyEntry], faults: dict[str, str], show: Progress
    ) -> Iterator[tuple[str, FinishedRun]]:
        """Runs of the items that the board shows. Those that are not as recorded go to `faults`."""
        ids = self._folder.ids_among((e.id for e in self.data.samples), self._folder.shown_ids)
        verdicts = Verdicts(faults=faults)
        for name, run in self._runs(entries, self.data.among(ids).samples, [], verdicts, show):
            if wrong := self._differing(entries[name], run):
                faults[name] = _not_recorded(wrong, len(ids))
            else:
                yield name, run

    def _differing(self, entry: Any, run: FinishedRun) -> int:
        recorded = dict(zip((e.id for e in self.data.samples), entry.outcomes(), strict=True))
        episodes = {id: self._game.decode(record) for id, record in run.records.items()}
        return sum(self._folder.outcome(each) != recorded[id] for id, each in episodes.items())

    def _runs(
        self,
        entries: Mapping[str, Any],
        samples: Sequence[Item],
        metrics: list[Choice],
        verdicts: Verdicts,
        show: Progress,
    ) -> Iterator[tuple[str, FinishedRun]]:
        """In a scratch folder, so that nothing is reused. The others' verdicts are filled in."""
        by_seed: dict[int, dict[str, Combination]] = defaultdict(dict)
        for name, entry in entries.items():
            try:
                combination = self._combination(entry)
            except InputError as error:
                verdicts.absent[name] = str(error)
                continue
            if cause := self._untrue(entry, combination):
                verdicts.faults[name] = cause
            else:
                by_seed[entry.play_seed][name] = combination
        data = self.data.among([each.id for each in samples])
        for seed, combinations in by_seed.items():
            plan = Plan(self._suite, [*combinations.values()], Metrics(metrics))
            with tempfile.TemporaryDirectory() as scratch:
                spec = Spec(seed=seed, device=self._device, out=Path(scratch))
                ends, _ = settle(spec, plan, data, show)
                for name, combination in combinations.items():
                    if not isinstance(end := ends[combination], IsqaError):
                        yield name, FinishedRun(Path(end.row["run"]))
                    elif isinstance(end, Unavailable | OutOfMemory):
                        verdicts.absent[name] = str(end)
                    else:
                        verdicts.faults[name] = str(end).rstrip(".")

    def _combination(self, entry: Any) -> Combination:
        terms = dict(entry.terms)
        if (version := terms.pop("version")) != rules_version(self._game):
            raise InputError(f"its rules are version {version}.")
        if entry.data.version != self._suite.component.version:
            raise InputError(f"the installed suite {self._suite.name} has another version.")
        if unknown := terms.keys() ^ {each.name for each in fields(self._game.rules)}:
            raise InputError(
                f"its rules are not the installed game's: {', '.join(sorted(unknown))}."
            )
        players = {
            place: self._choice(kind_at(place), player) for place, player in entry.players.items()
        }
        return Combination(self._game, players, self._game.rules(**terms))

    def _choice(self, kind: str, player: Player) -> Choice:
        if player.name not in registry(kind):
            raise InputError(f"the {kind} {player.name} is not installed.")
        component = registry(kind).component(player.name)
        if not player.is_of(component):
            raise InputError(f"the installed {player.name} has another version or other weights.")
        if not all(isinstance(each, int | float | None) for each in player.settings.values()):
            raise InputError("a setting is not a number, and an entry may not choose what loads.")
        choice = Choice(component, player.settings, resolve_params(component, player.settings))
        if choice.unset:
            raise InputError(choice.unset)
        return self._choices.setdefault(digest_of([kind, player.model_dump()]), choice)

    def _metric(self, name: str, model: str | None = None) -> Choice:
        """As it is installed, which must be what measured the entry."""
        if name not in registry("metric"):
            raise InputError(f"the metric {name} is not installed.")
        choice = pick_one("metric", name)
        given = {
            "subsample": self._folder.judged or len(self._folder.questions.ids),
            "reference": self._reference and str(self._reference),
        }
        choice = choice.with_settings({k: e for k, e in given.items() if e and k in choice.params})
        if model not in (None, installed := measurer(identity(choice))):
            hint = " --reference gives one." * ("reference" in choice.params)
            raise InputError(f"its {name} is of {model}, and the one here of {installed}.{hint}")
        return choice

    def _untrue(self, entry: AnyEntry, combination: Combination) -> str | None:
        """How an entry hides what it is, or has scores that do not follow from its answers."""
        marks = {kind: player.marks for kind, player in entry.players.items() if player.marks}
        declared = combination.marks(self.data), combination.oracle, public(combination.traits)
        if (marks, entry.is_oracle, entry.claims) != declared:
            return "it marks its players otherwise than their declarations do"
        follow = self._folder.scores_follow(entry, self.data.samples)
        return "its scores do not follow from its answers" if follow is False else None


def _forgiven(count: int) -> int:
    return max(count >= FEWEST_FORGIVING, int(_ANSWERS_OF_ONE_SLICE * count))


def _not_recorded(wrong: int, count: int) -> str:
    return f"in a replay, {wrong} of {count} answers are not those recorded"
