"""Command-line options that several commands share, and parsers for their values."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import declared_games
from isqa_bench_registry.seats import Flag
from isqa_bench_registry.values import read_values

T = TypeVar("T")


def comma_list(
    read: Callable[[str], T], what: str, repeats: bool = False
) -> Callable[[str], list[T]]:
    """Return a parser for comma-separated values. `what` describes them in an error.

    Without `repeats`, a value that is given twice counts once.
    """

    def parse(text: str) -> list[T]:
        try:
            values = [read(item.strip()) for item in text.split(",") if item.strip()]
        except ValueError:
            values = []
        if not values:
            raise argparse.ArgumentTypeError(f"{text!r} is not a comma list of {what}")
        return values if repeats else list(dict.fromkeys(values))

    return parse


def positive(text: str) -> int:
    """Parse a whole number from 1."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def path(text: str) -> Path:
    """Parse a path, which may start with ~."""
    return Path(text).expanduser()


def read_settings(pairs: list[str]) -> dict[str, list[object]]:
    """Parse the values of `--set`. They are converted later, when their types are known."""
    settings = {}
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.partition("="))
        settings[key] = read_values(text)
        if not key or not settings[key]:
            raise InputError(f"--set {pair}: write it as KEY=VALUE.")
    return settings


def add_plugin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="FILE",
        help="Load a .py plugin, or a trained model's .json preset. A preset may be on the "
        "Hugging Face hub, as hf://OWNER/REPO[@REVISION]/NAME.json. You can repeat "
        "this option.",
    )


def add_data(parser: argparse.ArgumentParser) -> None:
    """Add --suite, --data and --split."""
    add = parser.add_argument
    add(
        "--suite",
        metavar="NAME",
        help="Choose the dataset, and with it the game. The default is scenes.",
    )
    add(
        "--data",
        type=path,
        metavar="PATH",
        help="Read the suite's files from here. Parquet files may be on the Hugging Face "
        "hub, as hf://datasets/OWNER/REPO/PATH.",
    )
    add("--split", metavar="NAME", help="Choose the dataset's split, such as dev, test or val2014.")


def add_teams(parser: argparse.ArgumentParser) -> None:
    """Add an option for each seat and flag, under the first installed game that has it."""
    added: set[str] = set()
    for game in declared_games():
        group = parser.add_argument_group(f"the game {game.name}")
        for seat in game.seats:
            if seat.plays and seat.kind not in added:
                help = f"{seat.help}; a:b is a group" if seat.many else seat.help
                add_names(group, seat.kind, _escaped(help), repeats=True)  # --zip needs them
                added.add(seat.kind)
        for flag in game.flags:
            if flag.name not in added:
                add_flag(group, flag)
                added.add(flag.name)


def add_flag(parser: "argparse._ActionsContainer", flag: Flag, several: bool = True) -> None:
    """Add the option for a game's flag, which takes a comma list unless `several` is false."""
    option, help = _option(flag.name), _escaped(flag.help)
    if several:
        numbers = comma_list(flag.type, flag.takes)
        parser.add_argument(option, type=numbers, action="extend", metavar="N,M", help=help)
    else:
        parser.add_argument(option, type=flag.type, metavar="N", help=help)


def add_names(
    parser: "argparse._ActionsContainer", role: str, help: str, repeats: bool = False
) -> None:
    """Add an option that takes a comma list of components' names."""
    names = comma_list(str, "names", repeats)
    parser.add_argument(_option(role), type=names, action="extend", metavar="A,B", help=help)


def add_runs(parser: argparse.ArgumentParser) -> None:
    """Add the stored runs to read, with --data and --plugin."""
    add = parser.add_argument
    add("runs", type=path, nargs="+", metavar="RUN", help="Read this run, or this folder of runs.")
    add(
        "--data",
        type=path,
        metavar="PATH",
        help="Read the suite's files from here, if they have moved.",
    )
    add_plugin(parser)


def add_latest(parser: argparse.ArgumentParser) -> None:
    help = (
        "Leave out each run that was repeated later, or whose agent's code, version "
        "or weights have changed since."
    )
    parser.add_argument("--latest", action="store_true", help=help)


def add_reference(parser: argparse.ArgumentParser) -> None:
    help = "Give episodes that people played, for a metric that needs them, such as mats."
    parser.add_argument("--reference", type=path, metavar="PATH", help=help)


def add_compute(parser: argparse.ArgumentParser) -> None:
    """Add --seed and --device."""
    parser.add_argument(
        "--seed", type=int, metavar="N", help="Seed the data and the agents. The default is 0."
    )
    add_device(parser)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        metavar="D",
        help="Compute on cpu or cuda. The default is the device that the environment "
        "variable ISQA_BENCH_DEVICE names, or else cuda if it is available. Other "
        "accelerators are not used.",
    )


def add_set(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument(
        "--set", action="extend", nargs="+", default=[], metavar="KEY=VALUE", help=help
    )


def add_resume(parser: argparse.ArgumentParser, what: str) -> None:
    help = f"Continue {what} without checking that the plugins still behave as before."
    parser.add_argument("--resume", action="store_true", default=None, help=help)


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _escaped(help: str) -> str:
    """Escape a plugin's text, since argparse applies %-formatting to help."""
    return help.replace("%", "%%")
