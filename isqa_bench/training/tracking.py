"""Watching a training: its learning curve, and the experiment trackers that mmengine supports."""

import re
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from isqa_bench_registry.errors import InputError, unknown

from ..compat.opencv import tolerate_missing_opencv
from ..reports.learning_curve import CurvePoint, curve_csv, curve_png
from ..store.files import write_atomically
from .agents import restoring_modes
from .recipe import Recipe

tolerate_missing_opencv()

from mmengine.hooks import Hook  # noqa: E402
from mmengine.registry import VISBACKENDS  # noqa: E402
from mmengine.runner import Runner  # noqa: E402

CURVE_CSV, CURVE_PNG = "curve.csv", "curve.png"

_POINTS = 100  # the most points of each training curve
_EVALUATIONS, _FEWEST_STEPS = 4, 50  # by default; evaluations are at least this many steps apart
_PACKAGES = ("aim", "clearml", "dvclive", "mlflow", "neptune", "tensorboard", "wandb")


def tracker_backends(names: Sequence[str]) -> list[dict[str, str]]:
    """Return mmengine's config for these trackers, or say what to install."""
    known = {name.removesuffix("VisBackend").lower(): name for name in VISBACKENDS.module_dict}
    for name in names:
        if name not in known:
            raise unknown("tracker", name, known.keys() - {"local"})
        if name in _PACKAGES and not find_spec(name):
            raise InputError(f"--tracker {name} needs its package: pip install {name}")
    return [{"type": known[name]} for name in dict.fromkeys(["local", *names])]


class CurveHook(Hook):
    """Records the losses, the recipe's logged values and the dev scores, and writes their curves.

    The history is kept in the checkpoints, so a training that resumes has one whole curve.
    `finish` is called after the last step, and returns the final dev scores.
    """

    priority = "NORMAL"  # A step is recorded before its checkpoint is written.

    def __init__(
        self, recipe: Recipe, folder: Path, finish: Callable[[], Mapping[str, float]]
    ) -> None:
        self._recipe, self._folder, self._finish = recipe, folder, finish
        self._steps = steps = recipe.config.steps
        self._interval = -(-steps // _POINTS)
        self._eval_every = recipe.config.eval_every
        if self._eval_every is None:
            self._eval_every = max(_FEWEST_STEPS, -(-steps // _EVALUATIONS))
        self._history: list[CurvePoint] = []
        self._pending: dict[str, list[float]] = {}
        self.metrics: Mapping[str, float] = {}

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: object, outputs: Mapping[str, Tensor]
    ) -> None:
        if runner.rank:
            return
        step = batch_idx + 1
        for name, value in outputs.items():
            self._pending.setdefault(name, []).append(value.item())
        if step % self._interval == 0 or step == self._steps:
            self._record(
                runner, step, {name: fmean(values) for name, values in self._pending.items()}
            )
            self._pending = {}
        if self._eval_every and step % self._eval_every == 0 and step < self._steps:
            with restoring_modes(self._recipe.network), torch.no_grad():
                self._recipe.network.eval()
                self._record(runner, step, self._recipe.evaluate())
            self._write()

    def after_train(self, runner: Runner) -> None:
        self._recipe.network.eval()
        if not runner.rank:
            self.metrics = self._finish()
            self._record(runner, self._steps, self.metrics)
            self._write()

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, object]) -> None:
        checkpoint["curve"] = [tuple(point) for point in self._history]

    def after_load_checkpoint(
        self, runner: Runner, checkpoint: Mapping[str, list[tuple[int, str, float]]]
    ) -> None:
        self._history = [CurvePoint(*point) for point in checkpoint.get("curve", ())]

    def _record(self, runner: Runner, step: int, values: Mapping[str, float]) -> None:
        self._history += [CurvePoint(step, name, float(value)) for name, value in values.items()]
        # Some trackers refuse a name with brackets or a percent sign.
        tracked = {re.sub(r"[^\w./-]+", " ", name).strip(): value for name, value in values.items()}
        runner.visualizer.add_scalars(
            {**tracked, "lr": runner.optim_wrapper.get_lr()["lr"][0]}, step
        )

    def _write(self) -> None:
        write_atomically(self._folder / CURVE_CSV, curve_csv(self._history).encode())
        write_atomically(self._folder / CURVE_PNG, curve_png(self._history))
