"""The paper's system on real photos: at the size of the shipped models, and at the paper's own."""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

from ..vqa import BOX_SETTINGS, BOX_TYPES

_HERE = Path(__file__).parent
_STAGES = {
    "detector": {"reference": "sender"},
    "receiver": {"reference": "sender", "detector": "detector"},
    "sender": {
        **{role: role for role in ("sender", "receiver", "feedback")},
        **dict.fromkeys(("reference", "lines"), "sender"),
    },
}
_RECIPES = {
    "photo-rcnn": ("detector", "Train the small detector on sketches of photos with boxes."),
    "photo-mcan": ("receiver", "Train the small receiver on VQA v2."),
    "photo-sender": ("sender", "Train the small sender at any `a`, or yours, on VQA v2."),
    "paper-rcnn": ("detector", "Train the paper's ResNet-50 detector on Visual Genome."),
    "paper-mcan": ("receiver", "Train the paper's MCAN-small on VQA v2."),
    "paper-sender": ("sender", "Train the paper's full-size sender at any `a`, on VQA v2."),
}


@hookimpl
def isqa_bench_components() -> list[Component]:
    recipes = [
        Component(
            kind="recipe",
            name=name,
            target=f"{__name__}.{stage}:Photo{stage.title()}Recipe",
            summary=summary,
            uses=_STAGES[stage],
            types=BOX_TYPES,
            defaults={
                "config": _HERE / "configs" / f"{name.replace('-', '_')}.py",
                "settings": BOX_SETTINGS,
                "suite": "vqa-v2",
                **({"trains": stage} if stage == "sender" else {}),
                **({"next": name.replace("rcnn", "mcan")} if stage == "detector" else {}),
            },
        )
        for name, (stage, summary) in _RECIPES.items()
    ]
    return [*recipes, *map(load_preset, sorted(_HERE.glob("weights/*.json")))]
