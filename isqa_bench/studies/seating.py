"""Which run each of a study's games belongs to."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..runner.keys import make_key
from ..runner.manifests import folder_name
from ..store.chunks import Record
from ..store.finished import HUMAN, SCRIPTED, places_of, traits_of
from .ledger import Answer
from .study import RUNS, Study

_NO_CODE: dict[str, Any] = {"source": "", "uses": {}}


@dataclass(frozen=True)
class TeamGames:
    """What one of a study's runs should hold. `records` are in the suite's order."""

    folder: Path
    description: dict[str, Any]
    row: dict[str, Any]
    records: list[Record]

    @classmethod
    def of(cls, study: Study, team: Mapping[str, Any], records: Sequence[Record]) -> "TeamGames":
        description, row = team["run"], team["row"]
        key, players = make_key(description), places_of(row)
        names = [row["suite"], *dict.fromkeys(row[role] for role in players)]
        by_id = {each.id: each for each in records}
        return cls(
            study.folder / RUNS / folder_name(names, team["label"], key),
            {"key": key, **description},
            row,
            [by_id[id] for id in study.manifest["in_suite_order"] if id in by_id],
        )


def peoples_games(study: Study, answers: Sequence[Answer]) -> list[tuple[TeamGames, list[Answer]]]:
    """For each team with a person in it, its games and the answers that hold them."""
    teams: dict[tuple[int, str], list[Answer]] = defaultdict(list)
    for answer in (each for each in answers if each.record):
        teams[answer.facts["condition"], json.dumps(answer.facts["people"])].append(answer)
    found = []
    for (condition, people), own in teams.items():
        team = _seated(study.teams[study.conditions[condition][0]], json.loads(people), study)
        found.append((TeamGames.of(study, team, [e.record for e in own if e.record]), own))
    return found


def machines_games(study: Study, answers: Sequence[Answer]) -> dict[int, TeamGames]:
    """For each team of agents, by its place, its games on the items that people have answered."""
    found = {}
    for condition, teams in enumerate(study.conditions):
        items = {each.facts["item"] for each in answers if each.facts["condition"] == condition}
        for place in (each for each in teams if items and "played" in study.teams[each]):
            records = study.machine(place).records
            found[place] = TeamGames.of(study, study.teams[place], [records[id] for id in items])
    return found


def _seated(team: Mapping[str, Any], people: Mapping[str, str], study: Study) -> dict[str, Any]:
    """The team with people in some of its roles."""
    row, mark = team["row"], SCRIPTED if study.scripted else HUMAN
    person = {"version": "1", "class": mark, "params": {}, "weights": None, **_NO_CODE}
    own = {key: value for key, value in row["params"].items() if key.split(".")[0] not in people}
    return {
        **team,
        "run": {**team["run"], **{role: {"name": name, **person} for role, name in people.items()}},
        "row": {
            **row,
            **people,
            **{key: type(each)() for key, each in traits_of(row).items()},  # they were the agents'
            "params": own,
            "oracle": False,
            "marks": {**row["marks"], **{role: [mark] for role in people}},
        },
    }
