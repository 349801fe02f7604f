"""One training, from its config to its exported model."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict, MMLogger

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import RECIPES

from ..games.seeds import derive_seed
from ..runner.devices import choose_device, has_fast_bfloat16
from ..store.files import write_json
from .engine import Report, fit
from .export import export

log = logging.getLogger(__name__)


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
    config = ConfigDict(job.config, seed=job.seed, data=job.data and str(job.data.resolve()))
    _claim(work_dir, {"recipe": job.recipe, **config.to_dict()})
    device = choose_device(job.device)
    config.update(device=str(device), work_dir=str(work_dir))
    if config.bfloat16 == "auto":
        config.bfloat16 = has_fast_bfloat16(device)

    MMLogger.get_current_instance().setLevel(logging.ERROR)  # or it lists every tensor it fills
    torch.manual_seed(derive_seed("init", job.seed))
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
    export(recipe, job.recipe, preset, facts, figures)
    return preset, figures


def _claim(work_dir: Path, settings: dict[str, Any]) -> None:
    """Never resume checkpoints that other settings made."""
    record = work_dir / "settings.json"
    settings = json.loads(json.dumps(settings))
    if record.exists() and any(work_dir.glob("iter_*.pth")):
        earlier = json.loads(record.read_bytes())
        changed = [key for key in {**earlier, **settings} if earlier.get(key) != settings.get(key)]
        if changed:
            raise InputError(
                f"{work_dir} holds a training with another {', '.join(changed)}. "
                "Give another --name, or delete that folder."
            )
        log.info("Resuming from the last checkpoint in %s.", work_dir)
    write_json(record, settings)
