"""The referential game's metrics: its task scores, and the measures of the code that emerged."""

from isqa_bench import Component
from isqa_bench_plugins.common.models import MINILM, MINILM_FILES, RESNET18, RESNET18_FILES

_GAME = {"game": "referential"}


def components() -> list[Component]:
    """Declare the referential game's metrics."""
    return [
        _task_metric("success", "Success", "The episodes whose pick was right, in percent."),
        _task_metric("above-chance", "AboveChance", "Success, from 0 at chance to 1."),
        _task_metric("return", "Return", "The mean discounted reward."),
        _task_metric("pixels", "Pixels", "The pixels that a sketch inks."),
        _task_metric("strokes-used", "StrokesUsed", "The strokes in a sketch.", better="lower"),
        Component(
            kind="metric",
            name="iconicity",
            target=f"{__name__}.task:Iconicity",
            summary="The success of a picker that never trained with the sender.",
            params={"picker": "dinov2"},
            uses={"picker": "picker"},
            defaults=_GAME,
        ),
        _structure_metric(
            "symbolicity", "Symbolicity", "How well a linear probe predicts a sketch's class, in %."
        ),
        _structure_metric(
            "topographic-similarity",
            "TopographicSimilarity",
            "Whether similar pictures get similar sketches.",
        ),
        _structure_metric(
            "semanticity",
            "Semanticity",
            "Whether classes with similar names get similar sketches.",
            similarity=MINILM,
        ),
        _structure_metric(
            "positive-signalling",
            "PositiveSignalling",
            "What a sketch's cluster says of its class, in bits beyond chance.",
            clusters=16,
        ),
        Component(
            kind="metric",
            name="learnability",
            target=f"{__name__}.learnability:Learnability",
            summary="A new picker's success after learning the code from 25 to 200 examples, in %.",
            params={"features": RESNET18, "subsample": 1000},
            types={"subsample": int | None},
            downloads={"features": RESNET18_FILES},
            defaults={**_GAME, "better": "higher"},
        ),
    ]


def _task_metric(name: str, class_name: str, summary: str, **declared: str) -> Component:
    target, defaults = f"{__name__}.task:{class_name}", {**_GAME, **declared}
    return Component(kind="metric", name=name, target=target, summary=summary, defaults=defaults)


def _structure_metric(name: str, class_name: str, summary: str, **extra: object) -> Component:
    params = {"features": RESNET18, "subsample": 1000, **extra}
    model_files = {"features": RESNET18_FILES, "similarity": MINILM_FILES}
    return Component(
        kind="metric",
        name=name,
        target=f"{__name__}.structure:{class_name}",
        summary=summary,
        params=params,
        types={"subsample": int | None},
        downloads={key: files for key, files in model_files.items() if key in params},
        defaults=_GAME,
    )
