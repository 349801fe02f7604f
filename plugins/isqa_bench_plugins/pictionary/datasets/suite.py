"""The `pictionary` suite."""

import hashlib
import json
from dataclasses import asdict, replace
from itertools import count, islice

from isqa_bench import InputError, Source
from isqa_bench.pictionary import Word, half_of

from .word_lists import BUILT_IN, read_words

_SPLITS = ("all", "dev", "test")


class Words:
    """`words` is the whole list, whichever half is played."""

    def __init__(self, source: Source) -> None:
        if source.data and source.data.is_dir():
            raise InputError(f"{source.data}: give a file with one word on each line.")
        self.split = source.split or "all"
        if self.split not in _SPLITS:
            raise InputError(
                f"pictionary has no split {self.split!r}. Known: {', '.join(_SPLITS)}."
            )
        listed, self.notes = read_words(source.data or BUILT_IN)
        self.words = {each.text: each.pos for each in listed}
        self.digest = hashlib.sha256(json.dumps([*map(asdict, listed)]).encode()).hexdigest()
        self._shuffled = sorted(
            (each for each in listed if self.split in ("all", half_of(each.text))),
            key=lambda each: hashlib.sha256(f"{source.seed}/{each.id}".encode()).digest(),
        )

    def samples(self, limit: int | None) -> list[Word]:
        """Each word once. A higher limit plays the words again, with other seeds."""
        passes = count(1) if self._shuffled else ()
        games = (replace(each, id=f"{each.id}/{n}") for n in passes for each in self._shuffled)
        return list(islice(games, limit or len(self._shuffled)))
