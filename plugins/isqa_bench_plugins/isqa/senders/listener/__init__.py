"""A sender that listens to boxes. It can be trained together with the feedback `asker-net`."""

from pathlib import Path

from isqa_bench import Component, load_preset

_WEIGHTS = Path(__file__).with_name("weights")


def components() -> list[Component]:
    listener = Component(
        kind="sender",
        name="listener-net",
        target=f"{__name__}.sender:Listener",
        summary="Sees where the receiver points, and has learnt how much ink each place deserves.",
        params={"base": "pragmatic", "width": 32},
        uses={"base": "sender"},
        requires=("training",),
    )

    return [listener, *map(load_preset, sorted(_WEIGHTS.glob("*.json")))]
