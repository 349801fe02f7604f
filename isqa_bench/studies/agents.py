"""The agents that play against people. All of a study's participants meet the same ones."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.loaded import is_built_in

from ..runner.choices import Choice
from ..runner.inputs import Inputs, Tracker, changed, watching
from ..runner.keys import identity
from ..store.files import write_json

RECORD = ".agents.json"
_CODE = ""  # the place, among an agent's inputs, of its own code
_PLAYING = threading.Lock()  # players and suites expect one thread, and torch's switches are global

# By each agent's kind and name.
_Record = dict[str, Inputs]


class Agents:
    """Loads them into `players`, and keeps in the study's folder a record of what they read.

    A built-in agent's code is not recorded: an upgrade that changes its play changes its version.
    """

    def __init__(self, choices: Iterable[Choice], device: str | None, folder: Path) -> None:
        from ..runner.devices import choose_device
        from ..runner.loading import load_player

        self.device = choose_device(device)
        self.players = {each: load_player(each, self.device) for each in dict.fromkeys(choices)}
        self._trackers = {each: Tracker(each) for each in self.players if _is_users(each)}
        self._file, self._record = folder / RECORD, _read(folder)
        self._note()

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Around each call of one, or of the suite."""
        import torch

        from ..runner.devices import exact_float32

        with _PLAYING:
            with torch.no_grad(), exact_float32(), watching(self.players):
                yield
            self._note()

    def _note(self) -> None:
        record = dict(self._record)
        for choice, tracker in self._trackers.items():
            read = {_CODE: identity(choice)["source"], **tracker.inputs()}
            record[_name(choice)] = read | record.get(_name(choice), {})
        if record != self._record:
            write_json(self._file, record)
            self._record = record


def change_in(choices: Iterable[Choice], folder: Path) -> str | None:
    """How one of these agents differs from the one that the study's people have met."""
    record = _read(folder)
    for choice in (each for each in choices if _name(each) in record):
        inputs = dict(record[_name(choice)])
        if inputs.pop(_CODE, None) != identity(choice)["source"]:
            return f"the code of its {_name(choice)} has changed"
        for place in changed(inputs, choice.component):
            return f"{place}, which its {_name(choice)} reads, has changed"
    return None


def _is_users(choice: Choice) -> bool:
    return not is_built_in(choice.component)


def _name(choice: Choice) -> str:
    return f"{choice.component.kind} {choice.name}"


def _read(folder: Path) -> _Record:
    try:
        stored: Mapping[str, Inputs] = json.loads((folder / RECORD).read_bytes())
        return {name: dict(inputs) for name, inputs in stored.items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / RECORD} is damaged ({describe(error)}): delete it.") from error
