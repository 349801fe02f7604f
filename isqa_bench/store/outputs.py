"""Writing into a user's folder without replacing any of the user's files."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from isqa_bench_registry.component import file_sha256
from isqa_bench_registry.errors import InputError, describe

from .files import write_atomically, write_json, writing


@dataclass(frozen=True)
class Outputs:
    """The files that one command keeps in a folder, by their paths relative to it.

    A hidden record, `.KEY.written`, holds the hash of each file. The command owns a file only while
    it has that hash, so a file that the user has edited is never replaced.

        outputs = Outputs(folder, "report")
        outputs.check(["report.md"])  # before slow work
        outputs.write({"report.md": content})

    Attributes:
        advice: The last sentence of a refusal.
        recognise: Tells from its content whether the command owns a file that has no record. Only
            studies need it, since one from the first release must be able to continue.
    """

    folder: Path
    key: str
    advice: str = "Move it, or give another --out."
    recognise: Callable[[Path], bool] = lambda path: False

    def check(self, names: Iterable[str]) -> None:
        """Raise an InputError unless each name is free, or is the command's own file."""
        recorded = self._recorded()
        for name in names:
            path = self.folder / name
            nearest = next(filter(os.path.lexists, path.absolute().parents))
            if not nearest.is_dir():
                raise InputError(f"{nearest} is not a folder. {self.advice}")
            if not os.path.lexists(path):
                continue
            if name in recorded:
                if _digest(path) not in recorded[name]:
                    raise InputError(
                        f"{path} was changed after isqa-bench wrote it, so it is not replaced. "
                        f"{self.advice}"
                    )
            elif not (_is_regular_file(path) and self.recognise(path)):
                raise InputError(
                    f"{path} exists, and nothing records that this command wrote it, so it is not "
                    f"replaced. {self.advice}"
                )

    def write(self, files: Mapping[str, bytes], only: bool = False, private: bool = False) -> None:
        """Write every file, or refuse and write none. `only` deletes the command's other files."""
        new = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        old = {name: _digest(self.folder / name) for name in files}
        changed = [name for name in files if old[name] != new[name]]
        self.check(changed)
        recorded = self._recorded()
        # Both hashes count until all is written, so that a kill leaves no file in doubt.
        both = {name: list(filter(None, [new[name], old[name]])) for name in changed}
        write_json(self._record, recorded | both)
        for name in changed:
            write_atomically(self.folder / name, files[name], private)
        obsolete = recorded.keys() - files.keys() if only else ()
        for name in obsolete:
            if _digest(path := self.folder / name) in recorded.pop(name):
                with writing(path):
                    path.unlink()
        write_json(self._record, recorded | {name: [digest] for name, digest in new.items()})

    @property
    def _record(self) -> Path:
        return self.folder / f".{self.key}.written"

    def _recorded(self) -> dict[str, list[str]]:
        if not self._record.is_file():
            return {}
        try:
            entries = json.loads(self._record.read_bytes()).items()
            return {name: list(digests) for name, digests in entries if _stays_below(Path(name))}
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self._record} cannot be read ({describe(error)}): delete it."
            ) from error


def _stays_below(name: Path) -> bool:
    """A folder may come from someone else, and its record must not reach other files."""
    return not name.anchor and ".." not in name.parts


def _is_regular_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _digest(path: Path) -> str | None:
    return file_sha256(path) if _is_regular_file(path) else None
