"""The paper's Tables 3 and 4: receivers trained on RGB and on sketches, each tested on both."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd
import torch
from torch import Tensor

from isqa_bench.channel.batches import images_to_tensor
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.evaluation.mean_ap import mean_average_precision
from isqa_bench.interfaces.blame import blaming
from isqa_bench.interfaces.capabilities import supports
from isqa_bench.interfaces.seeds import derive_seed
from isqa_bench.reports.document import Block, Table, to_markdown
from isqa_bench.reports.numbers import missing_statistics, number, with_interval
from isqa_bench.runner.choices import Choice, Settings, pick_one
from isqa_bench.runner.devices import choose_device, exact_float32, reporting_out_of_memory
from isqa_bench.runner.loading import load_agent
from isqa_bench.runner.options import Spec
from isqa_bench.runner.play import Progress
from isqa_bench.runner.suites import loaded_batches, open_suite
from isqa_bench.runner.teams import incompatibility
from isqa_bench.stats.intervals import summarise
from isqa_bench_registry.errors import InputError

from ..dataset import Box, Questions, Sample, distinct_image_ids
from ..roles import AnnotatedSuite, NamingDetector, Receiver, ReceiverView

_INPUTS = ("rgb", "sketch")
_LUMA = (0.299, 0.587, 0.114)
_MAP_METRICS = {"mAP": "map@0.5", "weighted": "weighted-map@0.5"}  # by their columns
_ANSWER_TYPES = ("other", "yes/no", "number")
_TEXT_COLUMNS = ("trained on", "tested on", "receiver")

# The paper's figures, by what a model was trained and tested on: its two mAPs, and its accuracy
# overall and by answer type.
_PAPER = {
    ("rgb", "rgb"): ((0.082, 0.149), (64.74, 52.44, 83.41, 47.28)),
    ("rgb", "sketch"): ((0.003, 0.010), (40.86, 20.88, 67.48, 23.19)),
    ("sketch", "sketch"): ((0.034, 0.085), (54.58, 40.81, 74.81, 37.01)),
}

TrueObjects = Mapping[str, Sequence[tuple[str, Box]]]  # each image's objects: name and box


class TransferRow(TypedDict):
    """One receiver's scores on one kind of input."""

    trained_on: str
    tested_on: str
    receiver: str
    metrics: Mapping[str, Mapping[str, Any]]


class TransferResults(TypedDict):
    """What `transfer --json` prints. `n` is the number of questions."""

    suite: str
    split: str | None
    n: int
    results: list[TransferRow]
    notices: list[str]


@torch.no_grad()
def measure_transfer(
    spec: Spec, names: Mapping[str, str | None], boxes: Path | None, show: Progress
) -> TransferResults:
    """Test two receivers on a suite's RGB images, and on its reference drawings.

    `names` holds the receivers under "rgb" and "sketch", or None for the suite's default. `boxes`
    is a path to annotations that replace the suite's own.
    """
    settings = Settings(spec.settings)
    suite_choice = settings.single(pick_one("dataset", spec.suite), "suite")
    settings.refuse_unknown_keys()
    choices = {kind: _choose_receiver(kind, names[kind], suite_choice) for kind in _INPUTS}
    limit = spec.limit or suite_choice.component.defaults.get("limit")
    data = Questions(open_suite(suite_choice, spec.source), limit, suite_choice.name)
    objects: TrueObjects = {}
    if supports(data.suite, AnnotatedSuite):
        objects = data.suite.objects(distinct_image_ids(data.samples), boxes)
    device, done = choose_device(spec.device), 0
    receivers = {kind: load_agent(choice, device) for kind, choice in choices.items()}
    conditions = [
        _Condition(trained_on, tested_on, choices[trained_on], receivers[trained_on])
        for trained_on in _INPUTS
        for tested_on in _INPUTS
    ]
    for samples, (image_ids, pixels) in loaded_batches(data, data.samples, spec.batch_size):
        with reporting_out_of_memory("Give a lower --batch-size."), exact_float32():
            images = images_to_tensor(pixels, device)
            inputs = {"rgb": images, "sketch": 1 - data.draw_reference(images)}
            for condition in conditions:
                with blaming(condition.choice.component):
                    condition.update(inputs[condition.tested_on], image_ids, samples, spec.seed)
        done += len(samples)
        show("Reading", done, len(data.samples))
    return TransferResults(
        suite=suite_choice.name,
        split=getattr(data.suite, "split", spec.split),
        n=len(data.samples),
        results=[condition.summary(objects) for condition in conditions],
        notices=data.notes,
    )


