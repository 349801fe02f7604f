"""`asker-net`: a feedback that learns by policy gradient which regions to ask for."""

from pathlib import Path

from isqa_bench import Component
from isqa_bench_plugins.isqa.declaration_helpers import shipped_presets


def components() -> list[Component]:
    untrained = Component(
        kind="feedback",
        name="asker-net",
        target=f"{__name__}.policy:Asker",
        summary="A network that learns which regions to ask for, and with what weights.",
        params={"words": None, "boxes": 2},
        types={"words": list[str] | None},
        requires=("regions", "attention", "training"),
    )
    return [untrained, *shipped_presets(Path(__file__).parent)]
