"""The CSV files in a study's folder, none of which replaces a file of the user's."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from isqa_bench_registry.errors import InputError, IsqaError

from ..reports.escaping import to_csv
from ..store.outputs import Outputs
from .ledger import Ledger
from .study import LEDGER, MANIFEST, RUNS, Study
from .task import Rows, Task

LINKS = "links.csv"
_ADVICE = "Move or rename it."


def check_tables(folder: Path, task: type[Task]) -> None:
    _tables(folder).check(f"{name}.csv" for name in task.tables)


def write_tables(folder: Path, tables: Mapping[str, Rows]) -> None:
    files = {f"{name}.csv": to_csv(rows).encode() for name, rows in tables.items() if rows}
    _tables(folder).write(files)


def write_links(folder: Path, rows: Rows) -> None:
    _links(folder).write({LINKS: to_csv(rows).encode()}, private=True)


def check_for_hosting(folder: Path, task: type[Task]) -> None:
    """Refuse, before anything is written, a folder in which the study would replace a file."""
    if (folder / MANIFEST).exists():
        Study(folder).ledger.close()
    else:
        _check_unused(folder)
    _links(folder).check([LINKS])
    check_tables(folder, task)


def _check_unused(folder: Path) -> None:
    """A study that was stopped as it began leaves a ledger with nobody in it."""
    ledger = folder / LEDGER
    taken = [each for each in [folder / RUNS] if each.exists()]
    if ledger.exists() and ledger.stat().st_size:
        try:
            with closing(Ledger(ledger)) as opened:
                people = opened.people()
        except (IsqaError, ValueError, TypeError):
            people, taken = [], [ledger]
        if people:
            raise InputError(f"{folder} has lost {MANIFEST}, without which it cannot go on.")
    if taken:
        raise InputError(
            f"{folder} is not a study's folder, and a study would write into its "
            f"{taken[0].name}. Give another --out."
        )


def _tables(folder: Path) -> Outputs:
    """A study of format 1 need not have a record of its files. Each table has `scripted`."""

    def recognise(path: Path) -> bool:
        return (folder / RUNS).is_dir() and (
            b"scripted" in _heading(path) or path.read_bytes() == b"\n"
        )

    return Outputs(folder, "results", _ADVICE, recognise)


def _links(folder: Path) -> Outputs:
    def recognise(path: Path) -> bool:
        return (folder / MANIFEST).exists() and _heading(path) == [b"id", b"party", b"link"]

    return Outputs(folder, "play", _ADVICE, recognise)


def _heading(path: Path) -> list[bytes]:
    return path.read_bytes().partition(b"\n")[0].split(b",")
