"""The referential game's scores, and the measures of what has emerged in it."""

from typing import Any

from isqa_bench import Component
from isqa_bench_plugins.common.models import MINILM, MINILM_FILES, RESNET18, RESNET18_FILES


def _metric(name: str, target: str, summary: str, **more: Any) -> Component:
    return Component(
        kind="metric",
        name=name,
        target=f"{__name__}.{target}",
        summary=summary,
        defaults={"game": "referential"},
        **more,
    )


def _of_features(name: str, target: str, summary: str, **own: object) -> Component:
    models = {"features": RESNET18_FILES, "similarity": MINILM_FILES}
    params = {"features": RESNET18, "subsample": 1000, **own}
    downloads = {key: files for key, files in models.items() if key in params}
    types = {"subsample": int | None}
    return _metric(
        name, f"structure:{target}", summary, params=params, types=types, downloads=downloads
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
        _of_features(
            "symbolicity",
            "Symbolicity",
            "How well a linear probe tells a sketch's class, in percent.",
        ),
        _of_features(
            "topographic-similarity",
            "TopographicSimilarity",
            "Whether like pictures get like sketches.",
        ),
        _of_features(
            "semanticity",
            "Semanticity",
            "Whether classes with like names get like sketches.",
            similarity=MINILM,
        ),
        _of_features(
            "positive-signalling",
            "PositiveSignalling",
            "What a sketch's cluster says of its class, in bits beyond chance.",
            clusters=16,
        ),
    ]
