"""Detectors, which find the regions of a sketch that a receiver reads."""

from isqa_bench import Component

from . import dino_rcnn, sketch_rcnn, two_stage


def components() -> list[Component]:
    return [*dino_rcnn.components(), *sketch_rcnn.components(), *two_stage.components()]
