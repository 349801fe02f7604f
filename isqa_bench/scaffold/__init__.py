"""A new plugin package, written from templates."""

import keyword
import re
from pathlib import Path
from string import Template

from isqa_bench_registry.component import GAMES, check_name
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import REGISTRIES

from .. import __version__
from ..store.files import write_atomically

_PICTIONARY = "run --suite pictionary --limit 10"
# For each kind: the rest of its declaration, and the command that scores it.
KINDS = {
    "sender": ('params={"contrast": 2.0},', "run --sender $name,edges --feedback none"),
    "receiver": ('params={"threshold": 0.02},', "run --receiver $name --feedback none"),
    "feedback": (
        'params={"boxes": 2},\n            requires=("regions", "attention"),',
        "run --feedback $name,none,random",
    ),
    "detector": ('params={"grid": 4},', "train mcan --set detector=$name --name $name-mcan"),
    "metric": ('params={"cell": 16},', "run --metric $name"),
    "dataset": (
        'params={"most": 4},\n            defaults={\n'
        '                "sender": "edges",\n                "receiver": "blip",\n'
        '                "feedback": "none",\n                "budgets": (0.01,),\n'
        '                "limit": 20,\n'
        "            },",
        "run --suite $name",
    ),
    "drawer": ('params={"rays": 8},', f"{_PICTIONARY} --drawer $name,icons"),
    "guesser": (
        'params={"tries": 10},\n            provides=("knows-list",),',
        f"{_PICTIONARY} --guesser $name,random",
    ),
    "decider": ('params={"quiet": 1.5},', f"{_PICTIONARY} --decider $name,fixed"),
}


def write_plugin(name: str, kind: str, folder: Path) -> tuple[Path, str]:
    """Return the method's file, and the command that scores it."""
    check_name(name)
    if name in REGISTRIES[kind]:
        raise InputError(f"a {kind} named {name} is installed already: choose another name.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists: choose another name, or another folder with --out.")
    words = re.findall(r"[A-Za-z0-9]+", name.replace("+", " plus "))
    package = "_".join(["isqa", *words, *["plugin"] * (words[0].lower() == "bench")]).lower()
    title = "".join(word[0].upper() + word[1:] for word in words)
    taken = title[0].isdigit() or keyword.iskeyword(title) or title in _template(kind)
    declaration, command = KINDS[kind]
    command = "isqa-bench " + Template(command).substitute(name=name)
    values = {
        "name": name,
        "kind": kind,
        "package": package,
        "distribution": package.replace("_", "-"),
        "title": f"My{title}" if taken else title,
        "declaration": declaration,
        "command": command,
        "version": __version__,
    }
    files = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"{package}/__init__.py": "declaration",
        f"{package}/method.py": kind,
        f"tests/test_{package}.py": "test",
    }
    for path, template in files.items():
        write_atomically(folder / path, Template(_template(template)).substitute(values).encode())
    return folder / package / "method.py", command


def _template(name: str) -> str:
    folder = Path(__file__).parents[1] / GAMES.get(name, "scaffold") / "templates"
    return (folder / f"{name}.txt").read_text(encoding="utf-8")
