"""Build the entry of a run, and the commands that reproduce entries."""

import dataclasses
import shlex
from collections.abc import Iterable, Mapping

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import METRICS
from isqa_bench_registry.values import write_value

from ..results.rows import ResultRow
from ..results.runs import row_of
from ..runner.teams import GROUP_SEPARATOR
from ..store.finished import HUMAN, SCRIPTED, FinishedRun, data_mismatch
from ..store.manifest import SHARED_MODEL_KEY, Manifest, identity_at
from ..store.privacy import public
from ..store.run import file_digests
from .describing import about_of, pictures_of
from .find_or_start import require_position
from .folder import BoardFolder
from .schema import FORMAT, Entry, digest_of, model_text, validate
from .standings import Row


def entry_of(run: FinishedRun, folder: BoardFolder) -> Entry:
    """Return a run's entry, or raise an InputError that says why the board cannot take it."""
    row, board, ids = row_of(run), folder.board, folder.run_ids(run.ids)
    _check_run(run, folder, ids)
    about = run.manifest.get("about", {})
    fields = {
        "format": FORMAT,
        "game": run.game,
        "package": board.package,
        "data": board.data,
        "team": {role: _agent_fields(run, row, role) for role in row.agents},
        "oracle": row.oracle,
        "traits": public(row.traits),
        "rules": folder.adapter.complete_rules(public(run.manifest["rules"])),
        "axis": folder.game.ranking.axis,
        "play_seed": run.manifest["play_seed"],
        "provenance": _provenance(run, row, folder),
        "about": {role: about_of(declared) for role, declared in about.items()},
        **folder.adapter.recorded_results(run, ids),
    }
    entry = validate(Entry, fields, run.folder)
    if folder.may_show_pictures(entry):
        entry = entry.model_copy(update={"pictures": pictures_of(run, folder)})
    folder.check(entry, run.folder)
    if len(model_text(entry)) > (limit := folder.max_entry_bytes):
        cause = f"it is oversized: over {limit:,} bytes"
        raise InputError(f"{run.folder} does not fit {folder.path}: {cause}.")
    return entry


def _check_run(run: FinishedRun, folder: BoardFolder, ids: list[str]) -> None:
    require_position(run)
    if scripts := row_of(run).marked(SCRIPTED):
        raise InputError(f"{run.folder}: {scripts[0]} is a scripted agent, which no board takes.")
    if cause := data_mismatch(run.data, folder.board.data.model_dump(exclude={"questions"})):
        raise InputError(
            f"{run.folder} does not fit {folder.path}: {cause}. To start a board on its data, "
            "give a new folder with --board."
        )
    if missing := sum(id not in run.records for id in ids):
        raise InputError(
            f"{run.folder} is partial: it lacks {missing} of the {len(ids)} episodes of "
            f"{folder.path}. Give its command again with --limit {len(ids)}."
        )


def _agent_fields(run: FinishedRun, row: ResultRow, role: str) -> dict[str, object]:
    identity, prefix = identity_at(run.manifest, role), f"{role}."
    params = sorted(run.public_params.items())
    return {
        "name": identity["name"],
        "version": identity["version"],
        "weights": identity["weights"],
        "settings": {key.removeprefix(prefix): x for key, x in params if key.startswith(prefix)},
        "marks": row.marks.get(role, []),
    }


def _provenance(run: FinishedRun, row: ResultRow, folder: BoardFolder) -> dict[str, object]:
    options = _team_options(folder, row.agents) | {
        name: str(value) for name, value in row.flags.items() if value is not None
    }
    command = _command(folder, options, run.public_params)
    last = dict(run.manifest["invocations"][-1])
    provenance = {
        "command": "isqa-bench play" if row.marked(HUMAN) else command,
        "run": run.manifest["key"],
        "source": {role: _source_digest(run.manifest, role) for role in row.agents},
        **{key: last[key] for key in ("device", "threads", "batch_size", "versions")},
    }
    if shared := {
        name: score.get(SHARED_MODEL_KEY)
        for name, score in row.metrics.items()
        if SHARED_MODEL_KEY in score
    }:
        provenance[SHARED_MODEL_KEY] = shared
    return provenance


