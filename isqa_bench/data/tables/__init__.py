"""The one reader of users' tables: CSV, TSV, JSON Lines or a JSON array, as people save them."""

import io
import json
import logging
import re
from pathlib import Path

import ftfy
from ftfy.badness import is_bad

from isqa_bench_registry.errors import InputError, refuse_lfs_pointer

from .delimited import delimited_rows
from .rows import MAX_CHARACTERS, Layout, Row, fault_at

__all__ = ["MAX_CHARACTERS", "Layout", "Row", "parse_json", "read_table"]

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000


def read_table(path: Path, layout: Layout) -> list[Row]:
    """The rows that are not empty."""
    text = _decode(path)
    lines = io.StringIO(text, newline=None).readlines()
    if text.lstrip().startswith("["):
        entries = enumerate(_json(path, text, 1), start=1)
        return [_json_row(path, f"entry {number}", each, layout) for number, each in entries]
    if text.lstrip().startswith("{") or path.suffix.lower() in (".json", ".jsonl"):
        filled = ((number, line) for number, line in enumerate(lines, start=1) if line.strip())
        return [
            _json_row(path, f"line {number}", _json(path, line.rstrip(), number), layout)
            for number, line in filled
        ]
    return list(delimited_rows(path, lines, layout))


def _decode(path: Path) -> str:
    refuse_lfs_pointer(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: a table may have at most {MAX_BYTES // 10**6} MB.")
        text, encoding = ftfy.guess_bytes(content)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read ({error}).") from error
    if re.search("[\0-\6]", text):
        raise InputError(
            f"{path} is a workbook, or holds binary data: save the sheet as CSV UTF-8."
        )
    if not encoding.startswith("utf"):
        odd = re.findall(r".{0,20}[^\0-~].{0,20}", text)
        if garbled := next((e for e in odd if re.search(r"[^\0-~]{3}", e) or is_bad(e)), None):
            raise InputError(f"{path} is not Unicode, and reads {garbled!r}: save it as CSV UTF-8.")
        name = encoding.removeprefix("sloppy-")
        log.warning("%s is not Unicode, and is read as %s: %r.", path, name, odd[0])
    return text.removeprefix("\N{BYTE ORDER MARK}")


def _json(path: Path, text: str, line: int) -> list[object]:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, error.msg
    except RecursionError:
        cause = "it is nested too deeply"
    advice = "Give an array of objects, or one whole object on each line"
    raise fault_at(path, f"line {line}", f"not valid JSON ({cause}). {advice}")


def parse_json(text: str) -> list[object]:
    """Numbers stay as they were typed, NaN is None, and objects keep a key that they repeat."""
    found: list[object] = json.loads(
        text, parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=tuple
    )
    return found


def _json_row(path: Path, place: str, entry: object, layout: Layout) -> Row:
    if isinstance(entry, str) and layout.unheaded:
        return Row(path, place, [(layout.unheaded[0], entry)])
    if not isinstance(entry, tuple):
        raise fault_at(path, place, "not a JSON object")
    return Row(path, place, [(layout.column(key), value) for key, value in entry])
