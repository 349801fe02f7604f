"""The entry point of `isqa-bench`, which parses the command line and reports errors."""

import argparse
import os
import shlex
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import NoReturn

from isqa_bench import __version__
from isqa_bench_registry.discovery import discover, load_plugins
from isqa_bench_registry.errors import InputError, IsqaError, describe, unknown

from ..reports.console import show_notices
from ..runner.signals import Stopped, handling_stop_signals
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
    reproduce,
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
    "reproduce": reproduce,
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
    """Build the parser. If `only` names a command, the others get no options, to save time."""
    parser = _Parser(
        prog="isqa-bench", description="Benchmark agents who communicate by sketching."
    )
    parser.add_argument("--version", action="version", version=f"isqa-bench {__version__}")
    debug = "Show the traceback of an error."
    parser.add_argument("--debug", action="store_true", help=debug)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        # Abbreviations are off, since a flag that is added later could change their meaning.
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        if name in only or not _COMMANDS.keys() & only:
            module.configure(command)
        command.add_argument("--debug", action="store_true", help=debug)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Return 0 on success, 2 for bad input, and 1 for a failed run."""
    whole_process = argv is None
    argv = list(sys.argv[1:] if argv is None else argv)
    show_notices()
    try:
        with handling_stop_signals(), _reserved_stdout(restore=not whole_process):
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
    args.debug = "--debug" in argv  # it may come before the command or after it
    try:
        return int(_COMMANDS[args.command].execute(args))
    except SystemExit as error:  # no command exits by itself, so this is a plugin's
        where = traceback.extract_tb(error.__traceback__)[-1]
        raise IsqaError(
            f"{Path(where.filename).name}:{where.lineno} in {where.name} raised {describe(error)}."
        ) from error


def _load_plugins(argv: list[str]) -> None:
    """Load the plugins before the command is parsed, since their games add options."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    add_plugin(parser)
    with redirect_stdout(sys.stderr):  # whatever plugins print stays out of the results
        for plugin, cause in discover().items():
            if "list" not in argv[:2]:
                print(f"The plugin {plugin} did not load: {cause}")
        load_plugins(parser.parse_known_args(argv)[0].plugin)


@contextmanager
def _reserved_stdout(restore: bool) -> Iterator[None]:
    """Keep standard output for `sys.stdout`, and send file descriptor 1 to standard error.

    Compiled libraries and child processes write to the descriptor, which would corrupt `--json`.
    Some do so only as the process exits, so a real command does not `restore` it.
    """
    stream = sys.stdout
    stream.flush()
    with ExitStack() as stack:
        saved = os.dup(1)
        stack.callback(os.close, saved)
        if restore:
            stack.callback(os.dup2, saved, 1)
            stack.callback(stream.flush)
        os.dup2(2, 1)
        if (real := sys.__stdout__) and real is stream:
            reopened = open(saved, "w", 1, real.encoding, real.errors, closefd=False)
            stack.enter_context(redirect_stdout(stack.enter_context(reopened)))
        yield
