"""The study task `pick`: a person sees a sketch, and picks the candidate that it shows."""

from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, NamedTuple, cast

from cachetools import LRUCache
from pydantic import Field

from isqa_bench.channel.transcript import canvas_image
from isqa_bench.interfaces.team import Member
from isqa_bench.reports.pages import data_url
from isqa_bench.runner.choices import pick
from isqa_bench.runner.options import Spec
from isqa_bench.runner.teams import suite_default
from isqa_bench.studies.baselines import baseline_table
from isqa_bench.studies.seat_task import SeatTask
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import Message, Refused, Rows, Setup, Sitting, StudyRuns
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import registry

from ..dataset import ReferentialDataset
from ..galleries import Trial
from ..roles import Pick
from ..series import SeriesDataset

if TYPE_CHECKING:
    from ..referee import Referee


_CACHED_ROUNDS = 256
_TEAM_KEYS = ("sender", "picker", "candidates", "strokes", "rounds")


class _Round(NamedTuple):
    """A referee that waits for the picker, its trial, and what the page shows of them."""

    referee: "Referee"
    trial: Trial
    view: dict[str, object]


class PickMessage(Message):
    """A person's move. `pick` is the index of a candidate, or None to wait for another round."""

    round: int
    pick: Annotated[int, Field(ge=0)] | None
    seconds: Annotated[float, Field(ge=0, le=1e7)] = 0


class Picking(SeatTask):
    """A person fills the picker's seat, and an agent sketches for them."""

    name = "pick"
    game = suite = "referential"
    seats = ("picker",)
    message = PickMessage
    package = __package__
    script = "referential/pick.js"
    takes = ("sender", "picker", "candidates", "strokes", "budget", "rounds")
    tables = (*SeatTask.tables, "success")
    legends = {
        "success": "success: the participants', in %. sd: between their own means. machine: the "
        "picker's, on the same sketches."
    }
    title = "Pick the picture that was sketched"
    instructions = (
        "A program has sketched a picture. Pick that picture, or if it is not there, another of "
        "the same thing. Where you can, you may first wait for more of the sketch."
    )

    def __init__(self, setup: Setup, study: Study) -> None:
        if isinstance(setup.data, SeriesDataset):
            raise InputError("people pick in single trials: give the suite referential.")
        super().__init__(setup, study)
        # By condition, item and round. Everyone who comes that far sees the same.
        self._rounds: LRUCache[tuple[int, str, int], _Round] = LRUCache(_CACHED_ROUNDS)

    @classmethod
    def adapt(cls, spec: Spec, suite: Component) -> Spec:
        """Compare people with the picker that each sender trained with, unless one is named."""
        if spec.agents.get("picker"):
            return spec
        senders = spec.agents.get("sender") or suite_default(suite, "sender")
        choices = pick("sender", senders, spec.long_lived)
        default = suite_default(suite, "picker")[0]
        pickers = [_partner_of(choice.component) or default for choice in choices]
        if len(pickers) != len(senders):  # Some stand for several, as `all` does.
            senders = [choice.name for choice in choices]
        return replace(spec, agents={"sender": senders, "picker": pickers}, zip=True)

    def view(self, seat: Sitting) -> dict[str, object]:
        return self._round(seat).view

    def take(self, seat: Sitting, message: PickMessage) -> None:
        self.require_round(seat, message.round)
        referee, trial, _ = self._round(seat)
        if message.pick is None and referee.round == self.rules(seat).rounds:
            raise Refused("This is the last round: pick your best guess.")
        if (message.pick or 0) >= len(trial.candidates):
            raise Refused(f"There are {len(trial.candidates)} pictures to pick from.")
        # Others start from this round too. A pick changes none of the parts that are shared.
        shared = referee.trials, referee.rules, referee.states
        referee = deepcopy(referee, {id(part): part for part in shared})
        referee.step(_move(message.pick, trial))
        self.record(seat, message, None if referee.turn else referee.episodes()[0])

    @classmethod
    def report(cls, runs: StudyRuns) -> dict[str, Rows]:
        return {"success": baseline_table(runs, _TEAM_KEYS, ["success"])}

    def _round(self, seat: Sitting) -> _Round:
        key = seat.condition, seat.item, len(self.moves(seat))
        with self.agents(seat) as team:
            if key not in self._rounds:
                self._rounds[key] = self._play_up_to(seat, team["sender"], waits=key[2])
            return self._rounds[key]

    def _play_up_to(self, seat: Sitting, sender: Member, waits: int) -> _Round:
        from ..referee import Referee
        from ..table import take_turn

        dataset, rules = cast(ReferentialDataset, self.data), self.rules(seat)
        [target] = (sample for sample in dataset.samples if sample.id == seat.item)
        trial = dataset.trial(rules, target)
        referee = Referee(rules, [trial], dataset.load_pixels([trial]), self.device, self.seed)
        take_turn(referee, sender)
        for _ in range(waits):
            referee.step(_move(None, trial))
            take_turn(referee, sender)
        candidates = map(dataset.image, trial.candidates)
        view: dict[str, object] = {
            "sketch": data_url(canvas_image(referee.canvas[0, 0].cpu().numpy()), "PNG"),
            "candidates": [data_url(image, "WEBP", quality=90) for image in candidates],
            "round": referee.round,
            "rounds": rules.rounds,
        }
        return _Round(referee, trial, view)


def _partner_of(sender: Component) -> str | None:
    """Return the name of the picker that came from the same training as a sender, if any did."""

    def training(agent: Component) -> tuple[object, ...] | None:
        weights = agent.weights
        return (
            (weights.family, weights.seed, weights.member) if weights and weights.family else None
        )

    pickers = registry("picker").components() if training(sender) else ()
    return next((picker.name for picker in pickers if training(picker) == training(sender)), None)


def _move(pick: int | None, trial: Trial) -> Pick:
    """Return a person's choice as a picker agent's move, in a batch of one."""
    import torch

    scores = torch.arange(len(trial.candidates))[None] == (pick or 0)
    return Pick(scores=scores, wait=torch.tensor([pick is None]))
