"""The referential game: a sender draws a picture, and a picker chooses it among candidates.

A player of your own returns `Strokes` or a `Pick`, and a suite gives `Picture`s.
"""

from pathlib import Path

from isqa_bench import Component, Flag, Seat, hookimpl, load_preset

from .._shared.models import CLIP, CLIP_FILE, DINOV2, DINOV2_FILES, RESNET18, RESNET18_FILES
from .game.moves import Pick, Strokes
from .game.pictures import Picture
from .metrics import declared_metrics

__all__ = ["Pick", "Picture", "Strokes"]

_WEIGHTS = Path(__file__).with_name("weights")
_CONFIDENCE = {"confidence": 0.9}
_BACKBONE = {"backbone": RESNET18}

_GAME = Component(
    kind="game",
    name="referential",
    target=f"{__name__}.game.spec:Referential",
    summary="A sender sketches a picture, and a picker chooses it among candidates.",
    seats=(Seat("sender", "draw", "who draws"), Seat("picker", "pick", "who chooses")),
    flags=(
        Flag("candidates", int, "how many pictures the picker chooses among (default: 20)"),
        Flag("strokes", int, "for each round (default: 20)"),
        Flag("budget", float, within=(0, 1)),
        Flag("rounds", int),
    ),
    defaults={
        "suite": "referential",
        "metrics": ("success", "pixels", "bits"),
        "training": {
            "sender": "line-coder",
            "picker": "matcher",
            "steps": 500,
            "batch_size": 60,
            "lr": 2e-3,
        },
    },
)

_SUITE = Component(
    kind="dataset",
    name="referential",
    target=f"{__name__}.suite.either:open_pictures",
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

_PLAYERS = f"{__name__}.players"
_SENDERS = [
    Component(
        kind="sender",
        name="fitted-lines",
        target=f"{_PLAYERS}.plain:FittedLines",
        summary="Straight lines fitted to the picture's edges.",
        requires=("strokes",),
    ),
    Component(
        kind="sender",
        name="fitted-curves",
        target=f"{_PLAYERS}.plain:FittedCurves",
        summary="Cubic curves fitted to the picture's edges.",
        requires=("strokes",),
    ),
    Component(
        kind="sender",
        name="random-lines",
        target=f"{_PLAYERS}.plain:RandomLines",
        summary="Lines that ignore the picture.",
        provides=("control",),
        requires=("strokes",),
    ),
    Component(
        kind="sender",
        name="line-coder",
        target=f"{_PLAYERS}.coding:Coder",
        summary="Places free lines by a small network on a frozen ResNet-18.",
        params={"strokes": None, "rounds": None, **_BACKBONE},
        types={"strokes": int | None, "rounds": int | None},
        downloads={"backbone": RESNET18_FILES},
        requires=("strokes", "training"),
    ),
    Component(
        kind="sender",
        name="curve-tracer",
        target=f"{_PLAYERS}.readable:Tracer",
        summary="Nudges curves fitted to the edges, and so stays readable.",
        params={"fidelity": 100.0},
        requires=("strokes", "training"),
    ),
]
_PICKERS = [
    Component(
        kind="picker",
        name="clip",
        target=f"{_PLAYERS}.strangers:ClipPicker",
        summary="Picks by CLIP ViT-B/32, untrained, and waits when unsure.",
        params={"weights": CLIP, **_CONFIDENCE},
        downloads={"weights": (CLIP_FILE,)},
    ),
    Component(
        kind="picker",
        name="dinov2",
        target=f"{_PLAYERS}.strangers:Dinov2Picker",
        summary="Picks by DINOv2-small, untrained, and waits when unsure. None trains with it.",
        params={"weights": DINOV2, **_CONFIDENCE},
        downloads={"weights": DINOV2_FILES},
        provides=("held-out",),
    ),
    Component(
        kind="picker",
        name="random",
        target=f"{_PLAYERS}.strangers:RandomPicker",
        summary="Picks at once, without a look at the sketch.",
        provides=("control",),
    ),
    Component(
        kind="picker",
        name="matcher",
        target=f"{_PLAYERS}.coding:Matcher",
        summary="Matches sketch and candidates by small networks on a frozen ResNet-18.",
        params={**_BACKBONE, **_CONFIDENCE},
        downloads={"backbone": RESNET18_FILES},
        requires=("training",),
    ),
    Component(
        kind="picker",
        name="comparer",
        target=f"{_PLAYERS}.readable:Comparer",
        summary="Compares the sketch with each candidate's line drawing, by one small network.",
        params=_CONFIDENCE,
        requires=("training",),
    ),
]


@hookimpl
def isqa_bench_components() -> list[Component]:
    trained = map(load_preset, sorted(_WEIGHTS.glob("*.json")))
    return [_GAME, _SUITE, *_SENDERS, *_PICKERS, *trained, *declared_metrics()]
