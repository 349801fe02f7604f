"""The agents that play against people. All of a study's participants meet the same ones."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.loaded import is_built_in

from ..runner.choices import Choice
from ..runner.keys import identity, make_key
from ..runner.reusable import is_reusable, used_by
from ..store.files import write_json
from .study import Study

if TYPE_CHECKING:
    from .design import Design

RECORD = ".agents.json"
_CODE, _IMPORTS, _BEHAVIOUR = "", "<imports>", "<behaviour>"  # the keys of an agent's digests
_PLAYING = threading.Lock()  # players and suites expect one thread, and torch's switches are global

_Record = dict[str, dict[str, str]]  # by each agent's kind and name


class Agents:
    """Loads the agents into `players`, warms them up, and records their digests.

    A built-in agent is not recorded: an upgrade that changes its play changes its version.
    """

    def __init__(self, choices: Iterable[Choice], design: "Design", folder: Path) -> None:
        from ..runner.devices import choose_device
        from ..runner.loading import load_player

        self.device = choose_device(design.spec.device)
        self.players = {each: load_player(each, self.device) for each in dict.fromkeys(choices)}
        record = _read(folder)
        for choice, agent in self.players.items():
            behaviour = _behaviour(choice, agent, design)
            if _is_plugin(choice):
                record[_name(choice)] = record.get(_name(choice), {}) | _code_of(choice) | behaviour
        if record:
            write_json(folder / RECORD, record)

    @staticmethod
    @contextmanager
    def playing() -> Iterator[None]:
        """Wrap each call of an agent, or of the suite."""
        import torch

        from ..runner.devices import exact_float32

        with _PLAYING, torch.no_grad(), exact_float32():
            yield


def _behaviour(choice: Choice, agent: object, design: "Design") -> dict[str, str]:
    """Warm an agent up. If it is not reusable, return a digest of its tensors and its moves."""
    from ..runner.tensors import tensors_digest

    tensors, moves = None if is_reusable(choice) else tensors_digest(agent), None
    with Agents.playing(), suppress(Exception):  # a fault is reported if it recurs in play
        moves = design.task.warm_up(design, choice.component.kind, agent)
    settings = make_key(identity(choice)["params"])[:12]  # one agent may play with several
    return {f"{_BEHAVIOUR} {settings}": make_key({tensors: moves})[:16]} if tensors else {}


def change_in_agents(design: "Design", study: Study) -> str | None:
    """Say how an agent differs from the one that the study's participants have met."""
    record = _read(study.folder)
    teams = design.plan.combinations
    met = [
        e for e in dict.fromkeys(c for t in teams for c in t.players.values()) if _name(e) in record
    ]
    for choice in met:
        if _differs(record[_name(choice)], _code_of(choice)):
            return f"the code of its {_name(choice)} has changed"
    if unkeyed := [each for each in met if not is_reusable(each)]:
        return _change_in_play(unkeyed, record, design, study)
    return None


def _change_in_play(
    agents: Sequence[Choice], record: _Record, design: "Design", study: Study
) -> str | None:
    """Load the agents, and replay one stored batch of each team that has any of them."""
    from ..runner.devices import choose_device
    from ..runner.loading import load_player
    from ..runner.replaying import resume_obstacles
    from ..runner.stage import Stage
    from ..runner.sweep import Cell

    device = choose_device(design.spec.device)
    for choice in agents:
        if _differs(record[_name(choice)], _behaviour(choice, load_player(choice, device), design)):
            return f"its {_name(choice)} has other tensors, or plays differently"
    cells = []
    for place, team in enumerate(design.plan.combinations):
        if "played" in study.teams[place] and {*agents} & {*team.players.values()}:
            run = study.machine(place).stored
            cells.append(Cell(team, run, run.played()))
    stage = Stage(dict(enumerate(cell.combination for cell in cells)), device, design.spec.seed)
    obstacles = resume_obstacles(cells, stage.play_all, design.data, design.spec.batch_size)
    for cell, obstacle in zip(cells, obstacles, strict=True):
        if cell.failure:
            raise cell.failure
        if obstacle:
            names = (_name(each) for each in cell.combination.players.values() if each in agents)
            return f"its {' or '.join(names)} plays differently ({obstacle})"
    return None


def _differs(recorded: Mapping[str, str], digests: Mapping[str, str]) -> bool:
    return any(recorded.get(key, digest) != digest for key, digest in digests.items())


def _code_of(choice: Choice) -> dict[str, str]:
    described = identity(choice)
    return {_CODE: described["source"], _IMPORTS: described.get("imports", "")}


def _is_plugin(choice: Choice) -> bool:
    return not all(map(is_built_in, (choice.component, *used_by(choice))))


def _name(choice: Choice) -> str:
    return f"{choice.component.kind} {choice.name}"


def _read(folder: Path) -> _Record:
    try:
        stored: Mapping[str, Mapping[str, str]] = json.loads((folder / RECORD).read_bytes())
        return {name: dict(digests) for name, digests in stored.items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / RECORD} is damaged ({describe(error)}): delete it.") from error