def _choose_receiver(kind: str, name: str | None, suite: Choice) -> Choice:
    name = name or suite.component.defaults.get("transfer", {}).get(kind)
    if not name:
        raise InputError(f"give the receiver that was trained on {kind} input: --{kind} NAME.")
    choice = pick_one("receiver", name)
    if ("rgb" in choice.component.provides) != (kind == "rgb"):
        raise InputError(
            f"--{kind} {name}: this receiver was not trained on {kind} input. A detector's recipe "
            f"takes --set sees={kind}, and `isqa-bench train mcan` then fits a receiver to it."
        )
    if reason := incompatibility(suite.component, [choice]):
        raise InputError(reason)
    return choice


class _Condition:
    """One receiver on one kind of input. It collects the answers' scores and the detections."""

    def __init__(self, trained_on: str, tested_on: str, choice: Choice, receiver: Receiver) -> None:
        self.trained_on, self.tested_on, self.choice = trained_on, tested_on, choice
        self._receiver = receiver
        detector = getattr(receiver, "detector", None)
        self._detector: NamingDetector | None = (
            detector if supports(detector, NamingDetector) else None
        )
        self._scores: list[dict[str, object]] = []
        self._detections: dict[str, tuple[Tensor, Tensor, Tensor]] = {}

    def update(
        self, inputs: Tensor, image_ids: Sequence[str], samples: Sequence[Sample], seed: int
    ) -> None:
        """Evaluate one batch of questions. `inputs` has a row for each of `image_ids`."""
        if inputs.shape[1] > 1 and "rgb" not in self.choice.component.provides:
            inputs = (inputs * inputs.new_tensor(_LUMA)[:, None, None]).sum(1, keepdim=True)
        seeds = [derive_seed("receiver", seed, sample.id, 1) for sample in samples]
        view = ReceiverView(
            canvas=inputs[[image_ids.index(sample.image_id) for sample in samples]],
            question=[sample.question for sample in samples],
            round=1,
            rounds=1,
            seed=torch.tensor(seeds, device=inputs.device),
        )
        for sample, answer in zip(samples, self._receiver.read(view).answers, strict=True):
            value = 100 * answer_accuracy(answer, sample)
            self._scores.append(
                {"value": value, "group": sample.answer_type, "cluster": sample.image_id}
            )
        if self._detector:
            detections = zip(image_ids, self._detector.detections(inputs), strict=True)
            for image_id, (boxes, labels, scores) in detections:
                self._detections[image_id] = boxes.cpu(), labels.cpu(), scores.cpu()

    def summary(self, objects: TrueObjects) -> TransferRow:
        """Return its accuracy and its mAPs over all the batches."""
        accuracy = summarise(pd.DataFrame(self._scores), bounds=(0, 100))
        return TransferRow(
            trained_on=self.trained_on,
            tested_on=self.tested_on,
            receiver=self.choice.name,
            metrics={**self._map_scores(objects), "accuracy": accuracy},
        )

    def _map_scores(self, objects: TrueObjects) -> dict[str, dict[str, object]]:
        """Return both mAPs. True boxes of a class that the detector lacks are left out."""
        if not self._detector:
            return _no_map(f"{self.choice.name} has no detector that names what it finds")
        labels = {name: label for label, name in enumerate(self._detector.classes)}
        if not (objects and labels):
            return _no_map("the suite has no labelled boxes for these images")
        truth = [_known_objects(image_objects, labels) for image_objects in objects.values()]
        if not (count := sum(len(boxes) for boxes, _ in truth)):
            return _no_map(f"{self.choice.name} knows none of the classes of the true boxes")
        values = mean_average_precision([self._detections[id] for id in objects], truth)
        return {
            metric: {"value": value, "n": len(objects), "boxes": count}
            for metric, value in zip(_MAP_METRICS.values(), values, strict=True)
        }


