"""Repeated reference: one pair meets the same targets several times, and is told each outcome.

An episode is a pair's whole series of trials. Its memory then stays within one episode, and the
pair is the cluster in the statistics.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, fields, replace
from typing import Protocol, Self

import numpy as np
from PIL.Image import Image

from isqa_bench.channel.rules import MAX_STROKES
from isqa_bench.channel.transcript import SentStrokes, SparseInk, Transmission
from isqa_bench.interfaces.suite import Dataset
from isqa_bench.store.chunks import Record
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, NotApplicable, Skip

from . import episode as single
from .dataset import PictureSuite, PixelsByPicture, ReferentialDataset
from .episode import Episode
from .galleries import Picture, Trial
from .rules import Rules

RECORDINGS = "recordings"  # A sender requires this to be given what people drew.

_REPETITIONS, _STROKE_COST = 8, 0.02


@dataclass(frozen=True, kw_only=True)
class Step:
    """One trial of a series.

    Attributes:
        repetition: Its repetition, counted from 1.
        is_control: Whether its target is met only in the first and the last repetition.
        recorded: The SVG that a person drew in it, if any.
    """

    trial: Trial
    repetition: int
    is_control: bool = False
    recorded: str = ""

    @property
    def name(self) -> str:
        """The group under which metrics report it."""
        return f"control {self.repetition}" if self.is_control else str(self.repetition)


class SeriesSuite(PictureSuite, Protocol):
    """A suite of repeated reference. Each of its `samples` stands for one pair of agents.

    It may have `recorded_scores`, as a `RecordedDataset` has.
    """

    def series(self, pair: Picture, rules: Rules, /) -> Sequence[Step]:
        """Return a pair's trials. Every pair has equally many in each repetition."""


@dataclass(frozen=True)
class SeriesBatch:
    """A batch's series under each set of rules, by the pair's id, and their pictures' pixels."""

    steps: Mapping[Rules, Mapping[str, Sequence[Step]]]
    pixels: PixelsByPicture


class SeriesDataset(Dataset[Picture]):
    """An opened `SeriesSuite`. `pictures` loads its pictures."""

    def __init__(self, suite: SeriesSuite, limit: int | None, name: str) -> None:
        super().__init__(suite, limit, name)
        self.pictures, self._name = ReferentialDataset(suite, limit, name), name

    def under(self, rules: Sequence[Rules]) -> Self:
        """Refuse the rules that choose candidates from galleries, which a series has none of."""
        for run_rules in rules:
            if (run_rules.match, run_rules.distractors) != (Rules.match, Rules.distractors):
                raise InputError(
                    f"{self._name} chooses its own candidates, so it takes neither rules.match nor "
                    "rules.distractors."
                )
        return self

    def fit(self, rules: Rules, sender: Component) -> Rules:
        """Return the rules with this setting's defaults. Its sender sees all the candidates."""
        rules = replace(
            rules,
            context=True,
            repetitions=rules.repetitions or _REPETITIONS,
            stroke_cost=_STROKE_COST if rules.stroke_cost is None else rules.stroke_cost,
        )
        first, *_ = self.suite.series(self.samples[0], rules)  # It may refuse the rules.
        if RECORDINGS not in sender.requires:
            return rules
        if not first.recorded:
            raise Skip(f"sender {sender.name} replays people's sketches: give them with --data.")
        return (
            rules if rules.max_bits else replace(rules, strokes=MAX_STROKES)
        )  # People had no limit.

    def content(self, items: Sequence[Picture], rules: Sequence[Rules]) -> SeriesBatch:
        steps = {
            run_rules: {pair.id: self.suite.series(pair, run_rules) for pair in items}
            for run_rules in set(rules)
        }
        every = (step for by_id in steps.values() for series in by_id.values() for step in series)
        return SeriesBatch(steps, self.pictures.load_pixels(step.trial for step in every))

    def preview(self, items: Sequence[Picture], rules: Sequence[Rules]) -> tuple[object, ...]:
        steps = (step for pair in items for step in self.suite.series(pair, rules[0]))
        return self.pictures.preview(
            list(dict.fromkeys(step.trial.sample for step in steps)), rules
        )

    def recorded_scores(self, metric: str, ids: Sequence[str]) -> Mapping[str, Mapping[str, float]]:
        """Return what people scored in these series, if the suite records it."""
        recorded = getattr(self.suite, "recorded_scores", None)
        return recorded(metric, ids) if recorded else {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Series(Episode):
    """A pair's `series` of trials. `sample` stands for the pair.

    Its other fields are those of the last trial of a repeated target, so a metric that reads one
    sketch reads that one.
    """

    series: tuple[Episode, ...]

    @classmethod
    def of(cls, pair: Picture, trials: Sequence[Episode]) -> Self:
        """Return the episode of these trials."""
        last = {
            field.name: getattr(_last_repeated(trials), field.name) for field in fields(Episode)
        }
        return cls(**{**last, "sample": pair, "gallery": pair.id}, series=tuple(trials))

    def __repr__(self) -> str:
        right = sum(trial.right for trial in self.series)
        return f"<Series {self.sample.id}: {right} of {len(self.series)} right>"

    @property
    def trials(self) -> Sequence[Episode]:
        return self.series

    @property
    def target(self) -> Picture:
        return _last_repeated(self.series).sample

    def drawings(self) -> Iterator[SparseInk | SentStrokes | Transmission]:
        for trial in self.series:
            yield from trial.drawings()

    messages = drawings

    def lineup(self, count: int) -> list[Image]:
        raise NotApplicable("a series of trials has no lineup of other pictures")


def _last_repeated(trials: Sequence[Episode]) -> Episode:
    return next(trial for trial in reversed(trials) if trial.repetition.isdecimal())


def to_record(episode: Series) -> Record:
    """Return a series as it is stored: its trials' records, with their arrays end to end."""
    records = [single.to_record(trial) for trial in episode.series]
    arrays = {
        name: np.concatenate([record.arrays[name] for record in records if name in record.arrays])
        for name in dict.fromkeys(name for record in records for name in record.arrays)
    }
    trials = [
        {**record.fields, "rows": {name: len(array) for name, array in record.arrays.items()}}
        for record in records
    ]
    stored = {"unit": episode.sample.id, "sample": astuple(episode.sample), "trials": trials}
    return Record(id=episode.sample.id, fields=stored, arrays=arrays)


def from_record(record: Record, data: Callable[[], SeriesDataset] | None = None) -> Series:
    """Read a stored series. `data` opens its suite, for its pictures."""
    pictures = (lambda: data().pictures) if data else None
    remaining, trials = dict(record.arrays), []
    for stored in record.fields["trials"]:
        arrays = {name: remaining[name][:rows] for name, rows in stored["rows"].items()}
        remaining |= {name: remaining[name][len(head) :] for name, head in arrays.items()}
        trials.append(
            single.from_record(Record(id=record.id, fields=stored, arrays=arrays), pictures)
        )
    return Series.of(Picture(*record.fields["sample"]), trials)