def _source_digest(manifest: Manifest, role: str) -> str:
    """Return a digest of an agent's code, files and tensors, whatever their paths."""
    agent = identity_at(manifest, role)
    parts: list[object] = [used["source"] for used in agent["uses"].values()]
    parts += sorted(manifest.get("inputs", {}).get(role, {}).values())
    parts += file_digests(agent)
    parts += filter(None, [agent.get("commits"), manifest.get("facts", {}).get(role)])
    parts += filter(None, [agent.get("imports"), manifest.get("tensors", {}).get(role)])
    return (digest_of([agent["source"], *parts]) if parts else str(agent["source"]))[:16]


def run_command(folder: BoardFolder) -> str:
    """Return the start of a command that plays a board's items."""
    data = folder.board.data
    words = ["isqa-bench", "run", "--suite", data.suite]
    if folder.board.needs_files:
        words += ["--data", "PATH"]
    if data.split:
        words += ["--split", data.split]
    if data.seed:
        words += ["--seed", str(data.seed)]
    return shlex.join([*words, "--limit", str(len(folder.questions.ids))])


def row_command(folder: BoardFolder, row: Row) -> str:
    """Return the command that reproduces a row.

    It is built from the row's agents and rules, since the command in an entry is untrusted text.
    """
    ranking, rules = folder.game.ranking, row.entry.rules
    entries, flags = [cell.entry for cell in row.cells.values()], folder.game.declaration.flags
    options = _team_options(folder, {role: agent.name for role, agent in row.entry.team.items()})
    options |= {
        flag.name: str(rules[flag.name]) for flag in flags if rules.get(flag.name) is not None
    }
    if ranking.axis:
        options[ranking.axis] = ",".join(str(entry.rules.get(ranking.axis)) for entry in entries)
    metrics = dict.fromkeys(name for entry in entries for name in entry.metric_models())
    options["metric"] = ",".join(metrics or [ranking.metric])
    # Only built-in metrics count here, so that no other plugin changes a page.
    installed = (METRICS.component(name) for name in metrics if name in METRICS)
    built_in = [*filter(is_built_in, installed)]
    if any("reference" in metric.params for metric in built_in):
        options["reference"] = "PATH"
    settings = _settings(folder, row.entry, options) | _subsamples(folder, built_in)
    return _command(folder, options, settings)


def _team_options(folder: BoardFolder, agents: Mapping[str, str]) -> dict[str, str]:
    seats = (seat for seat in folder.game.declaration.seats if seat.plays)
    return {
        seat.kind: GROUP_SEPARATOR.join(map(agents.__getitem__, seat.places_among(agents)))
        for seat in seats
    }


def _settings(folder: BoardFolder, entry: Entry, options: Mapping[str, str]) -> dict[str, object]:
    """Return the agents' settings, and the rules that are neither defaults nor among `options`."""
    settings: dict[str, object] = {}
    for role, agent in entry.team.items():
        settings |= {f"{role}.{key}": value for key, value in agent.settings.items()}
    for rule in dataclasses.fields(folder.game.rules):
        if rule.name not in options and entry.rules.get(rule.name, rule.default) != rule.default:
            settings[f"rules.{rule.name}"] = entry.rules[rule.name]
    return settings


def _subsamples(folder: BoardFolder, metrics: Iterable[Component]) -> dict[str, int]:
    """Return settings for the judges that by default read other episodes than the board's."""
    count = len(folder.questions.ids)
    judged = folder.adapter.judged or count
    return {
        f"{metric.name}.subsample": judged
        for metric in metrics
        if "subsample" in metric.params
        and min(metric.params["subsample"] or count, count) != judged
    }


def _command(
    folder: BoardFolder, options: Mapping[str, str], settings: Mapping[str, object]
) -> str:
    words = [word for key, value in options.items() for word in (f"--{key}", value)]
    for key, value in settings.items():
        words += ["--set", f"{key}={write_value(public(value))}"]
    return f"{run_command(folder)} {shlex.join(words)}"
