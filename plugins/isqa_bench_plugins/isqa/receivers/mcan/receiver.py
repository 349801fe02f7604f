"""The paper's receiver (Eq. 6): a detector's regions, read by MCAN."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import InputError, Reading, ReceiverView, Regions
from isqa_bench.kit import answer_loss, load_weights
from isqa_bench_plugins.common.tensors import distinct, fingerprint

from .detectors import build_detector
from .network import Mcan, masked_softmax


def region_rows(regions: Regions, rows: Tensor) -> Regions:
    return Regions(**{name: values[rows] for name, values in vars(regions).items()})


class McanReceiver(nn.Module):
    """`words` and `answers` are the vocabularies that the weights were trained with."""

    def __init__(
        self,
        detector: str,
        words: list[str],
        answers: list[str],
        weights: Path,
        detector_params: Mapping[str, Any] | None = None,
        detector_sha256: str | None = None,
        **shape: Any,
    ) -> None:
        super().__init__()
        self.answers = answers
        self.detector = build_detector(detector, detector_params or {})
        if detector_sha256 and fingerprint(self.detector) != detector_sha256:
            raise InputError(
                f"{weights} was fitted on other weights of the detector {detector}. Refit it: give "
                f"the command in {weights.with_suffix('.md')} again, with another --name."
            )
        self.mcan = Mcan(words, len(answers), **shape)
        load_weights(self.mcan, weights)

    def read(self, view: ReceiverView) -> Reading:
        canvases, index = distinct(view.canvas)
        regions = region_rows(self.detector.detect(canvases), index)
        question = view.state or self.mcan.encode(view.question)  # once a game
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
        truth: Sequence[tuple[Tensor, Tensor]] | None,
    ) -> dict[str, Tensor]:
        """Losses that teach a sender: `answer`, and with true boxes and labels `detection`.

        Each canvas has the same number of consecutive questions. Only a detector from the recipe
        `sketch-rcnn` has a loss of its own.
        """
        if all(hasattr(self.detector, each) for each in ("extract", "regions", "losses")):
            features = self.detector.extract(canvas)
            regions = self.detector.regions(features, canvas)
            detection = self.detector.losses(features, canvas, truth) if truth else None
        else:
            with torch.autocast(canvas.device.type, enabled=False):
                regions, detection = self.detector.detect(canvas), None
        rows = torch.arange(len(canvas)).repeat_interleave(len(questions) // len(canvas))
        logits, _ = self.mcan(questions, region_rows(regions, rows), canvas.shape[-2:])
        losses = {"answer": answer_loss(logits, self.answers, answers)}
        if detection:
            losses["detection"] = torch.stack(list(detection.values())).sum()
        return losses
