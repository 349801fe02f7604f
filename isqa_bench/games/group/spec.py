"""The group's game, as the core sees it. Whatever needs torch is imported when it is used."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from isqa_bench.interfaces.dataset import Dataset
from isqa_bench.interfaces.game import GameSpec, Skip, Table
from isqa_bench.interfaces.presentation import Frame, Ranking, Wording
from isqa_bench.interfaces.team import Member
from isqa_bench.store.chunks import Record

from ..isqa.rules import BOX_COST
from . import episode, frames
from .dataset import Agenda, Picture, Pictures
from .episode import Meeting
from .rules import Rules
from .seating import named, seated

_PIXELS = 128 * 128
_OF_THE_SUITE = {"detail-questions", "truth"}


class Group(GameSpec[Rules, Picture, Meeting]):
    rules, episode, dataset = Rules, Meeting, Pictures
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
            "all-right": "all-right: % of games in which all were right.",
            "cost": "cost: share of the pixels spent.",
        },
        truth="the true boxes",
        lacks={
            "one-round": "plays one round only, with no feedback",
            "training": "is untrained: `isqa-bench train team --suite details` trains it",
        },
    )

    def fit(
        self, rules: Rules, team: Mapping[str, Member], data: Dataset[Picture] | None, /
    ) -> Rules:
        for kind in ("receiver", "feedback"):
            if (count := len(named(kind, team))) > rules.receivers:
                raise Skip(f"{count} {kind}s are named, and rules.receivers is {rules.receivers}.")
        if "unlimited" in team["sender"].component.provides:
            rules = replace(rules, budget=1.0)
        asking = [(receiver, e) for receiver, e in seated(rules, team) if e is not None]
        if rules.rounds == 1 or not asking:
            return rules.in_one_round()
        for receiver, feedback in asking:
            provided = {*receiver.component.provides, *team["sender"].component.provides}
            if lacking := {*feedback.component.requires} - provided - _OF_THE_SUITE:
                raise Skip(
                    f"feedback {feedback.name} needs {' and '.join(sorted(lacking))}, which the "
                    f"receiver {receiver.name} does not provide. Name one for each, as a:b."
                )
        terms, boxes = rules.of_a_canvas(), 1 if rules.private else len(asking)
        if (share := terms.ceiling(2, _PIXELS) - terms.ceiling(1, _PIXELS)) < BOX_COST * boxes:
            whose = "a private canvas's" if rules.private else "the"
            raise Skip(
                f"{len(asking)} receivers at budget {rules.budget} in {rules.rounds} rounds: "
                f"{whose} second round has {share} pixel(s), and {boxes} box(es) of "
                f"{BOX_COST} pixels, one for each, cost {BOX_COST * boxes}. Raise the budget."
            )
        return rules

    def table(self, content: Agenda, device: str, seed: int, /) -> Table:
        from .table import Batch

        return Batch(content, device, seed)

    def encode(self, meeting: Meeting, /) -> Record:
        return episode.encode(meeting)

    def decode(self, record: Record, data: Callable[[], Pictures] | None = None, /) -> Meeting:
        return episode.decode(record, data)

    def sources(self) -> Iterable[Path]:
        """Its own, and those of ISQA's referee."""
        folders = (Path(__file__).parents[1] / name for name in ("group", "isqa"))
        return [file for folder in folders for file in folder.glob("*.py")]

    def title(self, meeting: Meeting, /) -> str:
        return " ".join(f"({n}) {e.sample.question}" for n, e in enumerate(meeting.games, 1))

    def facts(self, meeting: Meeting, /) -> Mapping[str, object]:
        games = meeting.games
        return {
            "id": meeting.sample.id,
            "questions": [each.sample.question for each in games],
            "truths": [each.sample.answers[0] for each in games],
            "answers": [each.answer for each in games],
            "rounds": max(len(each.turns) for each in games),
            "spent": meeting.spent,
        }

    def frames(self, meeting: Meeting, /) -> Sequence[Frame]:
        return frames.frames(meeting)

    def glance(self, meeting: Meeting, /) -> tuple[Frame | None, Frame]:
        try:
            given = Frame(meeting.image(), "image")
        except LookupError:
            given = None
        return given, frames.frames(meeting)[-1]
