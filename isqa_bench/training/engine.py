"""The training loop: a recipe's steps, run by mmengine's Runner."""

import logging
import math
import random
import uuid
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import numpy as np
import torch
from mmengine import ConfigDict
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from isqa_bench_registry.errors import InputError, IsqaError, unknown

from ..compat.opencv import tolerate_missing_opencv
from ..interfaces.seeds import derive_seed
from ..runner.loading import tensors_digest
from ..store.files import writing
from .agents import trial_step
from .checkpoints import FirstStep, checkpoints_in
from .processes import SharedBatchNorm, has_batch_norm
from .recipe import Recipe
from .tracking import CurveHook, tracker_backends

tolerate_missing_opencv()

from mmengine.dist import get_rank, is_distributed  # noqa: E402
from mmengine.hooks import Hook  # noqa: E402
from mmengine.model import BaseModel, MMDistributedDataParallel  # noqa: E402
from mmengine.runner import Runner  # noqa: E402

log = logging.getLogger(__name__)

Report = Callable[[int, Mapping[str, float]], None]  # Called after each step, with its losses.

_OPTIMIZER_DEFAULTS: dict[str, dict[str, float]] = {
    "AdamW": {},
    "Adam": {},
    "SGD": {"momentum": 0.9},
}
_RECORDED_GRADIENTS = 256  # The entries of the first gradient to keep, spread over the network.


def fit(
    recipe: Recipe,
    work_dir: Path,
    report: Report,
    finish: Callable[[], Mapping[str, float]],
    trackers: Sequence[str] = (),
    save_first_step: Callable[[FirstStep], None] | None = None,
) -> Mapping[str, float]:
    """Train `recipe.network`, resuming from the last intact checkpoint in `work_dir` if any.

    The main process then calls `finish`, and returns the dev scores that it gives.
    """
    config = recipe.config
    checkpoints = [path for path in checkpoints_in(work_dir) if _is_intact(path)]
    curve = CurveHook(recipe, work_dir, finish)
    hooks: list[Hook] = [curve, _ForgetHook(recipe), _ReportHook(report)]
    if save_first_step and not checkpoints:
        hooks.append(_FirstStepHook(recipe, save_first_step))
    runner = _Runner(
        model=_Model(recipe),
        work_dir=str(work_dir),
        # Without this, two trainings that start in one second share a logger and its folder.
        experiment_name=uuid.uuid4().hex,
        train_dataloader=DataLoader(
            _StepNumbers(config.steps), batch_size=None, collate_fn=lambda step: {"step": step}
        ),
        train_cfg={"by_epoch": False, "max_iters": config.steps},
        optim_wrapper=optim_wrapper(config),
        param_scheduler=_lr_schedule(config),
        launcher="pytorch" if is_distributed() else "none",
        default_hooks={
            "checkpoint": {
                "type": "CheckpointHook",
                "by_epoch": False,
                "interval": config.checkpoint_every,
                "max_keep_ckpts": 2,
            },
            "logger": None,  # `CurveHook` logs each value to the trackers.
            "sampler_seed": None,
        },
        custom_hooks=hooks,
        visualizer={"type": "Visualizer", "vis_backends": tracker_backends(trackers)},
        log_level="ERROR",
        env_cfg={"mp_cfg": {"mp_start_method": "spawn"}},
        randomness={"seed": derive_seed("runner", config.seed)},
        load_from=str(checkpoints[-1]) if checkpoints else None,
        resume=bool(checkpoints),
    )
    try:
        runner.train()
    finally:  # mmengine keeps its latest logger for the process, and would go on writing its file.
        runner.visualizer.close()
        for handler in list(runner.logger.handlers):
            if isinstance(handler, logging.FileHandler):
                runner.logger.removeHandler(handler)
                handler.close()
    return curve.metrics


