"""A board's folder: reading and checking its files, and writing entries and replay marks."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import declared_game

from ..interfaces.game import AnyGame
from ..store.files import write_atomically
from ..store.finished import HUMAN, data_mismatch
from ..store.privacy import public_id
from .adapter import EntryAdapter
from .schema import (
    EXAMPLES,
    FORMAT,
    Board,
    Entry,
    Methods,
    Questions,
    Replay,
    compact_json,
    digest_of,
    read_model,
    write_model,
)
from .upgrade import StoredEntry, read_entry, read_replays

BOARDS_FOLDER = Path("leaderboards")  # where the commands look for boards

_REPLAYS = "replays.json"
_PENDING_REPLAYS = ".replays.json"  # the marks of entries that are being written
_ENTRY_BYTES, _BYTES_PER_ITEM = 140_000, 250


class BoardFolder:
    """An open board. Its entries and replay marks are read on first use, by file name."""

    def __init__(
        self, path: Path, board: Board, game: AnyGame, adapter: type[EntryAdapter]
    ) -> None:
        self.path, self.board, self.game = path, board, game
        self.questions = read_model(path / "questions.json", Questions)
        if digest_of(self.questions.model_dump()) != board.data.questions:
            raise InputError(f"{path / 'questions.json'} has changed since its board was started.")
        self.adapter = adapter(game, board, self.questions, path)
        self.max_entry_bytes = _ENTRY_BYTES + _BYTES_PER_ITEM * len(self.questions.ids)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The entries as they were submitted."""
        return {name: stored.entry for name, stored in self._stored.items()}

    def digest(self, name: str) -> str:
        """Return the digest of an entry's stored form, to which marks and pictures are tied."""
        return self._stored[name].digest

    @cached_property
    def _stored(self) -> dict[str, StoredEntry]:
        """Every entry, checked. One error names all the bad ones."""
        entries, faults = {}, []
        first_files: dict[tuple[str, float], Path] = {}
        for path in sorted(self.path.glob("entries/[!.]*"), key=lambda path: path.name):
            try:
                stored = read_entry(path, self.board, self.max_entry_bytes)
                rules = self.adapter.complete_rules(stored.entry.rules)
                entry = stored.entry.model_copy(update={"rules": rules})
                self.check(entry, path)
                first = first_files.setdefault((entry.method_key(), entry.position), path)
                if first != path:
                    raise InputError(f"{path} repeats the agents and rules of {first.name}.")
                entries[path.name] = StoredEntry(entry, stored.digest, stored.original)
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError("\n".join(faults))
        return entries

    def check(self, entry: Entry, origin: Path) -> None:
        """Raise an InputError that names `origin` unless the entry belongs on this board."""
        declared_game(entry.game, entry.package, origin)
        version = entry.rules.get("version")
        cause: str | None
        if entry.game != self.board.game:
            cause = f"its game is {entry.game}, not {self.board.game}"
        else:
            cause = data_mismatch(entry.data.model_dump(), self.board.data.model_dump())
        if not cause and version != self.board.rules_version:
            cause = f"its rules are version {version}, not {self.board.rules_version}"
        if cause := cause or self.adapter.mismatch(entry):
            raise InputError(f"{origin} does not fit {self.path}: {cause}.")

    @cached_property
    def replays(self) -> dict[str, Replay]:
        """The replay marks of the entries that have not changed since they were replayed."""
        replays: dict[str, Replay] = {}
        for file in filter(Path.exists, (self.path / _REPLAYS, self.path / _PENDING_REPLAYS)):
            replays |= read_replays(file, self.board, self._stored)
        return replays

    def replayed(self) -> set[str]:
        """Return the names of the entries of which every episode has been replayed."""
        return {name for name, replay in self.replays.items() if replay.whole is not None}

    def shown_entries(self) -> dict[str, Entry]:
        """Return the entries as the pages show them: with their replays' own results."""
        shown = dict(self.entries)
        for name, replay in self.replays.items():
            entry = replay.whole.apply(shown[name]) if replay.whole else shown[name]
            shown[name] = entry.model_copy(update={"scores": replay.judges | entry.scores})
            if cause := self.adapter.mismatch(shown[name]):
                raise InputError(f"{self.path / _REPLAYS} is malformed for {name}: {cause}.")
        return shown

    def write_entries(self, entries: Mapping[str, Entry], replays: Mapping[str, Replay]) -> None:
        """Write entries and all replay marks, so that a kill leaves no entry without its mark."""
        pending, marks_change = self.path / _PENDING_REPLAYS, replays != self.replays
        if pending.exists():
            self.write_replays(self.replays)
        if marks_change:
            write_atomically(pending, _replays_text(replays))
        for name, entry in entries.items():
            write_model(self.path / "entries" / name, entry)
        if marks_change:
            self.write_replays(replays)

    def write_replays(self, replays: Mapping[str, Replay]) -> None:
        write_atomically(self.path / _REPLAYS, _replays_text(replays))
        (self.path / _PENDING_REPLAYS).unlink(missing_ok=True)

    @cached_property
    def methods(self) -> Methods:
        path = self.path / "methods.json"
        return read_model(path, Methods) if path.exists() else Methods()

    def write_methods(self, **changes: object) -> None:
        """Replace some fields of `methods.json`."""
        self.methods = self.methods.model_copy(update=changes)
        write_model(self.path / "methods.json", self.methods)

    @property
    def is_at_home(self) -> bool:
        """Whether the board is in a folder in which the commands look for boards."""
        return self.path.resolve().parent.name == BOARDS_FOLDER.name

    @cached_property
    def example_ids(self) -> list[str]:
        """The items whose pictures are shown: the first of each of the first clusters, if any."""
        if self.board.closed or not self.board.show_pictures:
            return []
        first_of_cluster: dict[str, str] = {}
        for index in self.adapter.example_order():
            first_of_cluster.setdefault(self.questions.images[index], self.questions.ids[index])
        return [*first_of_cluster.values()][:EXAMPLES]

    def may_show_pictures(self, entry: Entry) -> bool:
        """Return whether an entry's pictures may be shown: never a person's, or from user files."""
        reads_files = any(agent.files for agent in entry.team.values())
        return bool(self.example_ids) and not (reads_files or entry.marked(HUMAN))

    def run_ids(self, ids: Iterable[str], items: Iterable[str] | None = None) -> list[str]:
        """Return the ids by which a run with `ids` knows the board's items, or some `items`.

        They differ where the board stores a digest in place of a private path.
        """
        by_public_id = {public_id(id): id for id in ids}
        return [by_public_id.get(id, id) for id in (self.questions.ids if items is None else items)]


def board_paths(path: Path) -> list[Path]:
    """Return the board at a path, or else the boards directly inside it."""
    files = [*path.glob("board.json")] or sorted(path.glob("*/board.json"))
    return [file.parent for file in files]


def _replays_text(replays: Mapping[str, Replay]) -> bytes:
    """Return the JSON of a `Replays`, with one line for each entry."""
    marks = {name: replays[name].model_dump(mode="json", exclude_defaults=True) for name in replays}
    lines = ",\n".join(
        f" {compact_json(name)}: {compact_json(marks[name])}" for name in sorted(marks)
    )
    return f'{{"format": {FORMAT}, "entries": {{\n{lines}\n}}}}\n'.encode()
