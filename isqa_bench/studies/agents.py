"""The agents that play live with people, and the check that every participant meets the same ones.

A study keeps digests of each plugin agent: of its code and, unless it is reusable, of its tensors
and its warm-up moves. A built-in agent needs none, since a change in its play changes its version.
"""

import json
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.loaded import is_built_in

from ..interfaces.team import Member, Team
from ..runner.choices import Choice, dependencies_of, is_reusable
from ..runner.manifests import identity, make_key
from ..store.files import write_json
from .study import Study
from .task import Setup, Task

_DIGESTS_FILE = ".agents.json"
_CODE, _IMPORTS, _BEHAVIOUR = "", "<imports>", "<behaviour>"  # the keys of an agent's digests

_INFERENCE_LOCK = (
    threading.Lock()
)  # agents and suites are not thread-safe, nor are torch's switches


@contextmanager
def inference() -> Iterator[None]:
    """Run a call of an agent or of the suite: one thread at a time, and with no gradients."""
    import torch

    from ..runner.devices import exact_float32

    with _INFERENCE_LOCK, torch.no_grad(), exact_float32():
        yield


class LiveAgents:
    """A task's agents in all but the `human_roles`: loaded, warmed up, and their digests stored.

    Attributes:
        loaded: Each agent, by its choice.
        teams: The agents of each condition, by role.
    """

    def __init__(self, task: Task, human_roles: Collection[str]) -> None:
        from ..runner.devices import choose_device
        from ..runner.loading import load_agent

        self.device = choose_device(task.setup.spec.device)
        self.loaded: dict[Choice, object] = {}
        self.teams: list[Team] = []
        for condition in task.study.conditions:
            team = {}
            for role, choice in task.setup.plan.combinations[condition[0]].agents.items():
                if role not in human_roles:
                    if choice not in self.loaded:
                        self.loaded[choice] = load_agent(choice, self.device)
                    team[role] = Member(choice.component, choice.params, self.loaded[choice])
            self.teams.append(team)
        self._warm_up_and_record(task)

    def _warm_up_and_record(self, task: Task) -> None:
        digests = _read_digests(task.study.folder)
        for choice, agent in self.loaded.items():
            behaviour = _warm_up(choice, agent, type(task), task.setup)
            if _is_plugin(choice):
                digests.setdefault(_label(choice), {}).update(_code_digests(choice) | behaviour)
        if digests:
            write_json(task.study.folder / _DIGESTS_FILE, digests)


def change_in_agents(task: type[Task], setup: Setup, study: Study) -> str | None:
    """Describe how an agent differs from the one that participants have met, if any does."""
    digests = _read_digests(study.folder)
    choices = (choice for team in setup.plan.combinations for choice in team.agents.values())
    recorded = [choice for choice in dict.fromkeys(choices) if _label(choice) in digests]
    for choice in recorded:
        if _differs(digests[_label(choice)], _code_digests(choice)):
            return f"the code of its {_label(choice)} has changed"
    not_reusable = [choice for choice in recorded if not is_reusable(choice)]
    if not not_reusable:
        return None

    from ..runner.devices import choose_device
    from ..runner.loading import load_agent

    device = choose_device(setup.spec.device)
    for choice in not_reusable:
        behaviour = _warm_up(choice, load_agent(choice, device), task, setup)
        if _differs(digests[_label(choice)], behaviour):
            return f"its {_label(choice)} has other tensors, or plays differently"
    return _change_in_replay(not_reusable, setup, study)


def _change_in_replay(agents: Sequence[Choice], setup: Setup, study: Study) -> str | None:
    """Replay one stored batch of each team that has any of these agents, and describe a change."""
    from ..runner.devices import choose_device
    from ..runner.play import Cell, Executor
    from ..runner.replays import find_mismatches

    spec, cells = setup.spec, []
    for index, team in enumerate(setup.plan.combinations):
        if "played" in study.teams[index] and set(agents) & set(team.agents.values()):
            run = study.machine(index).stored
            cells.append(Cell(team, run, run.played()))
    teams = dict(enumerate(cell.combination for cell in cells))
    executor = Executor(teams, choose_device(spec.device), spec.seed)
    mismatches = find_mismatches(cells, executor.play_all, setup.data, spec.batch_size)
    for cell, mismatch in zip(cells, mismatches, strict=True):
        if cell.failure:
            raise cell.failure
        if mismatch:
            suspects = (choice for choice in cell.combination.agents.values() if choice in agents)
            return f"its {' or '.join(map(_label, suspects))} plays differently ({mismatch.reason})"
    return None


def _warm_up(choice: Choice, agent: object, task: type[Task], setup: Setup) -> dict[str, str]:
    """Warm an agent up. Unless it is reusable, return a digest of its tensors and its moves."""
    from ..runner.loading import tensors_digest

    tensors = None if is_reusable(choice) else tensors_digest(agent)
    moves = None
    with inference(), suppress(Exception):  # an error is reported if it recurs in play
        moves = task.warm_up(setup, choice.component.kind, agent)
    if not tensors:
        return {}
    params = make_key(identity(choice)["params"])[:12]  # a study may have several settings of one
    return {f"{_BEHAVIOUR} {params}": make_key({tensors: moves})[:16]}


def _code_digests(choice: Choice) -> dict[str, str]:
    described = identity(choice)
    return {_CODE: described["source"], _IMPORTS: described.get("imports", "")}


def _differs(recorded: Mapping[str, str], current: Mapping[str, str]) -> bool:
    return any(recorded.get(key, digest) != digest for key, digest in current.items())


def _is_plugin(choice: Choice) -> bool:
    return not all(map(is_built_in, (choice.component, *dependencies_of(choice))))


def _label(choice: Choice) -> str:
    return f"{choice.component.kind} {choice.name}"


def _read_digests(folder: Path) -> dict[str, dict[str, str]]:
    """Return each recorded agent's digests, by its label."""
    file = folder / _DIGESTS_FILE
    try:
        return {label: dict(digests) for label, digests in json.loads(file.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is damaged ({describe(error)}): delete it.") from error
