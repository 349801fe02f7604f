"""The real photos on which recipes train, with their boxes, questions and line drawings."""

from collections.abc import Mapping
from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.isqa.datasets.vqa import BOX_SETTINGS, BOX_TYPES


def declare_photo_recipe(
    name: str, target: str, summary: str, *, configs: Path, uses: Mapping[str, str], **defaults: str
) -> Component:
    """Declare a recipe that trains on the photos in `--data`. Its config is named after it."""
    return Component(
        kind="recipe",
        name=name,
        target=target,
        summary=summary,
        uses=uses,
        types=BOX_TYPES,
        defaults={
            "config": configs / f"{name.replace('-', '_')}.py",
            "settings": BOX_SETTINGS,
            "suite": "vqa-v2",
            **defaults,
        },
    )