def replay_first_step(recipe: Recipe) -> FirstStep:
    """Compute the first step's losses and gradient again, and leave the network as it was."""
    model = _Model(recipe).to(recipe.device)
    recorder = _StepRecorder(recipe)
    with trial_step(model):
        losses = model(0)
        torch.autograd.backward([loss.mean() for loss in losses.values() if loss.requires_grad])
    return recorder.finish(losses)


def optim_wrapper(config: ConfigDict) -> dict[str, object]:
    """Return mmengine's config for the optimiser, gradient clipping and mixed precision."""
    if config.optimizer not in _OPTIMIZER_DEFAULTS:
        raise unknown("optimizer", str(config.optimizer), _OPTIMIZER_DEFAULTS)
    optimizer = {"type": config.optimizer, "lr": config.lr, "weight_decay": config.weight_decay}
    optimizer.update(_OPTIMIZER_DEFAULTS[config.optimizer], **config.get("optimizer_options", {}))
    wrapper: dict[str, object] = {
        "optimizer": optimizer,
        "clip_grad": {"max_norm": config.clip_grad},
    }
    # AmpOptimWrapper refuses a CPU, where bfloat16 works without it.
    if config.device.startswith("cuda") and (config.float16 or config.bfloat16):
        wrapper.update(type="AmpOptimWrapper", dtype="float16" if config.float16 else "bfloat16")
    return wrapper


def _lr_schedule(config: ConfigDict) -> list[dict[str, object]]:
    """Return a linear warm-up, followed by a cosine decay or else by the factors in `lr_steps`."""
    warmup = max(2, math.ceil(config.warmup * config.steps))
    stages: list[dict[str, object]] = []
    if config.warmup or config.lr_steps is None:
        stages.append({"type": "LinearLR", "start_factor": 0.02, "end": warmup})
    if config.lr_steps is not None:
        stages += _stepwise_stages(config.lr_steps, config.steps)
    elif config.steps > warmup:
        stages.append({"type": "CosineAnnealingLR", "begin": warmup, "end": config.steps})
    return [{**stage, "by_epoch": False} for stage in stages]


