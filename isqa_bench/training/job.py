"""One training, from its config to its exported model."""

import json
import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict, MMLogger

from isqa_bench_registry.classes import root_module
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.registries import RECIPES

from ..games.seeds import derive_seed
from ..runner.devices import choose_device, has_fast_bfloat16
from ..runner.keys import by_content, make_key
from ..runner.loading import blaming
from ..runner.sources import source_digest
from ..store.files import locking, write_json
from .config import used_components
from .engine import Report, fit
from .export import export

log = logging.getLogger(__name__)

FORMAT = 1
_BUILT_IN = "isqa_bench_plugins"


@dataclass(frozen=True, kw_only=True)
class Job:
    recipe: str
    config: Mapping[str, Any]
    name: str
    out: Path
    seed: int
    data: Path | None
    device: str | None
    command: str


def train(job: Job, report: Report) -> tuple[Path, dict[str, float]]:
    """Train or resume, and return the preset's path with the figures on dev data."""
    work_dir = job.out / "checkpoints" / job.name
    with locking(work_dir, timeout=0):
        return _train(job, work_dir, report)


def _train(job: Job, work_dir: Path, report: Report) -> tuple[Path, dict[str, float]]:
    config = ConfigDict(job.config, seed=job.seed, data=job.data and str(job.data.resolve()))
    declared = RECIPES.component(job.recipe)
    used = used_components(declared, job.config)
    trainee = used.get(declared.defaults.get("trains", ""))
    settings = {"recipe": job.recipe, **config.to_dict(), **_contents(used, trainee, job.config)}
    if job.data:  # by content alone, so that the folder may move
        settings["data"] = by_content(config.data)["sha256"]
    if root_module(declared) != _BUILT_IN:  # whose checkpoints must outlive an upgrade
        settings["recipe's source code"] = source_digest(declared)
    _claim(work_dir, settings)
    device = choose_device(job.device)
    config.update(device=str(device), work_dir=str(work_dir))
    if config.bfloat16 == "auto":
        config.bfloat16 = has_fast_bfloat16(device)

    MMLogger.get_current_instance().setLevel(logging.ERROR)  # or it lists every tensor it fills
    torch.manual_seed(derive_seed("init", job.seed))
    with blaming(trainee) if trainee else nullcontext():
        recipe = RECIPES.get(job.recipe)(config)
        fit(recipe, work_dir, report)
        with torch.no_grad():
            figures = recipe.evaluate()
    precision = "mixed bfloat16" if config.bfloat16 else "float32"
    facts = {
        "Command": f"`{job.command}`",
        "Training": f"{config.steps:,} steps, seed {job.seed}, {device.type}, {precision}",
    }
    preset = job.out / f"{job.name}.json"
    family = make_key({key: value for key, value in settings.items() if key != "seed"})[:16]
    origin = {"recipe": job.recipe, "family": family, "seed": job.seed}
    export(recipe, origin, preset, facts, figures)
    return preset, figures


def _contents(
    used: Mapping[str, Component], trainee: Component | None, config: Mapping[str, Any]
) -> dict[str, Any]:
    """What the names and paths in a config stand for."""
    found: dict[str, Any] = {"source code": source_digest(trainee)} if trainee else {}
    for key, component in used.items():
        params = by_content(config.get(f"{key}_params", {}))
        found[f"{key}'s weights or files"] = [
            component.weights and component.weights.sha256,
            params,
        ]
    return found


def _claim(work_dir: Path, settings: dict[str, Any]) -> None:
    """Never resume checkpoints that other settings made."""
    record = work_dir / "settings.json"
    settings = {"format": FORMAT, **json.loads(json.dumps(settings))}
    if any(work_dir.glob("iter_*.pth")):
        try:
            earlier = json.loads(record.read_bytes())
            newer = earlier["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{record} cannot be read ({describe(error)}), so nothing says what made the "
                "checkpoints beside it. Give another --name, or delete that folder."
            ) from error
        if newer:
            raise InputError(f"{work_dir} has format {earlier['format']}: upgrade isqa-bench.")
        changed = [key for key in {**earlier, **settings} if earlier.get(key) != settings.get(key)]
        if changed:
            raise InputError(
                f"{work_dir} holds a training with another {', '.join(changed)}. "
                "Give another --name, or delete that folder."
            )
        log.info("Resuming from the last checkpoint in %s.", work_dir)
    write_json(record, settings)
