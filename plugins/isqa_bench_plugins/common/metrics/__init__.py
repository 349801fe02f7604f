"""Metrics that several games share. `kit.SketchEpisode` and its siblings say what they read."""

from isqa_bench import Component

from ..models import CLIP, CLIP_FILE, DINOV2, DINOV2_FILES


def components() -> list[Component]:
    """Declare the shared metrics."""
    return [
        *_usage_metrics(),
        Component(
            kind="metric",
            name="bits",
            target=f"{__name__}.bits:Bits",
            summary="The size of an episode's messages and boxes, in bits.",
            defaults={"game": ("isqa", "referential", "group"), "better": "lower"},
        ),
        Component(
            kind="metric",
            name="nothing-sent",
            target=f"{__name__}.bits:NothingSent",
            summary="How often the sender sent nothing, as when nothing fits, in percent.",
            defaults={"game": ("isqa", "referential", "group"), "better": "lower"},
        ),
        Component(
            kind="metric",
            name="positive-listening",
            target=f"{__name__}.listening:PositiveListening",
            summary="An episode's score, minus its score with another's sketch, in points.",
            defaults={"game": ("isqa", "referential")},
        ),
        Component(
            kind="metric",
            name="recognition",
            target=f"{__name__}.recognition:Recognition",
            summary="How often CLIP prefers a sketch's own picture to another. Chance is 50.",
            params={"weights": CLIP, "lineup": 32, "subsample": 64},
            types={"subsample": int | None},
            downloads={"weights": (CLIP_FILE,)},
            defaults={"game": ("isqa", "referential", "group"), "better": "higher"},
        ),
        Component(
            kind="metric",
            name="margin",
            target=f"{__name__}.recognition:Margin",
            summary="How much more a sketch is like its own picture than others. Chance is 0.",
            params={"weights": CLIP, "dinov2": DINOV2, "lineup": 32, "subsample": 64},
            types={"subsample": int | None},
            downloads={"weights": (CLIP_FILE,), "dinov2": DINOV2_FILES},
            defaults={"game": ("isqa", "referential", "group"), "better": "higher"},
        ),
    ]


def _usage_metrics() -> list[Component]:
    defaults = {"game": "any", "better": "lower"}
    return [
        Component(
            kind="metric",
            name="invalid",
            target=f"{__name__}.usage:Invalid",
            summary="How many of a language model's replies were invalid, in percent.",
            defaults=defaults,
        ),
        Component(
            kind="metric",
            name="tokens",
            target=f"{__name__}.usage:Tokens",
            summary="The tokens of an episode's requests to language models, and of their replies.",
            defaults=defaults,
        ),
        Component(
            kind="metric",
            name="usd",
            target=f"{__name__}.usage:Usd",
            summary="What an episode's tokens cost, in US dollars.",
            params={"price_in": None, "price_out": None},
            types={"price_in": float | None, "price_out": float | None},
            defaults=defaults,
        ),
    ]
