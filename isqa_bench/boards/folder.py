"""A board on disk: what its files hold, and how runs fill them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import places_in
from isqa_bench_registry.loaded import package_of

from ..interfaces.game import AnyGame
from ..reports.comparison import is_mean
from ..runner.tolerance import outcome_of
from ..store.files import write_atomically
from ..store.finished import UNLIMITED, FinishedRun, data_mismatch, traits_of
from ..store.privacy import public, public_id
from .files import compact, model_text, read_model, validate, write_model
from .pictures import SHOWN
from .schema import Board, Entry, Methods, Questions, Replay, Replays, digest_of
from .scores import covers, measurer, values_of

HOME = Path("leaderboards")

_COMING_REPLAYS = ".replays.json"  # the marks of entries that are being written
_ENTRY_BYTES, _BYTES_PER_QUESTION = 140_000, 250
NO_AXIS = 1.0  # where the entries stand of a game that ranks over none


class BoardFolder:
    """It serves any game. One with a format of its own overrides all from `models` on."""

    def __init__(self, path: Path, game: AnyGame) -> None:
        self.path, self.game = path, game
        self.board: Any = read_model(path / "board.json", self.models[0])
        self.questions: Any = read_model(path / "questions.json", self.models[1])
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
                entry = read_model(path, self.models[2], self._entry_bytes)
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
        if not cause and entry.terms.get("version") != version:
            cause = f"its rules are version {entry.terms.get('version')}, not {version}"
        cause = cause or self._off_the_grid(entry) or self.misfit(entry)
        if not cause and len(model_text(entry)) > self._entry_bytes:
            cause = f"it is oversized: over {self._entry_bytes:,} bytes"
        if cause:
            raise InputError(f"{origin} does not fit {self.path}: {cause}.")

    def _off_the_grid(self, entry: Any) -> str | None:
        if entry.axis != (axis := self.game.ranking.axis):
            return f"it is ranked over {entry.axis}, not {axis}"
        if entry.position in self.grid or entry.marked(UNLIMITED):
            return None
        grid = ", ".join(map(str, self.grid))
        return f"its {axis} is {entry.position}, and the board's are {grid}"

    def miscount(self, **lists: Sequence[object]) -> str | None:
        """Each of these must have an item for each question."""
        count = len(self.questions.ids)
        for what, found in lists.items():
            if len(found) != count:
                return f"it is partial or padded, with {len(found)} {what} for {count} questions"
        return None

    def replays(self, entries: Mapping[str, Any]) -> dict[str, Replay]:
        """Those that still speak of the entry as it is."""
        files = filter(Path.exists, (self.path / "replays.json", self.path / _COMING_REPLAYS))
        return {
            name: replay
            for file in files
            for name, replay in read_model(file, Replays).entries.items()
            if name in entries and replay.digest == entries[name].digest()
        }

    @property
    def is_at_home(self) -> bool:
        """Whether it is where the commands look for boards."""
        return self.path.resolve().parent.name == HOME.name

    def shown(self, entries: Mapping[str, Any], replays: Mapping[str, Replay]) -> dict[str, Any]:
        """The entries with their replays' own results."""
        shown, path = dict(entries), self.path / "replays.json"
        for name, replay in replays.items():
            fields, results = entries[name].model_dump(), entries[name].results
            fields.update({k: each for k, each in (replay.whole or {}).items() if k in results})
            if replay.judges and "judges" in fields:
                fields["judges"] = replay.model_dump()["judges"] | fields["judges"]
            shown[name] = validate(self.models[2], fields, path)
            if cause := self.misfit(shown[name]):
                raise InputError(f"{path} is malformed for {name}: {cause}.")
        return shown

    def write_entries(
        self, entries: Mapping[str, Any], before: Mapping[str, Replay], after: Mapping[str, Replay]
    ) -> None:
        """Write entries and their replay marks, so that no kill parts an entry from its mark."""
        if (coming := self.path / _COMING_REPLAYS).exists():
            self.write_replays(before)
        if after != before:
            write_atomically(coming, self._replays_text(after))
        for name, entry in entries.items():
            write_model(self.path / "entries" / name, entry)
        if after != before:
            self.write_replays(after)

    def write_replays(self, replays: Mapping[str, Replay]) -> None:
        write_atomically(self.path / "replays.json", self._replays_text(replays))
        (self.path / _COMING_REPLAYS).unlink(missing_ok=True)

    @staticmethod
    def _replays_text(replays: Mapping[str, Replay]) -> bytes:
        content = Replays(format=1, entries=dict(sorted(replays.items())))
        listed = content.model_dump(exclude_defaults=True)["entries"].items()
        lines = ",\n".join(f" {compact(name)}: {compact(each)}" for name, each in listed)
        return f'{{"format": {content.format}, "entries": {{\n{lines}\n}}}}\n'.encode()

    @cached_property
    def methods(self) -> Methods:
        path = self.path / "methods.json"
        return read_model(path, Methods) if path.exists() else Methods()

    def write_methods(self, **changes: object) -> None:
        self.methods = self.methods.model_copy(update=changes)
        write_model(self.path / "methods.json", self.methods)

    @cached_property
    def shown_ids(self) -> list[str]:
        """The first items of as many units, if the board may show any."""
        firsts: dict[str, str] = {}
        items = [*zip(self.questions.ids, self.questions.images, strict=True)]
        for id, unit in map(items.__getitem__, self.showing_order()):
            firsts.setdefault(unit, id)
        return [*firsts.values()][: SHOWN * (self.board.show_pictures and not self.board.closed)]

    def ids_among(self, ids: Iterable[str], own: Iterable[str] | None = None) -> list[str]:
        """The board's questions, or some of its `own`, as a run with these ids knows them."""
        known = {public_id(id): id for id in ids}
        return [known.get(id, id) for id in (self.questions.ids if own is None else own)]

    # Of its board.json, its questions.json and an entry.
    models: tuple[Any, Any, Any] = Board, Questions, Entry

    @property
    def grid(self) -> list[float]:
        """The values of the ranking's axis at which a method must be played."""
        types = {flag.name: flag.type for flag in self.game.declaration.flags}
        return sorted({*map(types.get(self.game.ranking.axis or "", float), self.board.grid)}) or [
            NO_AXIS
        ]

    @property
    def rules(self) -> object:
        """The rules of its ranked rows, if it records them all."""
        with suppress(AttributeError, TypeError, InputError):
            return self.game.rules(**self.board.rules)
        return None

    def showing_order(self) -> Sequence[int]:
        """The places of its questions, from those that its pages should show first."""
        return range(len(self.questions.ids))

    @property
    def judged(self) -> int | None:
        """How many of the first questions a judge reads, if it has judges."""
        return None

    @property
    def basics(self) -> Sequence[str]:
        """The metrics that any entry is made from."""
        return [self.game.ranking.metric]

    @classmethod
    def terms(
        cls, game: AnyGame, run: FinishedRun, grid: list[float]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """What a new board.json and questions.json hold beside any game's fields."""
        settled = (rule for seat in game.declaration.seats for rule in seat.settles)
        free = {"version", game.ranking.axis, *settled}
        rules = {key: each for key, each in run.manifest["rules"].items() if key not in free}
        optional = {
            rule for seat in game.declaration.seats if seat.baseline for rule in seat.settles
        }
        rules |= {each.name: each.default for each in fields(game.rules) if each.name in optional}
        about = {"game": run.game, "package": package_of(game.declaration)}
        return {**about, "grid": grid, "rules": public(rules)}, {}

    def fields(self, run: FinishedRun) -> dict[str, Any]:
        """What a run's entry holds beside any game's fields."""
        ids, ranked = self.ids_among(run.ids), self.game.ranking.metric
        whole = (name for name in run.metrics if covers(run, name, ids))
        means = [name for name in whole if is_mean(run, name, run.scores(name)[1])]
        if ranked not in means:
            raise InputError(f"{run.folder} has no mean of {ranked}, which is what a board ranks.")
        return {
            "axis": self.game.ranking.axis,
            "oracle": run.result["oracle"],
            "traits": public(traits_of(run.result)),
            "scores": {
                name: {"model": measurer(run.scores(name)[0]), "values": values_of(run, name, ids)}
                for name in means
            },
            "games": [self.outcome(self.game.decode(run.records[id])) for id in ids],
        }

    def misfit(self, entry: Any) -> str | None:
        """Why else an entry cannot stand here."""
        ranking, declared = self.game.ranking, self.game.declaration
        seats = {seat.kind for seat in declared.seats if seat.plays}
        if [*entry.team] != places_in(declared, entry.team) or not seats <= entry.team.keys():
            return f"its team does not fill the seats of {declared.name}"
        if ranking.metric not in entry.scores:
            return f"it has no {ranking.metric}"
        least, most = ranking.bounds
        if not all(least <= each <= most for each in self.values(entry)):
            return f"its {ranking.metric} leaves the range from {least} to {most}"
        scores = {f"values of {name}": each.values for name, each in entry.scores.items()}
        return self.miscount(games=entry.games, **scores)

    def values(self, entry: Any) -> Sequence[float]:
        """Each question's score by the ranking's metric."""
        scores: Sequence[float] = entry.scores[self.game.ranking.metric].values
        return scores

    def other_terms(self, entry: Any) -> str:
        """How its rules differ from the board's, which leaves it unranked."""
        moot = {
            rule
            for seat in self.game.declaration.seats
            if seat.baseline and entry.players[seat.kind].name == seat.baseline[0]
            for rule in seat.settles
        }
        rules = ((key, each) for key, each in self.board.rules.items() if key not in moot)
        differing = (key for key, each in rules if entry.terms.get(key) != each)
        return ", ".join(f"{key} {entry.terms.get(key)}" for key in differing)

    def outcome(self, episode: Any) -> object:
        """As an entry's `outcomes` have it: here a digest, which gives nothing away."""
        return digest_of(outcome_of(self.game, episode))[:8]

    def scores_follow(self, entry: Any, samples: Sequence[Any]) -> bool | None:
        """Whether its scores are those of its outcomes. None if only a whole replay can tell."""
        return None


def replayed(replays: Mapping[str, Replay]) -> set[str]:
    """The entries that have been replayed whole."""
    return {name for name, each in replays.items() if each.whole is not None}
