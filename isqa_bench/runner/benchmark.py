"""One command's work, in order: plan, play, store, score."""

import logging
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from isqa_bench_registry.errors import InputError, IsqaError
from isqa_bench_registry.registries import target_of

from ..games.isqa.episode import Episode
from ..store.run import Run
from .combination import Combination
from .data import Data
from .devices import choose_device
from .keys import describe_run, make_key
from .loading import keeping_modes, load_player
from .plan import Plan
from .scoring import Scorer
from .spec import Spec
from .stage import Outcome, Stage, Work
from .sweep import Cell, Progress, missing_work, preflight, store

log = logging.getLogger(__name__)

_LIBRARIES = "isqa-bench torch numpy pillow mmengine mmdet open_clip_torch transformers".split()
_EXAMPLES = 4


@dataclass(frozen=True)
class Result:
    """A finished run: its row of the JSON output, its first few games, and whether it has grown."""

    row: dict[str, Any]
    examples: list[Episode]
    grown: bool


def run_benchmark(
    spec: Spec, plan: Plan, data: Data, show: Progress
) -> tuple[list[Result], list[IsqaError]]:
    """The results of the combinations that finished, and the errors of what did not."""
    device = choose_device(None if spec.scheduler else spec.device)  # a cluster has its own
    played = {"digest": data.suite.digest, "split": _split(spec, data), "seed": spec.seed}
    descriptions = {
        combination: describe_run(combination, plan.suite, played, spec.seed)
        for combination in plan.combinations
    }
    scorer = Scorer(plan.metrics, plan.fallbacks, data, str(device))
    _make_folder(spec.out)
    ids = {sample.id for sample in data.samples}
    by_key: dict[str, Cell] = {}
    for combination, description in descriptions.items():
        key = make_key(description)
        run = Run(spec.out / _folder_name(plan.suite.name, combination, key))
        by_key.setdefault(key, Cell(combination, run, ids - run.played()))
    cells = list(by_key.values())

    if reused := sum(len(ids) - len(cell.missing) for cell in cells):
        log.info("Reusing %d stored episodes from %s.", reused, spec.out)
    unfinished = [cell for cell in cells if cell.missing]
    invocation = _invocation(spec, len(ids), device)
    with _seated(spec, unfinished, data, device) as play:
        for key, cell in by_key.items():
            if not cell.failure and (cell.missing or not cell.run.manifest):
                cell.run.begin({"key": key, **descriptions[cell.combination]}, invocation)
        if unfinished:
            store(
                unfinished,
                play(missing_work(unfinished, data, spec.batch_size)),
                spec.batch_size,
                show,
            )

    results, order = [], [sample.id for sample in data.samples]
    for done, cell in enumerate(cells):
        show("Scoring", done, len(cells))
        if not cell.failure:
            row = {**_row(spec, plan, cell, data), "metrics": scorer.score(cell.run)}
            cell.run.write_result({**row, "episodes": order, "scores": scorer.files()})
            results.append(Result(row, _examples(cell.run, data), bool(cell.missing)))
    return results, [cell.failure for cell in cells if cell.failure] + scorer.failures


@contextmanager
def _seated(
    spec: Spec, cells: Sequence[Cell], data: Data, device: torch.device
) -> Iterator[Callable[[Iterator[Work]], Iterator[Outcome]]]:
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
        preflight(cells, stage.players, data)
        yield lambda works: chain.from_iterable(map(stage.play, works))
    stage.players.clear()  # makes room for the judges


def _make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {out}: cannot make this folder ({error.strerror}).") from error


def _folder_name(suite: str, combination: Combination, key: str) -> str:
    """Parameters count only through the key, so the name is valid on every file system."""
    names = [choice.name[:24] for choice in combination.players.values()]
    return "_".join([suite[:24], *names, *combination.label, key[:12]])


def _invocation(spec: Spec, limit: int, device: torch.device) -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return {
        "command": spec.command,
        "data": spec.data and str(spec.data.resolve()),
        "limit": limit,
        "batch_size": spec.batch_size,
        "device": f"{spec.device or 'that'} of each worker" if spec.scheduler else str(device),
        "threads": torch.get_num_threads(),
        **({"workers": spec.workers} if spec.workers else {}),
        "versions": versions,
    }


def _split(spec: Spec, data: Data) -> str | None:
    return getattr(data.suite, "split", spec.split)


def _row(spec: Spec, plan: Plan, cell: Cell, data: Data) -> dict[str, Any]:
    combination = cell.combination
    return {
        "run": str(cell.run.folder),
        "suite": plan.suite.name,
        "split": _split(spec, data),
        **{role: choice.name for role, choice in combination.players.items()},
        **combination.columns,
        "n": len(data.samples),
        "game": combination.terms["game"],
        "params": combination.params,
        "oracle": combination.oracle,
        "marks": combination.marks,
    }


def _examples(run: Run, data: Data) -> list[Episode]:
    """The first question about each of the first images: the same games in every run."""
    firsts: dict[str, str] = {}
    for sample in data.samples:
        if len(firsts) < _EXAMPLES:
            firsts.setdefault(sample.image_id, sample.id)
    found = {record.id: record for chunk in run.records(firsts.values()) for record in chunk}
    return [data.episode(found[id]) for id in firsts.values()]
