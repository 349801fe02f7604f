"""From options to a `Design`: a checked plan for a study, which can begin one or resume one."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import cast

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import games_of

from ..reports.console import progress_bar
from ..runner.choices import pick_one
from ..runner.manifests import description_of, invocation_of, make_key, row_of
from ..runner.metrics import required_metrics
from ..runner.options import Spec, make_spec
from ..runner.plan import make_plan, plan_without_data
from ..store.files import write_json
from ..store.manifest import Manifest
from .agents import change_in_agents
from .database import Database
from .gates import attention_checks
from .items import ItemChooser
from .study import FORMAT, LEDGER, MACHINE, MANIFEST, Study, StudyManifest, StudyTeam, Terms
from .study_file import StudyOptions, read_study_file, split_options, team_keys
from .task import Setup, Task, all_tasks, task_named

log = logging.getLogger(__name__)

_STUDIES = Path("studies")
_DEFAULT_ITEMS = 20
_CODE_DIGESTS = ("source", "imports", "referee")  # any upgrade changes these, so they are not terms


class WrongGame(InputError):
    """A task was asked for with a suite of another game."""


class Design:
    """A study's task, agents, rules and items. Making one checks them, and loads no model.

    Attributes:
        options: The options that only a study has.
        in_lobby: Whether the study is one of the lobby's, and so has no file.
        terms: What may not change once the study has begun. With `adapted`, they have the defaults
            that `Task.adapt` gives.
    """

    def __init__(
        self, options: Mapping[str, object], command: str, in_lobby: bool, adapted: bool = True
    ) -> None:
        if "task" not in options:
            raise InputError(f"give its task, one of {', '.join(all_tasks())}.")
        self.options, run_options = split_options(options)
        self.in_lobby = in_lobby
        self.task = task = task_named(self.options.task)
        _check_options(task, self.options, run_options, in_lobby)
        spec = _run_spec(task, run_options, command, adapted)

        rules = [team.rules for team in plan_without_data(spec).combinations]
        item_count = task.lobby_items if in_lobby else _DEFAULT_ITEMS
        self._items = ItemChooser(self.options.items, self.options.practice, item_count, rules)
        plan, data = make_plan(spec, self._items.open)
        for reason in plan.skipped:
            log.info("Skipped: %s", reason)
        self.setup = Setup(spec, plan, data)

        self._manifests = [description_of(spec, plan, data, team) for team in plan.combinations]
        self._conditions = task.conditions(self._manifests)
        self._agent_changes: dict[Path, str | None] = {}
        choices, not_terms = self.options.choices, (*_CODE_DIGESTS, *task.human_roles)
        self.terms = Terms(
            task=task.name,
            order=self.options.order,
            scripted=self.options.scripted,
            choices=list(getattr(data.suite, "choices", ())) if choices is None else choices,
            seed=spec.seed,
            items=self._items.ids,
            teams=[cast(Manifest, _without_keys(team, not_terms)) for team in self._manifests],
            practice=self._items.practice_ids,
            attention_checks=attention_checks(self.options.attention_checks, spec.seed),
            crowd=self.options.id_parameter is not None,
        )

    def fits(self, folder: Path) -> bool:
        """Return whether a folder has no study, or one with this design's terms."""
        if not (folder / MANIFEST).exists():
            return True
        study = Study(folder)
        study.ledger.close()
        return not self._change_in_terms(study)

    def folder_in(self, lobby: Path) -> Path:
        """Return the folder of a study in the lobby that this design can resume, or a new one."""
        existing = sorted(file.parent for file in lobby.glob(f"{self.task.name}_*/{MANIFEST}"))
        for folder in existing:
            study = Study(folder)
            study.ledger.close()
            if not (self._change_in_terms(study) or self._change_in_agents(study)):
                return folder
        stem = f"{self.task.name}_{make_key(self.terms)[:8]}"
        names = chain([stem], (f"{stem}_{number}" for number in count(2)))
        return next(lobby / name for name in names if lobby / name not in existing)

    def resume(self, folder: Path) -> Study | None:
        """Open the study in a folder, or return None if none has begun. Refuse one that differs."""
        if not (folder / MANIFEST).exists():
            return None
        study = Study(folder, writable=True)
        advice = "Change it back, or give another --out for a new study."
        change = self._change_in_terms(study)
        if not change and (change := self._change_in_agents(study)):
            advice += " If it plays just as it did, or is not deterministic, give --resume."
        if change:
            study.ledger.close()
            raise InputError(f"the study in {folder} has begun, and {change}. {advice}")
        return study

    def begin(self, folder: Path) -> Study:
        """Write a new study to a folder. Agents that people are compared with play first."""
        from ..runner.devices import choose_device

        spec, plan, data = self.setup.spec, self.setup.plan, self.setup.data
        teams = [
            StudyTeam(run=manifest, row=row_of(spec, plan, data, team), label=team.label)
            for manifest, team in zip(self._manifests, plan.combinations, strict=True)
        ]
        if not self.task.human_roles:
            run_names = self._run_agents(folder / MACHINE)
            for team in teams:
                team["played"] = run_names[make_key(team["run"])[:12]]
        Database(folder / LEDGER, writable=True).close()
        manifest = StudyManifest(
            format=FORMAT,
            terms=self.terms,
            in_suite_order=[item.id for item in data.samples],
            conditions=self._conditions,
            teams=teams,
            invocation=invocation_of(spec, self._items.among, choose_device(spec.device)),
        )
        write_json(folder / MANIFEST, manifest)
        return Study(folder, writable=True)

    def _run_agents(self, out: Path) -> dict[str, str]:
        """Play every team on all the items. Return each run's folder name, by its short key."""
        from ..runner.benchmark import run_benchmark

        spec = replace(self.setup.spec, out=out)
        with progress_bar() as show:
            results, failures = run_benchmark(spec, self.setup.plan, self.setup.data, show)
        if failures:
            raise failures[0]
        names = (Path(result.row["run"]).name for result in results)
        return {name[-12:]: name for name in names}

    def _change_in_terms(self, study: Study) -> str | None:
        """Describe how this design differs from a study's stored terms, if it does."""
        terms = json.loads(json.dumps(self.terms, default=repr))
        if not self.task.human_roles:
            # The agents' runs hold the study's questions, so the suite's version may change.
            for new, old in zip(terms["teams"], study.terms["teams"], strict=False):
                new["suite"]["version"] = old["suite"]["version"]
        # An upgrade may rename a built-in class. An edit to a plugin is caught by its digests.
        stored_teams = [_without_keys(team, ("class",)) for team in study.terms["teams"]]
        return next(_describe_changes({**study.terms, "teams": stored_teams}, terms, ""), None)

    def _change_in_agents(self, study: Study) -> str | None:
        # The check loads agents, so its answer is kept for the `resume` that follows `folder_in`.
        if not self.setup.spec.resume and study.folder not in self._agent_changes:
            self._agent_changes[study.folder] = change_in_agents(self.task, self.setup, study)
        return self._agent_changes.get(study.folder)


