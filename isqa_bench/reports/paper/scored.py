"""What a report needs of a run, without its episodes."""

import json
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import Any

from isqa_bench.store.finished import HUMAN, SCRIPTED, FinishedRun, places_of
from isqa_bench.store.privacy import public
from isqa_bench_registry.games import declared_game
from isqa_bench_registry.seats import kind_at

from ..comparison import is_mean
from ..selection import from_study

# A question, and the folder of the person who answered it. An agent's is empty.
Answer = tuple[str, str]
CROSS_PLAY = "cross-play"


class Scored:
    """One run, or the runs of all the participants who had the same seat in the same team."""

    axis: str | None  # these are set by the `Axis`
    position: float

    def __init__(self, run: FinishedRun) -> None:
        self.places = places_of(run.result)
        self._flags = [each.name for each in declared_game(run.game).flags]
        self.folder, self.manifest, self.result = run.folder, run.manifest, run.result
        self.folders, self.from_study = [run.folder], from_study(run)
        self.people = {
            role: mark
            for role, marks in run.result["marks"].items()
            for mark in marks
            if mark in (HUMAN, SCRIPTED)
        }
        self.images = {id: run.records[id].unit for id in run.ids}
        self.played_in: dict[str, Path] = dict.fromkeys(run.ids, run.folder)
        self.seeds = tuple(run.manifest[role].get("seed") for role in self.places)
        self.values: dict[str, dict[Answer, float]] = {}
        self.groups: dict[str, dict[str, set[Answer]]] = {}
        self.measures: dict[str, dict[str, Any]] = {}
        self.measured, self._public = run.metrics, run.public_params
        who = str(run.folder.resolve()) if self.people else ""
        for metric in run.metrics:
            identity, rows = run.scores(metric)
            if is_mean(run, metric, rows):
                self.values[metric] = {(id, who): row["value"] for id, row in rows.items()}
                self.measures[metric], self.groups[metric] = identity, defaultdict(set)
                for id, row in rows.items():
                    for group in own if isinstance(own := row.get("group"), list) else [own]:
                        self.groups[metric][str(group or "")].add((id, who))

    def method(self) -> str:
        players = [self.people.get(role) or self._player(role) for role in self.places]
        rule = (self.axis or "").removeprefix("rules.")
        rules = {**self.manifest["rules"], rule: None}
        return json.dumps([players, self._trained_together(), rules], sort_keys=True)

    @property
    def pairing(self) -> str:
        """Whether agents that trained as a team meet their own partners or another seed's."""
        together = self._trained_together()
        return "" if not together else "self-play" if all(together) else CROSS_PLAY

    def _trained_together(self) -> list[bool]:
        """For each two agents of one family and of different kinds, whether they have one seed."""
        agents = [(kind_at(role), self.manifest[role]) for role in self.places]
        return [
            one["seed"] == other["seed"]
            for (kind, one), (other_kind, other) in combinations(agents, 2)
            if kind != other_kind and one.get("family") and one["family"] == other.get("family")
        ]

    def clashes_with(self, other: "Scored") -> bool:
        """Return whether one agent had other tensors, files or facts in the two runs."""
        ours, theirs = (run.manifest.get("tensors", {}) for run in (self, other))
        same_agents = (role for role in ours if self.manifest[role] == other.manifest.get(role))
        return any(theirs.get(role, ours[role]) != ours[role] for role in same_agents) or any(
            other.manifest.get(part, {}).get(role, {}).get(key, value) != value
            for part in ("inputs", "facts")
            for role, own in self.manifest.get(part, {}).items()
            for key, value in own.items()
        )

    def _player(self, role: str) -> dict[str, object]:
        player, (owner, _, swept) = self.manifest[role], (self.axis or "").partition(".")
        if owner == role:
            player = {**player, "params": {**player["params"], swept: None}}
        varying = {"name", "weights", "seed"} if player.get("family") else ()
        return {key: value for key, value in player.items() if key not in varying}

    def name(self, role: str) -> str:
        if role in self.people:
            return "people" if self.people[role] == HUMAN else "scripts"
        return str(self.result[role])

    def setting(self, key: str) -> str:
        """As it was given, or else its default. Empty where the player has no such parameter."""
        if key in self._flags:
            return str(self.result[key])
        owner, _, name = key.partition(".")
        player = self.manifest.get(owner, {})
        defaults = player if owner == "rules" else player.get("params", {})
        return str(self._public[key] if key in self._public else public(defaults.get(name, "")))

    def pool(self, other: "Scored") -> None:
        self.folders += other.folders
        self.images |= other.images
        self.played_in = other.played_in | self.played_in
        for metric in self.values.keys() & other.values.keys():
            self.values[metric] = other.values[metric] | self.values[metric]
            for group, answers in other.groups[metric].items():
                self.groups[metric][group] |= answers
