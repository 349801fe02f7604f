"""One training job, from its config to its exported models."""

import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict, MMLogger
from mmengine.dist import get_world_size, is_main_process

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import loaded_plugins
from isqa_bench_registry.presets import pack_fingerprints
from isqa_bench_registry.registries import RECIPES

from ..interfaces.blame import blaming, find_culprit
from ..interfaces.seeds import derive_seed
from ..runner.devices import has_fast_bfloat16, reporting_out_of_memory
from ..runner.teams import training_photos
from ..store.files import locking
from .checkpoints import CheckpointFolder, checkpoints_in
from .config import changed_settings, default_config, is_descriptive
from .engine import Report, fit, replay_first_step
from .export import ModelFiles, Origin, export_model, round_for_export
from .population import member_key, member_numbers
from .processes import failing_together, joining, local_batch_size
from .provenance import Provenance
from .recipe import Recipe, Trained
from .tracking import tracker_backends

log = logging.getLogger(__name__)

_IF_OUT_OF_MEMORY = "Checkpoints and cached files are kept. Use more GPUs, or a lower batch_size."


@dataclass(frozen=True, kw_only=True)
class Job:
    """A request to train: a recipe, its complete config, and the options of `isqa-bench train`."""

    recipe: Component
    config: Mapping[str, Any]
    name: str
    out: Path
    data: Path | None
    command: str
    seed: int = 0
    device: str | None = None
    prepare_only: bool = False
    resume: bool = False
    trackers: Sequence[str] = ()

    @property
    def seats(self) -> list[str]:
        """The names under which its models may be saved. A single model has the name ""."""
        if "seats" not in self.recipe.defaults:
            return [""]
        members = member_numbers(self.config.get("population", 1))
        return [member_key(seat, n) for n in members for seat in self.recipe.defaults["seats"]]

    @property
    def checkpoints(self) -> Path:
        """The folder of its checkpoints and its learning curve."""
        return self.out / "checkpoints" / self.name

    def preset_path(self, seat: str) -> Path:
        """Return the path of a seat's preset. Only a team's have the seat in their name."""
        is_team = seat and seat in self.seats
        return self.out / (f"{self.name}-{seat}.json" if is_team else f"{self.name}.json")


@dataclass(frozen=True)
class JobResult:
    """The presets that a job wrote, and its metrics on dev data."""

    presets: list[Path]
    metrics: Mapping[str, float]


def run_job(job: Job, report: Report) -> JobResult | None:
    """Train or resume, then export the models.

    Return None in every process but the main one, and for a job that only prepares caches.
    """
    tracker_backends(job.trackers)  # This refuses a missing tracker before any slow work.
    provenance = Provenance(job.recipe, job.config, job.data, job.resume)
    with (
        joining(job.device) as device,
        provenance.activate(),
        blaming(lambda error: find_culprit(error, provenance.agents.values(), job.recipe)),
        reporting_out_of_memory(_IF_OUT_OF_MEMORY),
        ExitStack() as lock,
    ):
        folder = checkpoint_folder(job, provenance)
        writes = is_main_process() and not job.prepare_only
        with failing_together():
            if writes:
                folder.can_resume()  # This refuses a mismatch before the slow work below.
        recipe = build_recipe(job, folder, provenance, device)
        if job.prepare_only:
            return None

        not_reusable = provenance.not_reusable()
        must_replay = not_reusable and not job.resume and checkpoints_in(folder.path)
        first_step = replay_first_step(recipe) if must_replay else None
        with failing_together():
            if writes:
                lock.enter_context(locking(folder.path, timeout=0))
                folder.begin(first_step)
        save_first_step = folder.save_first_step if writes and not_reusable else None
        finish = partial(_final_metrics, recipe)
        metrics = fit(recipe, folder.path, report, finish, job.trackers, save_first_step)
        return _save(job, recipe, folder, provenance, metrics) if writes else None


def checkpoint_folder(job: Job, provenance: Provenance) -> CheckpointFolder:
    """Return the job's checkpoint folder, with the settings that its checkpoints must match."""
    derived = RECIPES.get(job.recipe.name).derived(job.config)
    settings = {"recipe": job.recipe.name, **job.config, **derived, "seed": job.seed}
    del settings["eval_every"]  # It changes no weight.
    settings.update(provenance.config_hashes())
    presets = [job.preset_path(seat) for seat in job.seats]
    defaults = default_config(job.recipe)
    del defaults["eval_every"]
    return CheckpointFolder(job.out, job.name, presets, settings, defaults, provenance)


