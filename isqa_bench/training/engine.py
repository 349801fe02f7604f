"""A recipe's steps, run by mmengine's Runner."""

import logging
import random
import uuid
import zipfile
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from isqa_bench_registry.errors import IsqaError

from ..compat.opencv import tolerate_missing_opencv
from ..interfaces.seeds import derive_seed
from ..store.files import writing
from .checkpoints import checkpoints_in
from .first_step import FirstStep, StepRecorder
from .normalising import SharedNorms, has_batch_norm
from .optimising import optim_wrapper, schedule
from .recipe import Recipe

tolerate_missing_opencv()

from mmengine.dist import get_rank, is_distributed  # noqa: E402
from mmengine.hooks import Hook  # noqa: E402
from mmengine.model import BaseModel, MMDistributedDataParallel  # noqa: E402
from mmengine.runner import Runner  # noqa: E402

log = logging.getLogger(__name__)

Report = Callable[[int, Mapping[str, float]], None]


class _Steps(Dataset[int]):
    """Step numbers. Batches are made from them, so a resume skips the finished ones for free."""

    metainfo: dict[str, str] = {}

    def __init__(self, count: int) -> None:
        self.count = count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> int:
        return index


class _Model(BaseModel):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.network = recipe.network
        shares_norms = is_distributed() and has_batch_norm(self.network)
        self._one_step = SharedNorms(self.network).step if shares_norms else nullcontext

    def init_weights(self) -> None:
        """The recipe has initialised its network, perhaps from other weights."""

    def forward(self, step: int, mode: str = "loss") -> dict[str, torch.Tensor]:
        config = self.recipe.config
        seed = derive_seed("train", config.seed, step, get_rank())
        torch.manual_seed(seed)
        self.recipe.step = step
        # mmengine's wrapper would cast the whole step. A recipe says which parts can bear it.
        with torch.autocast(self.recipe.device.type, enabled=False), self._one_step():
            losses = self.recipe.losses(random.Random(seed), step / config.steps)
        if not any(loss.requires_grad for loss in losses.values()):
            raise IsqaError(
                "no gradient reaches the network from its losses: its moves must be made of "
                "differentiable torch operations, such as kit.select_pixels."
            )
        for name, loss in losses.items():
            if not loss.isfinite().all():
                raise IsqaError(f"the {name} loss is {loss.item()} at step {step}: lower lr.")
        return {f"loss_{name}": loss for name, loss in losses.items()}


class _Watch(Hook):
    priority = "LOWEST"

    def __init__(self, report: Report) -> None:
        self.report = report

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if runner.rank == 0:
            self.report(batch_idx + 1, {name: value.item() for name, value in outputs.items()})

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        """Keep to tensors and plain values, which torch loads without running pickled code."""
        checkpoint["message_hub"] = {"log_scalars": {}, "runtime_info": {}, "resumed_keys": {}}


class _KeepFirstStep(Hook):
    priority = "HIGH"  # before any checkpoint is written

    def __init__(self, recipe: Recipe, keep: Callable[[FirstStep], None]) -> None:
        self._recorder, self._keep = StepRecorder(recipe), keep

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if batch_idx == 0:
            self._keep(self._recorder.finish(outputs))


class _Runner(Runner):
    def wrap_model(self, model_wrapper_cfg: Any, model: _Model) -> Any:
        """Use the chosen device. The stock Runner takes any accelerator, Apple's included."""
        model.to(model.recipe.device)
        if not self.distributed:
            return model
        # Which parameters have a gradient depends on the batch, and for a sender on `a`.
        return MMDistributedDataParallel(model, find_unused_parameters=True)

    def resume(self, filename: str, **options: Any) -> None:
        super().resume(filename, map_location="cpu", **options)

    def save_checkpoint(self, out_dir: str, filename: str, *more: Any, **options: Any) -> None:
        with writing(Path(out_dir, filename)):
            super().save_checkpoint(out_dir, filename, *more, **options)

    def _log_env(self, env_cfg: Any) -> None:
        """Skip the survey of compilers and libraries."""


def replay_first_step(recipe: Recipe) -> FirstStep:
    """Compute the first step's losses and gradient again, and leave the network as it was."""
    model, recorder = _Model(recipe).to(recipe.device).train(), StepRecorder(recipe)
    buffers = [(each, each.clone()) for each in model.buffers()]
    losses = model(0)
    torch.autograd.backward([each.mean() for each in losses.values() if each.requires_grad])
    model.zero_grad()
    for buffer, before in buffers:
        buffer.detach().copy_(before)
    return recorder.finish(losses)


def fit(
    recipe: Recipe,
    work_dir: Path,
    report: Report,
    keep_first_step: Callable[[FirstStep], None] | None = None,
) -> None:
    """Train `recipe.network`, carrying on from the last checkpoint in `work_dir` if it has one."""
    config = recipe.config
    finished = [path for path in checkpoints_in(work_dir) if _is_whole(path)]
    hooks: list[Hook] = [_Watch(report)]
    if keep_first_step and not finished:
        hooks.append(_KeepFirstStep(recipe, keep_first_step))
    runner = _Runner(
        model=_Model(recipe),
        work_dir=str(work_dir),
        # Or two trainings within a second share one logger, and the first one's folder.
        experiment_name=uuid.uuid4().hex,
        train_dataloader=DataLoader(
            _Steps(config.steps), batch_size=None, collate_fn=lambda step: {"step": step}
        ),
        train_cfg={"by_epoch": False, "max_iters": config.steps},
        optim_wrapper=optim_wrapper(config),
        param_scheduler=schedule(config),
        launcher="pytorch" if is_distributed() else "none",
        default_hooks={
            "checkpoint": {
                "type": "CheckpointHook",
                "by_epoch": False,
                "interval": config.checkpoint_every,
                "max_keep_ckpts": 2,
            },
            "logger": {"type": "LoggerHook", "interval": 50, "log_metric_by_epoch": False},
            "sampler_seed": None,
        },
        custom_hooks=hooks,
        log_processor={"by_epoch": False, "window_size": 50},
        visualizer={"type": "Visualizer", "vis_backends": [{"type": "LocalVisBackend"}]},
        log_level="ERROR",
        env_cfg={"mp_cfg": {"mp_start_method": "spawn"}},
        randomness={"seed": derive_seed("runner", config.seed)},
        load_from=str(finished[-1]) if finished else None,
        resume=bool(finished),
    )
    try:
        runner.train()
    finally:  # mmengine keeps its latest logger for the process, and writes to that one's file
        for handler in [e for e in runner.logger.handlers if isinstance(e, logging.FileHandler)]:
            runner.logger.removeHandler(handler)
            handler.close()
    recipe.network.eval()


def _is_whole(checkpoint: Path) -> bool:
    """A kill or a full disk tears the one being written, and torch checks no CRC."""
    with suppress(Exception), zipfile.ZipFile(checkpoint) as archive:
        if archive.testzip() is None:
            return True
    log.warning("%s is damaged. Its steps will be trained again.", checkpoint)
    return False
