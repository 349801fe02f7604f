"""Pictionary's metrics: wins, the agents' interaction, and distances from people's play."""

from dataclasses import replace

from isqa_bench import Component
from isqa_bench_plugins.common import models


def components() -> list[Component]:
    return [*_win_metrics(), *_interaction_metrics(), *_reference_metrics()]


def _metric(name: str, target: str, summary: str, **defaults: str) -> Component:
    return Component(
        kind="metric",
        name=name,
        target=f"{__name__}.{target}",
        summary=summary,
        defaults={"game": "pictionary", **defaults},
    )


def _win_metrics() -> list[Component]:
    wins = _metric("wr", "wins:Wins", "Win rate: the share of episodes won.", better="higher")
    wins_within = [
        replace(
            wins,
            name=f"wr@{count}",
            summary=f"The share of episodes won by guess number {count}.",
            params={"within": count},
        )
        for count in (1, 3, 5)
    ]
    return [
        wins,
        *wins_within,
        _metric("swr", "wins:SoftWins", "Soft win rate: a synonym also wins.", better="higher"),
        _metric("seconds", "wins:Seconds", "How long an episode lasts.", better="lower"),
    ]


def _interaction_metrics() -> list[Component]:
    summary = "The share of the drawer's thumbs that the next guess responds to."
    responsiveness = replace(
        _metric("frs", "interaction:Responsiveness", summary),
        version="2",
        params={"similarity": models.MINILM},
        downloads={"similarity": models.MINILM_FILES},
    )
    summary = "The share of the guesser's actions that overlap the drawer's in time."
    return [responsiveness, _metric("aao", "interaction:Overlap", summary)]


def _reference_metrics() -> list[Component]:
    timing = replace(
        _metric("mats", "timing:Timing", "How far the timing of actions is from people's."),
        version="2",
        params={"reference": None},
        types={"reference": str | None},
    )
    summary = "How far the drawings are from people's, in {}'s embeddings."
    clip = _metric("cmmd", "mmd:ClipMmd", summary.format("CLIP"), fallback="dinov2-mmd")
    dinov2 = _metric("dinov2-mmd", "mmd:Dinov2Mmd", summary.format("DINOv2"))
    return [
        timing,
        _with_encoder(clip, models.CLIP_LARGE, (models.CLIP_FILE,)),
        _with_encoder(dinov2, models.DINOV2, models.DINOV2_FILES),
    ]


def _with_encoder(mmd: Component, weights: str, files: tuple[str, ...]) -> Component:
    return replace(
        mmd,
        version="2",
        params={"reference": None, "photos": None, "weights": weights},
        types={"reference": str | None, "photos": str | None},
        downloads={"weights": files},
    )
