"""The referential game: a sender draws a picture, and a picker chooses it among candidates.

A player of your own returns `Strokes` or a `Pick`, and a suite gives `Picture`s.
"""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset
from isqa_bench.referential import Pick, Picture, Strokes
from isqa_bench_plugins.common.models import (
    CLIP,
    CLIP_FILE,
    DINOV2,
    DINOV2_FILES,
    RESNET18,
    RESNET18_FILES,
)

from .metrics import declared_metrics

__all__ = ["Flag", "Pick", "Picture", "Seat", "Strokes"]

_HERE = Path(__file__).parent
_CONFIDENCE = {"confidence": 0.9}
_BACKBONE = {"backbone": RESNET18}

_SUITE = Component(
    kind="dataset",
    name="referential",
    target=f"{__name__}.datasets.either:open_pictures",
    summary="Generated clip art in classes and groups, or with --data a folder of photos.",
    params={"unseen_by": None, "raw": False},
    types={"unseen_by": str | None},
    provides=("strokes",),
    defaults={
        "training_splits": ("train", "training", "train2014", "train2017"),
        "unrecorded": {"raw": True},
        "game": "referential",
        "sender": "readable-sender",
        "picker": "readable-picker",
        "limit": 2000,  # 100 galleries
        "judges": ("recognition",),
    },
)

_AGENTS = f"{__name__}.agents"
_SENDERS = [
    Component(
        kind="sender",
        name="fitted-lines",
        target=f"{_AGENTS}.baselines:FittedLines",
        summary="Straight lines fitted to the picture's edges.",
        requires=("strokes",),
    ),
    Component(
        kind="sender",
        name="fitted-curves",
        target=f"{_AGENTS}.baselines:FittedCurves",
        summary="Cubic curves fitted to the picture's edges.",
        requires=("strokes",),
    ),
    Component(
        kind="sender",
        name="random-lines",
        target=f"{_AGENTS}.baselines:RandomLines",
        summary="Lines that ignore the picture.",
        provides=("control",),
        requires=("strokes",),
    ),
    Component(
        kind="sender",
        name="line-coder",
        target=f"{_AGENTS}.mihai_hare.networks:Coder",
        summary="Places free lines by a small network on a frozen ResNet-18.",
        params={"strokes": None, "rounds": None, **_BACKBONE},
        types={"strokes": int | None, "rounds": int | None},
        downloads={"backbone": RESNET18_FILES},
        requires=("strokes", "training"),
    ),
    Component(
        kind="sender",
        name="curve-tracer",
        target=f"{_AGENTS}.readable.networks:Tracer",
        summary="Nudges curves fitted to the edges, and so stays readable.",
        params={"fidelity": 100.0},
        requires=("strokes", "training"),
    ),
]
_PICKERS = [
    Component(
        kind="picker",
        name="clip",
        target=f"{_AGENTS}.pickers:ClipPicker",
        summary="Picks by CLIP ViT-B/32, untrained, and waits when unsure.",
        params={"weights": CLIP, **_CONFIDENCE},
        downloads={"weights": (CLIP_FILE,)},
    ),
    Component(
        kind="picker",
        name="dinov2",
        target=f"{_AGENTS}.pickers:Dinov2Picker",
        summary="Picks by DINOv2-small, untrained, and waits when unsure. None trains with it.",
        params={"weights": DINOV2, **_CONFIDENCE},
        downloads={"weights": DINOV2_FILES},
        provides=("held-out",),
    ),
    Component(
        kind="picker",
        name="random",
        target=f"{_AGENTS}.pickers:RandomPicker",
        summary="Picks at once, without a look at the sketch.",
        provides=("control",),
    ),
    Component(
        kind="picker",
        name="matcher",
        target=f"{_AGENTS}.mihai_hare.networks:Matcher",
        summary="Matches sketch and candidates by small networks on a frozen ResNet-18.",
        params={**_BACKBONE, **_CONFIDENCE},
        downloads={"backbone": RESNET18_FILES},
        requires=("training",),
    ),
    Component(
        kind="picker",
        name="comparer",
        target=f"{_AGENTS}.readable.networks:Comparer",
        summary="Compares the sketch with each candidate's line drawing, by one small network.",
        params=_CONFIDENCE,
        requires=("training",),
    ),
]


@hookimpl
def isqa_bench_components() -> list[Component]:
    trained = map(load_preset, sorted(_HERE.glob("agents/*/weights/*.json")))
    return [_SUITE, *_SENDERS, *_PICKERS, *trained, *declared_metrics()]
