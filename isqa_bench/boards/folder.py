"""A board on disk: reading its files, and refusing by name those that do not belong."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from isqa_bench_registry.errors import InputError, describe

from ..games import other_game
from ..store.files import write_atomically
from ..store.finished import data_mismatch
from ..store.privacy import public_id
from .schema import FORMAT, Board, Entry, Model, Questions, Replay, Replays, digest_of

M = TypeVar("M", bound=Model)

_ENTRY_BYTES, _BYTES_PER_QUESTION = 64_000, 250
_OTHER_BYTES = 64_000_000


class _Game(Model, extra="ignore"):
    game: str | None = None


class AnyFolder:
    """A game gives its `models` of the board, the questions and an entry, and what fits it."""

    models: tuple[Any, Any, Any]

    def __init__(self, path: Path) -> None:
        self.path = path
        self.board: Any = _read(path / "board.json", self.models[0])
        self.questions: Any = _read(path / "questions.json", self.models[1])
        if digest_of(self.questions.model_dump()) != self.board.data.questions:
            raise InputError(f"{path / 'questions.json'} has changed since its board was started.")
        self._entry_bytes = _ENTRY_BYTES + _BYTES_PER_QUESTION * len(self.questions.ids)

    def entries(self) -> dict[str, Any]:
        """By file name. Every bad one is named, together."""
        entries = {}
        cells: dict[tuple[str, str], Path] = {}
        faults = []
        for path in sorted(self.path.glob("entries/[!.]*"), key=lambda each: each.name):
            try:
                entry = _read(path, self.models[2], self._entry_bytes)
                self.admit(entry, path)
                twin = cells.setdefault((entry.method(), entry.label), path)
                if twin != path:
                    raise InputError(f"{path} repeats the players and rules of {twin.name}.")
                entries[path.name] = entry
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError("\n".join(faults))
        return entries

    def admit(self, entry: Any, origin: Path) -> None:
        version = self.board.rules_version
        cause = data_mismatch(entry.data.model_dump(), self.board.data.model_dump())
        if not cause and entry.rules.version != version:
            cause = f"its rules are version {entry.rules.version}, not {version}"
        cause = cause or self.misfit(entry)
        if not cause and len(_text(entry)) > self._entry_bytes:
            cause = f"it is oversized: over {self._entry_bytes:,} bytes"
        if cause:
            raise InputError(f"{origin} does not fit {self.path}: {cause}.")

    def misfit(self, entry: Any, **lists: Sequence[Any]) -> str | None:
        """Why an entry cannot stand here. Each of `lists` must have an item for each question."""
        count = len(self.questions.ids)
        for what, found in lists.items():
            if len(found) != count:
                return f"it is partial or padded, with {len(found)} {what} for {count} questions"
        return None

    def replays(self, entries: dict[str, Any]) -> dict[str, Replay]:
        """Those that still speak of the entry as it is."""
        path = self.path / "replays.json"
        replays = _read(path, Replays).entries if path.exists() else {}
        return {
            name: replay
            for name, replay in replays.items()
            if name in entries and replay.digest == entries[name].digest()
        }

    def shown(self, entries: Mapping[str, Any], replays: Mapping[str, Replay]) -> dict[str, Any]:
        """The entries with their replays' own results."""
        shown, path = dict(entries), self.path / "replays.json"
        for name, replay in replays.items():
            fields = entries[name].model_dump()
            fields.update(
                {k: e for k, e in (replay.whole or {}).items() if k in entries[name].results}
            )
            if replay.judges and "judges" in fields:
                fields["judges"] = replay.model_dump()["judges"] | fields["judges"]
            shown[name] = validate(self.models[2], fields, path)
            if cause := self.misfit(shown[name]):
                raise InputError(f"{path} is malformed for {name}: {cause}.")
        return shown

    def ids_among(self, ids: Iterable[str]) -> list[str]:
        """The board's questions, as a suite or a run with these ids knows them."""
        known = {public_id(id): id for id in ids}
        return [known.get(id, id) for id in self.questions.ids]

    def write_replays(self, replays: Mapping[str, Replay]) -> None:
        content = Replays(format=1, entries=dict(sorted(replays.items())))
        listed = content.model_dump(exclude_defaults=True)["entries"].items()
        lines = ",\n".join(f" {_compact(name)}: {_compact(each)}" for name, each in listed)
        text = f'{{"format": {content.format}, "entries": {{\n{lines}\n}}}}\n'
        write_atomically(self.path / "replays.json", text.encode())


class BoardFolder(AnyFolder):
    """A board of ISQA."""

    models = Board, Questions, Entry
    board: Board
    questions: Questions

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.budgets = sorted(set(self.board.budgets))
        self.judged = min(self.board.judged, len(self.questions.ids))

    def misfit(self, entry: Entry, **lists: Sequence[Any]) -> str | None:
        if entry.rules.budget not in self.budgets and not entry.marked("unlimited"):
            budgets = ", ".join(map(str, self.budgets))
            return f"its budget is {entry.rules.budget}, and the board's are {budgets}"
        for name, judged in entry.judges.items():
            if len(judged.distances) != self.judged:
                return f"it has {len(judged.distances)} values of {name}, not {self.judged}"
        return super().misfit(entry, answers=entry.answers, scores=entry.accuracy)


def replayed(replays: Mapping[str, Replay]) -> set[str]:
    """The entries that have been replayed whole."""
    return {name for name, each in replays.items() if each.whole is not None}


def open_board(path: Path) -> Any:
    """The folder of the game that its board.json names, or else of ISQA."""
    other = other_game(_read(path / "board.json", _Game).game, "board")
    return (other.BoardFolder if other else BoardFolder)(path)


def find_boards(path: Path) -> list[Any]:
    """The board at a path, or those directly inside it."""
    files = [*path.glob("board.json")] or sorted(path.glob("*/board.json"))
    return [open_board(file.parent) for file in files]


def write_model(path: Path, model: Model) -> None:
    write_atomically(path, _text(model))


def _text(model: Model) -> bytes:
    """A line for each field."""
    lines = (f" {json.dumps(key)}: {_compact(value)}" for key, value in model.model_dump().items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _compact(value: Any) -> str:
    if isinstance(value, list):
        value = [
            int(each) if isinstance(each, float) and each.is_integer() else each for each in value
        ]
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _read(path: Path, model: type[M], most: int = _OTHER_BYTES) -> M:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if (size := path.stat().st_size) > most:
        raise InputError(f"{path} is oversized: {size:,} bytes, and the limit is {most:,}.")
    try:
        fields = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is malformed: it is not JSON ({describe(error)}).") from error
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer isqa-bench.")
    return validate(model, fields, path)


def validate(model: type[M], fields: Any, origin: Path) -> M:
    try:
        found = model.model_validate(fields)
        found.model_dump_json()  # fails on text that no file can hold
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:80] or "the file"
        raise InputError(f"{origin} is malformed: {place!a}: {first['msg']}.") from error
    except ValueError as error:
        raise InputError(f"{origin} is malformed: it holds text that is not Unicode.") from error
    return found
