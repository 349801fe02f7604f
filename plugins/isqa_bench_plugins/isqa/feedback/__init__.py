"""Ways for a receiver to ask for more."""

from typing import Any

from isqa_bench import Component

from ..credits import ISQA_AUTHORS, ISQA_PAPER
from . import asker, scout

_PAPER = {"boxes": 5, "stop_above": None}
_POINTER = {**_PAPER, "boxes": 2}  # chosen on dev scenes
_GRADIENTS = ("regions", "rescore")
_CONTROL = ("control",)


def _feedback(name: str, target: str, summary: str, **more: Any) -> Component:
    types = {"stop_above": float | None} if "params" in more else {}
    target = f"{__name__}.{target}"
    return Component(
        kind="feedback", name=name, target=target, summary=summary, types=types, **more
    )


def components() -> list[Component]:
    return [
        *asker.components(),
        *scout.components(),
        _feedback(
            "gradcam",
            "gradcam:GradCam",
            "Asks for the regions that most support the receiver's first answer, by Grad-CAM.",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            params={**_PAPER, "top_answers": 1},
            requires=_GRADIENTS,
        ),
        _feedback(
            "gradcam++",
            "gradcam:GradCamPlusPlus",
            "Asks as gradcam does, but weighs the regions by Grad-CAM++, like the authors' code.",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            params=_PAPER,
            requires=_GRADIENTS,
        ),
        _feedback(
            "saliency",
            "saliency:Saliency",
            "Asks for the regions on which the answer's gradient is largest.",
            params=_POINTER,
            requires=_GRADIENTS,
        ),
        _feedback(
            "attention",
            "attention:Attention",
            "Asks for the regions that the receiver attends to.",
            params=_POINTER,
            requires=("regions", "attention"),
        ),
        _feedback(
            "occlusion",
            "occlusion:Occlusion",
            "Asks for the regions, or grid cells, without which the answer falls most.",
            params={**_POINTER, "grid": 4},
        ),
        _feedback(
            "none",
            "controls:NoFeedback",
            "One round, with the whole budget.",
            provides=("one-round",),
        ),
        _feedback(
            "random",
            "controls:RandomBoxes",
            "A control: random regions, or random grid cells.",
            params={**_POINTER, "grid": 4},
            provides=_CONTROL,
        ),
        _feedback(
            "confidence",
            "controls:Confidence",
            "A control, blind to the question: the regions most likely to be objects.",
            params=_POINTER,
            provides=_CONTROL,
            requires=("regions",),
        ),
        _feedback(
            "oracle",
            "controls:Oracle",
            "A privileged control: the true boxes that the answer rests on.",
            provides=_CONTROL,
            requires=("truth",),
        ),
    ]
