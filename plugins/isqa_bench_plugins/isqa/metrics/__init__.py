"""ISQA's metrics: the paper's accuracy, cost and interpretability, and measures of the boxes."""

from isqa_bench import Component
from isqa_bench_plugins.common.models import CLIP, CLIP_FILE, DINOV2, DINOV2_FILES

_SUBSAMPLE = 64
_ISQA_AND_GROUP = {"game": ("isqa", "group")}


def components() -> list[Component]:
    """Declare ISQA's metrics."""
    return [
        Component(
            kind="metric",
            name="accuracy",
            target=f"{__name__}.task:Accuracy",
            summary="The accuracy of the last answer, in percent, by its suite's matching rule.",
            defaults=_ISQA_AND_GROUP,
        ),
        Component(
            kind="metric",
            name="first-round",
            target=f"{__name__}.task:FirstRound",
            summary="The accuracy of the first answer, before any feedback, in percent.",
            defaults={"better": "higher"},
        ),
        Component(
            kind="metric",
            name="cost",
            target=f"{__name__}.task:Cost",
            summary="Pixels, and 5 for each box, as a share of the image's pixels.",
            defaults={**_ISQA_AND_GROUP, "better": "lower"},
        ),
        Component(
            kind="metric",
            name="pointing",
            target=f"{__name__}.boxes:Pointing",
            summary="How often the top-weighted box is on an object that decides the answer, in %.",
        ),
        Component(
            kind="metric",
            name="in-boxes",
            target=f"{__name__}.boxes:InBoxes",
            summary="The share of the ink after round one that fell in the boxes asked for, in %.",
            defaults=_ISQA_AND_GROUP,
        ),
        Component(
            kind="metric",
            name="box-area",
            target=f"{__name__}.boxes:BoxArea",
            summary="The share of the image that a request's boxes cover, in percent.",
            defaults=_ISQA_AND_GROUP,
        ),
        Component(
            kind="metric",
            name="clip-distance",
            target=f"{__name__}.judges:ClipDistance",
            summary="How far the final sketch is from the line drawing, as CLIP sees them.",
            params={"weights": CLIP, "subsample": _SUBSAMPLE},
            types={"subsample": int | None},
            downloads={"weights": (CLIP_FILE,)},
            defaults={"fallback": "dinov2-distance", "better": "lower"},
        ),
        Component(
            kind="metric",
            name="dinov2-distance",
            target=f"{__name__}.judges:Dinov2Distance",
            summary="How far the final sketch is from the line drawing, as DINOv2 sees them.",
            defaults={"better": "lower"},
            params={"weights": DINOV2, "subsample": _SUBSAMPLE},
            types={"subsample": int | None},
            downloads={"weights": DINOV2_FILES},
        ),
    ]
