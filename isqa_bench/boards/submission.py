"""From a run to its entry."""

import dataclasses
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import METRICS
from isqa_bench_registry.words import write_value

from ..runner.lineups import GROUP
from ..store.finished import HUMAN, SCRIPTED, FinishedRun, data_mismatch, marked, places_of
from ..store.privacy import public
from ..store.run import file_digests
from ..store.sharing import KEY
from .describing import about_of, may_show, pictures_of
from .files import validate
from .folder import BoardFolder
from .schema import FORMAT, AnyEntry, digest_of
from .standings import Row


def entry_of(run: FinishedRun, board: BoardFolder) -> AnyEntry:
    fields = {**_common_fields(run, board), **board.fields(run)}
    entry: AnyEntry = validate(board.models[2], fields, run.folder)
    about = {place: about_of(each) for place, each in run.manifest.get("about", {}).items()}
    pictures = pictures_of(run, board) if may_show(entry, board) else []
    entry = entry.model_copy(update={"about": about, "pictures": pictures})
    board.admit(entry, run.folder)
    return entry


def run_command(board: BoardFolder) -> str:
    """The start of a command that plays the board's questions."""
    data = board.board.data
    words = ["isqa-bench", "run", "--suite", data.suite]
    words += ["--data", "PATH"] * board.board.needs_files
    words += ["--split", data.split] if data.split else []
    words += ["--seed", str(data.seed)] * bool(data.seed)
    return shlex.join([*words, "--limit", str(len(board.questions.ids))])


def row_command(board: BoardFolder, row: Row) -> str:
    """It is made of the entry's terms. The command that an entry gives is a stranger's text."""
    entry, game, axis = row.entry, board.game.declaration, board.game.ranking.axis
    players, terms = entry.players, entry.terms
    seats = {each.kind: each.places_among(players) for each in game.seats if each.plays}
    options = {kind: GROUP.join(players[e].name for e in own) for kind, own in seats.items()}
    options |= {flag.name: str(terms[flag.name]) for flag in game.flags if flag.name in terms}
    if axis:
        options[axis] = ",".join(str(each.entry.terms.get(axis)) for each in row.cells.values())
    measured = dict.fromkeys(name for e in row.cells.values() for name in e.entry.measures())
    options["metric"] = ",".join(measured or [board.game.ranking.metric])
    settings = {f"{at}.{k}": e for at, own in players.items() for k, e in own.settings.items()}
    for rule in dataclasses.fields(board.game.rules):
        if rule.name not in options and terms.get(rule.name, rule.default) != rule.default:
            settings[f"rules.{rule.name}"] = terms[rule.name]
    installed = (METRICS.component(name) for name in measured if name in METRICS)
    ours = [each for each in installed if is_built_in(each)]  # no other plugin changes a page
    if any("reference" in each.params for each in ours):
        options["reference"] = "PATH"
    return _command(board, options, settings | _subsamples(board, ours))


def _subsamples(board: BoardFolder, metrics: Iterable[Component]) -> dict[str, int]:
    """For the judges that would read other games than they did for the board."""
    count = len(board.questions.ids)
    judged = board.judged or count
    return {
        f"{each.name}.subsample": judged
        for each in metrics
        if "subsample" in each.params and min(each.params["subsample"] or count, count) != judged
    }


def _command(board: BoardFolder, options: Mapping[str, str], settings: Mapping[str, object]) -> str:
    words = [word for key, value in options.items() for word in (f"--{key}", value)]
    for key, value in settings.items():
        words += ["--set", f"{key}={write_value(public(value))}"]
    return f"{run_command(board)} {shlex.join(words)}"


def _common_fields(run: FinishedRun, board: BoardFolder) -> dict[str, Any]:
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
    return {
        "format": FORMAT,
        "data": data.model_dump(),
        **board.models[2].seating({place: _player(run, place) for place in places_of(run.result)}),
        "rules": public(run.manifest["rules"]),
        "play_seed": run.manifest["play_seed"],
        "provenance": _provenance(run, board),
    }


def _player(run: FinishedRun, place: str) -> dict[str, Any]:
    settings = ((*name.partition("."), each) for name, each in sorted(run.public_params.items()))
    return {
        **{key: run.manifest[place][key] for key in ("name", "version", "weights")},
        "settings": {key: value for owner, _, key, value in settings if owner == place},
        "marks": run.result["marks"].get(place, []),
    }


def _provenance(run: FinishedRun, board: BoardFolder) -> dict[str, Any]:
    manifest, result, game = run.manifest, run.result, board.game.declaration
    seats = {e.kind: e.places_among(result) for e in game.seats if e.plays}
    options = {kind: GROUP.join(result[e] for e in places) for kind, places in seats.items()}
    options |= {flag.name: str(result[flag.name]) for flag in game.flags}
    command = _command(board, options, run.public_params)
    last = manifest["invocations"][-1]
    shared = {name: score[KEY] for name, score in result["metrics"].items() if KEY in score}
    return {
        "command": "isqa-bench play" if marked(result, HUMAN) else command,
        "run": manifest["key"],
        "source": {place: _source(manifest, place) for place in places_of(result)},
        **{key: last[key] for key in ("device", "threads", "batch_size", "versions")},
        **({KEY: shared} if shared else {}),
    }


def _source(manifest: dict[str, Any], place: str) -> str:
    """Where its files lie makes no other program."""
    own = manifest[place]
    parts = [each["source"] for each in own["uses"].values()]
    parts += sorted(manifest.get("inputs", {}).get(place, {}).values())
    parts += file_digests(own)
    parts += filter(None, [own.get("commits"), manifest.get("facts", {}).get(place)])
    parts += filter(None, [own.get("imports"), manifest.get("tensors", {}).get(place)])
    return str(digest_of([own["source"], *parts]) if parts else own["source"])[:16]
