"""Drawers, which see the word and draw it."""

from isqa_bench import Component

from . import doodler, icons


def components() -> list[Component]:
    quickdraw = Component(
        kind="drawer",
        name="quickdraw",
        target=f"{__name__}.quickdraw:ReplayDrawer",
        summary="Replays people's drawings from a folder of Quick, Draw! files.",
        params={"folder": None},
        types={"folder": str | None},
        must_set=("folder",),
        defaults={"assets": ("Quick, Draw!",)},
    )
    return [*doodler.components(), *icons.components(), quickdraw]
