"""What a report needs of a run, without its episodes."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from isqa_bench_registry.games import declared_game

from ...store.finished import HUMAN, SCRIPTED, FinishedRun, places_of
from ...store.privacy import public
from ..comparison import is_mean
from ..selection import from_study

# A question, and the folder of the person who answered it. An agent's is empty.
Answer = tuple[str, str]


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
        return json.dumps([players, {**self.manifest["rules"], rule: None}], sort_keys=True)

    def clashes_with(self, other: "Scored") -> bool:
        """Whether a player read other content from one file, or reported other facts."""
        return any(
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
