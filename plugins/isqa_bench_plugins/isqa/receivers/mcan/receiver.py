"""The ISQA paper's receiver (Eq. 6): a detector finds regions, and MCAN answers from them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import DETECTORS, Detector, InputError, Reading, ReceiverView, Regions
from isqa_bench.kit import answer_loss, load_weights
from isqa_bench_plugins.common.tensors import distinct, fingerprint

from .network import Mcan, masked_softmax


class McanReceiver(nn.Module):
    """Answers with MCAN, over the frozen detector that it was trained with.

    `words` and `answers` are the weights' vocabularies, and `architecture` goes to `Mcan`.
    """

    def __init__(
        self,
        detector: str,
        words: list[str],
        answers: list[str],
        weights: Path,
        detector_params: Mapping[str, object] | None = None,
        detector_sha256: str | None = None,
        **architecture: Any,
    ) -> None:
        super().__init__()
        self.answers = answers
        self.detector = build_detector(detector, detector_params or {})
        if detector_sha256 and fingerprint(self.detector) != detector_sha256:
            raise InputError(
                f"{weights} was fitted on other weights of the detector {detector}. Refit it: give "
                f"the command in {weights.with_suffix('.md')} again, with another --name."
            )
        self.mcan = Mcan(words, len(answers), **architecture)
        load_weights(self.mcan, weights)

    def read(self, view: ReceiverView) -> Reading:
        canvases, index = distinct(view.canvas)
        regions = index_regions(self.detector.detect(canvases), index)
        question = view.state or self.mcan.encode(view.question)  # encoded once per episode
        logits, attention = self.mcan(question, regions, view.canvas.shape[-2:])
        return Reading(
            answers=[self.answers[best] for best in logits.argmax(1).tolist()],
            logits=logits,
            regions=regions,
            attention=masked_softmax(attention, regions.valid),
            state=question,
        )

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

        Each canvas has the same number of consecutive questions. Only a detector with the methods
        of `SketchRCNN` has a detection loss.
        """
        detector = self.detector
        if (
            hasattr(detector, "extract")
            and hasattr(detector, "regions")
            and hasattr(detector, "losses")
        ):
            features = detector.extract(canvas)
            regions = detector.regions(features, canvas)
            detection = detector.losses(features, canvas, targets) if targets else None
        else:
            with torch.autocast(canvas.device.type, enabled=False):
                regions, detection = detector.detect(canvas), None
        rows = torch.arange(len(canvas)).repeat_interleave(len(questions) // len(canvas))
        logits, _ = self.mcan(questions, index_regions(regions, rows), canvas.shape[-2:])
        losses = {"answer": answer_loss(logits, self.answers, answers)}
        if detection:
            losses["detection"] = torch.stack(list(detection.values())).sum()
        return losses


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
