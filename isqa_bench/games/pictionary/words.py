"""Target words, and when a guess is one."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass

_ENDS = re.compile(r"^[\W_]+|[\W_]+$")
_ARTICLE = re.compile(r"^(?:a|an|the) ")
_SALT = 1317  # it halves the built-in list, and each part of speech in it


@dataclass(frozen=True, kw_only=True)
class Word:
    """One game's word. `forms` are the other spellings that win, such as its plural."""

    id: str
    text: str
    pos: str = ""
    forms: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        """The games of one word are not independent."""
        return self.text

    def matches(self, guess: str) -> bool:
        return normalise(guess) in map(normalise, (self.text, *self.forms))


def normalise(text: str) -> str:
    """Without case, spare spaces, punctuation at its ends or a leading article."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _trim(_ARTICLE.sub("", _trim(folded)))


def _trim(text: str) -> str:
    """Marks belong to their letter, as do the vowel signs at the end of a Hindi word."""
    plain = "".join("a" if unicodedata.category(each)[0] == "M" else each for each in text)
    kept = _ENDS.sub("", plain)
    start = plain.find(kept)
    return text[start : start + len(kept)]


def half_of(word: str) -> str:
    """Whether a word is in the fixed half on which to tune, `dev`, or in `test`."""
    return ("dev", "test")[hashlib.sha256(f"{_SALT}/{normalise(word)}".encode()).digest()[0] % 2]
