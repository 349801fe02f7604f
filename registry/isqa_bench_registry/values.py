"""Values that users write, after `--set` or in a config file: parsing them, and converting them.

Parsing cannot know whether 3.10 is a number or a model's name, so it keeps the text. The value gets
its type later, from `convert`, when it meets its parameter.
"""

import ast
import json
import re
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from pydantic import TypeAdapter


_BOOLEANS = {"true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9](_?[0-9])*)")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(e[-+]?[0-9]+)?", re.IGNORECASE)
# A quoted string, unless its quote is an apostrophe inside a name, or else any one character.
_TOKEN = re.compile(r"""(?<!\w)(["'])(?:\\.|(?!\1).)*\1|.""", re.DOTALL)


@dataclass(frozen=True, repr=False)
class Unquoted:
    """Unquoted text, with the number, boolean, list or dictionary that it can also be read as."""

    text: str
    reading: object

    def __repr__(self) -> str:
        return self.text


def read_values(text: str) -> list[object]:
    """Parse what follows `KEY=`. Commas outside brackets and quotes separate the values.

    >>> read_values("1, 'a,b', null, [x, 2.50]")
    [1, 'a,b', None, [x, 2.50]]
    """
    return [_read_item(item.strip()) for item in _split_items(text) if item.strip()]


