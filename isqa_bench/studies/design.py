"""From options to a study that can begin or carry on. No model is loaded until it begins."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import games_of

from ..interfaces.dataset import Dataset
from ..interfaces.loading import game_of
from ..reports.console import progress_bar
from ..runner.choices import Choice
from ..runner.keys import make_key
from ..runner.manifests import description_of, invocation_of, row_of
from ..runner.metrics import standing_metrics
from ..runner.options import make_spec
from ..runner.picks import pick_one
from ..runner.plan import make_plan, plan_without_data
from ..runner.spec import Spec
from ..runner.suites import open_suite
from ..store.files import write_json
from .agents import change_in_agents
from .items import choose_items
from .ledger import Ledger
from .study import FORMAT, LEDGER, MACHINE, MANIFEST, Study
from .study_file import split_options, team_keys
from .tasks import all_tasks, task_named

log = logging.getLogger(__name__)

_ITEMS = 20
_CODE = ("source", "imports", "referee")  # digests that any upgrade changes, and so are no terms


class OtherGame(InputError):
    """A task was asked of a suite of another game."""


class Design:
    """`terms` are what may not change once it has begun. A `free` one has no file."""

    def __init__(self, options: Mapping[str, Any], command: str, free: bool) -> None:
        if "task" not in options:
            raise InputError(f"give its task, one of {', '.join(all_tasks())}.")
        self.protocol, given = split_options(options)
        self.free = free
        self._agent_changes: dict[Path, str | None] = {}
        self.task = task = task_named(self.protocol.task)
        for key in given.keys() & set(team_keys()) - set(task.takes):
            raise InputError(f"{key} is not for the task {task.name}.")
        if self.protocol.choices and "choices" not in task.takes:
            raise InputError(f"choices is not for the task {task.name}.")
        if self.protocol.participants % task.party and not free:
            raise InputError(f"participants must be a multiple of {task.party} for {task.name}.")
        given = {"suite": task.suite, **given}
        make_spec(given, None, command)  # loads the plugins, one of which may be the suite's
        suite = pick_one("dataset", given["suite"]).component
        if games_of(suite) != [task.game]:
            raise OtherGame(f"the task {task.name} is not for the suite {suite.name}.")
        spec = make_spec({**task.defaults(suite), **given}, None, command)
        # Judges wait for the results, so that a study starts with no download of theirs.
        self.spec = spec = replace(spec, metrics=standing_metrics(suite))
        items: list[str] = []
        rules = [each.rules for each in plan_without_data(spec).combinations]

        def open_items(spec: Spec, choice: Choice) -> Dataset[Any]:
            opened, name = open_suite(choice, spec.source), str(spec.data or suite.name)

            def first(limit: int) -> Dataset[Any]:
                return game_of(suite).dataset(opened, limit, name).under(rules)

            usual = task.free_items if free else _ITEMS
            data, self._among, items[:] = choose_items(
                first, self.protocol.items, spec.limit, usual, rules
            )
            return data

        self.plan, self.data = make_plan(spec, open_items)
        for reason in self.plan.skipped:
            log.info("Skipped: %s", reason)
        self._descriptions = [
            description_of(spec, self.plan, self.data, each) for each in self.plan.combinations
        ]
        self._conditions = task.conditions(self._descriptions)
        choices = self.protocol.choices
        self.terms = {
            **self.protocol.model_dump(include={"task", "order", "scripted"}),
            "choices": [*getattr(self.data.suite, "choices", ())] if choices is None else choices,
            "seed": spec.seed,
            "items": items,
            "teams": [_without(each, (*_CODE, *task.unseated)) for each in self._descriptions],
        }

    def folder_in(self, lobby: Path) -> Path:
        """That of the lobby's study which this one can carry on, or else a new one."""
        begun = sorted(each.parent for each in lobby.glob(f"{self.task.name}_*/{MANIFEST}"))
        for folder in begun:
            study = Study(folder)
            study.ledger.close()
            if not (self._change_in(study) or self._change_in_agents(study)):
                return folder
        name = f"{self.task.name}_{make_key(self.terms)[:8]}"
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        return next(lobby / each for each in names if lobby / each not in begun)

    def resume(self, folder: Path) -> Study | None:
        """The study in the folder, if it has begun."""
        if not (folder / MANIFEST).exists():
            return None
        study = Study(folder, hosting=True)
        advice = "Change it back, or give another --out for a new study."
        if not (change := self._change_in(study)) and (change := self._change_in_agents(study)):
            advice += " If it plays just as it did, or is not deterministic, give --resume."
        if change:
            study.ledger.close()
            raise InputError(f"the study in {folder} has begun, and {change}. {advice}")
        return study

    def _change_in_agents(self, study: Study) -> str | None:
        """This loads agents, so the answer is kept for the `resume` that follows `folder_in`."""
        if not self.spec.resume and study.folder not in self._agent_changes:
            self._agent_changes[study.folder] = change_in_agents(self, study)
        return self._agent_changes.get(study.folder)

    def _change_in(self, study: Study) -> str | None:
        """The machine's games hold the study's questions, so those outlast a suite's version."""
        terms = json.loads(json.dumps(self.terms, default=repr))
        if not self.task.unseated:
            for now, then in zip(terms["teams"], study.terms["teams"], strict=False):
                now["suite"]["version"] = then["suite"]["version"]
        return next(_changes(study.terms, terms, ""), None)

    def begin(self, folder: Path) -> Study:
        from ..runner.devices import choose_device

        spec, plan = self.spec, self.plan
        teams: list[dict[str, Any]] = [
            {"run": run, "row": row_of(spec, plan, self.data, each), "label": each.label}
            for run, each in zip(self._descriptions, plan.combinations, strict=True)
        ]
        if not self.task.unseated:
            played = self._play_agents(folder / MACHINE)
            for team in teams:
                team["played"] = played[make_key(team["run"])[:12]]
        Ledger(folder / LEDGER, hosting=True).close()
        manifest = {
            "format": FORMAT,
            "terms": self.terms,
            "in_suite_order": [each.id for each in self.data.samples],
            "conditions": self._conditions,
            "teams": teams,
            "invocation": invocation_of(spec, self._among, choose_device(spec.device)),
        }
        write_json(folder / MANIFEST, manifest)
        return Study(folder, hosting=True)

    def _play_agents(self, out: Path) -> dict[str, str]:
        """The name of each run's folder, by the start of its key."""
        from ..runner.benchmark import run_benchmark

        with progress_bar() as show:
            results, failures = run_benchmark(
                replace(self.spec, out=out), self.plan, self.data, show
            )
        if failures:
            raise failures[0]
        return {name[-12:]: name for each in results if (name := Path(each.row["run"]).name)}


def _without(value: Any, keys: tuple[str, ...]) -> Any:
    """At any depth but in a player's settings."""
    if not isinstance(value, dict):
        return value
    kept = ((key, each) for key, each in value.items() if key not in keys)
    return {key: each if key == "params" else _without(each, keys) for key, each in kept}


def _changes(then: Any, now: Any, path: str) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:  # a later version may describe more
            yield from _changes(then[key], now.get(key), f"{path}.{key}".lstrip("."))
    elif path == "teams" and len(then) == len(now):
        for first, second in zip(then, now, strict=True):
            yield from _changes(first, second, "")
    elif make_key({"": then}) != make_key({"": now}):
        values = f" from {str(then)[:24]} to {str(now)[:24]}" * (not isinstance(then, list))
        yield f"there is a change in its {path.replace('teams', 'agents or rules')}{values}"
