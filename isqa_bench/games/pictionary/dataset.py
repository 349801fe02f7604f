"""Pictionary's data: the target words, the suites that list them, and their dev/test split."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from isqa_bench.interfaces.dataset import Dataset
from isqa_bench.interfaces.suite import Suite

from .words import Word


class WordSuite(Suite, Protocol):
    """A `Suite` for Pictionary. Declare it with `defaults = {"game": "pictionary", ...}`."""

    @property
    def words(self) -> Mapping[str, str]:
        """The whole word list, with each word's part of speech."""

    def samples(self, limit: int | None, /) -> Sequence[Word]:
        """Return the targets of the first `limit` episodes, in a fixed order."""


class Words(Dataset[Word]):
    """The first words of a `WordSuite`, opened for one command."""

    most_at_once = (
        4  # episodes are played one by one, so a batch only sets how often they are stored
    )

    def content(self, items: Sequence[Word], rules: Sequence[object]) -> dict[str, str]:
        """Return the whole word list, which agents see as `view.words`."""
        return dict(self.suite.words)

    def preview(self, items: Sequence[Word], rules: Sequence[object]) -> tuple[object, ...]:
        """Return the argument of a drawer's `preflight`: the distinct words of the run."""
        return (list(dict.fromkeys(word.text for word in items)),)
