"""Carrying out a plan: identify each run, play and store what it lacks, and score it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from isqa_bench_registry.classes import target_of
from isqa_bench_registry.errors import InputError, IsqaError

from ..interfaces.game import AnyEpisode, AnyGame
from ..interfaces.suite import Dataset, Item
from ..store.run import RunFolder
from .baselines import FOLDER
from .devices import choose_device
from .language_models import declared_prices, session_of
from .loading import load_agent, restoring_train_modes
from .manifests import invocation_of, manifest_of, row_of
from .metrics import Metrics
from .options import Spec
from .plan import Plan
from .play import Cell, Executor, Play, Progress, preflight
from .reuse import Sweep
from .scoring import Scorer
from .suites import group_by_cluster
from .teams import Combination

_EXAMPLES = 4


@dataclass(frozen=True)
class Result:
    """A finished run.

    Attributes:
        row: Its row of results, as `--json` prints it.
        examples: Loads a few episodes for its picture.
        grown: Whether this command played any of its episodes.
        baseline: The folder of the run to compare it with.
    """

    row: dict[str, Any]
    examples: Callable[[], list[AnyEpisode]]
    grown: bool
    baseline: Path | None = None


def run_benchmark(
    spec: Spec, plan: Plan, data: Dataset[Item], show: Progress
) -> tuple[list[Result], list[IsqaError]]:
    """Return the result of each distinct run that finished, and each distinct error."""
    outcomes, metric_failures = run_combinations(spec, plan, data, show)
    results = {}
    for combination in plan.combinations:
        if isinstance(result := outcomes[combination], Result):
            baseline = plan.baselines.get(combination)
            if baseline and isinstance(baseline_result := outcomes[baseline], Result):
                result = replace(result, baseline=Path(baseline_result.row["run"]))
            results[result.row["run"]] = result
    failures = {id(error): error for error in outcomes.values() if isinstance(error, IsqaError)}
    return list(results.values()), [*failures.values(), *metric_failures]


def run_combinations(
    spec: Spec, plan: Plan, data: Dataset[Item], show: Progress
) -> tuple[dict[Combination, Result | IsqaError], list[IsqaError]]:
    """Play and score a plan. Return each combination's result or error, and the metrics' errors.

    A baseline that was not requested is stored apart, and scored only by the ranking metric.
    """
    with session_of(spec):
        return _play_and_score(spec, plan, data, show)


def _play_and_score(
    spec: Spec, plan: Plan, data: Dataset[Item], show: Progress
) -> tuple[dict[Combination, Result | IsqaError], list[IsqaError]]:
    device = choose_device(None if spec.scheduler else spec.device)  # a cluster has its own
    requested = set(plan.combinations)
    manifests = {
        combination: manifest_of(spec, plan, data, combination)
        for combination in dict.fromkeys([*plan.combinations, *plan.baselines.values()])
    }
    scorer = Scorer(plan.metrics, plan.game, lambda: data, str(device), show)
    baseline_scorer = Scorer(_baseline_metrics(plan), plan.game, lambda: data, str(device), show)

    with _output_folder(spec.out), Sweep(spec, plan.suite.name, data) as sweep:
        cells = {}
        for combination, manifest in manifests.items():
            out = spec.out if combination in requested else spec.out / FOLDER
            cells[combination] = sweep.add(combination, manifest, out)
        with _load_agents(spec, sweep.unfinished, data, device) as play:
            sweep.play(play, invocation_of(spec, len(data.samples), device), show)

    outcomes: dict[Cell, Result | IsqaError] = {}
    for cell in sweep.cells:
        cell_scorer = scorer if cell.combination in requested else baseline_scorer
        outcomes[cell] = cell.failure or _score(cell, cell_scorer, spec, plan, data)
    return {combination: outcomes[cell] for combination, cell in cells.items()}, scorer.failures


def _baseline_metrics(plan: Plan) -> Metrics:
    if set(plan.baselines.values()) <= set(plan.combinations):
        return Metrics([])
    ranking = plan.game.ranking.metric
    return Metrics([metric for metric in plan.metrics.wanted if metric.name == ranking])


@contextmanager
def _output_folder(out: Path) -> Iterator[None]:
    """Make the folder, and remove it again if an agent refuses its input before any play."""
    existed = out.exists()
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {out}: cannot make this folder ({error.strerror}).") from error
    try:
        yield
    except InputError:
        if not existed and not any(out.iterdir()):
            out.rmdir()
        raise


def _load_agents(
    spec: Spec, cells: Sequence[Cell], data: Dataset[Item], device: torch.device
) -> AbstractContextManager[Play]:
    """Return a context that loads the cells' agents, and yields the function that plays them."""
    if cells and (spec.workers or spec.scheduler):
        return _on_workers(spec, cells, data)
    return _in_this_process(spec, cells, data, device)


@contextmanager
def _in_this_process(
    spec: Spec, cells: Sequence[Cell], data: Dataset[Item], device: torch.device
) -> Iterator[Play]:
    with restoring_train_modes(
        choice for cell in cells for choice in cell.combination.agents.values()
    ):
        local = Executor(dict(enumerate(cell.combination for cell in cells)), device, spec.seed)
        for index, error in local.failures.items():
            cells[index].failure = error
        preflight(cells, {choice: member.player for choice, member in local.members.items()}, data)
        yield local.play_all
    local.members.clear()  # frees memory for the judges


@contextmanager
def _on_workers(spec: Spec, cells: Sequence[Cell], data: Dataset[Item]) -> Iterator[Play]:
    from .cluster import connect

    with connect(spec, [cell.combination for cell in cells]) as cluster:
        for index, error in cluster.failures.items():
            cells[index].failure = error
        # Only this process has the data, so an agent with `preflight` is loaded here too.
        agents = {
            choice: load_agent(choice, torch.device("cpu"))
            for choice in dict.fromkeys(cell.first_agent for cell in cells if not cell.failure)
            if hasattr(target_of(choice.component), "preflight")
        }
        preflight(cells, agents, data)
        agents.clear()
        yield cluster.play


def _score(cell: Cell, scorer: Scorer, spec: Spec, plan: Plan, data: Dataset[Item]) -> Result:
    """Score a cell's run, and store its result."""
    run, agents = cell.run, cell.combination.agents
    ids = [sample.id for sample in data.samples]
    row = {"run": str(run.folder), **row_of(spec, plan, data, cell.combination)}
    if facts := run.manifest.get("facts"):
        row["facts"] = facts
    run.note_prices(declared_prices(agents.values()))
    with restoring_train_modes(agents.values()):
        scores = scorer.score(run, ids, agents)
    stored = scorer.extend_to_stored(run, scores)
    run.merge_result({**row, "episodes": ids, "metrics": stored.metrics, "scores": stored.files})
    row["metrics"] = scores.metrics
    return Result(row, partial(_examples, plan.game, run, data), grown=bool(cell.missing))


def _examples(game: AnyGame, run: RunFolder, data: Dataset[Item]) -> list[AnyEpisode]:
    """Load the first episode of each of the first clusters, which are the same in every run."""
    ids = [cluster[0].id for cluster in group_by_cluster(data.samples)[:_EXAMPLES]]
    records = run.read_records(ids)
    return [game.decode(records[id], lambda: data) for id in ids]
