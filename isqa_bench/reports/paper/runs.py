"""The scores of the runs in a report, and the runs' positions on the report's x axis."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from itertools import combinations
from math import isfinite
from pathlib import Path

from isqa_bench.interfaces.game import AnyGame, optional_rules
from isqa_bench.interfaces.loading import load_game
from isqa_bench.results.runs import RunSummary, is_from_study, is_mean
from isqa_bench.store.finished import HUMAN, SCRIPTED, UNLIMITED, FinishedRun
from isqa_bench.store.manifest import Identity, identity_at
from isqa_bench.store.privacy import public
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.seats import kind_at

# An item's id, and who answered it: a person's run folder, a rater's id, or "" for an agent.
Answer = tuple[str, str]
CROSS_PLAY = "cross-play"

_LOG_RANGE = 10  # positive values that span at least this ratio get a log scale


def at_repetition(metric: str, repetition: str) -> str:
    """Return the name under which a report holds a metric's values in one repetition."""
    return f"{metric} {repetition}"


class RunScores:
    """The per-episode scores of one run, or of all participants who had one role in one team.

    Attributes:
        people: The mark HUMAN or SCRIPTED, for each role that a participant had.
        left_out: Why a study does not count some participants, by their anonymous ids.
        clusters: The cluster of each episode.
        played_in: The run folder that stores each episode.
        seeds, members: The training seed of each role's agent, and its number in a population.
        measured: All metrics that have a value. `values`, `groups` and `identities` cover only
            those that are means.
        repetitions: For a metric with a value for each repetition, their names. Each is among
            `values` too, under the name that `at_repetition` gives.
        axis, position: The setting that places it on the report's x axis, and its value there.
            `Axis.place` sets both.
    """

    axis: str | None
    position: float

    def __init__(self, run: FinishedRun) -> None:
        self.summary = RunSummary.of(run)
        self.row, self.manifest, self.folder = self.summary.row, run.manifest, run.folder
        self.roles = [*self.row.agents]
        self.folders, self.from_study = [run.folder], is_from_study(run)
        self.left_out: dict[str, str] = run.result.get("left_out", {})
        self.people = {
            role: mark
            for role, marks in self.row.marks.items()
            for mark in marks
            if mark in (HUMAN, SCRIPTED)
        }
        self.clusters = {id: run.records[id].unit for id in run.ids}
        self.played_in: dict[str, Path] = dict.fromkeys(run.ids, run.folder)
        self._agents = {role: identity_at(run.manifest, role) for role in self.roles}
        self.seeds = tuple(agent.get("seed") for agent in self._agents.values())
        self.members = tuple(agent.get("member") for agent in self._agents.values())
        self.measured, self._public_params = run.metrics, run.public_params
        self.values: dict[str, dict[Answer, float]] = {}
        self.groups: dict[str, dict[str, set[Answer]]] = {}
        self.identities: dict[str, Identity] = {}
        self.repetitions: dict[str, list[str]] = {}
        for metric in run.metrics:
            if is_mean(run, metric):
                self._read_metric(run, metric)

    def _read_metric(self, run: FinishedRun, metric: str) -> None:
        person = str(run.folder.resolve()) if self.people else ""
        self.identities[metric], rows = run.scores(metric)
        self.values[metric] = {
            (id, who): value
            for id, row in rows.items()
            for who, value in row.get("by_rater", {person: row["value"]}).items()
        }
        self.groups[metric] = defaultdict(set)
        for id, row in rows.items():
            groups = row.get("group")
            for group in groups if isinstance(groups, list) else [groups]:
                self.groups[metric][str(group or "")].add((id, person))
            for name, value in row.get("by", {}).items():
                self.values.setdefault(at_repetition(metric, name), {})[id, person] = value
        if "repeated" in (score := self.row.metrics[metric]):
            self.repetitions[metric] = list(score["by"])

    def method_key(self) -> str:
        """Return a key that runs share if they differ only in training seed and on the axis."""
        agents = [self.people.get(role) or self._agent_key(role) for role in self.roles]
        swept_rule = (self.axis or "").removeprefix("rules.")
        rules = {**self.manifest["rules"], swept_rule: None}
        return json.dumps([agents, self._trained_together(), rules], sort_keys=True)

    def _agent_key(self, role: str) -> dict[str, object]:
        agent: dict[str, object] = dict(self._agents[role])
        swept_role, _, swept_param = (self.axis or "").partition(".")
        if swept_role == role:
            agent["params"] = {**self._agents[role]["params"], swept_param: None}
        differs_by_seed = {"name", "weights", "seed", "member"} if agent.get("family") else set()
        return {key: value for key, value in agent.items() if key not in differs_by_seed}

    @property
    def pairing(self) -> str:
        """Whether agents that were trained as a team are in self-play or cross-play, if any are."""
        if not (together := self._trained_together()):
            return ""
        return "self-play" if all(together) else CROSS_PLAY

    def is_self_play(self, role: str, other_role: str) -> bool:
        """Return whether the agents of two roles were trained together."""
        one, other = (self._agents.get(each, {}) for each in (role, other_role))
        return bool(one.get("family")) and all(
            one.get(key) == other.get(key) for key in ("family", "seed")
        )

    def _trained_together(self) -> list[bool]:
        """Return, for each two agents of one family and different kinds, if they share a seed."""
        agents = [(kind_at(role), agent) for role, agent in self._agents.items()]
        return [
            one["seed"] == other["seed"]
            for (kind, one), (other_kind, other) in combinations(agents, 2)
            if kind != other_kind and one.get("family") and one["family"] == other.get("family")
        ]

    def clashes_with(self, other: "RunScores") -> bool:
        """Return whether the same agent had other tensors, files or facts in the two runs."""
        other_tensors = other.manifest.get("tensors", {})
        for role, digest in self.manifest.get("tensors", {}).items():
            is_same_agent = self._agents[role] == other._agents.get(role)
            if is_same_agent and other_tensors.get(role, digest) != digest:
                return True
        # An agent whose setting is on the axis, such as its model, differs along it by design.
        swept = (self.axis or "").partition(".")[0] if self.position != other.position else None
        recorded = {key: fact for key, fact in other._files_and_facts().items() if key[1] != swept}
        return any(
            recorded.get(key, value) != value for key, value in self._files_and_facts().items()
        )

    def _files_and_facts(self) -> dict[tuple[str, str, str], str]:
        parts = {"inputs": self.manifest.get("inputs", {}), "facts": self.manifest.get("facts", {})}
        return {
            (part, role, key): value
            for part, by_role in parts.items()
            for role, values in by_role.items()
            for key, value in values.items()
        }

    def name(self, role: str) -> str:
        """Return the name of a role's agent. All participants share one name."""
        if role in self.people:
            return "people" if self.people[role] == HUMAN else "scripts"
        return self.row.agents[role]

    def setting(self, key: str) -> str:
        """Return a flag's or setting's value, or its default. It is empty if there is neither."""
        if key in self.row.flags:
            return "" if self.row.flags[key] is None else str(self.row.flags[key])
        if key in self._public_params:
            return str(self._public_params[key])
        owner, _, name = key.partition(".")
        if owner == "rules":
            unstored = optional_rules(load_game(self.row.game).rules).get(name)
            value = self.manifest["rules"].get(name, "" if unstored is None else unstored)
            return str(public(value))
        defaults = (
            identity_at(self.manifest, owner).get("params", {}) if owner in self.manifest else {}
        )
        return str(public(defaults.get(name, "")))

    def pool(self, other: "RunScores") -> None:
        """Add the answers of another participant in the same role and team."""
        self.folders += other.folders
        self.clusters |= other.clusters
        self.played_in = other.played_in | self.played_in
        for metric in self.values.keys() & other.values.keys():
            self.values[metric] = other.values[metric] | self.values[metric]
            for group, answers in other.groups[metric].items():
                self.groups[metric][group] |= answers


