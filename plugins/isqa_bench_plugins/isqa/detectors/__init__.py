"""Detectors, which give a receiver the regions of a sketch."""

from isqa_bench import Component

from . import dino_rcnn, sketch_rcnn, two_stage


def components() -> list[Component]:
    return [*dino_rcnn.components(), *sketch_rcnn.components(), *two_stage.components()]