def _stepwise_stages(pairs: Sequence[tuple[float, float]], steps: int) -> list[dict[str, object]]:
    stages: list[dict[str, object]] = []
    previous = 1.0
    try:
        for share, factor in pairs:
            milestone, gamma = round(share * steps), factor / previous
            stages.append({"type": "MultiStepLR", "milestones": [milestone], "gamma": gamma})
            previous = factor
    except (TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError("lr_steps is a list of (share of the steps, factor of lr).") from error
    return stages


def _is_intact(checkpoint: Path) -> bool:
    """Verify the CRCs, which torch does not. A kill or a full disk can truncate a checkpoint."""
    with suppress(Exception), zipfile.ZipFile(checkpoint) as archive:
        if archive.testzip() is None:
            return True
    log.warning("%s is damaged. Its steps will be trained again.", checkpoint)
    return False


class _StepNumbers(Dataset[int]):
    """The Runner's dataset. A recipe makes its own batches, so skipping finished steps is free."""

    metainfo: dict[str, str] = {}

    def __init__(self, count: int) -> None:
        self.count = count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> int:
        return index


class _Model(BaseModel):
    """A recipe in the form of an mmengine model, whose input is the step number."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.network = recipe.network
        shares_norms = is_distributed() and has_batch_norm(self.network)
        self._step_context = SharedBatchNorm(self.network).step if shares_norms else nullcontext

    def init_weights(self) -> None:
        """Do nothing: the recipe has initialised its network, perhaps from trained weights."""

    def forward(self, step: int, mode: str = "loss") -> dict[str, Tensor]:
        config = self.recipe.config
        seed = derive_seed("train", config.seed, step, get_rank())
        torch.manual_seed(seed)
        self.recipe.step, self.recipe.logged = step, {}
        # mmengine would autocast the whole step. A recipe chooses the parts where that is safe.
        with torch.autocast(self.recipe.device.type, enabled=False), self._step_context():
            losses = self.recipe.losses(random.Random(seed), step / config.steps)
        if not any(loss.requires_grad for loss in losses.values()):
            raise IsqaError(
                "no gradient reaches the network from its losses: its moves must be made of "
                "differentiable torch operations, such as kit.select_pixels."
            )
        for name, loss in losses.items():
            if not loss.isfinite().all():
                raise IsqaError(f"the {name} loss is {loss.item()} at step {step}: lower lr.")
        # mmengine sums the values whose names have "loss" in them, and only logs the others.
        logged = {name: torch.tensor(value) for name, value in self.recipe.logged.items()}
        return {**{f"loss_{name}": loss for name, loss in losses.items()}, **logged}


class _Runner(Runner):
    def wrap_model(self, model_wrapper_cfg: object, model: _Model) -> nn.Module:
        """Use the chosen device. The stock Runner takes any accelerator, Apple's included."""
        model.to(model.recipe.device)
        if not self.distributed:
            return model
        # Which parameters get a gradient depends on the batch, and for a sender on `a`.
        return MMDistributedDataParallel(model, find_unused_parameters=True)

    def resume(self, filename: str, **options: object) -> None:
        super().resume(filename, map_location="cpu", **options)

    def save_checkpoint(self, out_dir: str, filename: str, *args: object, **kwargs: object) -> None:
        with writing(Path(out_dir, filename)):
            super().save_checkpoint(out_dir, filename, *args, **kwargs)

    def _log_env(self, env_cfg: object) -> None:
        """Skip the survey of compilers and libraries."""


class _ForgetHook(Hook):
    """Clears the optimiser's state of the weights that a recipe has initialised again."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: object) -> None:
        for weight in self._recipe.before_step(batch_idx):
            runner.optim_wrapper.optimizer.state.pop(weight, None)


class _ReportHook(Hook):
    """Reports each step's losses, and keeps mmengine's log history out of checkpoints."""

    priority = "LOWEST"

    def __init__(self, report: Report) -> None:
        self.report = report

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: object, outputs: Mapping[str, Tensor]
    ) -> None:
        if runner.rank == 0:
            self.report(batch_idx + 1, {name: value.item() for name, value in outputs.items()})

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, object]) -> None:
        """Keep only tensors and plain values, which torch loads without running pickled code."""
        checkpoint["message_hub"] = {"log_scalars": {}, "runtime_info": {}, "resumed_keys": {}}


class _FirstStepHook(Hook):
    """Saves a record of the first step."""

    priority = "HIGH"  # It must run before any checkpoint is written.

    def __init__(self, recipe: Recipe, save: Callable[[FirstStep], None]) -> None:
        self._recorder, self._save = _StepRecorder(recipe), save

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: object, outputs: Mapping[str, Tensor]
    ) -> None:
        if batch_idx == 0:
            self._save(self._recorder.finish(outputs))


class _StepRecorder:
    """Samples the gradients of a recipe's next backward pass, without changing them."""

    def __init__(self, recipe: Recipe) -> None:
        self._tensors = tensors_digest(recipe)
        trainable = [weight for weight in recipe.network.parameters() if weight.requires_grad]
        self._stride = max(1, sum(weight.numel() for weight in trainable) // _RECORDED_GRADIENTS)
        self._samples: dict[int, list[float]] = {}
        self._hooks = [
            weight.register_hook(partial(self._sample, index))
            for index, weight in enumerate(trainable)
        ]

    def _sample(self, index: int, gradient: Tensor) -> None:
        self._samples[index] = gradient.to_dense().flatten()[:: self._stride].tolist()

    def finish(self, losses: Mapping[str, Tensor]) -> FirstStep:
        """Return the record. The gradient is normalised, since mixed precision may scale it."""
        for hook in self._hooks:
            hook.remove()
        entries = [entry for _, sample in sorted(self._samples.items()) for entry in sample]
        gradient = np.array(entries or [0])
        means = {name: loss.mean().item() for name, loss in losses.items() if "loss_" in name}
        return FirstStep(self._tensors, means, (gradient / (abs(gradient).mean() or 1)).tolist())
