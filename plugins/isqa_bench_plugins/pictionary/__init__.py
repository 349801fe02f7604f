"""Pictionary's suite, agents and metrics. The agents are our own designs."""

from pathlib import Path
from typing import Any

from isqa_bench import Component, hookimpl, load_preset
from isqa_bench_plugins.common import models

_HERE = Path(__file__).parent
_GAME = {"game": "pictionary"}
_HIGHER = {"better": "higher"}
_WORDS = {"similarity": models.MINILM}
_WORD_FILES = {"similarity": models.MINILM_FILES}
_BLIP = {
    "params": {"weights": models.BLIP, **_WORDS},
    "downloads": {"weights": models.BLIP_FILES, **_WORD_FILES},
}
_PEOPLE = {"reference": None}
_TEXTS = ("folder", "prompt", "reference", "photos")  # their default, None, shows no type


def _open_clip(weights: str) -> dict[str, object]:
    return {"params": {"weights": weights}, "downloads": {"weights": models.OPEN_CLIP_FILES}}


def _declare(kind: str, name: str, target: str, summary: str, **more: Any) -> Component:
    if kind in ("dataset", "metric"):
        more["defaults"] = {**_GAME, **more.get("defaults", {})}
    texts = {key: str | None for key in more.get("params", ()) if key in _TEXTS}
    more["types"] = {**texts, **more.get("types", {})}
    return Component(kind=kind, name=name, target=f"{__name__}.{target}", summary=summary, **more)


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        _declare(
            "dataset",
            "pictionary",
            "datasets.suite:Words",
            "Pictionary, on the 200 words of Sketchtopia or on your own list.",
            defaults={
                "drawer": "icons",
                "guesser": "blip",
                "decider": "confident",
                "metrics": ("wr", "wr@1", "wr@3", "wr@5", "swr", "seconds", "aao"),
                "judges": ("frs", "mats", "cmmd"),
            },
        ),
        *_players(),
        *_metrics(),
        *_recipes(),
        *map(load_preset, sorted(_HERE.glob("*/*/weights/*.json"))),
    ]


def _recipes() -> list[Component]:
    return [
        _declare(
            "recipe",
            "doodler",
            "drawers.doodler.recipe:DoodlerRecipe",
            "Train Pictionary's generative drawer on Quick, Draw! files.",
            types={"times": str | None},
            defaults={"config": _HERE / "drawers" / "doodler" / "configs" / "doodler.py"},
        ),
        _declare(
            "recipe",
            "decider",
            "deciders.learned.recipe:DeciderRecipe",
            "Train Pictionary's decider by self-play over the dev words.",
            uses={"drawer": "drawer", "guesser": "guesser"},
            defaults={"config": _HERE / "deciders" / "learned" / "configs" / "decider.py"},
        ),
    ]


