"""From runs to entries, on the board that their data belongs to."""

import logging
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from isqa_bench_registry.errors import InputError

from ..games import other_game
from ..games.isqa.records import from_record
from ..reports.comparison import measured_by
from ..store.finished import HUMAN, SCRIPTED, FinishedRun, data_mismatch, marked
from .folder import AnyFolder, BoardFolder, find_boards, open_board, validate, write_model
from .schema import FORMAT, Data, digest_of

log = logging.getLogger(__name__)

JUDGE_SUFFIX = "-distance"
_BOARDS = Path("leaderboards")
_JUDGED = 64


def submit(folders: Sequence[Path], target: Path | None) -> tuple[Path, list[Path]]:
    """Return the board, and each run's entry. If one run is refused, no entry is written."""
    first = FinishedRun(folders[0])
    path = target or _board_for(first)
    started = not (path / "board.json").exists()
    if started:
        _start(path, first, [FinishedRun(folder).result for folder in folders])
    try:
        board = open_board(path)
        entries = _entries(folders, board)
    except InputError:
        if started:
            for name in ("board.json", "questions.json"):
                (path / name).unlink()
        raise
    if started:
        log.info("Started the board %s, on these %d questions.", path, len(first.ids))
    for file, entry in entries.items():
        if file.exists():
            log.info("Replacing %s, which has the same players, weights and rules.", file)
        write_model(file, entry)
    return path, list(entries)


def _entries(folders: Sequence[Path], board: AnyFolder) -> dict[Path, Any]:
    entries = {}
    origins: dict[Path, Path] = {}
    for folder in dict.fromkeys(folders):
        run = FinishedRun(folder)
        fields = _common_fields(run, board)
        other = other_game(run.game, "board")
        fields.update((other.entry_fields if other else _entry_fields)(run, board))
        entry = validate(board.models[2], fields, run.folder)
        board.admit(entry, folder)
        names = (re.sub(r"[^\w+@-]", "-", each.name, flags=re.A) for each in entry.players.values())
        stem = "_".join([*(name[:24] for name in names), *filter(None, [entry.label])])
        file = board.path / "entries" / f"{stem}_{entry.method()[:8]}.json"
        if origins.setdefault(file, folder) != folder:
            raise InputError(
                f"{origins[file]} and {folder} have the same players, versions, weights and rules. "
                "Submit one, or give the changed player a new version."
            )
        entries[file] = entry
    return entries


def _board_for(run: FinishedRun) -> Path:
    """The board with the run's data, or else a name for a new one."""
    boards = find_boards(_BOARDS)
    causes = {each.path: data_mismatch(each.board.data.model_dump(), run.data) for each in boards}
    matching = [path for path, cause in causes.items() if not cause]
    if len(matching) > 1:
        raise InputError(f"{' and '.join(map(str, matching))} both fit: choose with --board.")
    if matching:
        return matching[0]
    return _BOARDS / re.sub(r"[^\w+@-]", "-", f"{run.data['suite']}-v{run.data['version']}")


def _start(path: Path, run: FinishedRun, results: Sequence[Mapping[str, Any]]) -> None:
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path} is not a board, and a new board needs a new or empty folder.")
    if run.result.get("among", len(run.ids)) != len(run.ids):
        raise InputError(
            f"{run.folder} has a study's choice of questions, and a board has a suite's first. "
            "Start the board with a run of `isqa-bench run`."
        )
    images = [run.records[id].fields["sample"]["image_id"] for id in run.ids]
    other = other_game(run.game, "board")
    models = (other.BoardFolder if other else BoardFolder).models
    terms, more = other.board_fields(run) if other else (_board_fields(run, results), {})
    questions = validate(models[1], {"ids": run.ids, "images": images, **more}, run.folder)
    board = models[0](
        format=1,
        title=path.resolve().name,
        data=Data(**run.data, questions=digest_of(questions.model_dump())),
        needs_files=any(each.get("data") for each in run.manifest["invocations"]),
        suite_params=run.manifest["suite"]["params"],
        rules_version=run.manifest["rules"]["version"],
        **terms,
    )
    write_model(path / "questions.json", questions)
    write_model(path / "board.json", board)