class Axis:
    """A report's x axis: the game's own, such as the budget, or the setting that `--x` names.

    Attributes:
        settings: The flag or setting on the axis. It is empty if the report has no axis, and has
            two flags if some runs have a budget in pixels and others one in bits.
        name: Those settings as text, or None.
        is_default: Whether it is the axis over which the game ranks, or an alternative to that.
        ticks: The text for each position.
    """

    def __init__(self, game: AnyGame, runs: Sequence[RunScores], requested: str | None) -> None:
        default = default_axes(game, runs)
        self.settings = [_one_setting(game, runs, requested)] if requested else default
        self.name, self.is_default = " or ".join(self.settings) or None, self.settings == default
        self.label = (self.name == game.ranking.axis and game.ranking.axis_label) or self.name or ""
        texts = {self._text(run) for run in runs} - {""}
        self.numeric = all(_as_number(text) is not None for text in texts)
        self._positions = {
            text: (_as_number(text) or 0) if self.numeric else index
            for index, text in enumerate(sorted(texts))
        }
        self.ticks = {position: text for text, position in self._positions.items()}
        least, most = min(self.ticks), max(self.ticks)
        is_wide = self.is_default or most >= _LOG_RANGE * least
        self.is_log = self.numeric and least > 0 and is_wide

    def _text(self, run: RunScores) -> str:
        return run.setting(setting) if (setting := self._setting_of(run)) else "0"

    def _setting_of(self, run: RunScores) -> str | None:
        return max(self.settings, key=lambda setting: bool(run.setting(setting)), default=None)

    def place(self, run: RunScores) -> list[RunScores]:
        """Return a copy of a run at its position, or at all positions if it lacks the setting."""
        text, copies = self._text(run), []
        for position in [self._positions[text]] if text else self.ticks:
            placed = copy(run)
            placed.axis, placed.position = self._setting_of(run), position
            copies.append(placed)
        return copies

    def csv_cell(self, position: float) -> dict[str, float | str]:
        """Return the column that gives a position in a CSV file, if there is an axis."""
        return {self.name: position if self.numeric else self.ticks[position]} if self.name else {}


