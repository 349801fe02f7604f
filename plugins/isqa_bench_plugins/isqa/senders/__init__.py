"""Senders, which sketch an image under a budget of pixels. The baselines are in `common`."""

from typing import Literal

from isqa_bench import Component

from . import listener, prageo, signs


def components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="wrong-picture",
            target=f"{__name__}.wrong_picture:WrongPicture",
            summary="A control that sends the line drawing of an unrelated image.",
            provides=("control",),
        ),
        Component(
            kind="sender",
            name="files",
            target=f"{__name__}.files:FileSender",
            version="2",
            summary="Sends your PNG or SVG sketches, from a folder of `isqa-bench export`.",
            params={"folder": None, "paper": None},
            types={"folder": str, "paper": Literal["white", "black"]},
            must_set=("folder",),
        ),
        *listener.components(),
        *prageo.components(),
        *signs.components(),
    ]
