"""`listener`: a sender that sees the feedback's boxes. It can train together with `asker-net`."""

from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.isqa.declaration_helpers import shipped_presets


def components() -> list[Component]:
    untrained = Component(
        kind="sender",
        name="listener-net",
        target=f"{__name__}.sender:Listener",
        summary="A network that learns how much ink to give each requested box.",
        params={"base": "pragmatic", "width": 32},
        uses={"base": "sender"},
        requires=("training",),
    )
    return [untrained, *shipped_presets(Path(__file__).parent)]