def _no_map(reason: str) -> dict[str, dict[str, object]]:
    return {metric: {"value": None, "reason": reason} for metric in _MAP_METRICS.values()}


def _known_objects(
    objects: Sequence[tuple[str, Box]], labels: Mapping[str, int]
) -> tuple[Tensor, Tensor]:
    """Return the boxes and labels of the objects whose class has a label."""
    known = [(labels[name], box) for name, box in objects if name in labels]
    boxes = torch.tensor([box for _, box in known], dtype=torch.float32).view(-1, 4)
    return boxes, torch.tensor([label for label, _ in known], dtype=torch.long)


def format_transfer(transfer: TransferResults) -> str:
    """Return both tables as Markdown, with the paper's figures beside the measured ones."""
    setting = "Suite {suite}, split {split}, {n:,} questions.".format_map(transfer)
    return to_markdown("RGB against sketches", [setting, *transfer_blocks(transfer)])


def transfer_blocks(transfer: TransferResults) -> list[Block]:
    """Return Tables 3 and 4, with the notes that go under them."""
    rows = transfer["results"]
    reasons = dict.fromkeys(row["metrics"]["map@0.5"].get("reason") for row in rows)
    detection, accuracy = [_map_cells(row) for row in rows], [_accuracy_cells(row) for row in rows]
    return [
        Table("Table 3: detection, at an IoU of 0.5", detection, _TEXT_COLUMNS),
        *(f"mAP is missing where {reason}." for reason in reasons if reason),
        Table("Table 4: accuracy in percent, with its 95% interval", accuracy, _TEXT_COLUMNS),
        *missing_statistics(("accuracy", row["metrics"]["accuracy"]) for row in rows),
        "The paper's columns are not comparable: it reports them for other models, on Visual "
        "Genome and VQA v2. A sketch is the suite's whole reference drawing. A model of sketches "
        "sees an RGB image in grey.",
    ]


def _text_cells(row: TransferRow) -> dict[str, str]:
    texts = row["trained_on"], row["tested_on"], row["receiver"]
    return dict(zip(_TEXT_COLUMNS, texts, strict=True))


def _map_cells(row: TransferRow) -> dict[str, str]:
    cells = _text_cells(row)
    for column, metric in _MAP_METRICS.items():
        value = row["metrics"][metric]["value"]
        cells[column] = "-" if value is None else number(value, 3)
    if reported := _PAPER.get((row["trained_on"], row["tested_on"])):
        for column, value in zip(_MAP_METRICS, reported[0], strict=True):
            cells[f"paper: {column}"] = f"{value:.3f}"
    return cells


def _accuracy_cells(row: TransferRow) -> dict[str, str]:
    accuracy = row["metrics"]["accuracy"]
    cells = {**_text_cells(row), "overall": with_interval(accuracy, 1)}
    for answer_type in (*_ANSWER_TYPES, *accuracy["by"]):  # the paper's types come first
        if answer_type in accuracy["by"]:
            cells[answer_type] = number(accuracy["by"][answer_type]["value"], 1)
    if reported := _PAPER.get((row["trained_on"], row["tested_on"])):
        for column, value in zip(("overall", *_ANSWER_TYPES), reported[1], strict=True):
            cells[f"paper: {column}"] = f"{value:.2f}"
    return cells
