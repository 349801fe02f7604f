"""Tables 3 and 4 as measured, beside the figures that the paper reports."""

from collections.abc import Mapping
from typing import Any

from isqa_bench.reports.document import Table, to_markdown
from isqa_bench.reports.numbers import gaps, number, with_interval

_PRECISIONS = {"mAP": "map@0.5", "weighted": "weighted-map@0.5"}
_TYPES = ("other", "yes/no", "number")
_WORDS = ("trained on", "tested on", "receiver")

# By what a model was trained and tested on: its two mAPs, and its accuracy overall and by type.
PAPER = {
    ("rgb", "rgb"): ((0.082, 0.149), (64.74, 52.44, 83.41, 47.28)),
    ("rgb", "sketch"): ((0.003, 0.010), (40.86, 20.88, 67.48, 23.19)),
    ("sketch", "sketch"): ((0.034, 0.085), (54.58, 40.81, 74.81, 37.01)),
}


def transfer_text(measured: Mapping[str, Any]) -> str:
    detection, answers = [], []
    reasons: list[str] = []
    for row in measured["results"]:
        metrics, kinds = row["metrics"], (row["trained_on"], row["tested_on"])
        start = dict(zip(_WORDS, (*kinds, row["receiver"]), strict=True))
        maps, accuracies = PAPER.get(kinds, ((), ()))
        ours = {label: _precision(metrics[name]) for label, name in _PRECISIONS.items()}
        theirs = {f"paper: {n}": f"{v:.3f}" for n, v in zip(_PRECISIONS, maps, strict=False)}
        detection.append({**start, **ours, **theirs})
        reasons += filter(None, [metrics["map@0.5"].get("reason")])
        by = metrics["accuracy"]["by"]
        ours = {name: number(by[name]["value"], 1) for name in (*_TYPES, *by) if name in by}
        reported = zip(("overall", *_TYPES), accuracies, strict=False)
        theirs = {f"paper: {name}": f"{value:.2f}" for name, value in reported}
        answers.append(
            {**start, "overall": with_interval(metrics["accuracy"], 1), **ours, **theirs}
        )
    blocks: list[Any] = [
        "Suite {suite}, split {split}, {n:,} questions.".format_map(measured),
        Table("Table 3: detection, at an IoU of 0.5", detection, _WORDS),
        *(f"mAP is missing where {reason}." for reason in dict.fromkeys(reasons)),
        Table("Table 4: accuracy in percent, with its 95% interval", answers, _WORDS),
        *gaps(("accuracy", row["metrics"]["accuracy"]) for row in measured["results"]),
        "The paper's columns are not comparable: it reports them for other models, on Visual "
        "Genome and VQA v2. A sketch is the suite's whole reference drawing. A model of sketches "
        "sees an RGB image in grey.",
    ]
    return to_markdown("RGB against sketches", blocks)


def _precision(score: Mapping[str, Any]) -> str:
    return "-" if score["value"] is None else number(score["value"], 3)
