"""Training MCAN on a frozen detector's regions of scene sketches."""

import logging
import os
import random
from collections.abc import Sequence
from typing import Any

import torch
from mmengine import ConfigDict
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou

from isqa_bench import DETECTORS, InputError, Regions
from isqa_bench.kit import Recipe, Trained

from .._shared.tensors import fingerprint, padded
from ..scenes.batches import dev_scenes, pictures, plain_sketches, train_scenes, varied_sketches
from ..scenes.questions import ANSWERS, Question, ask
from ..scenes.world import SIZE
from .detectors import build_detector
from .network import Mcan, answer_loss
from .receiver import region_rows
from .vocabulary import vocabulary

log = logging.getLogger(__name__)

_DETECTOR_BATCH = 16
_DEV_QUESTIONS = 4  # for each scene


class McanRecipe(Recipe):
    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.data:
            raise InputError("this recipe trains on generated scenes, and takes no --data.")
        params = {key: _absolute(value) for key, value in config.detector_params.to_dict().items()}
        self.detector = build_detector(config.detector, params)
        self.tie: dict[str, Any] = {"detector_params": params} if params else {}
        if not DETECTORS.component(config.detector).weights:
            self.tie["detector_sha256"] = fingerprint(self.detector)
        if isinstance(self.detector, nn.Module):
            self.detector.to(self.device)
        rng = random.Random(config.seed)
        self.scenes = train_scenes(rng, config.sketches)
        log.info("Finding the regions of %d sketches.", config.sketches)
        found = []
        for start in range(0, config.sketches, _DETECTOR_BATCH):
            canvas = varied_sketches(
                self.scenes[start : start + _DETECTOR_BATCH], rng, config.budgets
            )
            found.append(self._detect(canvas))
        most = max(each.valid.shape[1] for each in found)
        self.regions = Regions(
            **{
                name: padded([row for each in found for row in vars(each)[name]], most)
                for name in vars(found[0])
            }
        )
        self.shape = {key: config[key] for key in ("width", "heads", "layers")}
        self.shape["features"] = self.regions.features.shape[-1]
        self.words = vocabulary(rng)
        self.network = Mcan(self.words, len(ANSWERS), **self.shape)

    @torch.no_grad()
    def _detect(self, canvas: Tensor) -> Regions:
        return self.detector.detect(canvas.to(self.device))

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        rows = rng.choices(range(len(self.scenes)), k=self.config.batch_size)
        asked = [ask(self.scenes[row], rng) for row in rows]
        regions = region_rows(self.regions, torch.tensor(rows))
        with self.autocast():
            logits, attention = self.network([each.text for each in asked], regions, (SIZE, SIZE))
        losses = {"answer": answer_loss(logits, self._targets(asked))}
        if progress < self.config.hint_until:
            hint = functional.binary_cross_entropy_with_logits(
                attention, _relevance(asked, regions), weight=regions.valid, reduction="sum"
            )
            losses["hint"] = self.config.hint_weight * hint / len(rows)
        return losses

    def _targets(self, asked: Sequence[Question]) -> Tensor:
        return torch.tensor([ANSWERS.index(each.answer) for each in asked], device=self.device)

    def evaluate(self) -> dict[str, float]:
        rng = random.Random(0)
        scenes = dev_scenes(self.config.dev_scenes)
        asked = [[ask(scene, rng) for _ in range(_DEV_QUESTIONS)] for scene in scenes]
        images = pictures(scenes)
        figures = {}
        for budget in (0.01, 0.03, 0.1, 1):
            right = []
            for rows in torch.arange(len(scenes)).split(_DETECTOR_BATCH):
                regions = self._detect(plain_sketches(images[rows], budget))
                regions = region_rows(regions, (rows - rows[0]).repeat_interleave(_DEV_QUESTIONS))
                batch = [question for row in rows.tolist() for question in asked[row]]
                logits, _ = self.network([each.text for each in batch], regions, (SIZE, SIZE))
                right.append(logits.argmax(1) == self._targets(batch))
            accuracy = 100 * torch.cat(right).float().mean().item()
            figures[f"Dev accuracy in %, `edges` at budget {budget}"] = accuracy
        return figures

    def describe(self) -> Trained:
        return Trained(
            kind="receiver",
            target=f"{__package__}.receiver:McanReceiver",
            summary="The paper's receiver (Eq. 6): MCAN over a sketch detector's regions.",
            trained_on=f"scenes version 1, train split, through {self.config.detector}",
            params={
                "detector": self.config.detector,
                **self.tie,
                **self.shape,
                "words": self.words,
                "answers": list(ANSWERS),
            },
            uses={"detector": "detector"},
            provides=("regions", "rescore", "attention", "losses"),
            requires=("scene-questions",),
            limits="It knows only the words and answers of `scenes`. It learned from thinned line "
            "drawings, and from no trained sender.",
        )


def _relevance(asked: Sequence[Question], regions: Regions) -> Tensor:
    """1 for the region that best fits each object that a question rests on."""
    target = torch.zeros_like(regions.confidence)
    boxes = [(row, thing.box) for row, each in enumerate(asked) for thing in each.relevant]
    if boxes:
        rows = torch.tensor([row for row, _ in boxes], device=target.device)
        true = target.new_tensor([box for _, box in boxes])
        overlap, best = box_iou(true[:, None], regions.xyxy[rows])[:, 0].max(1)
        target[rows[overlap > 0.4], best[overlap > 0.4]] = 1
    return target


def _absolute(value: Any) -> Any:
    """So that the preset finds the detector's files from any folder."""
    path = os.path.expanduser(value) if isinstance(value, str) else ""
    return os.path.abspath(path) if os.path.isfile(path) else value
