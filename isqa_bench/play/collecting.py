"""From a study's ledger to ordinary runs, scored like any agent's."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import IsqaError
from isqa_bench_registry.registries import DATASETS, METRICS

from ..api.runs import add_scores, data_around, load_run
from ..boards.submission import JUDGE_SUFFIX
from ..games import other_game
from ..runner.choices import Choice, Settings
from ..runner.describing import folder_name
from ..runner.keys import make_key
from ..runner.metrics import suite_metrics
from ..runner.scoring import Scorer
from ..runner.spec import Spec
from ..store.chunks import Record
from ..store.finished import HUMAN, SCRIPTED, FinishedRun, who_played
from ..store.run import Run
from .ledger import Answer
from .study import Study
from .task import Collected
from .tasks import task_named

RUNS = "runs"
_NO_CODE: dict[str, Any] = {"source": "", "uses": {}}


def collect(study: Study, spec: Spec, judged: bool) -> tuple[Collected, list[IsqaError]]:
    """The runs, and the errors of broken metrics. The spec says what to measure, and with what."""
    answers = study.ledger.answers()
    games: dict[tuple[int, str], list[Answer]] = defaultdict(list)
    for answer in (each for each in answers if each.record):
        games[answer.facts["condition"], json.dumps(answer.facts["people"])].append(answer)
    found = Collected(study, answers, {}, {})
    for (condition, people), own in games.items():
        team = _seated(study.teams[study.conditions[condition][0]], json.loads(people), study)
        run = _write(study, team, [each.record for each in own if each.record])
        found.people.update({(each.party, each.place): run for each in own})
    for condition, teams in enumerate(study.conditions):
        items = {each.facts["item"] for each in answers if each.facts["condition"] == condition}
        for place in (each for each in teams if items and "played" in study.teams[each]):
            records = study.machine(place).records
            found.machine[place] = _write(study, study.teams[place], [records[id] for id in items])
    return found, _score(study, runs_of(found), spec, judged) if answers else []


def runs_of(found: Collected) -> list[FinishedRun]:
    return [*dict.fromkeys([*found.people.values(), *found.machine.values()])]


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
            **({"shared": []} if "shared" in row else {}),
            "params": own,
            "oracle": False,
            "marks": {**row["marks"], **{role: [mark] for role in people}},
        },
    }


def _write(study: Study, team: Mapping[str, Any], records: Sequence[Record]) -> FinishedRun:
    """A run that has not grown keeps its scores."""
    description, row, invocation = team["run"], team["row"], study.manifest["invocation"]
    key, players = make_key(description), (role for role in who_played(row) if role in description)
    names = [row["suite"], *dict.fromkeys(row[role] for role in players)]
    run = Run(study.folder / RUNS / folder_name(names, team["label"], key))
    if not run.manifest:
        run.begin({"key": key, **description}, invocation)
    run.add(records)
    played = {each.id for each in records}
    ids = [id for id in study.manifest["in_suite_order"] if id in played]
    result = run.folder / "result.json"
    if not result.exists() or json.loads(result.read_bytes())["episodes"] != ids:
        facts = {"n": len(ids), "among": invocation["limit"], "episodes": ids}
        run.write_result({"run": str(run.folder), **row, **facts, "metrics": {}, "scores": {}})
    return FinishedRun(run.folder)


def _score(study: Study, runs: Sequence[FinishedRun], spec: Spec, judged: bool) -> list[IsqaError]:
    from ..runner.devices import choose_device

    data = data_around(runs[0], spec.data)
    samples = {each.id: each for each in data.samples}
    metrics, fallbacks = _metrics(study, runs[0], spec, judged)
    scorer = Scorer(metrics, fallbacks, data, str(choose_device(spec.device)))
    for run in runs:
        data.samples = [samples[id] for id in run.ids]
        add_scores(run, scorer, quietly=True)
        load_run(run.folder).picture().save(Path(run.folder, "games.png"))
    return scorer.failures


def _metrics(
    study: Study, run: FinishedRun, spec: Spec, judged: bool
) -> tuple[list[Choice], dict[str, Choice]]:
    """And their fallbacks."""
    suite, settings = DATASETS.component(run.data["suite"]), Settings(spec.settings)
    if not judged:
        spec = replace(spec, metrics=suite.defaults.get("metrics") or ["accuracy"])
    elif not spec.metrics and task_named(study.terms["task"]).every_judge:
        spec = replace(spec, metrics=[e for e in METRICS.names() if e.endswith(JUDGE_SUFFIX)])
    other = other_game(run.game, "running")
    choose = other.referring_metrics if other else suite_metrics
    metrics, fallbacks = choose(spec, suite, settings)
    settings.refuse_leftovers()

    def whole(metric: Choice) -> Choice:
        """A study is small, and each of its ratings needs its distance."""
        reads_some = "subsample" in metric.params and "subsample" not in metric.overrides
        return metric.with_settings({"subsample": None}) if reads_some else metric

    return [*map(whole, metrics)], {name: whole(each) for name, each in fallbacks.items()}
