"""Guessers, which see the canvas and name the word."""

from dataclasses import replace

from isqa_bench import Component
from isqa_bench_plugins.common import models


def components() -> list[Component]:
    blip = Component(
        kind="guesser",
        name="blip",
        target=f"{__name__}.blip:BlipGuesser",
        summary="Ranks the word list with BLIP-VQA (1.6 GB) and the drawer's feedback.",
        params={"weights": models.BLIP, "similarity": models.MINILM},
        downloads={"weights": models.BLIP_FILES, "similarity": models.MINILM_FILES},
        provides=("knows-list",),
    )
    siglip = Component(
        kind="guesser",
        name="siglip",
        target=f"{__name__}.contrastive:ContrastiveGuesser",
        summary="Ranks the word list with SigLIP (0.8 GB) and the drawer's feedback.",
        params={"weights": models.SIGLIP},
        downloads={"weights": models.OPEN_CLIP_FILES},
        provides=("knows-list",),
    )
    return [
        blip,
        _without_feedback(blip, "blip:DeafBlipGuesser"),
        siglip,
        _without_feedback(siglip, "contrastive:DeafContrastiveGuesser"),
        replace(
            siglip,
            name="clip",
            summary="Like siglip, but with CLIP ViT-B/32, which is faster and weaker.",
            params={"weights": models.CLIP},
        ),
        Component(
            kind="guesser",
            name="random",
            target=f"{__name__}.baselines:RandomGuesser",
            summary="A control that guesses random words from the list.",
            provides=("knows-list", "control"),
        ),
    ]


def _without_feedback(guesser: Component, target: str) -> Component:
    """Declare the ablation of a guesser that ignores the drawer's feedback."""
    return replace(
        guesser,
        name=f"{guesser.name}-deaf",
        target=f"{__name__}.{target}",
        summary=f"A control: {guesser.name}, ignoring the drawer's thumbs and highlights.",
        provides=(*guesser.provides, "control"),
    )