def default_axes(game: AnyGame, runs: Sequence[RunScores]) -> list[str]:
    """Return which of the game's axis and its alternatives, such as `max_bits`, these runs have."""
    limited = [run for run in runs if not run.row.marked(UNLIMITED)] or runs
    alternatives = (flag.name for flag in game.declaration.flags if flag.replaces)
    names = filter(None, (game.ranking.axis, *alternatives))
    return [name for name in names if any(run.setting(name) for run in limited)]


def settings_named(game: AnyGame, runs: Sequence[RunScores], name: str) -> list[str]:
    """Return the settings that a name may mean: `feedback.side`, `corner.side` or just `side`."""
    for run in runs:
        for role, agent in run.row.agents.items():
            if name.startswith(f"{agent}."):
                name = f"{role}.{name.partition('.')[2]}"
    keys = _all_settings(game, runs)
    return [name] if name in keys else [key for key in keys if key.endswith(f".{name}")]


def _all_settings(game: AnyGame, runs: Sequence[RunScores]) -> list[str]:
    names = (flag.name for flag in game.declaration.flags)
    flags = [name for name in names if any(run.setting(name) for run in runs)]
    return [*flags, *sorted({key for run in runs for key in run.row.params})]


def _one_setting(game: AnyGame, runs: Sequence[RunScores], name: str) -> str:
    if len(matches := settings_named(game, runs, name)) != 1:
        known = ", ".join(matches or _all_settings(game, runs)) or "none"
        metrics = ", ".join(dict.fromkeys(metric for run in runs for metric in run.values))
        raise InputError(
            f"--x {name} is not one setting of these runs. They have: {known}. It may also be one "
            f"of their metrics: {metrics}."
        )
    return matches[0]


def _as_number(text: str) -> float | None:
    with suppress(ValueError):
        if isfinite(value := float(text)):
            return int(text) if text.isdecimal() else value
    return None
