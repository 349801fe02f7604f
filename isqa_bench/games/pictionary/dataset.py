"""Pictionary's data: the target words, the suites that list them, and their dev/test split."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from isqa_bench.data.words import normalise_word as normalise
from isqa_bench.interfaces.suite import Dataset, Suite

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


class WordSuite(Suite, Protocol):
    """A `Suite` for Pictionary. Declare it with `defaults = {"game": "pictionary", ...}`."""

    @property
    def words(self) -> Mapping[str, str]:
        """The vocabulary that agents see, which holds every target, with parts of speech."""

    def samples(self, limit: int | None, /) -> Sequence[Word]:
        """Return the targets of the first `limit` episodes, in a fixed order."""


class Words(Dataset[Word]):
    """The first words of a `WordSuite`, opened for one command."""

    most_at_once = 4  # agents take one episode at a time, so this only sets how often to store

    def content(self, items: Sequence[Word], rules: Sequence[object]) -> dict[str, str]:
        """Return the whole word list, which agents see as `view.words`."""
        return dict(self.suite.words)

    def preview(self, items: Sequence[Word], rules: Sequence[object]) -> tuple[object, ...]:
        """Return the argument of a drawer's `preflight`: the distinct words of the run."""
        return (list(dict.fromkeys(word.text for word in items)),)


def half_of(word: str) -> str:
    """Return the fixed half that a word is in: "dev", which is for tuning, or "test"."""
    digest = hashlib.sha256(f"{_SPLIT_SALT}/{normalise(word)}".encode()).digest()
    return "test" if digest[0] % 2 else "dev"
