"""Play a board's entries again with the installed agents, as `run` would, to verify them."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path

from isqa_bench_registry.errors import InputError, IsqaError, Unavailable
from isqa_bench_registry.registries import DATASETS, registry, resolve_params
from isqa_bench_registry.seats import kind_at

from ..interfaces.game import optional_rules
from ..interfaces.suite import Item, unit_of
from ..interfaces.transcripts import INVALID
from ..results.runs import row_of
from ..runner.benchmark import run_combinations
from ..runner.choices import Choice, pick_one
from ..runner.devices import OutOfMemory
from ..runner.manifests import identity
from ..runner.metrics import Metrics
from ..runner.options import Spec
from ..runner.plan import Plan
from ..runner.play import Progress
from ..runner.suites import reopen_suite
from ..runner.teams import Combination, rules_version
from ..runner.tolerance import MIN_EPISODES_TO_ALLOW_ONE, OUTCOME_TOLERANCE
from ..store.finished import FinishedRun
from ..store.privacy import public
from .adapter import covers, model_of, scores_of
from .folder import BoardFolder
from .partners import trained_together
from .schema import Agent, Entry, Scores, digest_of, validate

log = logging.getLogger(__name__)

_SLICE_TOLERANCE = 0.1  # the share of one entry's outcomes that may differ in a partial replay


@dataclass
class ReplayReport:
    """What a replay found, by the entries' file names.

    Attributes:
        confirmed: The entries that agree with their replays, with the replays' own results.
        faults: Why an entry does not agree.
        skipped: Why an entry could not be replayed.
    """

    confirmed: dict[str, Entry] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


class Replayer:
    """Plays one board's items again. It changes none of the board's files.

    `files` are the suite's, if it needs any, and `reference` is for the metrics that take one.
    """

    def __init__(
        self,
        folder: BoardFolder,
        files: Path | str | None,
        device: str | None,
        reference: Path | None = None,
    ) -> None:
        self._folder, self._adapter, self._game = folder, folder.adapter, folder.game
        self._device, self._reference, board = device, reference, folder.board
        files = files if board.needs_files else None
        suite = reopen_suite(board.data.model_dump(), board.suite_params, files)
        declared = DATASETS.component(board.data.suite)  # it may have gained parameters since
        self._suite = Choice(declared, {}, {**declared.params, **board.suite_params})
        self.dataset = self._game.dataset(suite, len(folder.questions.ids), str(folder.path))
        if board.needs_files and (rules := self._board_rules()):
            self.dataset = self.dataset.under([rules])
        self._ids = [item.id for item in self.dataset.samples]
        if self._ids != folder.run_ids(self._ids):
            raise InputError(f"{folder.path}: the suite no longer gives this board's items.")
        self._choices: dict[str, Choice] = {}

    def replay_all(self, entries: Mapping[str, Entry], show: Progress) -> Iterator[ReplayReport]:
        """Replay all episodes and metrics. Yield a report for each agent in the first role."""
        groups: dict[str, dict[str, Entry]] = defaultdict(dict)
        for name, entry in entries.items():
            first_agent = next(iter(entry.team.values()))
            groups[digest_of([first_agent.model_dump(), entry.metric_models()])][name] = entry
        for group in groups.values():
            yield self._replay(group, next(iter(group.values())).metric_models(), show)

    def replay_outcomes(self, entries: Mapping[str, Entry], show: Progress) -> ReplayReport:
        """Replay all episodes, but measure only the basic metrics."""
        return self._replay(entries, {}, show)

    def replay_slice(
        self, entries: Mapping[str, Entry], count: int, show: Progress
    ) -> ReplayReport:
        """Check the outcomes of `count` episodes. A submitter can foresee which ones they are."""
        seed, report = digest_of([*map(self._folder.digest, entries)]), ReplayReport()
        items = sorted(self.dataset.samples, key=lambda item: digest_of([seed, unit_of(item)]))[
            :count
        ]
        differing = {
            name: self._count_differing(entries[name], run)
            for name, run in self._play(entries, items, [], report, show)
        }
        allowed = _allowed_in_slice(len(items))
        tolerated = [wrong for wrong in differing.values() if wrong <= allowed]
        if sum(tolerated) > max(1, OUTCOME_TOLERANCE * len(items) * len(tolerated)):
            allowed = 0
        log.info(
            "Replayed %d episodes of %d entries: %d answers differ.",
            *(len(items), len(differing), sum(differing.values())),
        )
        for name, wrong in differing.items():
            if wrong > allowed:
                report.faults[name] = _not_recorded(wrong, len(items))
        return report

    def measure_judge(
        self, entries: Mapping[str, Entry], judge: str, show: Progress
    ) -> ReplayReport:
        """Add a judge's scores to each entry whose judged episodes replay as recorded."""
        items, report = self.dataset.samples[: self._adapter.judged], ReplayReport()
        for name, run in self._play(entries, items, [self._metric(judge)], report, show):
            entry = entries[name]
            if (wrong := self._count_differing(entry, run)) > _allowed_in_slice(len(items)):
                report.faults[name] = _not_recorded(wrong, len(items))
            elif covers(run, judge, run.ids):
                scores = validate(Scores, scores_of(run, judge, run.ids), run.folder)
                report.confirmed[name] = entry.model_copy(
                    update={"scores": entry.scores | {judge: scores}}
                )
            else:
                reason = row_of(run).metrics[judge].get("reason", "it read too few episodes")
                log.warning("The column %s stays empty: %s", judge, reason)
                break
        return report

    def play_examples(
        self, entries: Mapping[str, Entry], report: ReplayReport, show: Progress
    ) -> Iterator[tuple[str, FinishedRun]]:
        """Yield each entry's run of the example items. One that differs goes into `report`."""
        ids = self._folder.run_ids(self._ids, self._folder.example_ids)
        for name, run in self._play(entries, self.dataset.among(ids).samples, [], report, show):
            if wrong := self._count_differing(entries[name], run):
                report.faults[name] = _not_recorded(wrong, len(ids))
            else:
                yield name, run

    def can_play(self, entry: Entry) -> bool:
        """Return whether an entry's agents and rules are installed."""
        with suppress(InputError):
            return bool(self._combination(entry))
        return False

    def _replay(
        self, entries: Mapping[str, Entry], models: Mapping[str, str], show: Progress
    ) -> ReplayReport:
        try:
            metrics = [self._metric(name, model) for name, model in models.items()]
        except InputError as error:
            return ReplayReport(skipped=dict.fromkeys(entries, str(error)))
        basic = *self._adapter.basic_metrics, INVALID
        metrics += [self._metric(name) for name in basic if name not in models]
        report = ReplayReport()
        for name, run in self._play(entries, self.dataset.samples, metrics, report, show):
            results = {
                "summaries": {},
                "labels": [],
                **self._adapter.recorded_results(run, self._ids),
            }
            replayed = validate(Entry, dict(entries[name]) | results, run.folder)
            together = trained_together(self._game, run.manifest)
            if entries[name].trained_together not in (None, together):
                report.faults[name] = "it misstates whether its agents were trained together"
            elif cause := self._adapter.disagreement(entries[name], replayed):
                report.faults[name] = f"in a replay, {cause}"
            elif missing := [metric for metric in models if metric not in replayed.metric_models()]:
                reason = row_of(run).metrics[missing[0]].get("reason")
                report.skipped[name] = f"its {missing[0]} cannot be measured: {reason}"
            else:
                report.confirmed[name] = replayed
        return report

    def _play(
        self,
        entries: Mapping[str, Entry],
        items: Sequence[Item],
        metrics: list[Choice],
        report: ReplayReport,
        show: Progress,
    ) -> Iterator[tuple[str, FinishedRun]]:
        """Yield each entry's run, played in a temporary folder so that nothing is reused.

        An entry that gives no run goes into `report`.
        """
        dataset = self.dataset.among([item.id for item in items])
        for seed, combinations in self._combinations_by_seed(entries, report).items():
            plan = Plan(self._suite, [*combinations.values()], Metrics(metrics))
            with tempfile.TemporaryDirectory() as scratch:
                spec = Spec(seed=seed, device=self._device, out=Path(scratch))
                ends, _ = run_combinations(spec, plan, dataset, show)
                for name, combination in combinations.items():
                    if not isinstance(end := ends[combination], IsqaError):
                        yield name, FinishedRun(Path(end.row["run"]))
                    elif isinstance(end, Unavailable | OutOfMemory):
                        report.skipped[name] = str(end)
                    else:
                        report.faults[name] = str(end).rstrip(".")

    def _combinations_by_seed(
        self, entries: Mapping[str, Entry], report: ReplayReport
    ) -> dict[int, dict[str, Combination]]:
        by_seed: dict[int, dict[str, Combination]] = defaultdict(dict)
        for name, entry in entries.items():
            try:
                combination = self._combination(entry)
            except InputError as error:
                report.skipped[name] = str(error)
                continue
            if cause := self._false_claim(entry, combination):
                report.faults[name] = cause
            else:
                by_seed[entry.play_seed][name] = combination
        return by_seed

    def _count_differing(self, entry: Entry, run: FinishedRun) -> int:
        recorded = dict(zip(self._ids, entry.outcomes, strict=True))
        episodes = {id: self._game.decode(record) for id, record in run.records.items()}
        return sum(self._adapter.outcome(episodes[id]) != recorded[id] for id in episodes)

    def _board_rules(self) -> object:
        """Return the rules of the ranked rows, or None if the board does not record them all."""
        with suppress(TypeError, InputError):
            return self._game.rules(**self._folder.board.rules)
        return None

    def _combination(self, entry: Entry) -> Combination:
        if (version := entry.rules["version"]) != rules_version(self._game):
            raise InputError(f"its rules are version {version}.")
        if entry.data.version != self._suite.component.version:
            raise InputError(f"the installed suite {self._suite.name} has another version.")
        installed = {"version", *(rule.name for rule in fields(self._game.rules))}
        unstated = optional_rules(self._game.rules).keys() - entry.rules.keys()
        if unknown := ", ".join(sorted(entry.rules.keys() ^ (installed - unstated))):
            raise InputError(f"its rules are not the installed game's: {unknown}.")
        team = {role: self._agent(kind_at(role), agent) for role, agent in entry.team.items()}
        return Combination(self._game, team, self._adapter.parse_rules(entry))

    def _agent(self, kind: str, agent: Agent) -> Choice:
        if agent.name not in registry(kind):
            raise InputError(f"the {kind} {agent.name} is not installed.")
        component = registry(kind).component(agent.name)
        if not agent.matches(component):
            raise InputError(f"the installed {agent.name} has another version or other weights.")
        if not all(isinstance(value, int | float | None) for value in agent.settings.values()):
            raise InputError("a setting is not a number, and an entry may not choose what loads.")
        choice = Choice(component, agent.settings, resolve_params(component, agent.settings))
        if choice.unset:
            raise InputError(choice.unset)
        return self._choices.setdefault(digest_of([kind, agent.model_dump()]), choice)

    def _metric(self, name: str, model: str | None = None) -> Choice:
        """Return an installed metric. If `model` is given, it must have that model."""
        if name not in registry("metric"):
            raise InputError(f"the metric {name} is not installed.")
        choice = pick_one("metric", name)
        settings: dict[str, object] = {"subsample": self._adapter.judged or len(self._ids)}
        if self._reference:
            settings["reference"] = str(self._reference)
        choice = choice.with_settings(
            {key: settings[key] for key in settings if key in choice.params}
        )
        if model not in (None, installed := model_of(identity(choice))):
            hint = " --reference gives one." if "reference" in choice.params else ""
            raise InputError(f"its {name} is of {model}, and the one here of {installed}.{hint}")
        return choice

    def _false_claim(self, entry: Entry, combination: Combination) -> str | None:
        """Return how an entry misstates its agents or its scores, as far as no replay is needed."""
        marks = {role: agent.marks for role, agent in entry.team.items() if agent.marks}
        declared = combination.marks(self.dataset), combination.oracle, public(combination.traits)
        if (marks, entry.oracle, entry.traits) != declared:
            return "it marks its agents otherwise than their declarations do"
        if not self._adapter.scores_follow(entry, self.dataset.samples):
            return "its scores do not follow from its answers"
        return None


def _allowed_in_slice(count: int) -> int:
    """Return how many of one entry's outcomes may differ among `count` replayed episodes."""
    return max(1 if count >= MIN_EPISODES_TO_ALLOW_ONE else 0, int(_SLICE_TOLERANCE * count))


def _not_recorded(wrong: int, count: int) -> str:
    return f"in a replay, {wrong} of {count} answers are not those recorded"
