import json
import os
import signal
import sys
import textwrap
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import EntryPoint

import pytest
import torch
from hypothesis import settings

from helpers import runner
from isqa_bench.cli.main import main
from isqa_bench_registry import discovery, loaded
from isqa_bench_registry.registries import REGISTRIES
from pictionary_games import AGENTS
from referential_games import PLAYERS
from toy_plugins import TOYS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Tests, and the commands that they start, use the CPU unless they ask for CUDA.
os.environ["ISQA_BENCH_DEVICE"] = "cpu"

# A job that a shell has put in the background ignores Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = [
    "fixtures.boxes",
    "fixtures.datasets",
    "fixtures.entries",
    "fixtures.models",
    "fixtures.pages",
]


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def results(self):
        assert self.code == 0, self.err
        return json.loads(self.out)["results"]

    @property
    def error(self):
        [line] = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert "Traceback" not in self.err
        return line


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@contextmanager
def forgetting_plugins():
    discovery.discover()
    with pytest.MonkeyPatch.context() as patch:
        for registry in REGISTRIES.values():
            patch.setattr(registry, "_components", dict(registry._components))
        patch.setattr(loaded.state, "files", set(loaded.state.files))
        kinds = set(REGISTRIES)
        patch.setattr(sys, "path", list(sys.path))
        plugins = discovery._manager.get_plugins()
        try:
            yield
        finally:
            for kind in REGISTRIES.keys() - kinds:
                del REGISTRIES[kind]
            for plugin in discovery._manager.get_plugins() - plugins:
                discovery._manager.unregister(plugin)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in a scratch folder, and then forgets its plugins, as a process would."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        with forgetting_plugins():
            code = main([*command.split(), *map(str, more)])
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """A scratch folder, in a process that keeps its plugins until the test ends."""
    monkeypatch.chdir(tmp_path)
    with forgetting_plugins():
        yield


@pytest.fixture
def install(notebook, monkeypatch):
    """Makes a module on a path an installed plugin, as its entry point would."""
    before = set(sys.modules)

    def add(path, module):
        point = EntryPoint(module, module, "isqa_bench")
        monkeypatch.setattr(discovery, "entry_points", lambda group: [point])
        for key, value in vars(loaded.Loaded()).items():
            monkeypatch.setattr(loaded.state, key, value)
        sys.path.append(str(path))
        installed.append(module)
        return discovery.discover()

    installed = []
    yield add
    for name in set(sys.modules) - before:
        if name.partition(".")[0] in installed:
            del sys.modules[name]


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write_file


@pytest.fixture
def toy(cli, write):
    """With toy players, at one budget and with no judge."""
    write("toys.py", TOYS)
    players = {"sender": "edges", "receiver": "parity", "feedback": "corner"}
    return runner(cli, "--plugin toys.py", **players, budget=0.02, limit=6, metric="cost")


@pytest.fixture
def pictionary(cli, write):
    """With scripted agents and no model."""
    write("agents.py", AGENTS)
    start = "--suite pictionary --plugin agents.py"
    return runner(cli, start, drawer="box", guesser="counter", limit=6, metric="wr")


@pytest.fixture
def referential(cli, write):
    """With players that need no download, in two galleries."""
    write("players.py", PLAYERS)
    start = "--suite referential --plugin players.py"
    return runner(cli, start, sender="fitted-lines", picker="overlap", limit=40, metric="success")