def write_value(value: object) -> str:
    """Return text that `read_values` reads as this value, whatever type is then wanted."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) and read_values(value) == [value] else repr(value)


def read_scalar(text: str) -> Unquoted | str:
    """Parse an unquoted scalar. Digits with a leading zero, such as 007, are only text."""
    if text.lower() in _BOOLEANS:
        return Unquoted(text, _BOOLEANS[text.lower()])
    if _INTEGER.fullmatch(text):
        return Unquoted(text, int(text))
    return Unquoted(text, float(text)) if _DECIMAL.fullmatch(text) else text


def as_key(key: object) -> Hashable:
    """Return a parsed dictionary key as text, unless it is a whole number."""
    if isinstance(key, Unquoted):
        return key.reading if type(key.reading) is int else key.text
    return key


def to_python(value: object) -> Any:
    """Replace unquoted text in a value by its reading, and NumPy's scalars by Python's."""

    def read(leaf: object) -> object:
        if isinstance(leaf, Unquoted):
            return to_python(leaf.reading)
        is_scalar = getattr(leaf, "shape", None) == ()
        return leaf.item() if is_scalar and hasattr(leaf, "item") else leaf

    return map_leaves(read, value)


def map_leaves(change: Callable[[object], object], value: object) -> object:
    """Apply a function to everything inside a value's lists, tuples and dictionaries."""
    if isinstance(value, Mapping):
        return {key: map_leaves(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [map_leaves(change, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return change(value)


def _split_items(text: str) -> Iterator[str]:
    start = depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth = max(0, depth - 1)
        elif token[0] == "," and not depth:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def _read_item(text: str) -> object:
    """Parse one value. Quoted strings, lists and dictionaries are written as in Python or JSON."""
    if text[0] in "'\"([{":
        # A backslash in a quoted path is an "invalid escape", which Python keeps but warns of.
        with suppress(SyntaxError, ValueError, TypeError), warnings.catch_warnings(action="ignore"):
            node = ast.parse(text, mode="eval").body
            if isinstance(node, ast.List | ast.Tuple | ast.Dict):
                return Unquoted(text, _read_node(node, text))
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                return node.value
    return _read_unquoted(text)


def _read_node(node: ast.expr | None, source: str) -> object:
    match node:
        case ast.Constant(value=str() as quoted):
            return quoted
        case ast.List(elts=items):
            return [_read_node(item, source) for item in items]
        case ast.Tuple(elts=items):
            return tuple(_read_node(item, source) for item in items)
        case ast.Dict(keys=keys, values=items):
            pairs = zip(keys, items, strict=True)
            return {
                as_key(_read_node(key, source)): _read_node(item, source) for key, item in pairs
            }
        case None:
            raise ValueError("** is not a key")
    return _read_unquoted(ast.get_source_segment(source, node) or "")


def _read_unquoted(text: str) -> Unquoted | str | None:
    return None if text in ("null", "None") else read_scalar(text)


_THOUSANDS = re.compile(r'"[1-9]\d{0,2}\.000"')  # 1.000 is one, or in many countries a thousand
_TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "array": "a list",
    "object": "a dictionary",
    "null": "null",
}
_BOUND_NAMES = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to"}


def convert(name: str, value: object, kind: object) -> Any:
    """Return a value as JSON-like data that is valid for the type `kind`, or raise an InputError.

    >>> convert("model", Unquoted("3.10", 3.1), str), convert("seed", "010", int)
    ('3.10', 10)

    A value that is already valid is unchanged. So a whole number stays one where a float is wanted,
    and labels and keys show what was typed. Otherwise pydantic converts the text that was written.
    `object` stands for an unknown type, and `name` is for the error message.
    """
    reading = to_python(value)
    if kind is object:
        map_leaves(lambda leaf: _refuse_ambiguous(name, leaf), value)
        return reading
    adapter = _adapter(kind)
    with suppress(ValueError, TypeError):
        adapter.validate_json(json.dumps(reading), strict=True)
        return reading
    candidates = [value]
    if isinstance(value, Unquoted) and isinstance(reading, list | tuple | dict):
        candidates.insert(0, value.reading)  # [1, 2] is a list of texts, or else one text
    elif isinstance(reading, float):
        candidates.append(reading)  # 1e3 may be a whole number
    for candidate in candidates:
        with suppress(ValueError, TypeError):
            text = json.dumps(map_leaves(_as_text, candidate))
            converted = adapter.dump_python(adapter.validate_json(text), mode="json")
            if type(converted) is int and _THOUSANDS.fullmatch(text):
                break
            if converted is not None and converted == converted:  # NaN is refused
                return converted
    raise InputError(f"{name} must be {_describe_schema(adapter.json_schema())}, not {value!r}.")


def instantiate(value: object, kind: object) -> object:
    """Turn the result of `convert` into the type itself, such as a `Path` or an enum's member."""
    instance = _adapter(kind).validate_python(value)
    # pydantic turns an Iterable into an iterator, which could be read only once.
    return list(instance) if isinstance(instance, Iterator) else instance


def is_checkable(kind: object) -> bool:
    """Return whether a type constrains a value that can be written as text. `Tensor` does not."""
    from pydantic import PydanticUndefinedAnnotation, PydanticUserError

    try:
        return bool(_adapter(kind).json_schema())
    except (PydanticUserError, PydanticUndefinedAnnotation, TypeError):
        return False


def is_data(value: object) -> bool:
    """Return whether a value could be written as JSON, unlike an arbitrary Python object."""
    try:
        json.dumps(to_python(value))
    except (TypeError, ValueError):
        return False
    return True


def type_like(default: object) -> Any:
    """Infer a parameter's type from its default. An int allows a float, so `gain=1` can be 0.5."""
    if isinstance(default, Enum):
        return type(default)
    if isinstance(default, list | tuple):
        item_types = {type_like(item) for item in default}
        item_type = item_types.pop() if len(item_types) == 1 else object
        if isinstance(default, list):
            return GenericAlias(list, item_type)
        return GenericAlias(tuple, (item_type, ...))
    if type(default) is int:
        return int | float
    simple_types = (bool, float, str, Path, Mapping)
    return next((kind for kind in simple_types if isinstance(default, kind)), object)


@lru_cache(maxsize=256)
def _adapter(kind: Any) -> "TypeAdapter[object]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def _as_text(leaf: object) -> object:
    """Return the text of a scalar. Given the scalar itself, pydantic would take True for 1.

    A float from Python has lost the digits that were typed, so it never becomes text.
    """
    if isinstance(leaf, Unquoted):
        return leaf.text
    leaf = to_python(leaf)
    if isinstance(leaf, bool):
        raise TypeError("true and false are neither numbers nor text")
    return str(leaf) if isinstance(leaf, int) else leaf


def _refuse_ambiguous(name: str, leaf: object) -> None:
    """Refuse text such as 3.10 for a parameter with no type, since a number would lose the 0."""
    if not isinstance(leaf, Unquoted):
        return
    if not isinstance(leaf.reading, bool | float):
        map_leaves(lambda inner: _refuse_ambiguous(name, inner), leaf.reading)
        return
    canonical, text = json.dumps(leaf.reading), leaf.text.lower()
    is_padded = text.endswith("0") and "e" not in text
    if text != canonical and (is_padded or isinstance(leaf.reading, bool)):
        raise InputError(
            f"{name} has no declared type, so {leaf.text} is ambiguous: write {canonical}, or put "
            "it in quotes (after --set, in quotes that the shell leaves)."
        )


def _describe_schema(schema: Mapping[str, Any], defs: Mapping[str, Any] | None = None) -> str:
    """Describe what a JSON schema allows, such as "a whole number from 1 or null"."""
    defs = defs or schema.get("$defs", {})
    schema = defs.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if "anyOf" in schema:
        options = dict.fromkeys(_describe_schema(option, defs) for option in schema["anyOf"])
        if "a number" in options:
            options.pop("a whole number", None)
        return " or ".join(options)
    if "enum" in schema or "const" in schema:
        return " or ".join(map(repr, schema.get("enum", [schema.get("const")])))
    phrases = [_TYPE_NAMES.get(schema.get("type", ""), "any value")]
    phrases += [f"{bound} {schema[key]}" for key, bound in _BOUND_NAMES.items() if key in schema]
    if least := schema.get("minItems"):
        phrases.append(f"of {least}" if least == schema.get("maxItems") else f"of {least} or more")
    if items := schema.get("items"):
        phrases.append(f"(each {_describe_schema(items, defs)})")
    return " ".join(phrases)
