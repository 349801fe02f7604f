"""From a study's ledger to ordinary runs, scored like any agent's."""

from contextlib import suppress

from isqa_bench_registry.errors import InputError, IsqaError

from ..runner.spec import Spec
from ..store.finished import FinishedRun
from ..store.run import RunFolder
from .measuring import OUTGROWN, measure
from .seating import TeamGames, machines_games, peoples_games
from .study import Study
from .task import Collected
from .tasks import task_named


def collect(study: Study, spec: Spec, judged: bool) -> tuple[Collected, list[IsqaError]]:
    """The runs with all that is in the ledger, and the errors of broken metrics.

    The spec says what to measure, and with what. Unless `judged`, the metrics are the suite's own
    and those that the runs already have, and runs that are up to date are only read.
    """
    answers = study.ledger.answers()
    found = Collected(study, answers, {}, {})
    for games, own in peoples_games(study, answers):
        run = _grown(study, games)
        found.people.update({(each.party, each.place): run for each in own})
    for place, games in machines_games(study, answers).items():
        found.machine[place] = _grown(study, games)
    if not answers:
        return found, []
    task = task_named(study.terms["task"])
    failures = measure(runs_of(found), spec, judged, task.every_judge)
    task.add_metrics(found)
    return found, failures


def runs_of(found: Collected) -> list[FinishedRun]:
    return [*dict.fromkeys([*found.people.values(), *found.machine.values()])]


def _grown(study: Study, games: TeamGames) -> FinishedRun:
    """The run with all these games. If it gains any, its metrics are marked as out of date."""
    ids, run = [each.id for each in games.records], RunFolder(games.folder)
    before = run.read_result()
    if before and "among" not in before:
        raise InputError(f"{run.folder} is a run of your own, so it is not replaced. Move it.")
    if before.get("episodes") == ids:
        with suppress(InputError):  # a part of it is lost, and is written again
            return FinishedRun(run.folder)
    invocation = study.manifest["invocation"]
    if not run.manifest:
        run.begin(games.description, invocation)
    run.add(games.records)
    scores = before.get("scores", {})
    run.write_result(
        {
            "run": str(run.folder),
            **games.row,
            **{"n": len(ids), "among": invocation["limit"], "episodes": ids},
            "metrics": {
                name: {"value": None, "reason": OUTGROWN}
                for name, file in scores.items()
                if run.read_scores(file)[1]
            },
            "scores": scores,
        }
    )
    return FinishedRun(run.folder)
