"""Options that several commands share, and the reading of their values."""

import argparse
import ast
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from isqa_bench_registry.errors import InputError

T = TypeVar("T")

_WORDS = {"true": True, "false": False, "null": None}
_TOP_LEVEL_COMMA = re.compile(r",(?![^\[(]*[\])])")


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
        type=path,
        action="append",
        default=[],
        metavar="FILE",
        help="load a .py plugin, or the .json preset of a trained model; may be repeated",
    )


def add_compute(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_device(parser)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", metavar="D", help="cpu or cuda (default: cuda where present)")


def add_set(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument(
        "--set", action="extend", nargs="+", default=[], metavar="KEY=VALUE", help=help
    )


def read_settings(pairs: list[str]) -> dict[str, list[Any]]:
    """Each key with its values: commas outside brackets separate values to sweep."""
    settings = {}
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.partition("="))
        if not key or not text:
            raise InputError(f"--set {pair}: write it as KEY=VALUE.")
        settings[key] = [_value(item.strip()) for item in _TOP_LEVEL_COMMA.split(text)]
    return settings


def _value(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
