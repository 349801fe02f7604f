"""The referential game, as the core sees it. Whatever needs torch is imported when it is used."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from isqa_bench.interfaces.dataset import Dataset
from isqa_bench.interfaces.game import GameSpec, Table
from isqa_bench.interfaces.learning import Lesson
from isqa_bench.interfaces.presentation import Frame, Ranking, Wording
from isqa_bench.interfaces.team import Member
from isqa_bench.scaffold.starter import Starter
from isqa_bench.store.chunks import Record
from isqa_bench_registry.registries import registry

from . import frames
from .dataset import Album, Hand
from .episode import Episode
from .pictures import Picture
from .records import from_record, to_record
from .rules import PRESETS, Rules

if TYPE_CHECKING:
    from torch import Tensor

    from isqa_bench.studies.task import Task


class Referential(GameSpec[Rules, Picture, Episode]):
    rules, episode, dataset, presets = Rules, Episode, Album, PRESETS
    ranking = Ranking("success", (0, 100), label="success (%)", cost="bits", judge="recognition")
    marks = {"control": "control", "held-out": ""}
    wording = Wording(
        item="picture",
        unit="gallery",
        legend="A sender is bound by strokes or, if it sends pixels, by budget.",
        columns={
            "success": "success: % of games in which the pick was right.",
            "pixels": "pixels: inked.",
            "bits": "bits: the message.",
        },
        lacks={
            "training": "is untrained: `isqa-bench train team` makes a player of it",
            "one-round": "is ISQA's ceiling: here, give edges with --budget 1",
        },
    )

    def fit(
        self, rules: Rules, team: Mapping[str, Member], data: Dataset[Picture] | None, /
    ) -> Rules:
        if data:
            cast(Album, data).verify(rules)
        return rules

    def remarks(self, row: Mapping[str, Any], /) -> Iterable[str]:
        name, pickers = row["picker"], registry("picker")
        weights = pickers.component(name).weights if name in pickers else None
        if weights and weights.training and row["params"].get("rules.match") == "different":
            given = weights.training["set"]
            usual = PRESETS.get(given.get("rules.preset"), {}).get("match")
            if given.get("rules.match", usual) != "different":
                yield (
                    f"{name} learnt to find the sender's own picture, not another of its class. "
                    "Try --picker dinov2, or train a team under these rules."
                )

    def table(self, content: Hand, device: str, seed: int, /) -> Table:
        from .table import Batch

        return Batch(content, device, seed)

    def require_enough(self, rules: Rules, data: Album, /) -> None:
        data.training_dealer(rules, random.Random(0))

    def losses(self, lesson: Lesson[Rules, Album], rng: random.Random, /) -> Mapping[str, "Tensor"]:
        from .learning import losses

        return losses(lesson, rng)

    def encode(self, episode: Episode, /) -> Record:
        return to_record(episode)

    def decode(self, record: Record, data: Callable[[], Album] | None = None, /) -> Episode:
        return from_record(record, data)

    def sources(self) -> Iterable[Path]:
        return Path(__file__).parent.glob("*.py")

    def title(self, episode: Episode, /) -> str:
        sample = episode.sample
        named = sample.label and not sample.id.startswith(sample.label)
        return f"{sample.id}: {sample.label}" if named else sample.id

    def facts(self, episode: Episode, /) -> Mapping[str, object]:
        sample, pick = episode.sample, episode.pick
        return {
            **{"id": sample.id, "label": sample.label, "gallery": episode.gallery},
            "picked": None if pick is None else episode.candidates[pick].id,
            "outcome": episode.outcome,
            "rounds": len(episode.turns),
        }

    def frames(self, episode: Episode, /) -> Sequence[Frame]:
        return frames.frames(episode)

    def svg(self, episode: Episode, /) -> str | None:
        return episode.svg()

    def tasks(self) -> Sequence[type["Task"]]:
        from .people.picking import Picking

        return [Picking]

    def starters(self) -> Mapping[str, Starter]:
        template = Path(__file__).with_name("starters") / "picker.txt"
        command = "run --suite referential --picker $name,readable-picker"
        return {"picker": Starter(template, 'params={"grid": 16},', command)}

    def glance(self, episode: Episode, /) -> tuple[Frame | None, Frame]:
        given = frames.target(episode) if episode.has_images else None
        sketch = frames.sketch(episode, len(episode.turns))
        return given, Frame(sketch.image, sketch.title, f"{episode.outcome}: {sketch.caption}")
