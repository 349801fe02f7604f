"""`files`: sketches that were made elsewhere."""

from typing import Literal

from isqa_bench import Component


def components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="files",
            target=f"{__name__}.sender:FileSender",
            version="2",
            summary="Plays the PNG or SVG sketches in a folder from `isqa-bench export`.",
            params={"folder": None, "paper": None},
            types={"folder": str, "paper": Literal["white", "black"]},
            must_set=("folder",),
        )
    ]
