"""A sender and a picker after Mihai and Hare (2021), which learn a private code of lines.

The recipe `team` trains them, and `weights/` has two trained pairs.
"""

from pathlib import Path

from isqa_bench import Component, load_preset
from isqa_bench_plugins.common.models import RESNET18, RESNET18_FILES


def components() -> list[Component]:
    sender = Component(
        kind="sender",
        name="line-coder",
        target=f"{__name__}.networks:Coder",
        summary="Places lines freely, with a small head on a frozen ResNet-18.",
        params={"strokes": None, "rounds": None, "backbone": RESNET18},
        types={"strokes": int | None, "rounds": int | None},
        downloads={"backbone": RESNET18_FILES},
        requires=("strokes", "training"),
    )
    picker = Component(
        kind="picker",
        name="matcher",
        target=f"{__name__}.networks:Matcher",
        summary="Matches a sketch to candidates, with small heads on a frozen ResNet-18.",
        params={"backbone": RESNET18, "confidence": 0.9},
        downloads={"backbone": RESNET18_FILES},
        requires=("training",),
    )
    presets = sorted(Path(__file__).parent.glob("weights/*.json"))
    return [sender, picker, *map(load_preset, presets)]
