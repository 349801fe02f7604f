"""The study task `rate`: a person rates several senders' sketches of one image, without names."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from isqa_bench.store.manifest import Manifest
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import (
    Message,
    Refused,
    Rows,
    Seconds,
    Setup,
    Sitting,
    StudyRuns,
    Task,
)
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError

from ..episode import from_record
from .common import IsqaTask, sketch_url
from .rating_report import RatingDetails, add_rating_metric, rating_tables

_MAX_SKETCHES = 12


class Ratings(Message):
    """A rating for each sketch, in the order in which the page got them."""

    ratings: list[Annotated[float, Field(ge=0, le=1)]]
    seconds: Seconds = 0


class Rate(IsqaTask):
    """The task of the ISQA paper's Table 1. The sketches come from the agents' stored runs."""

    name = "rate"
    title = "Rate sketches"
    instructions = (
        "These sketches are all of one picture. Say how well you understand what each one shows, "
        "from 0 (fully) to 1 (not at all)."
    )
    takes = ("sender", "receiver", "feedback", "budget", "rounds")
    script = "isqa/rate.js"
    message = Ratings
    all_judges = True
    tables = (*Task.tables, "senders", "agreement", "judges")
    legends = {
        "senders": "rating: 0 is fully understood, 1 not at all. It is the mean of the sketches' "
        "means, so a sketch\ncounts once, however many have rated it. sd: of all ratings. "
        "rater_sd: between raters' means.",
        "agreement": "alpha: Krippendorff's, for interval data: 1 is full agreement, and 0 chance.",
        "judges": "Correlations of a sketch's distance with its mean rating. within: Pearson's, "
        "within senders.",
    }

    def __init__(self, setup: Setup, study: Study) -> None:
        super().__init__(setup, study)
        self._runs = [study.machine(team) for team in range(len(study.teams))]
        self._sketch_url = lru_cache(maxsize=4096)(self._render)

    @classmethod
    def defaults(cls, suite: Component) -> dict[str, object]:
        """Use no feedback, and the senders that the suite names as `rated`, if any."""
        senders = {"sender": suite.defaults["rated"]} if "rated" in suite.defaults else {}
        return {**super().defaults(suite), **senders, "feedback": "none"}

    @classmethod
    def conditions(cls, teams: Sequence[Manifest]) -> list[list[int]]:
        """Put all teams in one condition, since a rater sees their sketches side by side."""
        if not 2 <= len(teams) <= _MAX_SKETCHES:
            raise InputError(
                f"a rater sees 2 to {_MAX_SKETCHES} sketches of an image, and these senders and "
                f"budgets make {len(teams)}."
            )
        return [list(range(len(teams)))]

    def view(self, seat: Sitting) -> dict[str, object]:
        teams = self._shuffled_teams(seat)
        return {"sketches": [self._sketch_url(team, seat.item) for team in teams]}

    def _render(self, team: int, item: str) -> str:
        return sketch_url(from_record(self._runs[team].records[item]).canvas())

    def take(self, seat: Sitting, message: Ratings) -> None:
        teams = self._shuffled_teams(seat)
        if len(message.ratings) != len(teams):
            raise Refused(f"Rate each of the {len(teams)} sketches.")
        details = RatingDetails(
            rater=seat.person.name,
            teams=teams,
            ratings=message.ratings,
            seconds=message.seconds,
            ids=[message.id],
        )
        self.add_answer(seat, details)

    def _shuffled_teams(self, seat: Sitting) -> list[int]:
        """Return the order of the sketches on the page, which is the same after a reload."""
        count = len(self._runs)
        return self.study.rng("sketches", seat.party, seat.place).sample(range(count), count)

    @classmethod
    def add_metrics(cls, runs: StudyRuns) -> None:
        add_rating_metric(runs)

    @classmethod
    def report(cls, runs: StudyRuns) -> dict[str, Rows]:
        return rating_tables(runs)