def build_recipe(
    job: Job, folder: CheckpointFolder, provenance: Provenance, device: torch.device
) -> Recipe:
    """Build the recipe with seeded initial weights, and tell the folder what data it read."""
    config = _local_config(job, folder.path, device)
    MMLogger.get_current_instance().setLevel(
        logging.ERROR
    )  # Or it lists each tensor that it fills.
    torch.manual_seed(derive_seed("init", job.seed))
    recipe: Recipe = RECIPES.get(job.recipe.name)(config)
    if job.data:
        declared = recipe.training_data
        folder.data_digest = declared.digest if declared else provenance.folder_digest
    return recipe


def export_models(
    job: Job, recipe: Recipe, family: str, provenance: Provenance, metrics: Mapping[str, float]
) -> dict[Path, ModelFiles]:
    """Return the files of each trained model, by the path of its preset."""
    changed = changed_settings(job.config, default_config(job.recipe))
    # The version is left out, since a model that is trained again gets a name of its own.
    settings = {
        key: value for key, value in changed.items() if key != "version" and not is_descriptive(key)
    }
    facts = {"Command": f"`{job.command}`", "Training": _training_summary(recipe, job.seed)}
    models = {}
    for seat, trained in trained_by_seat(recipe).items():
        # A model that starts from trained weights has seen their photos too.
        starts = filter(None, map(provenance.agents.get, (trained.kind, "start")))
        photos = training_photos(starts)
        if recipe.training_data:
            photos = photos.union(recipe.training_data.photos)
        origin = Origin(
            recipe=job.recipe.name,
            family=family,
            seed=job.seed,
            settings=settings,
            used_data=bool(job.data),
            photos=pack_fingerprints(photos) or None,
        )
        preset = job.preset_path(seat)
        models[preset] = export_model(recipe, trained, origin, preset, facts, metrics)
    return models


def trained_by_seat(recipe: Recipe) -> Mapping[str, Trained]:
    """Return the declaration of each model. A recipe that trains one model has the seat ""."""
    described = recipe.describe()
    return {"": described} if isinstance(described, Trained) else described


def _local_config(job: Job, work_dir: Path, device: torch.device) -> ConfigDict:
    """Return the job's config, plus the keys that may differ when it resumes on another machine."""
    config = ConfigDict(job.config, seed=job.seed, data=job.data and str(job.data.resolve()))
    config.update(device=str(device), work_dir=str(work_dir), cache_dir=str(job.out / "cache"))
    if config.float16 and device.type != "cuda":
        raise InputError("float16=true needs CUDA, where its loss can be scaled.")
    if config.bfloat16 == "auto":
        config.bfloat16 = has_fast_bfloat16(device)
    if "batch_size" in config:
        config.batch_size = local_batch_size(config.batch_size)
    return config


@torch.no_grad()
def _final_metrics(recipe: Recipe) -> Mapping[str, float]:
    """Evaluate the trained recipe, with its weights as they will be stored."""
    round_for_export(recipe)
    return recipe.evaluate()


def _save(
    job: Job,
    recipe: Recipe,
    folder: CheckpointFolder,
    provenance: Provenance,
    metrics: Mapping[str, float],
) -> JobResult:
    models = export_models(job, recipe, folder.family, provenance, metrics)
    paths = {"plugins": loaded_plugins(), **({"data": recipe.config.data} if job.data else {})}
    folder.save_models(models, json.dumps(paths))
    return JobResult(list(models), metrics)


def _training_summary(recipe: Recipe, seed: int) -> str:
    """Return a line for the model card, such as "500 steps, seed 0, 4 x cuda, float32"."""
    config, processes = recipe.config, get_world_size()
    devices = f"{processes} x {recipe.device.type}" if processes > 1 else recipe.device.type
    if config.float16:
        precision = "mixed float16"
    else:
        precision = "mixed bfloat16" if config.bfloat16 else "float32"
    return f"{config.steps:,} steps, seed {seed}, {devices}, {precision}"
