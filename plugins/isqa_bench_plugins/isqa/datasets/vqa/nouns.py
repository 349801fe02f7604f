"""The name of a class of object, as a question says it."""

import re
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import inflect

_IN_PAIRS = (
    "skis scissors glasses sunglasses goggles binoculars jeans pants shorts trousers pliers tongs "
    "tweezers forceps headphones".split()
)
# inflect takes these for plurals.
_SINGULAR = re.compile(r".*\b(tennis|pelvis|specimen|abdomen|lumen|ramen|stamen)|.*ss")


class Noun(NamedTuple):
    one: str
    with_article: str
    many: str

    @property
    def key(self) -> str:
        """What every spelling of the name has in common."""
        return re.sub(r"[\s-]", "", self.one.casefold())


@cache
def noun(kind: str) -> Noun:
    """Inflect a name that ends in an English word. Any other stays as it is."""
    name = " ".join(kind.replace("_", " ").split())
    if not re.search(r"[A-Za-z]{2}$", name):
        return Noun(name, _english().a(name) if name.isascii() else f"a {name}", name)
    if name.lower().rpartition(" ")[2] in _IN_PAIRS and " of " not in name.lower():
        return Noun(f"pair of {name}", f"a pair of {name}", f"pairs of {name}")
    lower = name.lower()
    if singular := _singular(lower):
        one, many = _cased_like(name, singular), name
    else:
        one, many = name, _cased_like(name, _english().plural_noun(lower))
    return Noun(one, _english().a(one), many)


def _singular(name: str) -> str | None:
    """Return the singular of a plural. inflect knows that "bus" is none only by its "buses"."""
    singular = None if _SINGULAR.fullmatch(name) else _english().singular_noun(name)
    is_plural = not name.endswith("s") or _english().plural_noun(name) in (f"{name}s", singular)
    return singular if singular and is_plural else None


def _cased_like(name: str, inflected: str) -> str:
    pairs = zip(name.lower(), inflected, strict=False)
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    return name[:shared] + inflected[shared:]


@cache
def _english() -> "inflect.engine":
    import inflect  # which takes a second or two

    return inflect.engine()
