"""The one place where a value from a user takes the type that is wanted, or is refused."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .words import Word, map_leaves, plain

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_THOUSANDS = re.compile(r'"[1-9]\d{0,2}\.000"')  # 1.000 is one, or in many countries a thousand
_IN_WORDS = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "array": "a list",
    "object": "a dictionary",
    "null": "null",
}


def convert(name: str, value: object, kind: object) -> Any:
    """The value as JSON's kinds of data, valid for the type `kind`. `object` is an unknown type.

    >>> convert("model", Word("3.10", 3.1), str), convert("seed", "010", int)
    ('3.10', 10)

    A whole number stays one where a float is wanted, so that labels and keys show what was typed.
    """
    meant = plain(value)
    if kind is object:
        map_leaves(lambda each: _refuse_doubt(name, each), value)
        return meant
    adapter = _adapter(kind)
    with suppress(ValueError, TypeError):
        adapter.validate_json(json.dumps(meant), strict=True)
        return meant
    # `[1, 2]` may be a list of texts, or else one text; and `1e3` a whole number.
    attempts = [value]
    if isinstance(value, Word) and isinstance(meant, list | tuple | dict):
        attempts.insert(0, value.reading)
    elif isinstance(meant, float):
        attempts.append(meant)
    for written in attempts:
        with suppress(ValueError, TypeError):
            text = json.dumps(map_leaves(_text, written))
            found = adapter.dump_python(adapter.validate_json(text), mode="json")
            if type(found) is int and _THOUSANDS.fullmatch(text):
                break
            if found is not None and found == found:  # NaN is no setting
                return found
    raise InputError(f"{name} must be {_in_words(adapter.json_schema())}, not {value!r}.")


def instantiate(value: object, kind: object) -> object:
    """What `convert` gave, as the type itself: a `Path`, a tuple, a float or an enum's member."""
    made = _adapter(kind).validate_python(value)
    return list(made) if isinstance(made, Iterator) else made  # pydantic's Iterable is read once


def is_checkable(kind: object) -> bool:
    """Whether the type says something about a value that can be written down. A tensor's cannot."""
    from pydantic import PydanticUndefinedAnnotation, PydanticUserError

    try:
        return bool(_adapter(kind).json_schema())
    except (PydanticUserError, PydanticUndefinedAnnotation, TypeError):
        return False


def is_data(value: object) -> bool:
    """Whether it could have been written down, as an object from a Python caller could not."""
    try:
        json.dumps(plain(value))
    except (TypeError, ValueError):
        return False
    return True


def type_like(default: object) -> Any:
    """The type that a default shows, for want of an annotation. `gain=1` may become 0.5."""
    if isinstance(default, Enum):
        return type(default)
    if isinstance(default, list | tuple):
        kinds = {type_like(each) for each in default}
        item = kinds.pop() if len(kinds) == 1 else object
        return GenericAlias(*((list, item) if isinstance(default, list) else (tuple, (item, ...))))
    if type(default) is int:
        return int | float
    shown = (bool, float, str, Path, Mapping)
    return next((each for each in shown if isinstance(default, each)), object)


@lru_cache(maxsize=256)
def _adapter(kind: Any) -> "TypeAdapter[object]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def _text(leaf: object) -> object:
    """Only text is left to pydantic's conversions, which would otherwise take True for 1.

    A float from Python has lost its digits, so it never becomes text.
    """
    if isinstance(leaf, Word):
        return leaf.text
    if isinstance(leaf := plain(leaf), bool):
        raise TypeError("true and false are neither numbers nor text")
    return str(leaf) if isinstance(leaf, int) else leaf


def _refuse_doubt(name: str, leaf: object) -> None:
    """With no type to go by, a word is read only if its reading loses nothing of it."""
    if not isinstance(leaf, Word):
        return
    if not isinstance(leaf.reading, bool | float):
        map_leaves(lambda each: _refuse_doubt(name, each), leaf.reading)
        return
    plain, text = json.dumps(leaf.reading), leaf.text.lower()
    padded = text.endswith("0") and "e" not in text
    if text != plain and (padded or isinstance(leaf.reading, bool)):
        raise InputError(
            f"{name} has no declared type, so {leaf.text} is ambiguous: write {plain}, or put "
            "it in quotes (after --set, in quotes that the shell leaves)."
        )


def _in_words(schema: Mapping[str, Any], defined: Mapping[str, Any] | None = None) -> str:
    """What a JSON schema allows, such as "a whole number from 1 or null"."""
    defined = defined or schema.get("$defs", {})
    schema = defined.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if options := schema.get("anyOf"):
        each = dict.fromkeys(_in_words(option, defined) for option in options)
        return " or ".join(key for key in each if key != "a whole number" or "a number" not in each)
    if "enum" in schema or "const" in schema:
        return " or ".join(map(repr, schema.get("enum", [schema.get("const")])))
    words = _IN_WORDS.get(schema.get("type", ""), "any value")
    for key, phrase in ("minimum", "from"), ("exclusiveMinimum", "above"), ("maximum", "up to"):
        words += f" {phrase} {schema[key]}" if key in schema else ""
    if least := schema.get("minItems"):
        words += f" of {least}" + " or more" * (least != schema.get("maxItems"))
    return words + (f" (each {_in_words(item, defined)})" if (item := schema.get("items")) else "")
