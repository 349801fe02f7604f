"""The drawer `icons`, which composes scenes from line icons."""

from isqa_bench import Component
from isqa_bench_plugins.common.models import MINILM, MINILM_FILES


def components() -> list[Component]:
    return [
        Component(
            kind="drawer",
            name="icons",
            target=f"{__name__}.drawer:IconDrawer",
            summary="Draws a scene of line icons, and revises it after wrong guesses.",
            params={"similarity": MINILM},
            downloads={"similarity": MINILM_FILES},
            defaults={"assets": ("OpenMoji",)},
        )
    ]
