"""The study task `pick`: a person sees a sketch, and picks the candidate that it shows."""

from typing import TYPE_CHECKING, Annotated, cast

from pydantic import Field

from isqa_bench.channel.transcript import canvas_image
from isqa_bench.reports.pages import data_url
from isqa_bench.studies.seat_task import SeatTask
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import Message, Refused, Setup, Sitting
from isqa_bench_registry.errors import InputError

from ..dataset import ReferentialDataset
from ..galleries import Trial
from ..roles import Pick
from ..series import SeriesDataset

if TYPE_CHECKING:
    from ..referee import Referee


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
    title = "Pick the picture that was sketched"
    instructions = (
        "A program has sketched a picture. Pick that picture, or if it is not there, another of "
        "the same thing. Where you can, you may first wait for more of the sketch."
    )

    def __init__(self, setup: Setup, study: Study) -> None:
        if isinstance(setup.data, SeriesDataset):
            raise InputError("people pick in single trials: give the suite referential.")
        super().__init__(setup, study)

    def view(self, seat: Sitting) -> dict[str, object]:
        referee, trial = self._game(seat)
        sketch = canvas_image(referee.canvas[0, 0].cpu().numpy())
        with self.agents(seat):
            candidates = [*map(cast(ReferentialDataset, self.data).image, trial.candidates)]
        return {
            "sketch": data_url(sketch, "PNG"),
            "candidates": [data_url(image, "WEBP", quality=90) for image in candidates],
            "round": referee.round,
            "rounds": self.rules(seat).rounds,
        }

    def take(self, seat: Sitting, message: PickMessage) -> None:
        self.require_round(seat, message.round)
        referee, trial = self._game(seat)
        if message.pick is None and referee.round == self.rules(seat).rounds:
            raise Refused("This is the last round: pick your best guess.")
        if (message.pick or 0) >= len(trial.candidates):
            raise Refused(f"There are {len(trial.candidates)} pictures to pick from.")
        referee.step(_move(message.pick, trial))
        self.record(seat, message, None if referee.turn else referee.episodes()[0])

    def _game(self, seat: Sitting) -> tuple["Referee", Trial]:
        """Return the referee at the picker's turn, by replaying the stored waits, and the trial."""
        from ..referee import Referee
        from ..table import take_turn

        dataset, rules = cast(ReferentialDataset, self.data), self.rules(seat)
        [target] = (sample for sample in dataset.samples if sample.id == seat.item)
        with self.agents(seat) as team:
            trial = dataset.trial(rules, target)
            referee = Referee(rules, [trial], dataset.load_pixels([trial]), self.device, self.seed)
            take_turn(referee, team["sender"])
            for _ in self.moves(seat):
                referee.step(_move(None, trial))
                take_turn(referee, team["sender"])
        return referee, trial


def _move(pick: int | None, trial: Trial) -> Pick:
    """Return a person's choice as a picker agent's move, in a batch of one."""
    import torch

    scores = torch.arange(len(trial.candidates))[None] == (pick or 0)
    return Pick(scores=scores, wait=torch.tensor([pick is None]))
