"""Inflect the name of an object class, so that a question can use it."""

import re
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import inflect

_COUNTED_IN_PAIRS = (
    "skis scissors glasses sunglasses goggles binoculars jeans pants shorts trousers pliers tongs "
    "tweezers forceps headphones".split()
)
# inflect mistakes these for plurals.
_SINGULAR = re.compile(r".*\b(tennis|pelvis|specimen|abdomen|lumen|ramen|stamen)|.*ss")


class Noun(NamedTuple):
    """The three forms of a class name, such as "dog", "a dog" and "dogs"."""

    one: str
    with_article: str
    many: str

    @property
    def key(self) -> str:
        """A form that is equal for all spellings of the name, such as "Hot Dog" and "hot-dogs"."""
        return re.sub(r"[\s-]", "", self.one.casefold())


@cache
def noun(kind: str) -> Noun:
    """Inflect a class name. A name that does not end in an English word stays as it is."""
    name = " ".join(kind.replace("_", " ").split())
    if not re.search(r"[A-Za-z]{2}$", name):
        return Noun(name, _english().a(name) if name.isascii() else f"a {name}", name)
    lower = name.lower()
    if lower.rpartition(" ")[2] in _COUNTED_IN_PAIRS and " of " not in lower:
        return Noun(f"pair of {name}", f"a pair of {name}", f"pairs of {name}")
    if singular := _singular(lower):
        one, many = _cased_like(name, singular), name
    else:
        one, many = name, _cased_like(name, _english().plural_noun(lower))
    return Noun(one, _english().a(one), many)


def _singular(name: str) -> str | None:
    """Return the singular of a plural name, or None if the name is not a plural.

    inflect strips the s from "bus" too. It pluralises a true plural by adding or removing an s, so
    the plural "buses" shows that "bus" is singular.
    """
    singular = None if _SINGULAR.fullmatch(name) else _english().singular_noun(name)
    is_plural = not name.endswith("s") or _english().plural_noun(name) in (f"{name}s", singular)
    return singular if singular and is_plural else None


def _cased_like(name: str, inflected: str) -> str:
    """Give the lower-case `inflected` the case of `name`, as far as the two agree."""
    pairs = zip(name.lower(), inflected, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return name[:shared] + inflected[shared:]


@cache
def _english() -> "inflect.engine":
    import inflect  # importing it takes a second or two

    return inflect.engine()
