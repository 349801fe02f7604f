"""ISQA's rules, and the way to any other game, which is a package beside this one."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from isqa_bench_registry.errors import InputError

ISQA = "isqa"


def other_game(name: object, part: str) -> Any:
    """A module of the game that a suite, a run or a board names. None for ISQA."""
    if name in (None, ISQA):
        return None
    package = f"isqa_bench.{name}"
    if not (str(name).isidentifier() and find_spec(package) and find_spec(f"{package}.game")):
        raise InputError(f"the game {name!r} is not in this version of isqa-bench.")
    return import_module(f"{package}.{part}")
