"""`mmdet`: any two-stage detector of MMDetection."""

from isqa_bench import Component


def components() -> list[Component]:
    return [
        Component(
            kind="detector",
            name="mmdet",
            target=f"{__name__}.detector:TwoStage",
            summary="Wraps any two-stage MMDetection model, from its config and checkpoint.",
            params={"config": None, "checkpoint": None, "regions": 16, "scale": 1},
            must_set=("config", "checkpoint"),
            defaults={"configs": ("config",)},
        )
    ]
