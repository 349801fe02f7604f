"""One command's work, in order: plan, play, store, score."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from isqa_bench_registry.classes import target_of
from isqa_bench_registry.errors import InputError, IsqaError

from ..interfaces.dataset import Dataset
from ..interfaces.game import AnyGame, Played
from ..interfaces.suite import unit_of
from ..store.run import RunFolder
from .baselines import FOLDER
from .combination import Combination
from .devices import choose_device
from .loading import keeping_modes, load_player
from .manifests import invocation_of, manifest_of, row_of
from .metrics import Metrics
from .plan import Plan
from .reuse import Sweep
from .scoring import Scorer
from .spec import Spec
from .stage import Stage
from .sweep import Cell, Play, Progress, preflight

_EXAMPLES = 4


@dataclass(frozen=True)
class Result:
    """A finished run: its row of the JSON, what loads its first games, and whether it grew.

    `baseline` is the folder of the run to set it against.
    """

    row: dict[str, Any]
    examples: Callable[[], list[Played]]
    grown: bool
    baseline: Path | None = None


def run_benchmark(
    spec: Spec, plan: Plan, data: Dataset[Any], show: Progress
) -> tuple[list[Result], list[IsqaError]]:
    """The results of the combinations that finished, and the errors of what did not."""
    by_combination, broken = settle(spec, plan, data, show)
    results = {}
    for each in plan.combinations:
        if isinstance(end := by_combination[each], Result):
            other = by_combination[plan.baselines[each]] if each in plan.baselines else None
            if isinstance(other, Result):
                end = replace(end, baseline=Path(other.row["run"]))
            results[end.row["run"]] = end
    failures = {id(each): each for each in by_combination.values() if isinstance(each, IsqaError)}
    return [*results.values()], [*failures.values(), *broken]


def settle(
    spec: Spec, plan: Plan, data: Dataset[Any], show: Progress
) -> tuple[dict[Combination, Result | IsqaError], list[IsqaError]]:
    """Return how each combination ended, and the errors of broken metrics."""
    device = choose_device(None if spec.scheduler else spec.device)  # a cluster has its own
    asked = dict.fromkeys(plan.combinations)
    every = [*asked, *(each for each in plan.baselines.values() if each not in asked)]
    manifests = {each: manifest_of(spec, plan, data, each) for each in every}
    ranked_by = [each for each in plan.metrics.wanted if each.name == plan.game.ranking.metric]
    in_full, briefly = (
        Scorer(metrics, plan.game, lambda: data, str(device), show)
        for metrics in (plan.metrics, Metrics(ranked_by * (len(every) > len(asked))))
    )
    with _output_folder(spec.out), Sweep(spec, plan.suite.name, data) as sweep:
        cells = {
            each: sweep.add(each, manifest, spec.out if each in asked else spec.out / FOLDER)
            for each, manifest in manifests.items()
        }
        with _seated(spec, sweep.unfinished, data, device) as play:
            sweep.play(play, invocation_of(spec, len(data.samples), device), show)

    ends: dict[Cell, Result | IsqaError] = {}
    order = [sample.id for sample in data.samples]
    for cell in sweep.cells:
        if cell.failure:
            ends[cell] = cell.failure
            continue
        row = {"run": str(cell.run.folder), **row_of(spec, plan, data, cell.combination)}
        if facts := cell.run.manifest.get("facts"):
            row["facts"] = facts
        scorer = in_full if cell.combination in asked else briefly
        with keeping_modes(cell.combination.players.values()):
            scores = scorer.score(cell.run, order, cell.combination.players)
        cell.run.gain({**row, "episodes": order, **scorer.covering(cell.run, scores)})
        row["metrics"] = scores.metrics
        ends[cell] = Result(row, partial(_examples, plan.game, cell.run, data), bool(cell.missing))
    return {each: ends[cell] for each, cell in cells.items()}, in_full.failures


@contextmanager
def _seated(
    spec: Spec, cells: Sequence[Cell], data: Dataset[Any], device: torch.device
) -> Iterator[Play]:
    """Loads the cells' players, here or on workers, and yields what plays them."""
    combinations = [cell.combination for cell in cells]
    choices = dict.fromkeys(choice for each in combinations for choice in each.players.values())
    if cells and (spec.workers or spec.scheduler):
        from .cluster import joining

        with joining(spec, combinations) as cluster:
            for place, error in cluster.failures.items():
                cells[place].failure = error
            leads = dict.fromkeys(cell.lead for cell in cells if not cell.failure)
            asking = (each for each in leads if hasattr(target_of(each.component), "preflight"))
            preflight(
                cells, {each: load_player(each, torch.device("cpu")) for each in asking}, data
            )
            yield cluster.play
        return
    with keeping_modes(choices):
        stage = Stage(dict(enumerate(combinations)), device, spec.seed)
        for place, error in stage.failures.items():
            cells[place].failure = error
        preflight(cells, {choice: each.player for choice, each in stage.members.items()}, data)
        yield stage.play_all
    stage.members.clear()  # makes room for the judges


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


def _examples(game: AnyGame, run: RunFolder, data: Dataset[Any]) -> list[Played]:
    """The first item of each of the first units: the same games in every run."""
    firsts: dict[str, str] = {}
    for sample in data.samples:
        if len(firsts) < _EXAMPLES:
            firsts.setdefault(unit_of(sample), sample.id)
    found = {record.id: record for chunk in run.records(firsts.values()) for record in chunk}
    return [game.decode(found[id], lambda: data) for id in firsts.values()]
