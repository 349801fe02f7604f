"""One training, from its config to its exported model."""

import json
import logging
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict, MMLogger
from mmengine.dist import get_world_size, is_main_process

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import loaded_plugins
from isqa_bench_registry.photos import pack_fingerprints
from isqa_bench_registry.registries import RECIPES

from ..interfaces.seeds import derive_seed
from ..runner.devices import has_fast_bfloat16, watching_memory
from ..runner.overlap import training_photos
from ..store.files import locking
from .blaming import blaming
from .checkpoints import FORMAT, Claim, checkpoints_in
from .config import default_config, is_description
from .engine import Report, fit, replay_first_step
from .export import model_files, round_for_export, settings_given
from .processes import failing_together, joining, share_of
from .provenance import Provenance
from .recipe import Recipe, Trained

__all__ = ["FORMAT", "Job", "train"]

log = logging.getLogger(__name__)

_IF_OUT_OF_MEMORY = "Checkpoints and cached files are kept. Use more GPUs, or a lower batch_size."


@dataclass(frozen=True, kw_only=True)
class Job:
    recipe: Component
    config: Mapping[str, Any]
    name: str
    out: Path
    seed: int
    data: Path | None
    device: str | None
    command: str
    prepare_only: bool = False
    resume: bool = False

    def stem(self, seat: str) -> str:
        """What the model of a team's seat is named."""
        return f"{self.name}-{seat}" if seat in self.recipe.defaults.get("seats", ()) else self.name


def train(job: Job, report: Report) -> tuple[list[Path], dict[str, float]] | None:
    """Train or resume, and return the presets' paths with the figures on dev data.

    Only the first of several processes returns them, and none does for `prepare_only`.
    """
    provenance = Provenance(job.recipe, job.config, job.data, job.resume)
    with joining(job.device) as device, provenance.training(), ExitStack() as held:
        held.enter_context(blaming(job.recipe, [*provenance.players.values()]))
        held.enter_context(watching_memory(_IF_OUT_OF_MEMORY))
        claim, leads = claim_of(job, provenance), is_main_process() and not job.prepare_only
        with failing_together():
            if leads:
                claim.check()
        recipe = build_recipe(job, claim, provenance, device)
        if job.prepare_only:
            return None
        must_replay = provenance.not_reusable() and not job.resume
        step = replay_first_step(recipe) if must_replay and checkpoints_in(claim.work_dir) else None
        with failing_together():
            if leads:
                held.enter_context(locking(claim.work_dir, timeout=0))
                if claim.check():  # again, with the data, and since another may have begun
                    if step:
                        claim.require_same_plugins(step)
                    log.info("Resuming from the last checkpoint in %s.", claim.work_dir)
                claim.begin()
        keep = claim.keep_first_step if leads and provenance.not_reusable() else None
        fit(recipe, claim.work_dir, report, keep)
        if not leads:
            return None
        with torch.no_grad():
            round_for_export(recipe)
            figures = recipe.evaluate()
        models = exported(job, recipe, claim, provenance, figures)
        paths = {"plugins": loaded_plugins(), **({"data": recipe.config.data} if job.data else {})}
        claim.save(models, json.dumps(paths))
        return [*models], figures


def claim_of(job: Job, provenance: Provenance) -> Claim:
    derived = RECIPES.get(job.recipe.name).derived(job.config)
    settings = {"recipe": job.recipe.name, **job.config, **derived, "seed": job.seed}
    stems = [*map(job.stem, job.recipe.defaults.get("seats", [""]))]
    settings.update(provenance.contents())
    return Claim(job.out, job.name, stems, settings, default_config(job.recipe), provenance)


def build_recipe(job: Job, claim: Claim, provenance: Provenance, device: torch.device) -> Recipe:
    """Build the recipe with its seeded initial weights, and tell the claim what data it read."""
    config = _local_config(job, claim.work_dir, device)
    MMLogger.get_current_instance().setLevel(logging.ERROR)  # or it lists every tensor it fills
    torch.manual_seed(derive_seed("init", job.seed))
    recipe: Recipe = RECIPES.get(job.recipe.name)(config)
    if job.data:
        read = recipe.training_data
        claim.data_digest = read.digest if read else provenance.folder_digest
    return recipe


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


def exported(
    job: Job, recipe: Recipe, claim: Claim, provenance: Provenance, figures: Mapping[str, float]
) -> dict[Path, tuple[bytes, str, str]]:
    """Return the weights, preset and card of each trained model, by the path of its preset."""
    config, processes = recipe.config, get_world_size()
    half = "float16" if config.float16 else "bfloat16" if config.bfloat16 else None
    devices = f"{processes} x " * (processes > 1) + recipe.device.type
    precision = f"mixed {half}" if half else "float32"
    facts = {
        "Command": f"`{job.command}`",
        "Training": f"{config.steps:,} steps, seed {job.seed}, {devices}, {precision}",
    }
    given = settings_given(job.config, default_config(job.recipe))
    given.pop("version", None)  # a model that is trained again gets a name of its own
    given = {key: value for key, value in given.items() if not is_description(key)}
    training = {"set": given, "data": bool(job.data)}
    origin = {
        "recipe": job.recipe.name,
        "family": claim.family,
        "seed": job.seed,
        "training": training,
    }
    described, models = recipe.describe(), {}
    for seat, trained in ({"": described} if isinstance(described, Trained) else described).items():
        preset = job.out / f"{job.stem(seat)}.json"
        # A model that starts from trained weights has seen their photos too.
        starts = filter(None, map(provenance.players.get, (trained.kind, "start")))
        photos = training_photos(starts)
        photos = photos.union(recipe.training_data.photos if recipe.training_data else ())
        recorded = {**origin, "photos": pack_fingerprints(photos) or None}
        models[preset] = model_files(recipe, trained, recorded, preset, facts, figures)
    return models
