"""Build the entry of a run, and the commands that reproduce entries."""

import dataclasses
import shlex
from collections.abc import Iterable, Mapping

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import DATASETS, METRICS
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
from .partners import trained_together
from .schema import FILE_PREFIXES, FORMAT, Entry, digest_of, model_text, validate
from .standings import Row

_PLACEHOLDER = "PATH"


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
        "trained_together": trained_together(folder.game, run.manifest),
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
    if time := last.get("time"):
        provenance["date"] = str(time)[:10]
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
        words += ["--data", _PLACEHOLDER]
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
    metrics = {name: _built_in_metric(name) for entry in entries for name in entry.metric_models()}
    # A metric that needs reference files is left out, so that the command runs as it stands.
    kept = {name: metric for name, metric in metrics.items() if not _needs_reference(metric)}
    options["metric"] = ",".join(kept or [ranking.metric])
    settings = _settings(folder, row.entry, options)
    settings |= _subsamples(folder, filter(None, kept.values()))
    return _command(folder, options, suite_settings(folder) | settings)


def inputs_of(folder: BoardFolder, row: Row | None = None) -> list[str]:
    """Return a sentence or two on each file that a board's or a row's command needs."""
    board, needs = folder.board, {}
    if board.needs_files:
        needs["data"] = (
            f"After --data, replace PATH with the files of the suite {board.data.suite}."
        )
        if board.closed:
            needs["data"] += " The project does not ship them."
    settings = suite_settings(folder) | (_settings(folder, row.entry, {}) if row else {})
    for key, value in settings.items():
        if value == _PLACEHOLDER:
            needs[key] = f"In {key}=PATH, replace PATH with your copy of the files that it reads."
    metrics = row.entry.metric_models() if row else {}
    if left_out := [name for name in metrics if _needs_reference(_built_in_metric(name))]:
        needs["reference"] = (
            f"To measure {' and '.join(left_out)} too, extend --metric and add --reference with "
            "a folder of reference drawings."
        )
    return [f"{text} {board.sources.get(key, '')}".strip() for key, text in needs.items()]


def _built_in_metric(name: str) -> Component | None:
    """Only built-in metrics are looked up, so that no other plugin changes a page."""
    return metric if name in METRICS and is_built_in(metric := METRICS.component(name)) else None


def _needs_reference(metric: Component | None) -> bool:
    return bool(metric and "reference" in metric.params)


def _without_digest(value: object) -> object:
    """Return a setting's value, with a placeholder for a file that is stored as its digest."""
    return _PLACEHOLDER if str(value).startswith(FILE_PREFIXES) else value


def suite_settings(folder: BoardFolder) -> dict[str, object]:
    """Return the settings that give the board's suite its options, leaving out known defaults."""
    name, defaults = folder.board.data.suite, dict[str, object]()
    if name in DATASETS and is_built_in(suite := DATASETS.component(name)):
        defaults = public(dict(suite.params))
    return {
        f"suite.{key}": _without_digest(value)
        for key, value in folder.board.suite_params.items()
        if key not in defaults or defaults[key] != value
    }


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
        settings |= {f"{role}.{key}": _without_digest(x) for key, x in agent.settings.items()}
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
