"""Ways for a receiver to ask for more."""

from isqa_bench import Component, hookimpl


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        Component(
            kind="feedback",
            name="gradcam",
            target=f"{__name__}.gradcam:GradCam",
            summary="The paper's feedback (Eq. 7): Grad-CAM over the receiver's regions.",
            params={"boxes": 5, "top_answers": 1},
            requires=("regions", "rescore"),
        ),
        Component(
            kind="feedback",
            name="none",
            target=f"{__name__}.controls:NoFeedback",
            summary="One round, with the whole budget.",
            provides=("one-round",),
        ),
        Component(
            kind="feedback",
            name="oracle",
            target=f"{__name__}.controls:Oracle",
            summary="A privileged control: the true boxes that the answer rests on.",
            requires=("truth",),
        ),
    ]
