"""Feedback methods, which ask the sender for more ink in weighted boxes between rounds."""

from collections.abc import Mapping
from functools import partial

from isqa_bench import Component

from ..declaration_helpers import ISQA_AUTHORS, ISQA_PAPER
from . import asker, scout

_GRADCAM_PARAMS = {"boxes": 5, "stop_above": None}
_PARAMS = {"boxes": 2, "stop_above": None}  # two boxes did best on dev scenes
_GRADIENTS = ("regions", "rescore")


def components() -> list[Component]:
    top_boxes_feedback = partial(Component, kind="feedback", types={"stop_above": float | None})
    return [
        *asker.components(),
        *scout.components(),
        top_boxes_feedback(
            name="gradcam",
            target=f"{__name__}.gradcam:GradCam",
            summary="Asks for the regions that Grad-CAM weights most, as in the ISQA paper.",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            params={**_GRADCAM_PARAMS, "top_answers": 1},
            requires=_GRADIENTS,
        ),
        top_boxes_feedback(
            name="gradcam++",
            target=f"{__name__}.gradcam:GradCamPlusPlus",
            summary="Asks for the regions that Grad-CAM++ weights most.",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            params=_GRADCAM_PARAMS,
            requires=_GRADIENTS,
        ),
        top_boxes_feedback(
            name="gradcam-ecisqa",
            target=f"{__name__}.gradcam:AuthorsGradCam",
            summary="The ISQA authors' own code: Grad-CAM++, a softmax and a floor on size.",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            params=_GRADCAM_PARAMS,
            requires=_GRADIENTS,
        ),
        top_boxes_feedback(
            name="saliency",
            target=f"{__name__}.attribution:Saliency",
            summary="Asks for the regions on which the answer's gradient is largest.",
            params=_PARAMS,
            requires=_GRADIENTS,
        ),
        top_boxes_feedback(
            name="attention",
            target=f"{__name__}.attribution:Attention",
            summary="Asks for the regions that the receiver attends to.",
            params=_PARAMS,
            requires=("regions", "attention"),
        ),
        top_boxes_feedback(
            name="relative-attention",
            target=f"{__name__}.attribution:RelativeAttention",
            summary="Asks for the regions attended to more than under a generic question.",
            params={**_PARAMS, "question": "What is in the picture?"},
            requires=("regions", "attention"),
        ),
        top_boxes_feedback(
            name="occlusion",
            target=f"{__name__}.attribution:Occlusion",
            summary="Asks for the regions whose removal most lowers the answer's score.",
            params={**_PARAMS, "grid": 4},
            defaults={"rereads": _grid_cells},
        ),
        Component(
            kind="feedback",
            name="none",
            target=f"{__name__}.controls:NoFeedback",
            summary="Gives no feedback, so one round has the whole budget.",
            provides=("one-round",),
        ),
        top_boxes_feedback(
            name="random",
            target=f"{__name__}.controls:RandomBoxes",
            summary="A control that asks for random regions or grid cells.",
            params={**_PARAMS, "grid": 4},
            provides=("control",),
        ),
        top_boxes_feedback(
            name="confidence",
            target=f"{__name__}.controls:Confidence",
            summary="A control that asks for the likeliest objects, whatever the question.",
            params=_PARAMS,
            provides=("control",),
            requires=("regions",),
        ),
        Component(
            kind="feedback",
            name="oracle",
            target=f"{__name__}.controls:Oracle",
            summary="A control that asks for the true boxes of the relevant objects.",
            provides=("control",),
            requires=("truth",),
        ),
    ]


def _grid_cells(params: Mapping[str, int]) -> int:
    return params["grid"] ** 2
