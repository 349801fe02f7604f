"""The paper's Tables 3 and 4: receivers trained on RGB and on sketches, each tried on both."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.evaluation.mean_ap import mean_average_precision
from isqa_bench.interfaces.capabilities import able
from isqa_bench.interfaces.seeds import derive_seed
from isqa_bench.runner.choices import Choice, Settings
from isqa_bench.runner.devices import choose_device, exact_float32, watching_memory
from isqa_bench.runner.lineups import obstacle
from isqa_bench.runner.loading import blaming, load_player
from isqa_bench.runner.picks import pick_one
from isqa_bench.runner.spec import Spec
from isqa_bench.runner.suites import loaded_batches, open_suite
from isqa_bench.runner.sweep import Progress
from isqa_bench.stats.intervals import summarise
from isqa_bench_registry.errors import InputError

from ..dataset import Questions, as_images
from ..roles import AnnotatedSuite, NamingDetector
from ..samples import Sample
from ..views import ReceiverView

KINDS = ("rgb", "sketch")
_LUMA = (0.299, 0.587, 0.114)


@dataclass
class _Trial:
    """One receiver on one kind of input."""

    trained_on: str
    tested_on: str
    choice: Choice
    receiver: Any
    scores: list[dict[str, Any]] = field(default_factory=list)
    found: dict[str, tuple[Tensor, ...]] = field(default_factory=dict)

    @property
    def detector(self) -> Any:
        detector = getattr(self.receiver, "detector", None)
        return detector if able(detector, NamingDetector) else None

    def read(self, seen: Tensor, image_ids: list[str], samples: list[Sample], seed: int) -> None:
        if seen.shape[1] > 1 and "rgb" not in self.choice.component.provides:
            seen = (seen * seen.new_tensor(_LUMA)[:, None, None]).sum(1, keepdim=True)
        seeds = [derive_seed("receiver", seed, each.id, 1) for each in samples]
        view = ReceiverView(
            canvas=seen[[image_ids.index(each.image_id) for each in samples]],
            question=[each.question for each in samples],
            round=1,
            rounds=1,
            seed=torch.tensor(seeds, device=seen.device),
        )
        for sample, answer in zip(samples, self.receiver.read(view).answers, strict=True):
            value = 100 * answer_accuracy(answer, sample)
            self.scores.append(
                {"value": value, "group": sample.answer_type, "cluster": sample.image_id}
            )
        if self.detector:
            for image_id, found in zip(image_ids, self.detector.detections(seen), strict=True):
                self.found[image_id] = tuple(each.cpu() for each in found)

    def row(self, objects: Mapping[str, Any]) -> dict[str, Any]:
        accuracy = summarise(pd.DataFrame(self.scores), bounds=(0, 100))
        return {
            "trained_on": self.trained_on,
            "tested_on": self.tested_on,
            "receiver": self.choice.name,
            "metrics": {**self._precision(objects), "accuracy": accuracy},
        }

    def _precision(self, objects: Mapping[str, Any]) -> dict[str, Any]:
        """True boxes of a class that the detector has no name for are left out."""
        names, places = ("map@0.5", "weighted-map@0.5"), {}
        reason = "the suite has no labelled boxes for these images"
        if not self.detector:
            reason = f"{self.choice.name} has no detector that names what it finds"
        else:
            places = {name: place for place, name in enumerate(self.detector.classes)}
        truth = []
        for things in objects.values():
            known = [(places[name], box) for name, box in things if name in places]
            boxes = torch.tensor([box for _, box in known], dtype=torch.float32).view(-1, 4)
            truth.append((boxes, torch.tensor([place for place, _ in known], dtype=torch.long)))
        if not (count := sum(len(labels) for _, labels in truth)):
            if objects and places:
                reason = f"{self.choice.name} knows none of the classes of the true boxes"
            return {name: {"value": None, "reason": reason} for name in names}
        found: list[Any] = [self.found[image_id] for image_id in objects]
        values = zip(names, mean_average_precision(found, truth), strict=True)
        return {name: {"value": value, "n": len(objects), "boxes": count} for name, value in values}


@torch.no_grad()
def transfer(
    spec: Spec, names: Mapping[str, str | None], boxes: Path | None, show: Progress
) -> dict[str, Any]:
    """`names` are the two receivers, by what they were trained on. A sketch is the reference."""
    settings = Settings(spec.settings)
    chosen = settings.single(pick_one("dataset", spec.suite), "suite")
    settings.refuse_leftovers()
    choices = {kind: _receiver(kind, names[kind], chosen) for kind in KINDS}
    limit = spec.limit or chosen.component.defaults.get("limit")
    data = Questions(open_suite(chosen, spec.source), limit, chosen.name)
    suite = data.suite
    shown = list(dict.fromkeys(sample.image_id for sample in data.samples))
    objects = suite.objects(shown, boxes) if able(suite, AnnotatedSuite) else {}
    device, done = choose_device(spec.device), 0
    receivers = {kind: load_player(choice, device) for kind, choice in choices.items()}
    trials = [_Trial(own, on, choices[own], receivers[own]) for own in KINDS for on in KINDS]
    for samples, (image_ids, pixels) in loaded_batches(data, data.samples, spec.batch_size):
        with watching_memory("Give a lower --batch-size."), exact_float32():
            images = as_images(pixels, device)
            inputs = {"rgb": images, "sketch": 1 - data.draw_reference(images)}
            for trial in trials:
                with blaming(trial.choice.component):
                    trial.read(inputs[trial.tested_on], image_ids, samples, spec.seed)
        show("Reading", done := done + len(samples), len(data.samples))
    return {
        "suite": chosen.name,
        "split": getattr(suite, "split", spec.split),
        "n": len(data.samples),
        "results": [trial.row(objects) for trial in trials],
        "notices": data.notes,
    }


def _receiver(kind: str, name: str | None, suite: Choice) -> Choice:
    name = name or suite.component.defaults.get("transfer", {}).get(kind)
    if not name:
        raise InputError(f"give the receiver that was trained on {kind} input: --{kind} NAME.")
    choice = pick_one("receiver", name)
    if ("rgb" in choice.component.provides) != (kind == "rgb"):
        raise InputError(
            f"--{kind} {name}: this receiver was not trained on {kind} input. A detector's recipe "
            f"takes --set sees={kind}, and `isqa-bench train mcan` then fits a receiver to it."
        )
    if reason := obstacle(suite.component, [choice]):
        raise InputError(reason)
    return choice
