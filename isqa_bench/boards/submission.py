"""From a run to its entry."""

import logging
import shlex
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from isqa_bench_registry.errors import InputError

from ..games import other_game
from ..games.isqa.records import from_record
from ..reports.comparison import measured_by
from ..store.finished import HUMAN, SCRIPTED, FinishedRun, data_mismatch, marked
from ..store.privacy import public
from .folder import AnyFolder, validate
from .schema import FORMAT, AnyEntry, digest_of

log = logging.getLogger(__name__)

JUDGE_SUFFIX = "-distance"


def entry_of(run: FinishedRun, board: AnyFolder) -> AnyEntry:
    fields = {**_common_fields(run, board), **game_fields(run, board)}
    entry: AnyEntry = validate(board.models[2], fields, run.folder)
    board.admit(entry, run.folder)
    return entry


def game_fields(run: FinishedRun, board: AnyFolder) -> dict[str, Any]:
    """Those that are particular to its game."""
    other = other_game(run.game, "board")
    fields: dict[str, Any] = (other.entry_fields if other else _entry_fields)(run, board)
    return fields


def _common_fields(run: FinishedRun, board: AnyFolder) -> dict[str, Any]:
    """Those of any game's entry."""
    ids, data = board.ids_among(run.ids), board.board.data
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
    ids = board.ids_among(run.ids)
    if "accuracy" not in run.metrics:
        raise InputError(f"{run.folder} has no accuracy, which is what a board ranks.")
    episodes = [from_record(run.records[id]) for id in ids]
    return {
        "oracle": run.result["oracle"],
        "pixels": round(fmean(episode.spent for episode in episodes), 3),
        "bits": round(fmean(_values(run, "bits", ids)), 3) if _has(run, "bits", ids) else None,
        "judges": judges_of(run, ids[: board.judged]),
        "accuracy": _values(run, "accuracy", ids),
        "answers": [episode.answer for episode in episodes],
    }


def _has(run: FinishedRun, metric: str, ids: Sequence[str]) -> bool:
    return metric in run.metrics and run.scores(metric)[1].keys() >= set(ids)


def _values(run: FinishedRun, metric: str, ids: Sequence[str]) -> list[float]:
    _, rows = run.scores(metric)
    if any(id not in rows for id in ids):
        raise InputError(
            f"{run.folder} is partial: {metric} must read the first {len(ids)} questions."
        )
    return [rounded(rows[id]["value"]) for id in ids]


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def judges_of(run: FinishedRun, ids: Sequence[str]) -> dict[str, Any]:
    judges = {}
    for name in (each for each in run.metrics if each.endswith(JUDGE_SUFFIX)):
        if _has(run, name, ids):
            model = judge_model(run.scores(name)[0])
            judges[name] = {"model": model, "distances": _values(run, name, ids)}
        else:
            log.warning(
                "%s of %s is left out: it must read the first %d.", name, run.folder, len(ids)
            )
    return judges


def judge_model(identity: dict[str, Any]) -> str:
    parts = {key: public(value) for key, value in measured_by(identity).items() if value}
    return ", ".join(f"{key} {value}" for key, value in parts.items())[:200]


def _settings(run: FinishedRun, role: str) -> dict[str, Any]:
    prefix, params = f"{role}.", run.manifest[role]["params"]
    keys = [key.removeprefix(prefix) for key in run.result["params"] if key.startswith(prefix)]
    return {key: public(params[key]) for key in sorted(keys)}


def _player(run: FinishedRun, role: str) -> dict[str, Any]:
    identity = run.manifest[role]
    return {
        **{key: identity[key] for key in ("name", "version", "weights")},
        "settings": _settings(run, role),
        "marks": run.result["marks"].get(role, []),
    }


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
        "source": {role: _source(manifest, role) for role in roles},
        **{key: last[key] for key in ("device", "threads", "batch_size", "versions")},
    }


def _source(manifest: dict[str, Any], role: str) -> str:
    """Where its files lie makes no other program."""
    own = manifest[role]
    parts = [each["source"] for each in own["uses"].values()]
    parts += sorted(manifest.get("inputs", {}).get(role, {}).values())
    parts += filter(None, [own.get("commits"), manifest.get("facts", {}).get(role)])
    return str(digest_of([own["source"], *parts]) if parts else own["source"])[:16]


def run_command(board: AnyFolder) -> str:
    """The start of a command that plays the board's questions."""
    data = board.board.data
    words = ["isqa-bench", "run", "--suite", data.suite]
    words += ["--data", "PATH"] * board.board.needs_files
    words += ["--split", data.split] if data.split else []
    words += ["--seed", str(data.seed)] * bool(data.seed)
    return shlex.join([*words, "--limit", str(len(board.questions.ids))])
