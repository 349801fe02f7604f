"""Target words, and their dev/test split."""

import hashlib
from dataclasses import dataclass

from isqa_bench.data.words import normalise_word as normalise

_SPLIT_SALT = 1317  # chosen to halve the built-in list, and each part of speech in it


@dataclass(frozen=True, kw_only=True)
class Word:
    """The target of one episode.

    Attributes:
        pos: The part of speech.
        forms: Other spellings that win, such as the plural.
        synonyms: Words that do not win, but that the metric `swr` accepts.
    """

    id: str
    text: str
    pos: str = ""
    forms: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        """The cluster for statistics: episodes of the same word are not independent."""
        return self.text

    def matches(self, guess: str) -> bool:
        """Return whether `guess` is this word or one of its forms, once both are normalised."""
        return normalise(guess) in map(normalise, (self.text, *self.forms))


def half_of(word: str) -> str:
    """Return the fixed half that a word is in: "dev", which is for tuning, or "test"."""
    digest = hashlib.sha256(f"{_SPLIT_SALT}/{normalise(word)}".encode()).digest()
    return "test" if digest[0] % 2 else "dev"
