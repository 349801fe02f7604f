"""The name of a kind of object, as a question says it."""

from functools import cache
from typing import NamedTuple

import inflect

_IN_PAIRS = ("skis", "scissors", "glasses", "jeans", "pants", "shorts", "sunglasses", "trousers")
_english = inflect.engine()


class Noun(NamedTuple):
    one: str
    with_article: str
    many: str


@cache
def noun(kind: str) -> Noun:
    name = " ".join(kind.replace("_", " ").split())
    name = f"pair of {name}" if name.lower() in _IN_PAIRS else name
    return Noun(name, _english.a(name), _english.plural_noun(name))
