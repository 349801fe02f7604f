"""Values as people write them, after `--set` or in a file, before their types are known."""

import ast
import re
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_BOOLEANS = {"true": True, "false": False}
_WHOLE = re.compile(r"[-+]?(0|[1-9](_?[0-9])*)")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(e[-+]?[0-9]+)?", re.IGNORECASE)
# A quotation, unless its mark is an apostrophe inside a word, or else any one character.
_TOKEN = re.compile(r"""(?<!\w)(["'])(?:\\.|(?!\1).)*\1|.""", re.DOTALL)


@dataclass(frozen=True, repr=False)
class Word:
    """Unquoted text that also reads as something else: `3.10` is a number, or a model's name.

    `values.convert` picks one of the two by the type that is wanted.
    """

    text: str
    reading: object

    def __repr__(self) -> str:
        return self.text


def word(text: str) -> Word | str:
    """A `Word` if the text reads as a number, true or false. Digits such as `007` stay text."""
    if text.lower() in _BOOLEANS:
        return Word(text, _BOOLEANS[text.lower()])
    if _WHOLE.fullmatch(text):
        return Word(text, int(text))
    return Word(text, float(text)) if _DECIMAL.fullmatch(text) else text


def map_leaves(change: Callable[[object], object], value: object) -> object:
    """The value with `change` applied to everything inside its lists and dictionaries."""
    if isinstance(value, Mapping):
        return {key: map_leaves(change, each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        items = [map_leaves(change, each) for each in value]
        return items if isinstance(value, list) else tuple(items)
    return change(value)


def plain(value: object) -> Any:
    """The value with each word as it reads, and with NumPy's scalars as Python's."""

    def read(leaf: object) -> object:
        if isinstance(leaf, Word):
            return plain(leaf.reading)
        is_scalar = getattr(leaf, "shape", None) == ()
        return leaf.item() if is_scalar and hasattr(leaf, "item") else leaf

    return map_leaves(read, value)


def read_values(text: str) -> list[object]:
    """What follows `KEY=`, in which commas outside brackets and quotes separate values.

    >>> read_values("1, 'a,b', null, [x, 2.50]")
    [1, 'a,b', None, [x, 2.50]]
    """
    return [_read(item) for each in _items(text) if (item := each.strip())]


def write_value(value: object) -> str:
    """The text that `read_values` reads as this value, whatever type is then wanted."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return value if isinstance(value, str) and read_values(value) == [value] else repr(value)


def _items(text: str) -> Iterator[str]:
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth = max(0, depth + (token[0] in "([{") - (token[0] in ")]}"))
        if token[0] == "," and not depth:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def _read(text: str) -> object:
    """Quotations, lists and dictionaries are spelled as in Python or JSON."""
    if text[0] in "'\"([{":
        # A path's backslash in quotes is an "invalid escape" to Python, which keeps it.
        with suppress(SyntaxError, ValueError, TypeError), warnings.catch_warnings(action="ignore"):
            node = ast.parse(text, mode="eval").body
            if isinstance(node, ast.List | ast.Tuple | ast.Dict):
                return Word(text, _literal(node, text))
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                return node.value
    return _bare(text)


def _literal(node: ast.expr | None, source: str) -> object:
    match node:
        case ast.Constant(value=str() as quoted):
            return quoted
        case ast.List(elts=items):
            return [_literal(each, source) for each in items]
        case ast.Tuple(elts=items):
            return tuple(_literal(each, source) for each in items)
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {as_key(_literal(key, source)): _literal(each, source) for key, each in pairs}
        case None:
            raise ValueError("** is no key")
    return _bare(ast.get_source_segment(source, node) or "")


def _bare(text: str) -> Word | str | None:
    return None if text in ("null", "None") else word(text)


def as_key(key: object) -> Hashable:
    """A dictionary's key is its text, unless that is a whole number."""
    if isinstance(key, Word):
        return key.reading if type(key.reading) is int else key.text
    return key
