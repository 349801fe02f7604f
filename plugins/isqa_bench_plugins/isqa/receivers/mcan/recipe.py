"""What the recipes of MCAN share: a frozen detector, its regions, and the declaration."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from mmengine import ConfigDict
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou

from isqa_bench import DETECTORS, Regions
from isqa_bench.kit import Recipe, Trained, vqa_accuracy
from isqa_bench_plugins.common.tensors import fingerprint, padded
from isqa_bench_plugins.isqa.credits import ISQA_AUTHORS, ISQA_PAPER

from .detectors import build_detector
from .network import Mcan

Found = Mapping[str, Tensor]  # the fields of `Regions`, for one canvas

_DEV_BATCH = 64
_SHAPE = ("form", "width", "heads", "layers", "feed", "dropout")


class McanRecipe(Recipe):
    """It learns from RGB images if its detector did."""

    network: Mcan

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        params = {key: _absolute(value) for key, value in config.detector_params.to_dict().items()}
        self.detector, declared = (
            build_detector(config.detector, params),
            DETECTORS.component(config.detector),
        )
        self.rgb = "rgb" in declared.provides
        self.params: dict[str, Any] = {"detector": config.detector}
        if params:
            self.params["detector_params"] = params
        if not declared.weights:
            self.params["detector_sha256"] = fingerprint(self.detector)
        if isinstance(self.detector, nn.Module):
            self.detector.to(self.device)

    def build(
        self, words: list[str], answers: Sequence[str], features: int, **more: object
    ) -> None:
        shape = {key: self.config[key] for key in _SHAPE}
        shape.update(more, features=features)
        self.params.update(shape, words=words, answers=list(answers))
        self.network = Mcan(words, len(answers), **shape)

    @torch.no_grad()
    def detect(self, canvas: Tensor) -> list[Found]:
        fields = vars(self.detector.detect(canvas.to(self.device)))
        return [{name: each[row] for name, each in fields.items()} for row in range(len(canvas))]

    def accuracy(self, games: Sequence[tuple[Found, str, Sequence[str]]], side: int) -> float:
        """In percent, of games that are each some regions, a question and its answers."""
        scores: list[float] = []
        for start in range(0, len(games), _DEV_BATCH):
            found, questions, answers = zip(*games[start : start + _DEV_BATCH], strict=True)
            logits, _ = self.network(questions, stack_regions(found, self.device), (side, side))
            said = [self.params["answers"][best] for best in logits.argmax(1).tolist()]
            scores += map(vqa_accuracy, said, answers)
        return 100 * sum(scores) / len(scores)

    def declare(self, trained_on: str, limits: str, requires: tuple[str, ...] = ()) -> Trained:
        kind = "a colour image" if self.rgb else "a sketch"
        return Trained(
            kind="receiver",
            target=f"{__package__}.receiver:McanReceiver",
            summary=f"Finds the objects in {kind} with a detector, and answers by attending to "
            "them and to the question (MCAN).",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            trained_on=f"{trained_on}, through {self.config.detector}",
            params=self.params,
            uses={"detector": "detector"},
            provides=("regions", "rescore", "attention", "losses", *["rgb"] * self.rgb),
            requires=requires,
            limits=limits,
        )


def stack_regions(found: Sequence[Found], device: torch.device) -> Regions:
    most = max(len(each["valid"]) for each in found)
    fields = {name: padded([each[name] for each in found], most).to(device) for name in found[0]}
    return Regions(**{**fields, "features": fields["features"].float()})


def hint_loss(
    attention: Tensor, regions: Regions, boxes: Sequence[Sequence[Sequence[float]]]
) -> Tensor:
    """Teaches attention's logits the region that best fits each box that a question rests on."""
    target = torch.zeros_like(regions.confidence)
    if placed := [(row, box) for row, own in enumerate(boxes) for box in own]:
        rows = torch.tensor([row for row, _ in placed], device=target.device)
        true = target.new_tensor([box for _, box in placed])
        overlap, best = box_iou(true[:, None], regions.xyxy[rows])[:, 0].max(1)
        target[rows[overlap > 0.4], best[overlap > 0.4]] = 1
    loss = functional.binary_cross_entropy_with_logits(
        attention, target, weight=regions.valid, reduction="sum"
    )
    return loss / len(boxes)


def _absolute(value: Any) -> Any:
    """So that the preset finds the detector's files from any folder."""
    path = os.path.expanduser(value) if isinstance(value, str) else ""
    return os.path.abspath(path) if os.path.isfile(path) else value
