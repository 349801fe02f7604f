"""What a table should hold, and a row of what it does hold."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from isqa_bench_registry.errors import InputError

MAX_CHARACTERS = 1000


@dataclass(frozen=True)
class Layout:
    """`column` gives a heading's standard name, and a header has all that are `needed`.

    One of the `aliases` may stand in for a needed column. A plain list needs no header: its
    columns are then `unheaded`. It may have # comments.
    """

    column: Callable[[str], str]
    needed: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)
    unheaded: tuple[str, ...] = ()

    def lacking(self, header: Sequence[str]) -> list[str]:
        present = {self.aliases.get(name, name) for name in header}
        return [name for name in self.needed if name not in present]


@dataclass(frozen=True)
class Row:
    """`place` is its line, or its entry in an array. A JSON object in `cells` is a tuple."""

    path: Path
    place: str
    cells: list[tuple[str, object]]
    is_headed: bool = True

    def fault(self, cause: str) -> InputError:
        return fault_at(self.path, self.place, cause)

    def values(self, column: str) -> list[object]:
        return [value for name, value in self.cells if name == column]

    def text(self, column: str) -> str:
        found = {self.as_text(column, value) for value in self.values(column)} - {""}
        if len(found) > 1:
            raise self.fault(f"two columns are called {column}, and they differ")
        return found.pop() if found else ""

    def as_text(self, column: str, value: object) -> str:
        text = str(value) if isinstance(value, bool) else "" if value is None else value
        if not isinstance(text, str):
            raise self.fault(f"its {column} is not text: write it in double quotes")
        if len(text) > MAX_CHARACTERS:
            raise self.fault(f"its {column} is over {MAX_CHARACTERS:,} characters")
        if text.encode(errors="replace").decode() != text:
            raise self.fault(f"its {column} holds half of a Unicode character")
        if re.fullmatch(r"#(?:N/A|NAME\?|(?:REF|VALUE|NUM|NULL|DIV/0)!)", text.strip()):
            raise self.fault(f"its {column} is the spreadsheet's error {text.strip()}")
        return unicodedata.normalize("NFC", text.strip())


def fault_at(path: Path, place: str, cause: str) -> InputError:
    return InputError(f"{path}, {place}: {cause}.")