def design_from_file(
    file: Path, overrides: Mapping[str, object], command: str
) -> tuple[Design, Path]:
    """Return the design that a study file describes, and the study's folder."""
    options = read_study_file(file, overrides)
    try:
        design = Design(options, command, in_lobby=False)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    folder = design.setup.spec.out if "out" in options else _STUDIES / file.stem
    if not design.fits(folder):
        # A study that began with the suite's own defaults keeps them.
        plain = Design(options, command, in_lobby=False, adapted=False)
        design = plain if plain.fits(folder) else design
    return design, folder


def lobby_designs(options: Mapping[str, object], command: str) -> tuple[list[Design], Path]:
    """Return a design for each task that the options suit, and the lobby's folder."""
    tasks = _lobby_tasks(options)
    offered_keys = {key for task in tasks for key in task.takes}
    designs, errors = [], {}
    for task in tasks:
        other_keys = offered_keys - set(task.takes)
        task_options = {key: value for key, value in options.items() if key not in other_keys}
        try:
            designs.append(Design({**task_options, "task": task.name}, command, in_lobby=True))
        except InputError as error:
            errors[task.name] = error
    if not designs:
        # That a task belongs to another game is the least helpful error.
        raise min(errors.values(), key=lambda error: isinstance(error, WrongGame))
    for name, cause in errors.items():
        log.info("The task %s is not offered: %s", name, cause)
    return designs, Path(str(options.get("out", _STUDIES / "lobby")))


def _lobby_tasks(options: Mapping[str, object]) -> list[type[Task]]:
    """Return the task that is named, or else the tasks in which the named agents play, or all."""
    if "task" in options:
        return [task_named(str(options["task"]))]
    tasks, named = list(all_tasks().values()), options.keys() & set(team_keys())
    return [task for task in tasks if named & set(task.takes)] or tasks


def _check_options(
    task: type[Task], options: StudyOptions, run_options: Mapping[str, object], in_lobby: bool
) -> None:
    for key in team_keys():
        if key in run_options and key not in task.takes:
            raise InputError(f"{key} is not for the task {task.name}.")
    if options.choices and "choices" not in task.takes:
        raise InputError(f"choices is not for the task {task.name}.")
    if options.participants % task.party_size and not in_lobby:
        raise InputError(f"participants must be a multiple of {task.party_size} for {task.name}.")
    if options.id_parameter and task.party_size > 1:
        raise InputError(
            f"id_parameter is not for the task {task.name}, whose players must come at one time."
        )


def _run_spec(
    task: type[Task], run_options: Mapping[str, object], command: str, adapted: bool
) -> Spec:
    """Return a study's options as those of a run, with its task's defaults."""
    run_options = {"suite": task.suite, **run_options}
    make_spec(run_options, None, command)  # loads the plugins, one of which may declare the suite
    suite = pick_one("dataset", run_options["suite"]).component
    if games_of(suite) != [task.game]:
        raise WrongGame(f"the task {task.name} is not for the suite {suite.name}.")
    spec = make_spec({**task.defaults(suite), **run_options}, None, command)
    if "rules.max_bits" in spec.settings:
        raise InputError("a study's budget is in pixels or strokes: rules.max_bits is not for it.")
    if adapted:
        spec = task.adapt(spec, suite)
    # Judges are left for `isqa-bench results`, so that a study starts without downloading them.
    return replace(spec, metrics=required_metrics(suite))


def _without_keys(value: object, keys: tuple[str, ...]) -> object:
    """Remove keys from nested dictionaries, at any depth except within an agent's `params`."""
    if not isinstance(value, dict):
        return value
    return {
        key: inner if key == "params" else _without_keys(inner, keys)
        for key, inner in value.items()
        if key not in keys
    }


def _describe_changes(old: object, new: object, path: str) -> Iterator[str]:
    """Yield a phrase for each difference between two JSON values at a dotted path of the terms."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:  # a later version may add keys
            yield from _describe_changes(old[key], new.get(key), f"{path}.{key}".lstrip("."))
    elif (
        path == "teams" and isinstance(old, list) and isinstance(new, list) and len(old) == len(new)
    ):
        for old_team, new_team in zip(old, new, strict=True):
            yield from _describe_changes(old_team, new_team, "")
    elif make_key({"": old}) != make_key({"": new}):
        values = "" if isinstance(old, list) else f" from {str(old)[:24]} to {str(new)[:24]}"
        yield f"there is a change in its {path.replace('teams', 'agents or rules')}{values}"
