"""Print progress and notices to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

_SECONDS_BETWEEN_LINES = 20


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A live progress bar replaces sys.stderr, so the stream is looked up for each record.
        print(record.getMessage(), file=sys.stderr)


def show_notices() -> None:
    """Print the log messages of isqa-bench and its plugins, from the level INFO."""
    for name in ("isqa_bench", "isqa_bench_plugins"):
        logger = logging.getLogger(name)
        logger.handlers = [_StderrHandler()]
        logger.setLevel(logging.INFO)
        logger.propagate = False


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `show(label, done, total)`, which draws a bar, or prints occasional lines to a log."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    last_line = -float(_SECONDS_BETWEEN_LINES)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Loading", total=None)

        def show(label: str, done: int, total: int) -> None:
            nonlocal last_line
            if total != bar.tasks[0].total or done < bar.tasks[0].completed:
                bar.reset(task, total=total)
            bar.update(task, description=label, completed=done)
            if bar.disable and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                print(f"{label}: {done}/{total}", file=sys.stderr)

        yield show
