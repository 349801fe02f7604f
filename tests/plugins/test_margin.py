"""The judge `margin`, with its pretrained encoders."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from helpers import skip_if_unavailable, value
from isqa_bench import METRICS

pytestmark = pytest.mark.slow

SHAPES = {
    "disc": lambda draw, box, **style: draw.ellipse(box, **style),
    "square": lambda draw, box, **style: draw.rectangle(box, **style),
    "triangle": lambda draw, box, **style: draw.polygon(
        [(box[0], box[3]), box[2:], ((box[0] + box[2]) / 2, box[1])], **style
    ),
}


def drawn(shape, box=(40, 40, 180, 180), **style):
    image = Image.new("RGB", (224, 224), "white")
    if shape:
        SHAPES[shape](ImageDraw.Draw(image), box, **style)
    return image


def episode(target, sketch):
    pictures = {name: drawn(name, fill="grey") for name in SHAPES}
    return SimpleNamespace(
        sample=SimpleNamespace(id=target),
        canvas=lambda: np.asarray(sketch.convert("L"), np.float32) / 255,
        image=lambda: pictures[target],
        lineup=lambda count: [image for name, image in pictures.items() if name != target],
    )


def test_a_sketch_scores_for_its_own_picture_wherever_it_is_and_zero_for_a_random_one():
    boxes = {"middle": (62, 62, 162, 162), "corner": (2, 2, 102, 102)}
    sketches = [drawn("disc", box, outline="black", width=2) for box in boxes.values()]
    with skip_if_unavailable():
        rows = METRICS.build({"type": "margin"}).measure(
            [episode(target, sketch) for sketch in [*sketches, drawn(None)] for target in SHAPES]
        )
    middle, corner, blank = np.reshape([row["value"] for row in rows], (3, 3))
    assert middle[0] > 1 and middle.argmax() == 0 and corner == pytest.approx(middle, abs=1e-3)
    assert middle.mean() == pytest.approx(0, abs=1e-3) == blank.mean()


def test_it_scores_a_run(toy):
    command = "--sender edges,blank --budget 0.2 --limit 2 --metric margin --set margin.lineup=3"
    edges, blank = toy(command).results
    if value(edges, "margin") is None:
        pytest.skip(edges["metrics"]["margin"]["reason"])
    assert value(edges, "margin") > value(blank, "margin")
