"""The referential game's scores, and the measures of what has emerged in it."""

from typing import Any

from isqa_bench import Component

from ..._shared.models import MINILM, MINILM_FILES, RESNET18, RESNET18_FILES

_FEATURES = {"features": RESNET18}
_PROBED: dict[str, Any] = {"params": _FEATURES, "downloads": {"features": RESNET18_FILES}}


def _metric(name: str, target: str, summary: str, **more: Any) -> Component:
    return Component(
        kind="metric",
        name=name,
        target=f"{__name__}.{target}",
        summary=summary,
        defaults={"game": "referential"},
        **more,
    )


def declared_metrics() -> list[Component]:
    return [
        _metric("success", "scores:Success", "The games in which the pick was right, in percent."),
        _metric("above-chance", "scores:AboveChance", "Success, from 0 at chance to 1."),
        _metric("return", "scores:Return", "The mean discounted reward."),
        _metric("pixels", "scores:Pixels", "The pixels that a sketch inks."),
        _metric(
            "iconicity",
            "iconicity:Iconicity",
            "The success of a picker that never met the sender.",
            params={"picker": "dinov2"},
            uses={"picker": "picker"},
        ),
        _metric(
            "symbolicity",
            "structure:Symbolicity",
            "How well a linear probe tells a sketch's class, in percent.",
            **_PROBED,
        ),
        _metric(
            "topographic-similarity",
            "structure:TopographicSimilarity",
            "Whether like pictures get like sketches.",
            **_PROBED,
        ),
        _metric(
            "semanticity",
            "structure:Semanticity",
            "Whether classes with like names get like sketches.",
            params={**_FEATURES, "words": MINILM},
            downloads={"features": RESNET18_FILES, "words": MINILM_FILES},
        ),
        _metric(
            "positive-signalling",
            "structure:PositiveSignalling",
            "What a sketch's cluster says of its class, in bits beyond chance.",
            **_PROBED,
        ),
    ]