def _players() -> list[Component]:
    return [
        _declare(
            "drawer",
            "icons",
            "drawers.icons.drawer:IconDrawer",
            "Composes line icons, gives thumbs, and adds, highlights or starts again.",
            params=_WORDS,
            downloads=_WORD_FILES,
            defaults={"assets": ("OpenMoji",)},
        ),
        _declare(
            "drawer",
            "quickdraw",
            "drawers.quickdraw:ReplayDrawer",
            "Replays people's drawings from a folder of Quick, Draw! files, at their speed.",
            params={"folder": None},
            must_set=("folder",),
            defaults={"assets": ("Quick, Draw!",)},
        ),
        _declare(
            "guesser",
            "blip",
            "guessers.blip:Ranker",
            "Ranks the word list with BLIP-VQA (1.6 GB), and heeds the drawer's thumbs up or down.",
            provides=("knows-list",),
            **_BLIP,
        ),
        _declare(
            "guesser",
            "blip-deaf",
            "guessers.blip:DeafRanker",
            "A control: blip, ignoring thumbs and highlights.",
            provides=("knows-list", "control"),
            **_BLIP,
        ),
        _declare(
            "guesser",
            "siglip",
            "guessers.contrastive:Contraster",
            "Ranks the word list with SigLIP (0.8 GB), and heeds the drawer's thumbs up or down.",
            provides=("knows-list",),
            **_open_clip(models.SIGLIP),
        ),
        _declare(
            "guesser",
            "siglip-deaf",
            "guessers.contrastive:DeafContraster",
            "A control: siglip, ignoring thumbs and highlights.",
            provides=("knows-list", "control"),
            **_open_clip(models.SIGLIP),
        ),
        _declare(
            "guesser",
            "clip",
            "guessers.contrastive:Contraster",
            "Ranks the word list as siglip does, with CLIP ViT-B/32, which is quicker and weaker.",
            provides=("knows-list",),
            **_open_clip(models.CLIP),
        ),
        _declare(
            "guesser",
            "random",
            "guessers.random_guesser:RandomGuesser",
            "A control: any word of the list that it has not tried.",
            provides=("knows-list", "control"),
        ),
        _declare(
            "guesser",
            "vlm",
            "guessers.vlm:Prompted",
            "Prompts any vision-language model of the hub, in turns.",
            version="2",
            params={"model": "HuggingFaceTB/SmolVLM-256M-Instruct", "prompt": None},
            downloads={"model": ("config.json",)},
            provides=("turn-based",),
        ),
        _declare(
            "decider",
            "confident",
            "deciders.baselines:Confident",
            "Guesses when the canvas has changed and the guesser is sure, or has stopped changing.",
            params={"sure": 0.5, "change": 900, "patience": 2.0},
            types={"change": float},
        ),
        _declare(
            "decider",
            "fixed",
            "deciders.baselines:FixedPace",
            "A control: a guess every so many seconds, whatever the canvas shows.",
            params={"every": 6.0},
            provides=("control",),
        ),
    ]


def _metrics() -> list[Component]:
    return [
        _declare("metric", "wr", "metrics.wins:Wins", "The share of games won.", defaults=_HIGHER),
        *(
            _declare(
                "metric",
                f"wr@{count}",
                "metrics.wins:Wins",
                f"The share won by guess {count}.",
                params={"within": count},
                defaults=_HIGHER,
            )
            for count in (1, 3, 5)
        ),
        _declare(
            "metric",
            "swr",
            "metrics.wins:SoftWins",
            "The share of games in which the word or a synonym was guessed.",
            defaults=_HIGHER,
        ),
        _declare(
            "metric",
            "seconds",
            "metrics.wins:Seconds",
            "How long a game lasts.",
            defaults={"better": "lower"},
        ),
        _declare(
            "metric",
            "frs",
            "metrics.interaction:Responsiveness",
            "The share of thumbs that the next guess responds to.",
            version="2",
            params=_WORDS,
            downloads=_WORD_FILES,
        ),
        _declare(
            "metric",
            "aao",
            "metrics.interaction:Overlap",
            "The share of the guesser's actions that overlap the drawer's.",
        ),
        _declare(
            "metric",
            "mats",
            "metrics.timing:Timing",
            "How far the actions' times are from people's.",
            version="2",
            params=_PEOPLE,
        ),
        _declare(
            "metric",
            "cmmd",
            "metrics.mmd:ClipMmd",
            "How far the drawings are from people's, through CLIP ViT-L/14.",
            version="2",
            params={**_PEOPLE, "photos": None, "weights": models.CLIP_LARGE},
            downloads={"weights": (models.CLIP_FILE,)},
            defaults={"fallback": "dinov2-mmd"},
        ),
        _declare(
            "metric",
            "dinov2-mmd",
            "metrics.mmd:Dinov2Mmd",
            "How far the drawings are from people's, through DINOv2-small.",
            version="2",
            params={**_PEOPLE, "photos": None, "weights": models.DINOV2},
            downloads={"weights": models.DINOV2_FILES},
        ),
    ]
