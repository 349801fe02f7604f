"""Values that users write, after `--set` or in a config file: parsing them, and converting them.

Parsing cannot know whether 3.10 is a number or a model's name, so it keeps the text. The value gets
its type later, from `convert`, when it meets its parameter.
"""

import ast
import re
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_BOOLEANS = {"true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9](_?[0-9])*)")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(e[-+]?[0-9]+)?", re.IGNORECASE)
# A quoted string, unless its quote is an apostrophe inside a name, or else any one character.
_TOKEN = re.compile(r"""(?<!\w)(["'])(?:\\.|(?!\1).)*\1|.""", re.DOTALL)


@dataclass(frozen=True, repr=False)
class Word:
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


def word(text: str) -> Word | str:
    """Parse an unquoted scalar. Digits with a leading zero, such as 007, are only text."""
    if text.lower() in _BOOLEANS:
        return Word(text, _BOOLEANS[text.lower()])
    if _INTEGER.fullmatch(text):
        return Word(text, int(text))
    return Word(text, float(text)) if _DECIMAL.fullmatch(text) else text


def as_key(key: object) -> Hashable:
    """Return a parsed dictionary key as text, unless it is a whole number."""
    if isinstance(key, Word):
        return key.reading if type(key.reading) is int else key.text
    return key


def plain(value: object) -> Any:
    """Replace unquoted text in a value by its reading, and NumPy's scalars by Python's."""

    def read(leaf: object) -> object:
        if isinstance(leaf, Word):
            return plain(leaf.reading)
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
                return Word(text, _read_node(node, text))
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


def _read_unquoted(text: str) -> Word | str | None:
    return None if text in ("null", "None") else word(text)
