"""The referential game's senders and pickers. Each pair that trains together is one folder."""

from isqa_bench import Component
from isqa_bench_plugins.common.models import CLIP, CLIP_FILE, DINOV2, DINOV2_FILES

from . import adaptive, chat, mihai_hare, readable


def components() -> list[Component]:
    return [
        *_senders(),
        *_pickers(),
        *adaptive.components(),
        *chat.components(),
        *mihai_hare.components(),
        *readable.components(),
    ]


def _senders() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="random-lines",
            target=f"{__name__}.senders:RandomLines",
            summary="A control that draws random lines, ignoring the picture.",
            provides=("control",),
            requires=("strokes",),
        ),
        Component(
            kind="sender",
            name="people",
            target=f"{__name__}.senders:People",
            summary="Replays the sketch that a person drew in each recorded trial.",
            requires=("strokes", "recordings"),
        ),
    ]


def _pickers() -> list[Component]:
    return [
        Component(
            kind="picker",
            name="clip",
            target=f"{__name__}.pickers:ClipPicker",
            summary="Picks zero-shot with CLIP ViT-B/32, and waits when unsure.",
            params={"weights": CLIP, "confidence": 0.9},
            downloads={"weights": (CLIP_FILE,)},
        ),
        Component(
            kind="picker",
            name="dinov2",
            target=f"{__name__}.pickers:Dinov2Picker",
            summary="Picks zero-shot with DINOv2-small. It is held out from training.",
            params={"weights": DINOV2, "confidence": 0.9},
            downloads={"weights": DINOV2_FILES},
            provides=("held-out",),
        ),
        Component(
            kind="picker",
            name="random",
            target=f"{__name__}.pickers:RandomPicker",
            summary="A control that picks at random, ignoring the sketch.",
            provides=("control",),
        ),
    ]
