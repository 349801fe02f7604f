"""ISQA's `GameSpec`. It imports whatever needs torch, or serves one command, on first use."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from isqa_bench.channel.rules import LACKS, NOTHING_SENT, rules_for_sender
from isqa_bench.interfaces.game import GameSpec, Table, deciding_files
from isqa_bench.interfaces.learning import UNTRAINED, Lesson
from isqa_bench.interfaces.presentation import Frame, Ranking, Wording
from isqa_bench.interfaces.suite import Dataset
from isqa_bench.interfaces.team import Member, Team
from isqa_bench.store.chunks import Record
from isqa_bench.store.finished import UNLIMITED
from isqa_bench_registry.errors import Skip

from .dataset import ImageBatch, Questions, Sample
from .episode import Episode, from_record, to_record
from .rules import ONE_ROUND, PRESETS, Rules

if TYPE_CHECKING:
    from torch import Tensor

    from isqa_bench.boards.kinds import BoardKind
    from isqa_bench.interfaces.metric import ScoredRun
    from isqa_bench.reports.selection import Selection
    from isqa_bench.scaffold.starter import Starter
    from isqa_bench.studies.task import Task
    from isqa_bench.testing import Checks, Subject


class Isqa(GameSpec[Rules, Sample, Episode]):
    """Interactive sketch question answering, between a sender, a receiver and a feedback."""

    rules, episode, dataset, presets = Rules, Episode, Questions, PRESETS
    ranking = Ranking(
        "accuracy",
        (0, 100),
        axis="budget",
        label="accuracy (%)",
        axis_label="budget (share of the pixels)",
        interim="first-round",
    )
    marks = {"control": "control", UNLIMITED: "ceiling", "held-out": ""}
    wording = Wording(
        item="question",
        unit="image",
        columns={
            "accuracy": "accuracy: of the final answer, in percent, and then by type of answer.",
            "first-round": "first-round: the accuracy before any feedback, on part of the budget.",
            "cost": "cost: the ink, plus 5 pixels for each box, as a share of the canvas.",
            "bits": "bits: the mean size of an episode's messages and boxes.",
            "in-boxes": "in-boxes: % of the ink after round 1 that is in the requested boxes.",
            "nothing-sent": NOTHING_SENT,
            "*-distance": "distance: lower is nearer the reference.",
        },
        truth="the true boxes",
        lacks={
            ONE_ROUND: "plays one round only, with no feedback",
            **LACKS,
            UNTRAINED: "is untrained: `isqa-bench train team` trains it",
        },
    )

    def fit(self, rules: Rules, team: Team, data: Dataset[Sample] | None, /) -> Rules:
        """Lift an unlimited sender's budget, and play one round where there is no feedback."""
        if UNLIMITED in team["sender"].component.provides:
            rules = replace(rules, budget=1.0, max_bits=None)
        rules = rules_for_sender(rules, team["sender"].component)
        if rules.rounds == 1 or ONE_ROUND in team["feedback"].component.provides:
            return rules.in_one_round()
        if data:
            size = cast(Questions, data).size
            if (available := rules.second_round_budget(size[0] * size[1])) < rules.box_cost(size):
                raise Skip(
                    f"feedback {team['feedback'].name} at {rules.limit} in {rules.rounds} rounds: "
                    f"the second round has {available} {rules.unit}(s), and one box costs "
                    f"{rules.box_cost(size)}."
                )
        return rules

    def moves(self, rules: Rules, team: Team, samples: Sequence[Sample], /) -> Mapping[str, int]:
        """Count the moves of episodes that no feedback stops. One first drawing serves an image."""
        later = len(samples) * (rules.rounds - 1)
        return {
            "sender": len({sample.image_id for sample in samples}) + later,
            "receiver": len(samples) + later * (1 + rereads_by(team["feedback"])),
            "feedback": later,
        }

    def table(self, content: ImageBatch, device: str, seed: int, /) -> Table:
        from .table import IsqaTable

        return IsqaTable.load(content, device, seed)

    def score_sketches(
        self, episodes: Sequence[Episode], canvas: "Tensor", run: "ScoredRun", /
    ) -> "Tensor":
        """Ask the run's receiver each episode's question about another canvas, and score it."""
        from .table import score_receiver

        return score_receiver(run.member("receiver"), episodes, canvas, run.rules["rounds"])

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
        return deciding_files(Path(__file__).parent)

    def title(self, episode: Episode, /) -> str:
        return episode.sample.question

    def facts(self, episode: Episode, /) -> Mapping[str, object]:
        sample = episode.sample
        return {
            "id": sample.id,
            "image_id": sample.image_id,
            "question": sample.question,
            "answer_type": sample.answer_type,
            "truth": sample.answers,
            "first_answer": episode.turns[0].answer,
            "answer": episode.answer,
            "rounds": len(episode.turns),
            "spent": episode.spent if episode.is_sketch else None,
        }

    def frames(self, episode: Episode, /) -> Sequence[Frame]:
        from .viewer import frames

        return frames(episode)

    def glance(self, episode: Episode, /) -> tuple[Frame, Frame]:
        from .viewer import glance

        return glance(episode)

    def svg(self, episode: Episode, /) -> str | None:
        return episode.svg()

    def viewer_page(self, selection: "Selection", data: Callable[[], Questions] | None) -> str:
        from .viewer import viewer_page

        return viewer_page(selection, data().image if data else None)

    def board_kind(self) -> "BoardKind":
        from .board.page import KIND

        return KIND

    def checks(self, subject: "Subject") -> "Checks":
        """Return this game's additions to the standard conformance checks."""
        from .checks import checks_for

        return checks_for(subject)

    def tasks(self) -> Sequence[type["Task"]]:
        from .people.rating import Rate
        from .people.receiving import Receive

        return Receive, Rate

    def starters(self) -> Mapping[str, "Starter"]:
        from .starters import STARTERS

        return STARTERS


def rereads_by(feedback: Member) -> int:
    """Return how often a feedback asks the receiver again in one move, to count its requests."""
    count = feedback.component.known_defaults.get("rereads")
    return count(feedback.params) if count else 0
