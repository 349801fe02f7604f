"""An MMDetection model from a user's own config and checkpoint, both of which can run code."""

from pathlib import Path
from typing import Any

import torch
from mmengine.registry import DefaultScope
from safetensors.torch import load_file

from isqa_bench import InputError
from isqa_bench.kit import enable_mmdet, read_model_config

enable_mmdet()

import mmdet  # noqa: E402
from mmdet.registry import MODELS  # noqa: E402

_PREFIX = "mmdet::"


def build_model(config: str, proposals: int) -> Any:
    """`config` is a file, or one of MMDetection's own as "mmdet::faster_rcnn/NAME.py"."""
    path = Path(config).expanduser()
    if config.startswith(_PREFIX):
        path = Path(mmdet.__file__).parent / ".mim" / "configs" / config.removeprefix(_PREFIX)
    if not path.is_file():
        raise InputError(f"{config}: no such config file.")
    try:
        model = read_model_config(path).model
        two_stage = model.get("rpn_head") and model.get("roi_head")
        if two_stage and model.test_cfg.get("rpn"):
            model.test_cfg.rpn.max_per_img = proposals
        with DefaultScope.overwrite_default_scope("mmdet"):
            built = MODELS.build(model) if two_stage else None
    except Exception as error:  # whatever the config's own code raises
        cause = f"{type(error).__name__}: {str(error)[:300]}"
        raise InputError(f"{config}: MMDetection cannot build its model ({cause}).") from error
    if built is None:
        raise InputError(f"{config}: not a two-stage detector, with an rpn_head and a roi_head.")
    return built


def load_checkpoint(model: Any, checkpoint: str) -> None:
    """Strictly: mmengine's own loader leaves what is missing at random, with a warning."""
    path = Path(checkpoint).expanduser()
    if not path.is_file():
        raise InputError(f"{checkpoint}: no such checkpoint file.")
    try:
        if path.suffix == ".safetensors":
            stored = load_file(path)
        else:  # a Runner's checkpoint holds pickled objects beside the weights
            stored = torch.load(path, map_location="cpu", weights_only=False)
        model.load_state_dict(stored.get("state_dict", stored), strict=True)
    except Exception as error:  # a bad file surfaces as any of several libraries' errors
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{checkpoint}: not weights for this config ({cause}).") from error
    model.eval().requires_grad_(False)
