"""The group game's `GameSpec`. It imports whatever needs torch on first use."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from isqa_bench.channel.rules import LACKS, NOTHING_SENT, reads_of, rules_for_sender
from isqa_bench.interfaces.game import GameSpec, Table, deciding_files
from isqa_bench.interfaces.presentation import Frame, Ranking, Wording
from isqa_bench.interfaces.suite import Dataset
from isqa_bench.interfaces.team import Member, Team
from isqa_bench.store.chunks import Record
from isqa_bench_registry.errors import Skip

from ..isqa.rules import ONE_ROUND
from ..isqa.spec import rereads_by
from . import viewer
from .dataset import GroupDataset, Picture, QuestionBatch
from .episode import Episode, from_record, to_record
from .rules import Rules, assign_agents, members_of_kind


class Group(GameSpec[Rules, Picture, Episode]):
    """ISQA with one sender and several receivers, who each have their own question."""

    rules, episode, dataset = Rules, Episode, GroupDataset
    ranking = Ranking(
        "accuracy",
        (0, 100),
        axis="budget",
        label="accuracy (%)",
        axis_label="budget (share of the pixels)",
        cost="cost",
        judge="recognition",
    )
    marks = {"control": "control", "unlimited": "ceiling", "held-out": ""}
    wording = Wording(
        item="picture",
        unit="picture",
        columns={
            "accuracy": "accuracy: %, over the receivers.",
            "all-right": "all-right: % of episodes in which all were right.",
            "cost": "cost: the ink, plus 5 pixels for each box, as a share of the canvas.",
            "bits": "bits: the mean size of an episode's messages and boxes.",
            "nothing-sent": NOTHING_SENT,
        },
        truth="the true boxes",
        lacks={
            ONE_ROUND: "plays one round only, with no feedback",
            **LACKS,
            "training": "is untrained: `isqa-bench train team --suite details` trains it",
        },
    )

    def fit(self, rules: Rules, team: Team, data: Dataset[Picture] | None, /) -> Rules:
        """Settle the rules as ISQA does, and skip a team that does not fit the group."""
        for kind in ("receiver", "feedback"):
            if (count := len(members_of_kind(kind, team))) > rules.receivers:
                raise Skip(f"{count} {kind}s are named, and rules.receivers is {rules.receivers}.")
        if "unlimited" in team["sender"].component.provides:
            rules = replace(rules, budget=1.0, max_bits=None)
        rules, sender = rules_for_sender(rules, team["sender"].component), team["sender"]
        for receiver in members_of_kind("receiver", team):
            if unread := reads_of(sender.component.requires) - set(receiver.component.provides):
                raise Skip(
                    f"sender {sender.name} needs {' and '.join(sorted(unread))}, which the "
                    f"receiver {receiver.name} does not provide."
                )
        askers = [
            (receiver, feedback) for receiver, feedback in assign_agents(rules, team) if feedback
        ]
        if rules.rounds == 1 or not askers:
            return rules.in_one_round()
        for receiver, feedback in askers:
            _require_compatible(team["sender"], receiver, feedback)
        if data:
            _require_a_box_each(rules, len(askers), cast(GroupDataset, data).size)
        return rules

    def moves(self, rules: Rules, team: Team, pictures: Sequence[Picture], /) -> Mapping[str, int]:
        """Count the moves of episodes that no feedback stops."""
        listeners, later = assign_agents(rules, team), len(pictures) * (rules.rounds - 1)
        canvases = len(listeners) if rules.private else 1
        moves = Counter({team["sender"]: len(pictures) + later * canvases})
        for receiver, feedback in listeners:
            moves[receiver] += len(pictures) + later * (
                1 + (rereads_by(feedback) if feedback else 0)
            )
            if feedback:
                moves[feedback] += later
        return {place: moves[member] for place, member in team.items()}

    def table(self, content: QuestionBatch, device: str, seed: int, /) -> Table:
        from .table import GroupTable

        return GroupTable(content, device, seed)

    def encode(self, episode: Episode, /) -> Record:
        return to_record(episode)

    def decode(self, record: Record, data: Callable[[], GroupDataset] | None = None, /) -> Episode:
        return from_record(record, data)

    def sources(self) -> Iterable[Path]:
        """Return its own files and ISQA's, whose referee it uses."""
        folder = Path(__file__).parent
        return [*deciding_files(folder), *deciding_files(folder.with_name("isqa"))]

    def title(self, episode: Episode, /) -> str:
        numbered = enumerate(episode.games, start=1)
        return " ".join(f"({number}) {game.sample.question}" for number, game in numbered)

    def facts(self, episode: Episode, /) -> Mapping[str, object]:
        games = episode.games
        return {
            "id": episode.sample.id,
            "questions": [game.sample.question for game in games],
            "truths": [game.sample.answers[0] for game in games],
            "answers": [game.answer for game in games],
            "rounds": max(len(game.turns) for game in games),
            "spent": episode.spent if episode.is_sketch else None,
        }

    def frames(self, episode: Episode, /) -> Sequence[Frame]:
        return viewer.frames(episode)

    def svg(self, episode: Episode, /) -> str | None:
        return episode.canvases[0].svg()

    def glance(self, episode: Episode, /) -> tuple[Frame | None, Frame]:
        return viewer.glance(episode)


def _require_compatible(sender: Member, receiver: Member, feedback: Member) -> None:
    """Skip a feedback that needs what its own receiver lacks, even if another receiver has it."""
    partners, from_suite = (sender.component, receiver.component), ("detail-questions", "truth")
    if unmet := feedback.component.unmet_requirements(partners, from_suite):
        raise Skip(
            f"feedback {feedback.name} needs {' and '.join(sorted(unmet))}, which the "
            f"receiver {receiver.name} does not provide. Name one for each, as a:b."
        )


def _require_a_box_each(rules: Rules, askers: int, size: tuple[int, int]) -> None:
    """Skip a budget whose second round cannot pay for one box from each receiver that asks."""
    available = rules.for_one_canvas().second_round_budget(size[0] * size[1])
    boxes, cost = 1 if rules.private else askers, rules.box_cost(size)
    if available < cost * boxes:
        whose = "a private canvas's" if rules.private else "the"
        raise Skip(
            f"{askers} receivers at {rules.limit} in {rules.rounds} rounds: "
            f"{whose} second round has {available} {rules.unit}(s), and {boxes} box(es) of "
            f"{cost} {rules.unit}s, one for each, cost {cost * boxes}. Raise the budget."
        )
