"""The folders of one combination. Each holds one attempt, and none is ever overwritten."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..store.run import RunFolder
from .manifests import folder_name


@dataclass(frozen=True)
class Attempts:
    """`names` are the suite's and the agents', and `label` stands for the rules."""

    out: Path
    names: Sequence[str]
    label: Sequence[str]
    key: str

    def stored(self) -> list[RunFolder]:
        """Return the attempts that exist, with the latest first."""
        return [RunFolder(self._folder(number)) for number in self._numbers()]

    def next_folder(self) -> Path:
        return self._folder(max(self._numbers(), default=0) + 1)

    def _numbers(self) -> list[int]:
        folders = self.out.glob(f"*_{self.key[:12]}")
        later = filter(None, (re.search(r"_take(\d+)_\w+$", each.name) for each in folders))
        numbers = sorted({1, *(int(match[1]) for match in later)}, reverse=True)
        return [number for number in numbers if self._folder(number).exists()]

    def _folder(self, number: int) -> Path:
        label = [*self.label, f"take{number}"] if number > 1 else self.label
        return self.out / folder_name(self.names, label, self.key)
