"""A suite of words, opened for one command."""

from collections.abc import Sequence

from isqa_bench.interfaces.dataset import Dataset

from .words import Word


class Words(Dataset[Word]):
    most_at_once = 4  # they are played one by one, and stored together

    def content(self, items: Sequence[Word], rules: Sequence[object]) -> dict[str, str]:
        return dict(self.suite.words)

    def preview(self, items: Sequence[Word], rules: Sequence[object]) -> tuple[object, ...]:
        return (list(dict.fromkeys(word.text for word in items)),)
