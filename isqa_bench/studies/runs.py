"""Building ordinary runs from a study's ledger, so that people are scored and shown like agents.

Each team with a person in it gets a run. So does each team of agents that people are compared
with, on just the items that people answered.
"""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

from isqa_bench_registry.errors import InputError

from ..results.rows import ResultRow
from ..runner.manifests import folder_name, make_key
from ..store.chunks import Record
from ..store.files import writing
from ..store.finished import HUMAN, SCRIPTED, FinishedRun
from ..store.manifest import Manifest
from ..store.run import RunFolder
from .exclusions import counted_answers, read_exclusions, scored_answers
from .ledger import Answer
from .study import RUNS, Study, StudyTeam
from .task import StudyRuns

# The reason that a metric's value is null in a run that has gained episodes since it was scored.
STALE = "it has not measured the newest answers. Give it to `isqa-bench results` again."


@dataclass(frozen=True)
class RunContent:
    """What one of a study's runs should hold. `records` are in the suite's order."""

    folder: Path
    key: str
    manifest: Manifest
    row: ResultRow
    records: list[Record]

    @classmethod
    def of_team(cls, study: Study, team: StudyTeam, records: Iterable[Record]) -> Self:
        """Return the content of a team's run with these episodes."""
        key, row = make_key(team["run"]), ResultRow.from_json(team["row"])
        name = folder_name([row.suite, *dict.fromkeys(row.agents.values())], team["label"], key)
        by_id = {record.id: record for record in records}
        in_order = [by_id[id] for id in study.manifest["in_suite_order"] if id in by_id]
        return cls(study.folder / RUNS / name, key, {"key": key, **team["run"]}, row, in_order)


def write_runs(study: Study) -> StudyRuns:
    """Bring the study's runs up to date with the answers that count. Nothing is scored."""
    scored = scored_answers(study)
    answers = counted_answers(study, scored)
    runs, left_out = StudyRuns(study, answers, machine={}, people={}), _left_out(study, scored)
    for content, run_answers in human_runs(study, answers):
        run = _write_run(study, content, left_out)
        runs.people.update({(answer.party, answer.place): run for answer in run_answers})
    for team, content in _machine_runs(study, answers).items():
        runs.machine[team] = _write_run(study, content, left_out)
    if left_out:
        _remove_other_runs(study, scored, {run.folder for run in runs.all()})
    return runs


def _left_out(study: Study, scored: Sequence[Answer]) -> dict[str, str]:
    """Return why each person who gave answers that do not count is left out, by anonymous id."""
    reasons, answered = read_exclusions(study.folder).reasons(study), {a.party for a in scored}
    return {
        person.name: reason
        for person in study.ledger.people()
        if (reason := reasons.get(person.party))
        and (person.party in answered or reason == "withdrawn")
    }


def _remove_other_runs(study: Study, scored: Sequence[Answer], kept: set[Path]) -> None:
    """Delete the runs that only answers which no longer count have made."""
    contents = [content for content, _ in human_runs(study, scored)]
    for content in (*contents, *_machine_runs(study, scored).values()):
        if content.folder not in kept and "among" in RunFolder(content.folder).read_result():
            with writing(content.folder):
                shutil.rmtree(content.folder)


def human_runs(study: Study, answers: Sequence[Answer]) -> list[tuple[RunContent, list[Answer]]]:
    """Return the run of each team with a person in it, and the answers that the run is made of."""
    by_team: dict[tuple[int, str], list[Answer]] = defaultdict(list)
    for answer in answers:
        if answer.record:
            by_team[answer.condition, json.dumps(answer.details["people"])].append(answer)
    runs = []
    for (condition, people), team_answers in by_team.items():
        agents = study.teams[study.conditions[condition][0]]
        team = _with_people(agents, json.loads(people), SCRIPTED if study.scripted else HUMAN)
        records = (answer.record for answer in team_answers if answer.record)
        runs.append((RunContent.of_team(study, team, records), team_answers))
    return runs


def _machine_runs(study: Study, answers: Sequence[Answer]) -> dict[int, RunContent]:
    """Return, by its index, each team of agents' run on the items that people have answered."""
    runs = {}
    for condition, teams in enumerate(study.conditions):
        items = {answer.item for answer in answers if answer.condition == condition}
        for index in teams:
            if items and "played" in study.teams[index]:
                stored = study.machine(index).records
                records = (stored[id] for id in items)
                runs[index] = RunContent.of_team(study, study.teams[index], records)
    return runs


def _with_people(team: StudyTeam, people: Mapping[str, str], mark: str) -> StudyTeam:
    """Return a team in which `people`, whose names are given by role, replace some agents."""
    identity: dict[str, object] = {
        "version": "1",
        "class": mark,
        "params": {},
        "weights": None,
        "source": "",
        "uses": {},
    }
    identities = {role: {"name": name, **identity} for role, name in people.items()}
    row = ResultRow.from_json(team["row"])
    row = replace(
        row,
        agents={**row.agents, **people},
        traits={key: type(value)() for key, value in row.traits.items()},  # they described agents
        params={key: value for key, value in row.params.items() if key.split(".")[0] not in people},
        oracle=False,
        marks={**row.marks, **{role: [mark] for role in people}},
    )
    return {**team, "run": cast(Manifest, {**team["run"], **identities}), "row": row.to_json()}


def _write_run(study: Study, content: RunContent, left_out: Mapping[str, str]) -> FinishedRun:
    """Give a run these episodes. If it had others, mark its metrics as stale."""
    ids, run = [record.id for record in content.records], RunFolder(content.folder)
    previous = run.read_result()
    if previous and "among" not in previous:
        raise InputError(f"{run.folder} is a run of your own, so it is not replaced. Move it.")
    note = {"left_out": left_out} if left_out else {}
    if previous.get("episodes") == ids:
        if previous.pop("left_out", {}) != left_out:
            run.write_result(previous | note)
        with suppress(InputError):  # if a part of the run is lost, it is written again
            return FinishedRun(run.folder)
    invocation = study.manifest["invocation"]
    if not run.manifest:
        run.begin(content.manifest, invocation)
    run.add(content.records)
    score_files = previous.get("scores", {})
    measured = [name for name, file in score_files.items() if run.read_scores(file)[1]]
    run.write_result(
        {
            "run": str(run.folder),
            **replace(content.row, n=len(ids)).to_json(),
            "among": invocation["limit"],
            **note,
            "episodes": ids,
            "metrics": {name: {"value": None, "reason": STALE} for name in measured},
            "scores": score_files,
        }
    )
    return FinishedRun(run.folder)
