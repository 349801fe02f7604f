"""Metrics that score the sketches of several games."""

from isqa_bench import Component

from ..models import CLIP, CLIP_FILE

_SUBSAMPLE = 64
_BOTH = {"game": ("isqa", "referential")}


def components() -> list[Component]:
    return [
        Component(
            kind="metric",
            name="bits",
            target=f"{__name__}.bits:Bits",
            summary="The compressed size of a game's messages, in bits.",
            defaults={**_BOTH, "better": "lower"},
        ),
        Component(
            kind="metric",
            name="positive-listening",
            target=f"{__name__}.listening:PositiveListening",
            summary="A game's score, less that with another game's sketch, in points.",
            defaults=_BOTH,
        ),
        Component(
            kind="metric",
            name="recognition",
            target=f"{__name__}.recognition:Recognition",
            summary="How often CLIP prefers a sketch's own picture to another. Chance is 50.",
            params={"weights": CLIP, "lineup": 32, "subsample": _SUBSAMPLE},
            types={"subsample": int | None},
            downloads={"weights": (CLIP_FILE,)},
            defaults={"game": ("isqa", "referential", "group"), "better": "higher"},
        ),
    ]
