"""One training, from its config to its exported model."""

import json
import logging
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict, MMLogger
from mmengine.dist import get_world_size, is_main_process

from isqa_bench_registry.classes import root_module
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.registries import RECIPES

from ..games.seeds import derive_seed
from ..kit.recipe import Recipe
from ..runner.devices import has_fast_bfloat16, watching_memory
from ..runner.keys import by_content, make_key
from ..runner.loading import blaming
from ..runner.sources import source_digest
from ..store.files import locking, write_json
from .config import default_config, used_components
from .engine import Report, fit
from .export import export, round_for_export
from .processes import failing_together, joining, share_of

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
    prepare_only: bool = False


def train(job: Job, report: Report) -> tuple[Path, dict[str, float]] | None:
    """Train or resume, and return the preset's path with the figures on dev data.

    Only the first of several processes returns them, and none does for `prepare_only`.
    """
    work_dir = job.out / "checkpoints" / job.name
    declared = RECIPES.component(job.recipe)
    used = used_components(declared, job.config)
    trainee = used.get(declared.defaults.get("trains", ""))
    with joining(job.device) as device, ExitStack() as held:
        config = _local_config(job, work_dir, device)
        with failing_together():
            if is_main_process() and not job.prepare_only:
                held.enter_context(locking(work_dir, timeout=0))
                settings = _settings(job, declared, _contents(used, trainee, job.config))
                _claim(work_dir, settings, default_config(declared))
        MMLogger.get_current_instance().setLevel(logging.ERROR)  # or it lists every tensor it fills
        torch.manual_seed(derive_seed("init", job.seed))
        advice = "Checkpoints and cached files are kept. Use more GPUs, or a lower batch_size."
        with blaming(trainee) if trainee else nullcontext(), watching_memory(advice):
            recipe = RECIPES.get(job.recipe)(config)
            if job.prepare_only:
                return None
            fit(recipe, work_dir, report)
            if not is_main_process():
                return None
            with torch.no_grad():
                round_for_export(recipe)
                figures = recipe.evaluate()
        return _save(job, recipe, settings, figures), figures


def _local_config(job: Job, work_dir: Path, device: torch.device) -> ConfigDict:
    """With all that may differ when a training resumes on another machine."""
    config = ConfigDict(job.config, seed=job.seed, data=job.data and str(job.data.resolve()))
    config.update(device=str(device), work_dir=str(work_dir), cache_dir=str(job.out / "cache"))
    if config.float16 and device.type != "cuda":
        raise InputError("float16=true needs CUDA, where its loss can be scaled.")
    if config.bfloat16 == "auto":
        config.bfloat16 = has_fast_bfloat16(device)
    if "batch_size" in config:
        config.batch_size = share_of(config.batch_size)
    return config


def _settings(job: Job, declared: Component, contents: Mapping[str, Any]) -> dict[str, Any]:
    settings = {"recipe": job.recipe, **job.config, "seed": job.seed, **contents}
    # By content alone, so that the folder may move.
    settings["data"] = job.data and by_content(job.data.resolve())["sha256"]
    if root_module(declared) != _BUILT_IN:  # whose checkpoints must outlive an upgrade
        settings["recipe's source code"] = source_digest(declared)
    return settings


def _save(job: Job, recipe: Recipe, settings: Mapping[str, Any], figures: dict[str, float]) -> Path:
    config, processes = recipe.config, get_world_size()
    half = "float16" if config.float16 else "bfloat16" if config.bfloat16 else None
    devices = f"{processes} x " * (processes > 1) + recipe.device.type
    precision = f"mixed {half}" if half else "float32"
    facts = {
        "Command": f"`{job.command}`",
        "Training": f"{config.steps:,} steps, seed {job.seed}, {devices}, {precision}",
    }
    preset = job.out / f"{job.name}.json"
    family = make_key({key: value for key, value in settings.items() if key != "seed"})[:16]
    origin = {"recipe": job.recipe, "family": family, "seed": job.seed}
    export(recipe, origin, preset, facts, figures)
    return preset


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


def _claim(work_dir: Path, settings: dict[str, Any], defaults: Mapping[str, Any]) -> None:
    """Never resume checkpoints that other settings made. A key that they lack had its default."""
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
        earlier = {**json.loads(json.dumps(defaults)), **earlier}
        changed = [key for key in {**earlier, **settings} if earlier.get(key) != settings.get(key)]
        if changed:
            raise InputError(
                f"{work_dir} holds a training with another {', '.join(changed)}. "
                "Give another --name, or delete that folder."
            )
        log.info("Resuming from the last checkpoint in %s.", work_dir)
    write_json(record, settings)
