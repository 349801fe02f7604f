"""A sender that listens to boxes, and a feedback that can learn together with it."""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset

_WEIGHTS = Path(__file__).with_name("weights")


@hookimpl
def isqa_bench_components() -> list[Component]:
    listener = Component(
        kind="sender",
        name="listener-net",
        target=f"{__name__}.listener:Listener",
        summary="Sees where the receiver points, and has learnt how much ink each place deserves.",
        params={"base": "pragmatic", "width": 32},
        uses={"base": "sender"},
        requires=("training",),
    )
    asker = Component(
        kind="feedback",
        name="asker-net",
        target=f"{__name__}.asker:Asker",
        summary="Has learnt which regions to ask for, with what weights and margins, or for none.",
        params={"words": None, "boxes": 2},
        types={"words": list[str] | None},
        requires=("regions", "attention", "training"),
    )
    return [listener, asker, *map(load_preset, sorted(_WEIGHTS.glob("*.json")))]
