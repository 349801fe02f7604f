"""Write an installable package with one working method, or a whole game, and its test."""

import argparse
import os
import shlex
from pathlib import Path

from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    from ..scaffold.writing import new_kinds

    add = parser.add_argument
    add(
        "name",
        metavar="NAME",
        help="Give the method this name, on the command line and on leaderboards.",
    )
    add(
        "--kind",
        choices=new_kinds(),
        default="sender",
        help="Write a component of this kind. The default is sender.",
    )
    add(
        "--out",
        type=options.path,
        metavar="DIR",
        help="Write the package to this folder. The default is NAME.",
    )


def execute(args: argparse.Namespace) -> int:
    """Write the package, and print the commands to try it."""
    from ..scaffold.writing import write_plugin

    folder = args.out or Path(args.name)
    method, command = write_plugin(args.name, args.kind, folder)
    steps = [
        f"pip install -e {shlex.quote(os.path.join('.', folder))}",
        f"isqa-bench check {args.name}",
        command,
    ]
    print(f"Your {args.kind} is in {method}. Next:", *steps, sep="\n  ")
    return 0
