"""A new plugin package, written from templates."""

import keyword
import re
from pathlib import Path
from string import Template

from isqa_bench import __version__
from isqa_bench_registry.classes import target_name
from isqa_bench_registry.component import check_name
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import all_seats, declared_games, kinds
from isqa_bench_registry.registries import DATASETS, registry

from ..interfaces.capabilities import able
from ..interfaces.loading import working_games
from ..runner.lineups import GROUP, suite_default
from ..store.files import write_atomically
from .starter import HasStarters, Starter

_TEMPLATES = Path(__file__).with_name("templates")
_GAME = Starter(_TEMPLATES / "game.txt", "", "run --suite $name")
_OF_A_GAME = ("game", "dataset", "artist")  # the kinds in which a new game takes its name


def new_kinds() -> list[str]:
    return [kind for kind in kinds() if kind != "recipe"]


def write_plugin(name: str, kind: str, folder: Path) -> tuple[Path, str]:
    """Return the method's file, and the command that scores it."""
    check_name(name)
    if kind not in new_kinds():
        raise unknown("kind", kind, new_kinds())
    for taken in (
        each for each in (_OF_A_GAME if kind == "game" else [kind]) if name in registry(each)
    ):
        raise InputError(f"a {taken} named {name} is installed already: choose another name.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists: choose another name, or another folder with --out.")
    starter, more = _starter(kind)
    words = re.findall(r"[A-Za-z0-9]+", name.replace("+", " plus "))
    package = "_".join(["isqa", *words, *["plugin"] * (words[0].lower() == "bench")]).lower()
    title = "".join(word[0].upper() + word[1:] for word in words)
    clash = title[0].isdigit() or keyword.iskeyword(title) or title in _text(starter.template)
    command = "isqa-bench " + Template(starter.command).substitute(name=name)
    method = "game.py" if kind == "game" else "method.py"
    values = {
        "name": name,
        "kind": kind,
        "package": package,
        "distribution": package.replace("_", "-"),
        "title": f"My{title}" if clash else title,
        "declaration": starter.declaration,
        "command": command,
        "file": method,
        "version": __version__,
        **more,
    }
    files = {
        "pyproject.toml": _TEMPLATES / "pyproject.txt",
        "README.md": _TEMPLATES / "readme.txt",
        f"{package}/__init__.py": _TEMPLATES / f"{'game_' * (kind == 'game')}declaration.txt",
        f"{package}/{method}": starter.template,
        f"tests/test_{package}.py": _TEMPLATES / "test.txt",
    }
    for path, template in files.items():
        write_atomically(folder / path, Template(_text(template)).substitute(values).encode())
    return folder / package / method, command


def _starter(kind: str) -> tuple[Starter, dict[str, str]]:
    """And what its template needs beside the usual values."""
    if kind == "game":
        return _GAME, {}
    for game in working_games()[0]:
        if able(game, HasStarters) and kind in game.starters():
            return game.starters()[kind], {}
    games = (each for each in declared_games() if kind in {seat.kind for seat in each.seats})
    suites = (DATASETS.component(e.defaults["suite"]) for e in games if "suite" in e.defaults)
    if not (suite := next((each for each in suites if kind in each.defaults), None)):
        raise InputError(f"no game's usual suite has a default {kind} to start from.")
    usual = registry(kind).component(suite_default(suite, kind)[0].split(GROUP)[0])
    module, _, base = target_name(usual).partition(":")
    declaration = f"params={dict(usual.params)!r},\n            requires={usual.requires!r},"
    command = f"run --suite {suite.name} --{kind} $name,{usual.name}"
    more = {"module": module, "base": base, "method": all_seats()[kind].method}
    return Starter(_TEMPLATES / "player.txt", declaration, command), more


def _text(template: Path) -> str:
    return template.read_text(encoding="utf-8")
