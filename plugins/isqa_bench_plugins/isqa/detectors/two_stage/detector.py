"""Any two-stage MMDetection model as a detector, whose regions are what its box head classifies.

The user supplies the model's config and checkpoint, both of which can run code when loaded.
"""

from contextlib import ExitStack, suppress
from pathlib import Path

import torch
from mmengine.registry import DefaultScope
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import InputError, Regions
from isqa_bench.kit import enable_mmdet, read_model_config
from isqa_bench_plugins.common.tensors import padded

enable_mmdet()

import mmdet  # noqa: E402
from mmdet.models import BaseRoIExtractor, BBoxHead, TwoStageDetector  # noqa: E402
from mmdet.registry import MODELS  # noqa: E402
from mmdet.structures import DetDataSample  # noqa: E402

_BUNDLED_PREFIX = "mmdet::"


class _StopPrediction(Exception):
    """Ends a prediction once the regions are known, before any suppression or mask."""


class TwoStage(nn.Module):
    """Gives the `regions` most confident regions of a canvas that is enlarged `scale` times."""

    def __init__(self, config: str, checkpoint: str, regions: int, scale: float) -> None:
        super().__init__()
        if type(regions) is not int or regions < 1:
            raise InputError(f"detector.regions must be a whole number from 1, not {regions}.")
        if type(scale) not in (int, float) or not scale > 0:
            raise InputError(f"detector.scale must be a number above 0, not {scale}.")
        self.count, self.scale = regions, scale
        self.rcnn = _build_model(str(config), regions)
        _load_checkpoint(self.rcnn, str(checkpoint))
        if not hasattr(self._last_stage()[1], "fc_cls"):
            raise InputError(f"{config}: its box head has no classifier fc_cls to take input from.")

    def detect(self, canvas: Tensor) -> Regions:
        height, width = canvas.shape[-2:]
        rois, features, logits = self._classify(canvas)
        xyxy = (rois[:, 1:] / self.scale).clamp_min(0)
        xyxy = xyxy.minimum(xyxy.new_tensor([width, height, width, height]))
        if getattr(self._last_stage()[1].loss_cls, "use_sigmoid", False):
            confidence = logits.sigmoid().amax(1)
        else:
            confidence = 1 - logits.softmax(1)[:, -1]
        order = confidence.argsort(descending=True, stable=True)
        kept = [order[rois[order, 0] == row][: self.count] for row in range(len(canvas))]

        def by_canvas(values: Tensor) -> Tensor:
            return padded([values[indices] for indices in kept], self.count)

        return Regions(
            xyxy=by_canvas(xyxy),
            features=by_canvas(features),
            valid=by_canvas((xyxy[:, 2:] > xyxy[:, :2]).all(1)),
            confidence=by_canvas(confidence),
        )

    def _last_stage(self) -> tuple[BaseRoIExtractor, BBoxHead]:
        """Return the last RoI extractor and box head. A cascade has a list of each."""
        extractor, head = (
            part[-1] if isinstance(part, nn.ModuleList) else part
            for part in (self.rcnn.roi_head.bbox_roi_extractor, self.rcnn.roi_head.bbox_head)
        )
        return extractor, head

    def _classify(self, canvas: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return rois[N,5], each with its image's index first, and fc_cls's input and output."""
        extractor, head = self._last_stage()
        captured: dict[str, Tensor] = {}

        def capture_rois(module: nn.Module, inputs: tuple[object, Tensor]) -> None:
            captured["rois"] = inputs[1].detach()

        def capture_classifier(module: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
            captured["features"] = inputs[0].flatten(0, -2)
            captured["logits"] = output.detach().flatten(0, -2)
            raise _StopPrediction

        images, samples = self._preprocess(canvas)
        maps = self.rcnn.extract_feat(images)
        with torch.no_grad():
            proposals = self.rcnn.rpn_head.predict(maps, samples, rescale=False)
        with ExitStack() as hooks, suppress(_StopPrediction):
            hooks.enter_context(extractor.register_forward_pre_hook(capture_rois))
            hooks.enter_context(head.fc_cls.register_forward_hook(capture_classifier))
            self.rcnn.roi_head.predict(maps, proposals, samples, rescale=False)
        if "features" not in captured:  # no canvas had a proposal
            width, classes = head.fc_cls.in_features, head.fc_cls.out_features
            return canvas.new_zeros(0, 5), canvas.new_zeros(0, width), canvas.new_zeros(0, classes)
        return captured["rois"], captured["features"], captured["logits"]

    def _preprocess(self, canvas: Tensor) -> tuple[Tensor, list[DetDataSample]]:
        """Scale the canvases, and preprocess them as the config preprocesses photos."""
        if self.scale != 1:
            canvas = functional.interpolate(canvas, scale_factor=self.scale, mode="bilinear")
        stem = next(layer for layer in self.rcnn.backbone.modules() if isinstance(layer, nn.Conv2d))
        shape = tuple(canvas.shape[-2:])
        metainfo = {"img_shape": shape, "ori_shape": shape, "scale_factor": (1.0, 1.0)}
        raw = {
            "inputs": list(255 * canvas.expand(-1, stem.in_channels, -1, -1)),
            "data_samples": [DetDataSample(metainfo=metainfo) for _ in canvas],
        }
        batch = self.rcnn.data_preprocessor.to(canvas.device)(raw, False)
        return batch["inputs"], batch["data_samples"]


def _build_model(config: str, proposals: int) -> TwoStageDetector:
    """Build the model of a config file, or of one of MMDetection's as "mmdet::FOLDER/NAME.py"."""
    path = Path(config).expanduser()
    if config.startswith(_BUNDLED_PREFIX):
        path = Path(mmdet.__file__).parent / ".mim/configs" / config.removeprefix(_BUNDLED_PREFIX)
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


def _load_checkpoint(model: TwoStageDetector, checkpoint: str) -> None:
    """Load strictly, and freeze. mmengine's loader would only warn of missing tensors."""
    path = Path(checkpoint).expanduser()
    if not path.is_file():
        raise InputError(f"{checkpoint}: no such checkpoint file.")
    try:
        if path.suffix == ".safetensors":
            state = load_file(path)
        else:  # a Runner's checkpoint holds pickled objects beside the weights
            state = torch.load(path, map_location="cpu", weights_only=False)
        model.load_state_dict(state.get("state_dict", state), strict=True)
    except Exception as error:  # a bad file surfaces as any of several libraries' errors
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{checkpoint}: not weights for this config ({cause}).") from error
    model.eval().requires_grad_(False)
