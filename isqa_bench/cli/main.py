"""The `isqa-bench` command."""

import argparse
import shlex
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import NoReturn

from isqa_bench import __version__
from isqa_bench_registry.discovery import discover, load_plugins
from isqa_bench_registry.errors import InputError, IsqaError, describe, unknown

from ..reports.console import show_notices
from ..runner.signals import Stopped, stopping_like_ctrl_c
from . import (
    answers,
    ask,
    check,
    compare,
    export,
    fetch,
    leaderboard,
    listing,
    new_plugin,
    play,
    report,
    results,
    run,
    score,
    sketches,
    submit,
    train,
    transfer,
    validate,
    view,
)
from .options import add_plugin
from .stdout import reserved_stdout

_COMMANDS = {
    "run": run,
    "ask": ask,
    "fetch": fetch,
    "list": listing,
    "new-plugin": new_plugin,
    "check": check,
    "train": train,
    "export": export,
    "score": score,
    "compare": compare,
    "validate": validate,
    "transfer": transfer,
    "answers": answers,
    "view": view,
    "sketches": sketches,
    "report": report,
    "play": play,
    "results": results,
    "submit": submit,
    "leaderboard": leaderboard,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def build_parser(only: Sequence[str] = ()) -> argparse.ArgumentParser:
    """With the options of every command, or `only` those of one that is named."""
    parser = _Parser(
        prog="isqa-bench", description="Benchmark agents who communicate by sketching."
    )
    parser.add_argument("--version", action="version", version=f"isqa-bench {__version__}")
    debug = "show a traceback on failure"
    parser.add_argument("--debug", action="store_true", help=debug)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        # No abbreviations: a later flag would change what they mean.
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        if name in only or not _COMMANDS.keys() & only:
            module.configure(command)
        command.add_argument("--debug", action="store_true", help=debug)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on success, 2 for a wrong command or bad input, and 1 for a failed run."""
    whole_process = argv is None
    argv = list(sys.argv[1:] if argv is None else argv)
    show_notices()
    try:
        with stopping_like_ctrl_c(), reserved_stdout(for_good=whole_process):
            return _dispatch(argv)
    except KeyboardInterrupt as stop:
        command = "Without --fresh, the" if "--fresh" in argv else "The"
        print(f"Interrupted. {command} same command carries on from here.", file=sys.stderr)
        return 128 + (stop.number if isinstance(stop, Stopped) else signal.SIGINT)
    except Exception as error:
        if "--debug" in argv:
            raise
        hint = "" if isinstance(error, IsqaError) else " (--debug shows the traceback)"
        print(f"error: {describe(error)}{hint}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1


def _dispatch(argv: list[str]) -> int:
    if argv and not argv[0].startswith("-") and argv[0] not in _COMMANDS:
        raise unknown("command", argv[0], _COMMANDS)
    _load_plugins(argv)
    args = build_parser(argv[:1]).parse_args(argv)
    args.command_line = shlex.join(["isqa-bench", *argv])
    args.debug = "--debug" in argv  # before the command or after it
    try:
        return int(_COMMANDS[args.command].execute(args))
    except SystemExit as error:  # no command exits by itself, so this is a plugin's
        where = traceback.extract_tb(error.__traceback__)[-1]
        raise IsqaError(
            f"{Path(where.filename).name}:{where.lineno} in {where.name} raised {describe(error)}."
        ) from error


def _load_plugins(argv: list[str]) -> None:
    """Before the command is parsed, since their games bring flags."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    add_plugin(parser)
    with redirect_stdout(sys.stderr):  # whatever plugins print stays out of the results
        for plugin, cause in discover().items():
            if "list" not in argv[:2]:
                print(f"The plugin {plugin} did not load: {cause}")
        load_plugins(parser.parse_known_args(argv)[0].plugin)
