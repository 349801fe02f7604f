"""The people's drawings from which the drawer learns."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from isqa_bench import InputError
from isqa_bench_plugins.pictionary.datasets.quickdraw import (
    Drawing,
    fingerprint,
    is_reference,
    our_word,
    read_files,
)

from .points import LONGEST, Points, points_of

_TIMED, _LEAST_TIMED = 50, 20  # drawings with times: read of each file, and needed in all
_NAMED = 12


@dataclass(frozen=True)
class Lesson:
    """`fingerprint` is None for a drawing that no reference can hold."""

    points: Points
    fingerprint: int | None


def read_lessons(folder: Path, least: int, most: int) -> dict[str, list[Lesson]]:
    """By word. The references' half is used only where the other has fewer than `most`."""
    found: dict[str, dict[str, Lesson]] = defaultdict(dict)
    for drawings in read_files(folder):
        for each in islice(drawings, 3 * most):
            own, points = found[our_word(each.word)], points_of(e.points for e in each.strokes)
            if len(points) <= LONGEST:
                mark = fingerprint(each.key) if is_reference(each.key) else None
                own[each.key] = Lesson(points, mark)
    if not found:
        raise InputError(f"{folder}: holds no .ndjson or .bin file of Quick, Draw! drawings.")
    if few := [f"{word} ({len(own)})" for word, own in sorted(found.items()) if len(own) < least]:
        more = f" and {len(few) - _NAMED} more" * (len(few) > _NAMED)
        raise InputError(
            f"{folder}: has under {least} drawings of {', '.join(few[:_NAMED])}{more}. "
            "Add drawings, take those files out, or lower --set least=N."
        )
    return {
        word: sorted(own.values(), key=lambda each: each.fingerprint is not None)[:most]
        for word, own in sorted(found.items())
    }


def read_timed(folder: Path) -> list[Drawing]:
    """Never of the references' half."""
    firsts = (each for drawings in read_files(folder) for each in islice(drawings, 2 * _TIMED))
    timed = {each.key: each for each in firsts if each.timed and not is_reference(each.key)}
    if len(timed) < _LEAST_TIMED:
        raise InputError(
            f"{folder}: has {len(timed)} drawings with times to learn a pace from, under "
            f"{_LEAST_TIMED}. Only Quick, Draw!'s raw files have times: add --set times=FOLDER."
        )
    return [*timed.values()]
