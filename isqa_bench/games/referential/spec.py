"""The referential game's `GameSpec`. It imports whatever needs torch on first use."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from isqa_bench.channel.rules import LACKS, NOTHING_SENT, rules_for_sender
from isqa_bench.interfaces.game import GameSpec, Table, deciding_files
from isqa_bench.interfaces.learning import Lesson
from isqa_bench.interfaces.presentation import Frame, Ranking, Wording
from isqa_bench.interfaces.suite import Dataset
from isqa_bench.interfaces.team import Team
from isqa_bench.scaffold.starter import Starter
from isqa_bench.store.chunks import Record
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import registry

from . import series, viewer
from .dataset import ReferentialDataset, TrialBatch
from .declaration import REFERENTIAL
from .episode import Episode, from_record, to_record
from .galleries import Picture
from .rules import PRESETS, Rules
from .series import Series, SeriesBatch, SeriesDataset

if TYPE_CHECKING:
    from torch import Tensor

    from isqa_bench.interfaces.metric import ScoredRun
    from isqa_bench.studies.task import Task

    from .referee import Referee


class Referential(GameSpec[Rules, Picture, Episode]):
    """The referential game: a sender sketches a picture, and a picker chooses it among candidates.

    To make a variant, register a subclass with `GAMES`, and give it other `rules` or another
    `referee`. It inherits the seats, the flags, the galleries, training and every metric.
    """

    # The declaration of a subclass is read from these three attributes.
    seats, flags = REFERENTIAL.seats, REFERENTIAL.flags
    defaults = {**REFERENTIAL.defaults, "variant_of": REFERENTIAL.name}

    rules, episode, presets = Rules, Episode, PRESETS
    ranking = Ranking("success", (0, 100), label="success (%)", cost="bits", judge="recognition")
    marks = {"control": "control", "held-out": ""}
    wording = Wording(
        item="picture",
        unit="gallery",
        legend="`strokes` limits a sender of strokes, `budget` one of pixels, and `max_bits` both.",
        columns={
            "success": "success: % of the picks that were right.",
            "pixels": "pixels: the mean number that a sketch inks.",
            "strokes-used": "strokes-used: the mean number of strokes in a sketch.",
            "bits": "bits: the mean size of an episode's messages.",
            "nothing-sent": NOTHING_SENT,
        },
        lacks={
            **LACKS,
            "training": "is untrained: `isqa-bench train team` trains it",
            "one-round": "is ISQA's ceiling: here, give edges with --budget 1",
        },
    )

    @staticmethod
    def dataset(suite: Any, limit: int | None, name: str) -> Dataset[Picture]:  # type: ignore[override]
        """Open a suite of single trials, or one of repeated reference."""
        opener = SeriesDataset if hasattr(suite, "series") else ReferentialDataset
        return opener(suite, limit, name)

    @property
    def referee(self) -> type["Referee"]:
        """The class of its referee, in play and in training. A variant sets a class attribute."""
        from .referee import Referee

        return Referee

    def fit(self, rules: Rules, team: Team, data: Dataset[Picture] | None, /) -> Rules:
        """Return the rules that apply to the sender, once the pictures are known to suit them."""
        if isinstance(data, SeriesDataset):
            rules = data.fit(rules, team["sender"].component)
        elif data:
            if rules.repetitions or rules.swap:
                raise InputError("rules.repetitions and rules.swap are for --suite conventions.")
            cast(ReferentialDataset, data).verify(rules)
        return rules_for_sender(rules, team["sender"].component)

    def moves(self, rules: Rules, team: Team, items: Sequence[Picture], /) -> Mapping[str, int]:
        """Count the moves if no pick comes early. A series has two repetitions with controls."""
        trials = rules.candidates * (rules.repetitions + 2) if rules.repetitions else 1
        return dict.fromkeys(team, len(items) * trials * rules.rounds)

    def remarks(self, row: Mapping[str, Any], /) -> Iterable[str]:
        """Warn of a picker that plays under `match=different` but was not trained under it."""
        name, pickers = row["picker"], registry("picker")
        weights = pickers.component(name).weights if name in pickers else None
        if weights and weights.training and row["params"].get("rules.match") == "different":
            settings = weights.training["set"]
            preset_match = PRESETS.get(settings.get("rules.preset"), {}).get("match")
            if settings.get("rules.match", preset_match) != "different":
                yield (
                    f"{name} learned to find the sender's own picture, not another of its class. "
                    "Try --picker dinov2, or train a team under these rules."
                )

    def table(self, content: TrialBatch | SeriesBatch, device: str, seed: int, /) -> Table:
        from .series_table import SeriesTable
        from .table import ReferentialTable

        if isinstance(content, SeriesBatch):
            return SeriesTable(self.referee, content, device, seed)
        return ReferentialTable(self.referee, content, device, seed)

    def score_sketches(
        self, episodes: Sequence[Episode], canvas: "Tensor", run: "ScoredRun", /
    ) -> "Tensor":
        """Show the run's picker each episode's candidates with another canvas, and score it."""
        from .table import score_picker

        return score_picker(run.member("picker"), episodes, canvas, run.rules["rounds"])

    def require_enough(self, rules: Rules, data: ReferentialDataset | SeriesDataset, /) -> None:
        """Raise an `InputError` if the training pictures do not fill one gallery."""
        if isinstance(data, SeriesDataset):
            raise InputError("a team trains on single trials: give --suite referential.")
        data.training_sampler(rules, random.Random(0))

    def losses(
        self, lesson: Lesson[Rules, ReferentialDataset], rng: random.Random, /
    ) -> Mapping[str, "Tensor"]:
        from .learning import losses

        return losses(self.referee, lesson, rng)

    def encode(self, episode: Episode, /) -> Record:
        return series.to_record(episode) if isinstance(episode, Series) else to_record(episode)

    def decode(self, record: Record, data: Callable[[], Any] | None = None, /) -> Episode:
        return (series.from_record if "trials" in record.fields else from_record)(record, data)

    def sources(self) -> Iterable[Path]:
        return deciding_files(Path(__file__).parent)

    def title(self, episode: Episode, /) -> str:
        target = episode.sample
        if target.id.startswith(target.label):
            return target.id
        return f"{target.id}: {target.label}"

    def facts(self, episode: Episode, /) -> Mapping[str, object]:
        if isinstance(episode, Series):
            outcomes = [trial.outcome for trial in episode.trials]
            return {"id": episode.sample.id, "label": episode.sample.label, "outcomes": outcomes}
        return {
            "id": episode.sample.id,
            "label": episode.sample.label,
            "gallery": episode.gallery,
            "picked": None if episode.pick is None else episode.candidates[episode.pick].id,
            "outcome": episode.outcome,
            "rounds": len(episode.turns),
        }

    def frames(self, episode: Episode, /) -> Sequence[Frame]:
        return viewer.frames(episode)

    def glance(self, episode: Episode, /) -> tuple[Frame | None, Frame]:
        return viewer.glance(episode)

    def svg(self, episode: Episode, /) -> str | None:
        return episode.svg()

    def tasks(self) -> Sequence[type["Task"]]:
        """Return the task `pick`. A variant has none, since that task uses the standard referee."""
        from .people.picking import Picking

        return [Picking] if self.declaration.name == REFERENTIAL.name else []

    def starters(self) -> Mapping[str, Starter]:
        template = Path(__file__).with_name("starters") / "picker.txt"
        command = "run --suite referential --picker $name,readable-picker"
        return {"picker": Starter(template, 'params={"grid": 16},', command)}
