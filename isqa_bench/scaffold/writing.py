"""Writing a new plugin package from templates."""

import keyword
import re
from pathlib import Path
from string import Template

from isqa_bench import __version__
from isqa_bench_registry.classes import target_name
from isqa_bench_registry.component import Component, check_name
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import all_seats, declared_games, kinds
from isqa_bench_registry.registries import DATASETS, registry

from ..interfaces.capabilities import supports
from ..interfaces.loading import working_games
from ..runner.teams import GROUP_SEPARATOR, suite_default
from ..store.files import write_atomically
from .starter import HasStarters, Starter

_TEMPLATES = Path(__file__).with_name("templates")
_GAME_STARTER = Starter(_TEMPLATES / "game.txt", "", "run --suite $name")
_KINDS_NAMED_AFTER_A_GAME = ("game", "dataset", "artist")  # The game template declares all three.


def new_kinds() -> list[str]:
    """Return the kinds of component that `new-plugin` can write."""
    return [kind for kind in kinds() if kind != "recipe"]


def write_plugin(name: str, kind: str, folder: Path) -> tuple[Path, str]:
    """Write the package. Return the file that holds its method, and the command that scores it."""
    _require_available(name, kind, folder)
    starter, starter_values = _find_starter(kind)
    package, class_name = _python_names(name, starter)
    command = "isqa-bench " + Template(starter.command).substitute(name=name)
    code_file = "game.py" if kind == "game" else "method.py"
    declaration = "game_declaration.txt" if kind == "game" else "declaration.txt"
    values = {
        "name": name,
        "kind": kind,
        "package": package,
        "distribution": package.replace("_", "-"),
        "title": class_name,
        "declaration": starter.declaration,
        "command": command,
        "file": code_file,
        "version": __version__,
        **starter_values,
    }
    templates = {
        "pyproject.toml": _TEMPLATES / "pyproject.txt",
        "README.md": _TEMPLATES / "readme.txt",
        f"{package}/__init__.py": _TEMPLATES / declaration,
        f"{package}/{code_file}": starter.template,
        f"tests/test_{package}.py": _TEMPLATES / "test.txt",
    }
    for path, template in templates.items():
        text = Template(template.read_text(encoding="utf-8")).substitute(values)
        write_atomically(folder / path, text.encode())
    return folder / package / code_file, command


def _require_available(name: str, kind: str, folder: Path) -> None:
    """Refuse a bad name or kind, a name that is taken, and a folder that is in use."""
    check_name(name)
    if kind not in new_kinds():
        raise unknown("kind", kind, new_kinds())
    for declared in _KINDS_NAMED_AFTER_A_GAME if kind == "game" else [kind]:
        if name in registry(declared):
            raise InputError(
                f"a {declared} named {name} is installed already: choose another name."
            )
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists: choose another name, or another folder with --out.")


def _python_names(name: str, starter: Starter) -> tuple[str, str]:
    """Return valid names for a component's package and class."""
    words = re.findall(r"[A-Za-z0-9]+", name.replace("+", " plus "))
    package = "_".join(["isqa", *words]).lower()
    if words[0].lower() == "bench":  # isqa_bench and isqa_bench_plugins are taken.
        package += "_plugin"
    class_name = "".join(word[0].upper() + word[1:] for word in words)
    is_taken = class_name in starter.template.read_text(encoding="utf-8")
    if is_taken or class_name[0].isdigit() or keyword.iskeyword(class_name):
        class_name = f"My{class_name}"
    return package, class_name


def _find_starter(kind: str) -> tuple[Starter, dict[str, str]]:
    """Return a kind's starter, and any further values that its template needs."""
    if kind == "game":
        return _GAME_STARTER, {}
    for game in working_games()[0]:
        if supports(game, HasStarters) and kind in game.starters():
            return game.starters()[kind], {}
    for declaration in declared_games():
        if "suite" in declaration.defaults and any(seat.kind == kind for seat in declaration.seats):
            suite = DATASETS.component(declaration.defaults["suite"])
            if kind in suite.defaults:
                return _subclass_starter(kind, suite)
    raise InputError(f"no game's default suite has a default {kind} to start from.")


def _subclass_starter(kind: str, suite: Component) -> tuple[Starter, dict[str, str]]:
    """Return a starter that subclasses the suite's default agent of this kind."""
    agent = registry(kind).component(suite_default(suite, kind)[0].split(GROUP_SEPARATOR)[0])
    module, _, base = target_name(agent).partition(":")
    declaration = f"params={dict(agent.params)!r},\n            requires={agent.requires!r},"
    command = f"run --suite {suite.name} --{kind} $name,{agent.name}"
    values = {"module": module, "base": base, "method": all_seats()[kind].method}
    return Starter(_TEMPLATES / "agent.txt", declaration, command), values
