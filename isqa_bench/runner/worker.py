"""A worker's side of a cluster. It is sent images and questions, and needs none of the data."""

import os
import pickle
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import torch

from isqa_bench_registry.discovery import forget_plugin_files, load_plugins
from isqa_bench_registry.errors import InputError, IsqaError
from isqa_bench_registry.loaded import is_built_in, state
from isqa_bench_registry.registries import registry, resolve_params

from ..interfaces.loading import load_game
from .choices import Choice
from .combination import Combination
from .devices import choose_device
from .keys import identity, make_key, referee_digest
from .reusable import is_stale, used_by
from .sources import code_files
from .stage import Outcome, Stage

_MEND = "Give every worker the same packages and files, and restart those that have run others."


@dataclass(frozen=True)
class Player:
    """`identity` is what the player is where the command was given."""

    role: str
    name: str
    overrides: Mapping[str, Any]
    optional: bool
    identity: Mapping[str, Any]


@dataclass(frozen=True)
class Assignment:
    """Each combination is its pickled rules, and for each place the number of its player.

    Rules are unpickled once their plugin has loaded. Only local workers get `threads`.
    """

    game: str
    players: list[Player]
    combinations: list[tuple[bytes, dict[str, int]]]
    plugins: list[str]
    folder: str
    referee: str
    seed: int
    device: str | None
    threads: int | None
    fresh: str | None = None  # unlike any other's, so that the players are loaded anew


_turn = threading.Lock()  # a worker may have several threads, and players expect one
_stages: dict[bytes, Stage] = {}  # the latest alone
_files_to_reload: set[str] = set()  # the source files of the plugins that are loaded


def perform(assignment: bytes, work: bytes | None, name: object) -> bytes:
    """The outcomes, or the error that ends the command. With no work, the failures to load."""
    result: list[Outcome] | IsqaError
    with _turn, redirect_stdout(sys.stderr):
        try:
            # A new command loads again what would not load for the last.
            stage = _stages.get(assignment)
            if not stage or (not work and stage.failures):
                stage = None
                _stages.clear()
                stage = _stages[assignment] = _set_stage(pickle.loads(assignment), name)
            result = list(stage.play(pickle.loads(work)) if work else stage.failures.items())
        except IsqaError as error:
            result = error
    return pickle.dumps(result)


def _set_stage(assignment: Assignment, name: object) -> Stage:
    with suppress(OSError):  # so that relative paths mean the same, where the folder is shared
        os.chdir(assignment.folder)
    try:
        _refuse_edited(assignment.players)
        if assignment.fresh:
            _forget_plugins()
        load_plugins(each for each in assignment.plugins if "://" in each or os.path.isfile(each))
        game = load_game(assignment.game)
        if referee_digest(game) != assignment.referee:
            raise InputError(f"its game {assignment.game} has other source code.")
        choices = [_choice(each) for each in assignment.players]
        agents = (each for choice in choices for each in (choice.component, *used_by(choice)))
        for plugin in filterfalse(is_built_in, (game.declaration, *agents)):
            _files_to_reload.update(map(str, code_files(plugin)))
    except InputError as error:
        raise InputError(f"{error} {_MEND}") from error
    device = choose_device(assignment.device)
    if assignment.threads:
        torch.set_num_threads(assignment.threads)
        if device == torch.device("cuda") and isinstance(name, int):
            device = torch.device("cuda", name % torch.cuda.device_count())
    combinations = (
        Combination(game, {place: choices[n] for place, n in places.items()}, pickle.loads(rules))
        for rules, places in assignment.combinations
    )
    return Stage(dict(enumerate(combinations)), device, assignment.seed)


def _refuse_edited(players: Sequence[Player]) -> None:
    for player in (each for each in players if each.name in registry(each.role)):
        component = registry(player.role).component(player.name)
        if is_stale(Choice(component, {}, component.params)):
            who = f"the {player.role} {player.name}"
            raise InputError(f"it holds {who} in memory from before its files changed.")


def _forget_plugins() -> None:
    """Unload the plugins of earlier commands, whose modules may hold what they read then."""
    forget_plugin_files()
    installed = set(state.origins.values())
    for name, module in [*sys.modules.items()]:
        if (
            getattr(module, "__dict__", {}).get("__file__") in _files_to_reload
            and name not in installed
        ):
            del sys.modules[name]
    _files_to_reload.clear()


def _choice(player: Player) -> Choice:
    who = f"the {player.role} {player.name}"
    if player.name not in registry(player.role):
        raise InputError(f"it lacks the plugin of {who}, as a package or at the path of --plugin.")
    component = registry(player.role).component(player.name)
    params = resolve_params(component, player.overrides)
    choice = Choice(component, player.overrides, params, optional=player.optional)
    own = identity(choice)
    for key, value in player.identity.items():
        if make_key({key: own.get(key)}) != make_key({key: value}):
            found, wanted = (str(each)[:24] for each in (own.get(key), value))
            raise InputError(
                f"its {player.role} {player.name} differs in {key}: {found}, not {wanted}."
            )
    return choice
