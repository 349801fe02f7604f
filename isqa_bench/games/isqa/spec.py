"""ISQA, as the core sees it. Whatever needs torch, or only one command, is imported when used."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench.interfaces.game import GameSpec, Skip, Table
from isqa_bench.interfaces.learning import UNTRAINED, Lesson
from isqa_bench.interfaces.presentation import Frame, Ranking, Wording
from isqa_bench.interfaces.team import Team
from isqa_bench.store.chunks import Record
from isqa_bench.store.finished import UNLIMITED

from .dataset import Pixels, Questions
from .episode import Episode
from .records import from_record, to_record
from .rules import BOX_COST, ONE_ROUND, Rules
from .samples import Sample

if TYPE_CHECKING:
    from torch import Tensor

    from isqa_bench.boards.kinds import BoardKind
    from isqa_bench.reports.selection import Selection
    from isqa_bench.scaffold.starter import Starter
    from isqa_bench.studies.task import Task
    from isqa_bench.testing.subject import Subject
    from isqa_bench.testing.verdicts import Verdicts


class Isqa(GameSpec[Rules, Sample, Episode]):
    rules, episode, dataset = Rules, Episode, Questions
    ranking = Ranking(
        "accuracy", (0, 100), "budget", "accuracy (%)", "budget (share of the pixels)"
    )
    marks = {"control": "control", UNLIMITED: "ceiling", "held-out": ""}
    wording = Wording(
        item="question",
        unit="image",
        columns={
            "accuracy": "accuracy: %.",
            "cost": "cost: share of the pixels spent.",
            "bits": "bits: the messages, compressed.",
            "in-boxes": "in-boxes: % of the later ink that fell in the boxes.",
            "*-distance": "distance: lower is nearer the reference.",
        },
        truth="the true boxes",
        lacks={
            ONE_ROUND: "plays one round only, with no feedback",
            UNTRAINED: "is untrained: `isqa-bench train team` makes a player of it",
        },
    )

    def fit(self, rules: Rules, team: Team, data: Any, /) -> Rules:
        if UNLIMITED in team["sender"].component.provides:
            rules = replace(rules, budget=1.0)
        if rules.rounds == 1 or ONE_ROUND in team["feedback"].component.provides:
            return rules.in_one_round()
        if (
            data
            and (share := rules.ceiling(2, data.pixels) - rules.ceiling(1, data.pixels)) < BOX_COST
        ):
            raise Skip(
                f"feedback {team['feedback'].name} at budget {rules.budget} in {rules.rounds} "
                f"rounds: the second round has {share} pixel(s), and one box costs {BOX_COST}."
            )
        return rules

    def table(self, content: Pixels, device: str, seed: int, /) -> Table:
        from .table import Batch

        return Batch.of(content, device, seed)

    def losses(
        self, lesson: Lesson[Rules, Questions], rng: random.Random, /
    ) -> Mapping[str, "Tensor"]:
        from .learning import losses

        return losses(lesson, rng)

    def encode(self, episode: Episode, /) -> Record:
        return to_record(episode)

    def decode(self, record: Record, data: Callable[[], Questions] | None = None, /) -> Episode:
        return from_record(record, data)

    def sources(self) -> Iterable[Path]:
        return Path(__file__).parent.glob("*.py")

    def title(self, episode: Episode, /) -> str:
        return episode.sample.question

    def facts(self, episode: Episode, /) -> Mapping[str, object]:
        sample = episode.sample
        return {
            **{key: getattr(sample, key) for key in ("id", "image_id", "question", "answer_type")},
            "truth": sample.answers,
            "first_answer": episode.turns[0].answer,
            "answer": episode.answer,
            "rounds": len(episode.turns),
            "spent": episode.spent,
        }

    def frames(self, episode: Episode, /) -> Sequence[Frame]:
        from .pages.frames import frames

        return frames(episode)

    def glance(self, episode: Episode, /) -> tuple[Frame, Frame]:
        from .pages.frames import glance

        return glance(episode)

    def viewer_page(self, chosen: "Selection", data: Callable[[], Questions] | None) -> str:
        from .pages.viewer import viewer_page

        return viewer_page(chosen, data().image if data else None)

    def board_kind(self) -> "BoardKind":
        from .board.page import KIND

        return KIND

    def check(self, subject: "Subject") -> "Verdicts":
        from .checks import check

        return check(subject)

    def tasks(self) -> Sequence[type["Task"]]:
        from .people.rating import Rate
        from .people.receiving import Receive

        return Receive, Rate

    def starters(self) -> Mapping[str, "Starter"]:
        from .starters import STARTERS

        return STARTERS
