"""The ISQA paper's receiver (Eq. 6): a detector finds regions, and MCAN answers from them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import DETECTORS, Detector, InputError, Reading, ReceiverView, Regions
from isqa_bench.kit import answer_loss, load_weights, unfreeze
from isqa_bench_plugins.common.tensors import distinct, fingerprint

from .network import Mcan, masked_softmax

Objects = Sequence[Sequence[tuple[str, Sequence[float]]]]  # each canvas's true names and boxes


class McanReceiver(nn.Module):
    """Answers with MCAN, over the detector that it was trained with.

    `words` and `answers` are the weights' vocabularies, and `architecture` goes to `Mcan`. With
    `tuned_detector`, the weights also replace those of the detector.
    """

    def __init__(
        self,
        detector: str,
        words: list[str],
        answers: list[str],
        weights: Path,
        detector_params: Mapping[str, object] | None = None,
        detector_sha256: str | None = None,
        tuned_detector: bool = False,
        **architecture: Any,
    ) -> None:
        super().__init__()
        self.answers, self._detector_name = answers, detector
        self.detector = build_detector(detector, detector_params or {})
        if detector_sha256 and fingerprint(self.detector) != detector_sha256:
            raise InputError(
                f"{weights} was fitted on other weights of the detector {detector}. Refit it: give "
                f"the command in {weights.with_suffix('.md')} again, with another --name."
            )
        self.mcan = Mcan(words, len(answers), **architecture)
        if tuned_detector:
            self.tuned = _McanAndDetector(self.mcan, self._unfrozen().requires_grad_(False))
        load_weights(self.tuned if tuned_detector else self.mcan, weights)

    def tune_detector(self) -> nn.Module:
        """Unfreeze the detector, and return the module that holds it and MCAN."""
        return _McanAndDetector(self.mcan, self._unfrozen())

    def read(self, view: ReceiverView) -> Reading:
        return self.read_with_losses(view, None)[0]

    def read_with_losses(
        self, view: ReceiverView, objects: Objects | None
    ) -> tuple[Reading, dict[str, Tensor]]:
        """Return the reading and, given the true objects, the detector's loss on the same pass."""
        canvases, index = distinct(view.canvas)
        targets = None
        if objects is not None:
            by_canvas = dict(zip(index.tolist(), objects, strict=True))
            targets = [self._labelled(by_canvas[row]) for row in range(len(canvases))]
        regions, losses = self._detect(canvases, targets)
        regions = index_regions(regions, index)
        question = view.state or self.mcan.encode(view.question)  # encoded once per episode
        logits, attention = self.mcan(question, regions, view.canvas.shape[-2:])
        reading = Reading(
            answers=[self.answers[best] for best in logits.argmax(1).tolist()],
            logits=logits,
            regions=regions,
            attention=masked_softmax(attention, regions.valid),
            state=question,
        )
        return reading, losses

    def rescore(self, view: ReceiverView, reading: Reading, regions: Regions) -> Tensor:
        question = reading.state or view.question
        return functional.logsigmoid(self.mcan(question, regions, view.canvas.shape[-2:])[0])

    def losses(
        self,
        canvas: Tensor,
        questions: Sequence[str],
        answers: Sequence[Sequence[str]],
        targets: Sequence[tuple[Tensor, Tensor]] | None,
    ) -> dict[str, Tensor]:
        """Return the losses that train a sender: `answer`, and `detection` given true boxes.

        Each canvas has the same number of consecutive questions.
        """
        regions, losses = self._detect(canvas, targets)
        rows = torch.arange(len(canvas)).repeat_interleave(len(questions) // len(canvas))
        logits, _ = self.mcan(questions, index_regions(regions, rows), canvas.shape[-2:])
        return {"answer": answer_loss(logits, self.answers, answers), **losses}

    def _detect(
        self, canvas: Tensor, targets: Sequence[tuple[Tensor, Tensor]] | None
    ) -> tuple[Regions, dict[str, Tensor]]:
        """Return the regions, and the loss `detection` if the detector has `SketchRCNN`'s."""
        detector: Any = self.detector
        if not all(hasattr(detector, name) for name in ("extract", "regions", "losses")):
            with torch.autocast(canvas.device.type, enabled=False):
                return detector.detect(canvas), {}
        if not targets:
            return detector.detect(canvas), {}
        features = detector.extract(canvas)
        regions = detector.regions(features, canvas)
        terms = detector.losses(features, canvas, targets).values()
        return regions, {"detection": torch.stack(list(terms)).sum()}

    def _labelled(self, objects: Sequence[tuple[str, Sequence[float]]]) -> tuple[Tensor, Tensor]:
        """Return the boxes [N,4] and labels [N] of the objects whose class the detector knows."""
        classes = list(getattr(self.detector, "classes", ()))
        known = [(box, classes.index(name)) for name, box in objects if name in classes]
        boxes = torch.tensor([box for box, _ in known], dtype=torch.float32).view(-1, 4)
        return boxes, torch.tensor([label for _, label in known], dtype=torch.long)

    def _unfrozen(self) -> nn.Module:
        """Unfreeze and return the part of the detector that its weights fill."""
        weights = DETECTORS.component(self._detector_name).weights
        if weights and isinstance(self.detector, nn.Module):
            if (part := unfreeze(self.detector, weights.path)) is not None:
                return part
        raise InputError(
            f"the detector {self._detector_name} cannot be trained, since it has no weights from "
            "`isqa-bench train`."
        )


class _McanAndDetector(nn.Module):
    """The weights of a receiver whose detector learned with it."""

    def __init__(self, mcan: Mcan, detector: nn.Module) -> None:
        super().__init__()
        self.mcan, self.detector = mcan, detector

    def train(self, mode: bool = True) -> Self:
        """Keep the statistics of the detector's norms as they are, unless it learns."""
        super().train(mode)
        self.detector.train(mode and any(p.requires_grad for p in self.detector.parameters()))
        return self


def build_detector(name: str, params: Mapping[str, object]) -> Detector:
    """Build a frozen detector, with a fixed seed for any weights that it leaves random."""
    component = DETECTORS.component(name)
    if unset := [key for key in component.must_set if params.get(key) is None]:
        settings = " ".join(f"detector.{key}=..." for key in unset)
        raise InputError(f"detector {name} needs --set {settings}")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        detector = DETECTORS.build({**params, "type": name})
    if isinstance(detector, nn.Module):
        detector.eval().requires_grad_(False)
    return detector


def index_regions(regions: Regions, rows: Tensor) -> Regions:
    """Return the regions of these rows of the batch."""
    return Regions(**{name: values[rows] for name, values in vars(regions).items()})
