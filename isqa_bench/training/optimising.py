"""A config's optimiser, precision and learning rates, as mmengine takes them."""

import math
from typing import Any

from mmengine import ConfigDict

from isqa_bench_registry.errors import InputError, unknown

_OPTIMISERS: dict[str, dict[str, Any]] = {"AdamW": {}, "Adam": {}, "SGD": {"momentum": 0.9}}


def optim_wrapper(config: ConfigDict) -> dict[str, Any]:
    if config.optimizer not in _OPTIMISERS:
        raise unknown("optimizer", str(config.optimizer), _OPTIMISERS)
    optimizer = {"type": config.optimizer, "lr": config.lr, "weight_decay": config.weight_decay}
    optimizer.update(_OPTIMISERS[config.optimizer], **config.get("optimizer_options", {}))
    wrapper: dict[str, Any] = {"optimizer": optimizer, "clip_grad": {"max_norm": config.clip_grad}}
    if config.device.startswith("cuda") and (config.float16 or config.bfloat16):
        # It refuses a CPU, where bfloat16 needs nothing of it.
        wrapper.update(type="AmpOptimWrapper", dtype="float16" if config.float16 else "bfloat16")
    return wrapper


def schedule(config: ConfigDict) -> list[dict[str, Any]]:
    """A linear warm-up, then a cosine decay, or else the factors in `lr_steps`."""
    warmup = max(2, math.ceil(config.warmup * config.steps))
    stages: list[dict[str, Any]] = [{"type": "LinearLR", "start_factor": 0.02, "end": warmup}]
    if config.lr_steps is not None:
        stages = stages * bool(config.warmup) + _factors(config.lr_steps, config.steps)
    elif config.steps > warmup:
        stages.append({"type": "CosineAnnealingLR", "begin": warmup, "end": config.steps})
    return [{**each, "by_epoch": False} for each in stages]


def _factors(pairs: Any, steps: int) -> list[dict[str, Any]]:
    stages, before = [], 1.0
    try:
        for share, factor in pairs:
            milestones = [round(share * steps)]
            stages.append(
                {"type": "MultiStepLR", "milestones": milestones, "gamma": factor / before}
            )
            before = factor
    except (TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError("lr_steps is a list of (share of the steps, factor of lr).") from error
    return stages
