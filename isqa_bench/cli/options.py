"""Options that several commands share, and the reading of their values."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import declared_games
from isqa_bench_registry.seats import Flag
from isqa_bench_registry.words import read_values

T = TypeVar("T")


def comma_list(read: Callable[[str], T], what: str) -> Callable[[str], list[T]]:
    def parse(text: str) -> list[T]:
        try:
            values = [read(item.strip()) for item in text.split(",") if item.strip()]
        except ValueError:
            values = []
        if not values:
            raise argparse.ArgumentTypeError(f"{text!r} is not a comma list of {what}")
        return list(dict.fromkeys(values))

    return parse


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def path(text: str) -> Path:
    return Path(text).expanduser()


def add_plugin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="FILE",
        help="a .py plugin, or a trained model's .json preset, here or at hf://; may be repeated",
    )


def add_compute(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, metavar="N", help="default: 0")
    add_device(parser)


def add_data(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--suite", metavar="NAME", help="the data (default: scenes)")
    add("--data", type=path, metavar="PATH", help="where the suite's files are")
    add("--split", metavar="NAME", help="such as dev or test, or val2014")


def add_teams(parser: argparse.ArgumentParser) -> None:
    """Each installed game's seats and flags, which take comma lists."""
    added: set[str] = set()
    for game in declared_games():
        group = parser.add_argument_group(f"the game {game.name}")
        for seat in (each for each in game.seats if each.plays and each.kind not in added):
            together = "; a:b is a group" * seat.many
            add_names(group, seat.kind, _literal(seat.help + together))
        for flag in (each for each in game.flags if each.name not in added):
            add_flag(group, flag)
        added |= {*(each.kind for each in game.seats if each.plays), *(e.name for e in game.flags)}


def add_flag(parser: "argparse._ActionsContainer", flag: Flag, several: bool = True) -> None:
    numbers = comma_list(flag.type, flag.takes)
    how: dict[str, Any] = {"type": numbers, "action": "extend"} if several else {"type": flag.type}
    metavar = "N,M" if several else "N"
    parser.add_argument(_option(flag.name), metavar=metavar, help=_literal(flag.help), **how)


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _literal(help: str) -> str:
    return help.replace("%", "%%")


def add_names(parser: "argparse._ActionsContainer", role: str, help: str) -> None:
    names = comma_list(str, "names")
    parser.add_argument(_option(role), type=names, action="extend", metavar="A,B", help=help)


def add_runs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", type=path, nargs="+", metavar="RUN", help="a run, or a folder of runs")
    add("--data", type=path, metavar="PATH", help="the suite's files, if they have moved")
    add_plugin(parser)


def add_latest(parser: argparse.ArgumentParser) -> None:
    help = "of an edited plugin's runs, take only those of the code that was run last"
    parser.add_argument("--latest", action="store_true", help=help)


def add_reference(parser: argparse.ArgumentParser) -> None:
    help = "people's play, for the metrics that compare with it, such as Pictionary's mats"
    parser.add_argument("--reference", type=path, metavar="PATH", help=help)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", metavar="D", help="cpu or cuda (default: cuda where present)")


def add_set(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument(
        "--set", action="extend", nargs="+", default=[], metavar="KEY=VALUE", help=help
    )


def read_settings(pairs: list[str]) -> dict[str, list[object]]:
    """Each key with its values as written. They take a type when they meet their parameter."""
    settings = {}
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.partition("="))
        settings[key] = read_values(text)
        if not key or not settings[key]:
            raise InputError(f"--set {pair}: write it as KEY=VALUE.")
    return settings


def add_resume(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--resume",
        action="store_true",
        default=None,
        help=f"carry on with {what} even if its plugins do not repeat their results",
    )
