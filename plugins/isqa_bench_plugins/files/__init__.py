"""`files`: sketches that were made elsewhere."""

from isqa_bench import Component, hookimpl


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="files",
            target=f"{__name__}.sender:FileSender",
            summary="Plays the PNG or SVG sketches in a folder from `isqa-bench export`.",
            params={"folder": None},
            types={"folder": str},
            must_set=("folder",),
        )
    ]
