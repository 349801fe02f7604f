"""Reading and writing a board's JSON, and refusing by name what is malformed."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from isqa_bench_registry.errors import InputError, describe

from ..store.files import write_atomically
from .schema import FORMAT, Model

M = TypeVar("M", bound=Model)

_MOST_BYTES = 64_000_000


def write_model(path: Path, model: Model) -> None:
    write_atomically(path, model_text(model))


def model_text(model: Model) -> bytes:
    """A line for each field, the format's first."""
    fields = sorted(model.model_dump().items(), key=lambda each: each[0] != "format")
    lines = (f" {json.dumps(key)}: {compact(value)}" for key, value in fields)
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def compact(value: Any) -> str:
    if isinstance(value, list):
        value = [
            int(each) if isinstance(each, float) and each.is_integer() else each for each in value
        ]
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def read_model(path: Path, model: type[M], most: int = _MOST_BYTES) -> M:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if (size := path.stat().st_size) > most:
        raise InputError(f"{path} is oversized: {size:,} bytes, and the limit is {most:,}.")
    try:
        fields = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is malformed: it is not JSON ({describe(error)}).") from error
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer isqa-bench.")
    return validate(model, fields, path)


def validate(model: type[M], fields: Any, origin: Path) -> M:
    try:
        found = model.model_validate(fields)
        found.model_dump_json()  # fails on text that no file can hold
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:80] or "the file"
        raise InputError(f"{origin} is malformed: {place!a}: {first['msg']}.") from error
    except ValueError as error:
        raise InputError(f"{origin} is malformed: it holds text that is not Unicode.") from error
    return found
