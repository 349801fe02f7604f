"""The message for a split that the data lacks, or that it leaves open."""

from collections.abc import Iterable
from pathlib import Path

from isqa_bench import InputError


class NoSplit(InputError, LookupError):
    """Being a LookupError tells a training that it may try another split."""


def no_split(data: Path, asked: str | None, present: Iterable[str | None]) -> NoSplit:
    known = " or ".join(sorted(filter(None, present)))
    cause = f"has no split {asked}" if asked else "has several splits"
    return NoSplit(f"{data}: {cause}. Give {f'--split {known}' if known else 'no --split'}.")