def _board_fields(run: FinishedRun, results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    limited = [each for each in results if "unlimited" not in each["marks"].get("sender", ())]
    budgets = sorted({float(each["budget"]) for each in limited or results if "budget" in each})
    return {"budgets": budgets, "judged": min(_JUDGED, len(run.ids))}


def _common_fields(run: FinishedRun, board: AnyFolder) -> dict[str, Any]:
    """Those of any game's entry."""
    ids, data = board.questions.ids, board.board.data
    if scripts := marked(run.result, SCRIPTED):
        raise InputError(f"{run.folder}: {scripts[0]} is a scripted player, which no board takes.")
    if cause := data_mismatch(run.data, data.model_dump(exclude={"questions"})):
        raise InputError(
            f"{run.folder} does not fit {board.path}: {cause}. To start a board on its data, "
            "give a new folder with --board."
        )
    if lacking := sum(id not in run.records for id in ids):
        raise InputError(
            f"{run.folder} is partial: it lacks {lacking} of the {len(ids)} questions of "
            f"{board.path}. Give its command again with --limit {len(ids)}."
        )
    roles = board.models[2].roles
    return {
        "format": FORMAT,
        "data": data.model_dump(),
        **{role: _player(run, role) for role in roles},
        "rules": run.manifest["rules"],
        "play_seed": run.manifest["play_seed"],
        "provenance": _provenance(run, board, roles),
    }


def _entry_fields(run: FinishedRun, board: Any) -> dict[str, Any]:
    ids = board.questions.ids
    if "accuracy" not in run.metrics:
        raise InputError(f"{run.folder} has no accuracy, which is what a board ranks.")
    episodes = [from_record(run.records[id]) for id in ids]
    return {
        "oracle": run.result["oracle"],
        "pixels": round(fmean(episode.spent for episode in episodes), 3),
        "bits": round(fmean(_values(run, "bits", ids)), 3) if "bits" in run.metrics else None,
        "judges": _judges(run, ids[: board.judged]),
        "accuracy": _values(run, "accuracy", ids),
        "answers": [episode.answer for episode in episodes],
    }


def _values(run: FinishedRun, metric: str, ids: Sequence[str]) -> list[float]:
    _, rows = run.scores(metric)
    if any(id not in rows for id in ids):
        raise InputError(
            f"{run.folder} is partial: {metric} must read the first {len(ids)} questions."
        )
    return [rounded(rows[id]["value"]) for id in ids]


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def _judges(run: FinishedRun, ids: Sequence[str]) -> dict[str, Any]:
    return {
        name: {"model": judge_model(run.scores(name)[0]), "distances": _values(run, name, ids)}
        for name in run.metrics
        if name.endswith(JUDGE_SUFFIX)
    }


def judge_model(identity: dict[str, Any]) -> str:
    parts = {key: _public(value) for key, value in measured_by(identity).items() if value}
    return ", ".join(f"{key} {value}" for key, value in parts.items())[:200]


def _settings(run: FinishedRun, role: str) -> dict[str, Any]:
    prefix, params = f"{role}.", run.manifest[role]["params"]
    keys = [key.removeprefix(prefix) for key in run.result["params"] if key.startswith(prefix)]
    return {key: _public(params[key]) for key in sorted(keys)}


def _player(run: FinishedRun, role: str) -> dict[str, Any]:
    identity = run.manifest[role]
    return {
        **{key: identity[key] for key in ("name", "version", "weights")},
        "settings": _settings(run, role),
        "marks": run.result["marks"].get(role, []),
    }


def _public(value: Any) -> Any:
    """A file or folder stands as the digest of its content: its path is the submitter's own."""
    if isinstance(value, dict) and "sha256" in value:
        return f"sha256:{value['sha256'][:16]}"
    if isinstance(value, dict):
        return {key: _public(each) for key, each in value.items()}
    return [_public(each) for each in value] if isinstance(value, list) else value


def _provenance(run: FinishedRun, board: AnyFolder, roles: Sequence[str]) -> dict[str, Any]:
    manifest, result = run.manifest, run.result
    last = manifest["invocations"][-1]
    settings = {key: value for key, value in result["params"].items() if key.startswith("rules.")}
    for role in roles:
        settings.update({f"{role}.{key}": each for key, each in _settings(run, role).items()})
    flags = [key for key in (*roles, "budget", "rounds") if key in result]
    words = [word for key in flags for word in (f"--{key}", result[key])]
    words += [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    command = f"{run_command(board)} {shlex.join(map(str, words))}"
    return {
        "command": "isqa-bench play" if marked(result, HUMAN) else command,
        "run": manifest["key"],
        "source": {role: manifest[role]["source"][:16] for role in roles},
        **{key: last[key] for key in ("device", "threads", "batch_size", "versions")},
    }


def run_command(board: AnyFolder) -> str:
    """The start of a command that plays the board's questions."""
    data = board.board.data
    words = ["isqa-bench", "run", "--suite", data.suite]
    words += ["--data", "PATH"] * board.board.needs_files
    words += ["--split", data.split] if data.split else []
    words += ["--seed", str(data.seed)] * bool(data.seed)
    return shlex.join([*words, "--limit", str(len(board.questions.ids))])
