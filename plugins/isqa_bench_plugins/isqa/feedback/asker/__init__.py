"""`asker-net`: a feedback that learns which regions to ask for."""

from pathlib import Path

from isqa_bench import Component, load_preset

_WEIGHTS = Path(__file__).with_name("weights")


def components() -> list[Component]:
    asker = Component(
        kind="feedback",
        name="asker-net",
        target=f"{__name__}.policy:Asker",
        summary="Has learnt which regions to ask for, with what weights and margins, or for none.",
        params={"words": None, "boxes": 2},
        types={"words": list[str] | None},
        requires=("regions", "attention", "training"),
    )
    return [asker, *map(load_preset, sorted(_WEIGHTS.glob("*.json")))]
