"""A person rates several senders' sketches of one image, blind."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from isqa_bench.studies.ledger import Answer
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import Collected, Message, Refused, Rows, Seconds, Sitting, Task
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError

from ..records import from_record
from .rating_report import add_ratings, rating_tables
from .sketches import sketch_url
from .task import IsqaTask

if TYPE_CHECKING:
    from isqa_bench.studies.design import Design

_MOST_SKETCHES = 12


class Ratings(Message):
    """In the order in which the page got the sketches."""

    ratings: list[Annotated[float, Field(ge=0, le=1)]]
    seconds: Seconds = 0


class Rate(IsqaTask):
    name = "rate"
    title = "Rate sketches"
    instructions = (
        "These sketches are all of one picture. Say how well you understand what each one shows, "
        "from 0 (fully) to 1 (not at all)."
    )
    takes = ("sender", "receiver", "feedback", "budget", "rounds")
    script = "isqa/rate.js"
    message = Ratings
    every_judge = True
    tables = (*Task.tables, "senders", "agreement", "judges")
    legends = {
        "senders": "rating: 0 is fully understood, 1 not at all. It is the mean of the sketches' "
        "means, so a sketch\ncounts once, however many have rated it. sd: of all ratings. "
        "rater_sd: between raters' means.",
        "agreement": "alpha: Krippendorff's, for interval data: 1 is full agreement, and 0 chance.",
        "judges": "Correlations of a sketch's distance with its mean rating. within: Pearson's, "
        "within senders.",
    }

    def __init__(self, design: "Design", study: Study) -> None:
        super().__init__(design, study)
        self._runs = [study.machine(team) for team in range(len(study.teams))]

    @classmethod
    def defaults(cls, suite: Component) -> dict[str, Any]:
        senders = {"sender": suite.defaults["rated"]} if "rated" in suite.defaults else {}
        return {**super().defaults(suite), **senders, "feedback": "none"}

    @classmethod
    def conditions(cls, teams: Sequence[Mapping[str, Any]]) -> list[list[int]]:
        if not 2 <= len(teams) <= _MOST_SKETCHES:
            raise InputError(
                f"a rater sees 2 to {_MOST_SKETCHES} sketches of an image, and these senders and "
                f"budgets make {len(teams)}."
            )
        return [[*range(len(teams))]]

    def view(self, seat: Sitting) -> dict[str, Any]:
        games = (from_record(self._runs[team].records[seat.item]) for team in self._order(seat))
        return {"sketches": [sketch_url(each.canvas()) for each in games]}

    def take(self, seat: Sitting, message: Ratings) -> None:
        order = self._order(seat)
        if len(message.ratings) != len(order):
            raise Refused(f"Rate each of the {len(order)} sketches.")
        facts = seat.facts(
            rater=seat.person.name,
            teams=order,
            ratings=message.ratings,
            seconds=message.seconds,
            ids=[message.id],
        )
        self.ledger.add_answer(Answer(seat.party, seat.place, facts))

    def _order(self, seat: Sitting) -> list[int]:
        count = len(self._runs)
        return self.study.rng("sketches", seat.party, seat.place).sample(range(count), count)

    @classmethod
    def add_metrics(cls, found: Collected) -> None:
        add_ratings(found)

    @classmethod
    def report(cls, found: Collected) -> dict[str, Rows]:
        return rating_tables(found)
