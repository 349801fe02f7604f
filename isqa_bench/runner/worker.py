"""A Dask worker's side of a cluster. It is sent each batch's content, and needs no dataset."""

import os
import pickle
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass

import torch

from isqa_bench_registry.discovery import forget_plugin_files, load_plugins
from isqa_bench_registry.errors import InputError, IsqaError
from isqa_bench_registry.loaded import is_built_in, state
from isqa_bench_registry.registries import registry, resolve_params

from ..chat.session import joining
from ..interfaces.game import AnyGame
from ..interfaces.loading import load_game
from ..store.manifest import Identity
from .choices import Choice, dependencies_of, is_stale
from .code_hashes import code_files
from .devices import choose_device
from .manifests import identity, make_key, referee_digest
from .play import Executor, Outcome
from .teams import Combination

_ADVICE = "Give every worker the same packages and files, and restart those that have run others."


@dataclass(frozen=True)
class AgentSpec:
    """An agent for a worker to build, and the `identity` that it has in the main process."""

    kind: str
    name: str
    overrides: Mapping[str, object]
    optional: bool
    identity: Identity


@dataclass(frozen=True)
class Assignment:
    """Everything that a worker needs to load a sweep.

    Attributes:
        combinations: For each, its pickled rules and the index in `agents` of each place's agent.
            The rules can be unpickled only once their plugin is loaded.
        folder: The working directory of the main process.
        referee: The digest that the game's code must have.
        threads: How many threads torch may use. Only local workers are given this.
        reload_token: A unique string, if plugins and agents must be loaded afresh.
    """

    game: str
    agents: list[AgentSpec]
    combinations: list[tuple[bytes, dict[str, int]]]
    plugins: list[str]
    folder: str
    referee: str
    seed: int
    device: str | None
    threads: int | None
    reload_token: str | None = None


_lock = threading.Lock()  # a worker may have several threads, and agents expect one
_loaded: dict[bytes, Executor] = {}  # only the latest assignment's
_files_to_reload: set[str] = set()  # the source files of the plugins that are loaded


def run_task(assignment: bytes, batch: bytes | None, worker_name: object) -> bytes:
    """Play a batch, and return the pickled outcomes or the error that ends the command.

    With no batch, only load the agents, and return the failures to load.
    """
    result: list[Outcome] | IsqaError
    with _lock, redirect_stdout(sys.stderr):
        try:
            # A new command tries again to load what failed to load for the last one.
            if assignment not in _loaded or (not batch and _loaded[assignment].failures):
                _loaded.clear()  # frees the old agents first
                _loaded[assignment] = _load(pickle.loads(assignment), worker_name)
            agents = _loaded[assignment]
            result = _play(agents, batch) if batch else list(agents.failures.items())
        except IsqaError as error:
            result = error
    return pickle.dumps(result)


def _play(agents: Executor, task: bytes) -> list[Outcome]:
    batch, session = pickle.loads(task)
    with joining(session):
        return list(agents.play(batch))


def _load(assignment: Assignment, worker_name: object) -> Executor:
    with suppress(OSError):  # relative paths then mean the same, where the folder is shared
        os.chdir(assignment.folder)
    try:
        game, choices = _load_plugins(assignment)
    except InputError as error:
        raise InputError(f"{error} {_ADVICE}") from error
    device = choose_device(assignment.device)
    if assignment.threads:
        torch.set_num_threads(assignment.threads)
        if device == torch.device("cuda") and isinstance(worker_name, int):
            device = torch.device("cuda", worker_name % torch.cuda.device_count())
    combinations = []
    for rules, places in assignment.combinations:
        team = {place: choices[index] for place, index in places.items()}
        combinations.append(Combination(game, team, pickle.loads(rules)))
    return Executor(dict(enumerate(combinations)), device, assignment.seed)


def _load_plugins(assignment: Assignment) -> tuple[AnyGame, list[Choice]]:
    """Find the game and the agents here, and check that they are those of the main process."""
    _refuse_edited(assignment.agents)
    if assignment.reload_token:
        _forget_plugins()
    load_plugins(path for path in assignment.plugins if "://" in path or os.path.isfile(path))
    game = load_game(assignment.game)
    if referee_digest(game) != assignment.referee:
        raise InputError(f"its game {assignment.game} has other source code.")
    choices = [_matching_choice(agent) for agent in assignment.agents]
    parts = (part for choice in choices for part in (choice.component, *dependencies_of(choice)))
    for component in (game.declaration, *parts):
        if not is_built_in(component):
            _files_to_reload.update(map(str, code_files(component)))
    return game, choices


def _refuse_edited(agents: Sequence[AgentSpec]) -> None:
    for agent in agents:
        installed = registry(agent.kind)
        if agent.name in installed and is_stale(Choice.of(installed.component(agent.name))):
            who = f"the {agent.kind} {agent.name}"
            raise InputError(f"it holds {who} in memory from before its files changed.")


def _forget_plugins() -> None:
    """Unload the plugins of earlier commands, whose modules may hold what they read then."""
    forget_plugin_files()
    entry_points = set(state.origins.values())
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if file in _files_to_reload and name not in entry_points:
            del sys.modules[name]
    _files_to_reload.clear()


def _matching_choice(agent: AgentSpec) -> Choice:
    who = f"{agent.kind} {agent.name}"
    if agent.name not in registry(agent.kind):
        raise InputError(
            f"it lacks the plugin of the {who}, as a package or at the path of --plugin."
        )
    component = registry(agent.kind).component(agent.name)
    params = resolve_params(component, agent.overrides)
    choice = Choice(component, agent.overrides, params, optional=agent.optional)
    for key, expected in agent.identity.items():
        actual = identity(choice).get(key)
        if make_key({key: actual}) != make_key({key: expected}):
            raise InputError(f"its {who} differs in {key}: {actual!s:.24}, not {expected!s:.24}.")
    return choice
