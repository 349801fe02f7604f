"""The two compiled mmcv ops that a Faster R-CNN needs, implemented with torchvision.

`mmcv-lite` has no `mmcv._ext`, without which `mmdet.models` does not import.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

import torch
import torchvision
from torch import Tensor

from .configs import patch_package_lookup
from .opencv import tolerate_missing_opencv

_AVERAGE_POOLING = 1


class _TorchvisionOps(ModuleType):
    """Stands in for `mmcv._ext`. Any other op raises an error when it is called."""

    def __init__(self) -> None:
        super().__init__("mmcv._ext")
        self.__spec__ = ModuleSpec("mmcv._ext", loader=None)

    @staticmethod
    def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
        corners = boxes.float() + boxes.new_tensor([0, 0, offset, offset], dtype=torch.float32)
        return torchvision.ops.nms(corners, scores.float(), iou_threshold)

    @staticmethod
    def roi_align_forward(
        input: Tensor, rois: Tensor, output: Tensor, *argmax: Tensor, **options: Any
    ) -> None:
        scale, height, width, sampling, aligned = _roi_options(**options)
        pooled = torch.ops.torchvision.roi_align(
            input, rois, scale, height, width, sampling, aligned
        )
        output.copy_(pooled)

    @staticmethod
    def roi_align_backward(
        grad_output: Tensor,
        rois: Tensor,
        argmax_y: Tensor,
        argmax_x: Tensor,
        grad_input: Tensor,
        **options: Any,
    ) -> None:
        scale, height, width, sampling, aligned = _roi_options(**options)
        # A private op of torchvision's: the tests keep a gradient check on it.
        gradient = torch.ops.torchvision._roi_align_backward(
            grad_output, rois, scale, height, width, *grad_input.shape, sampling, aligned
        )
        grad_input.copy_(gradient)

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("__"):
            raise AttributeError(name)

        def missing(*args: object, **kwargs: object) -> NoReturn:
            raise NotImplementedError(f"the op {name} needs a compiled mmcv, not mmcv-lite")

        return missing


def _roi_options(
    *,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> tuple[float, int, int, int, bool]:
    """Put the keyword arguments of mmcv's RoIAlign in the order that torchvision takes them."""
    if pool_mode != _AVERAGE_POOLING:
        raise NotImplementedError("RoIAlign with max pooling needs a compiled mmcv, not mmcv-lite")
    return spatial_scale, aligned_height, aligned_width, sampling_ratio, aligned


def enable_mmdet() -> None:
    """Make `mmdet.models` importable, and import it. A compiled mmcv is used where installed."""
    tolerate_missing_opencv()
    patch_package_lookup()
    try:
        import_module("mmcv._ext")
    except ModuleNotFoundError:
        sys.modules["mmcv._ext"] = _TorchvisionOps()
    import_module("mmdet.models")
