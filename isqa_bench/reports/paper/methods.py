"""Runs gathered into methods: those that differ only in training seed and on the ranking's axis."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isqa_bench.interfaces.loading import load_game
from isqa_bench.interfaces.metric import JUDGE_SUFFIX
from isqa_bench.stats.clusters import Clusters
from isqa_bench.stats.spread import Bounds
from isqa_bench.store.finished import (
    SCRIPTED,
    SEEN,
    SEEN_NOTE,
    UNLIMITED,
    FinishedRun,
    marked,
    oracle_in,
    require_same_data,
)
from isqa_bench.store.latest import LATEST, last_run, with_latest
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.registries import METRICS

from ..comparison import bounds_of, same_measure
from ..selection import SCRIPTS
from .axis import Axis, settings_named
from .scored import CROSS_PLAY, Answer, Scored

log = logging.getLogger(__name__)

Cell = Sequence[Scored]


def by_seed(cell: Cell) -> list[list[Scored]]:
    """Group a cell's runs by the training seed of the first role in which that varies."""
    varying = (
        seeds for seeds in zip(*(run.seeds for run in cell), strict=True) if len({*seeds}) > 1
    )
    groups: dict[object, list[Scored]] = defaultdict(list)
    for run, seed in zip(cell, next(varying, [None] * len(cell)), strict=True):
        groups[seed].append(run)
    return [*groups.values()]


@dataclass(eq=False)
class Method:
    """`cells` holds, for each position on the axis, a run for each training seed."""

    cells: dict[float, list[Scored]] = field(default_factory=lambda: defaultdict(list))
    columns: dict[str, str] = field(default_factory=dict)

    @property
    def runs(self) -> list[Scored]:
        return [run for cell in self.cells.values() for run in cell]

    @property
    def seeded_roles(self) -> list[str]:
        """The roles in which it pools several training seeds."""
        return [role for role in self.runs[0].places if len({e.name(role) for e in self.runs}) > 1]

    @property
    def has_seen_the_data(self) -> bool:
        return any(marked(run.result, SEEN) for run in self.runs)

    @property
    def is_rival(self) -> bool:
        """Whether it plays on the same terms as others: not as an oracle or a ceiling."""
        result = self.runs[0].result
        return not (result["oracle"] or marked(result, UNLIMITED) or self.has_seen_the_data)

    @property
    def oracle(self) -> str | None:
        """The place of its player that sees the truth, unless that one's name says so."""
        place = oracle_in(self.runs[0].result)
        return place if place and self.columns[place] != "oracle" else None


class Methods:
    """`varying` names the columns in which its methods differ.

    Every score is over the questions that all the runs share, unless some are `uneven`: those of a
    study of people, in which each saw other items. Then each is over all of its own.
    """

    def __init__(
        self,
        folders: Sequence[Path],
        metrics: Sequence[str] | None,
        x: str | None = None,
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        self.first = FinishedRun(folders[0])
        self.game = load_game(self.first.game)
        self.words, self._renamed = self.game.wording, dict(renamed or {})
        self.notices: list[str] = []
        runs = []
        for run in map(FinishedRun, folders):
            require_same_data(run, self.first)
            runs.append(Scored(run))
        self.places = list(dict.fromkeys(place for run in runs for place in run.places))
        self.pooled: list[str] = []  # the metrics that are no means
        self.uneven = any(run.from_study for run in runs)
        self.images = {id: image for run in runs for id, image in run.images.items()}
        self.ids = [id for id in self.images if self.uneven or all(id in r.images for r in runs)]
        if not self.ids:
            raise InputError("the runs share no episode.")
        if any(len(run.images) > len(self.ids) for run in runs):
            self.notices.append(
                f"The runs differ in length: the {len(self.ids)} shared {self.words.item}s count."
            )
        if any(SCRIPTED in run.people.values() for run in runs):
            self.notices.append(SCRIPTS)
        self.metrics = self._comparable(runs, metrics)
        for metric in (each for each in self.metrics if self.uneven and each.endswith("rating")):
            self.notices.append(f"{metric} is a mean over sketches, of each one's mean rating.")
        self.x = Axis(self.game, runs, x)
        self.axis = self.x.name
        self.methods = self._gather([each for run in runs for each in self.x.placed(run)])
        self.positions = sorted({position for each in self.methods for position in each.cells})
        self._shared = {metric: _common(runs, metric) for metric in self.metrics}
        names = self.methods[0].columns
        pooled = {role for method in self.methods for role in method.seeded_roles}
        varying = [
            name
            for name in names
            if name in pooled or len({m.columns[name] for m in self.methods}) > 1
        ]
        settled = (
            rule
            for seat in self.game.declaration.seats
            for rule in seat.settles
            if {seat.kind, rule} <= {*varying} and _one_each(self.methods, seat.kind, rule)
        )
        left_out = set(settled)
        self.varying = [name for name in varying if name not in left_out] or self.places[:1]
        known = {*names, *self.metrics, *self.pooled, *filter(None, [self.axis])}
        known |= {each for method in self.methods for each in method.columns.values() if each}
        known |= {group for run in runs for own in run.groups.values() for group in own if group}
        for name in sorted(self._renamed.keys() - known):
            if not (keys := settings_named(self.game, runs, name)):
                raise unknown("name to rename", name, sorted(known))
            self._renamed = dict.fromkeys(keys, self._renamed[name]) | self._renamed

    def shown(self, name: str, usual: str = "") -> str:
        """A player, a column, a metric or a group, as the user would have it printed."""
        return self._renamed.get(name, usual or name)

    def heading(self, position: float, metric: str) -> str:
        return self.x.ticks[position] if self.axis else self.shown(metric)

    def better(self, metric: str) -> int:
        """1 where higher is, -1 where lower is, and 0 where nothing says."""
        ranking = self.game.ranking
        declared = METRICS.component(metric).defaults.get("better") if metric in METRICS else None
        ways = {ranking.cost: "lower", ranking.judge: "higher", ranking.metric: "higher"}
        if metric.endswith(JUDGE_SUFFIX):
            ways.setdefault(metric, "lower")
        return {"higher": 1, "lower": -1}.get(declared or ways.get(metric, ""), 0)

    def answers(self, cell: Cell, metric: str) -> list[Answer]:
        """Those that a cell's score is over."""
        return _common(cell, metric) if self.uneven else self._shared[metric]

    def bounds(self, metric: str) -> Bounds | None:
        return bounds_of([run for method in self.methods for run in method.runs], metric)

    def clusters(self, answers: Sequence[Answer]) -> Clusters:
        return Clusters([self.images[id] for id, _ in answers])

    def scores(self, cell: Cell, metric: str) -> NDArray[np.float64]:
        """Return [seeds, answers]. The runs of one seed with several partners are averaged."""
        answers = self.answers(cell, metric)
        scores = (
            [[run.values[metric][each] for each in answers] for run in own] for own in by_seed(cell)
        )
        return np.array([np.mean(each, 0) for each in scores], float)

    def label(self, method: Method, plain: bool = False) -> str:
        """A `plain` one has the runs' own names."""
        shown: Callable[[str], str] = str if plain else self.shown
        short = Counter(name.rpartition(".")[2] for name in self.varying)
        parts = []
        for name in (each for each in self.varying if method.columns[each]):
            key = last if short[last := name.rpartition(".")[2]] == 1 else name
            key = key if plain else self.shown(name, key)
            parts.append(
                f"{key}=" * (name not in (*self.places, "pairing")) + shown(method.columns[name])
            )
        label = ", ".join(parts) or shown(method.columns[self.places[0]])
        label += " (oracle)" * bool(method.oracle)
        return label + f" ({SEEN_NOTE})" * method.has_seen_the_data

    def _comparable(self, runs: Sequence[Scored], wanted: Sequence[str] | None) -> list[str]:
        present = list(dict.fromkeys(name for run in runs for name in run.result["metrics"]))
        kept = []
        for metric in wanted or present:
            if metric not in present:
                raise unknown("metric of these runs", metric, present)
            if all(metric in run.measured and metric not in run.values for run in runs):
                self.pooled.append(metric)
                continue
            if lacking := [run for run in runs if metric not in run.values]:
                cause = f"{lacking[0].folder.name} has no mean of it (`isqa-bench score` adds one)"
            elif not same_measure(*(run.measures[metric] for run in runs)):
                cause = "the runs measured it with different settings or code"
            else:
                kept.append(metric)
                continue
            if wanted:
                raise InputError(f"{metric} cannot be reported: {cause}.")
            self.notices.append(f"{metric} is left out: {cause}.")
        return kept

    def _gather(self, runs: Sequence[Scored]) -> list[Method]:
        methods: dict[tuple[str, int], Method] = defaultdict(Method)
        newest_first = sorted(runs, key=lambda each: last_run(each.manifest), reverse=True)
        for run in sorted(newest_first, key=lambda each: (each.position, str(each.seeds))):
            takes = (methods[run.method(), take] for take in count())
            method = next(each for each in takes if not any(map(run.clashes_with, each.runs)))
            cell = method.cells[run.position]
            twin = next((each for each in cell if each.seeds == run.seeds), None)
            if not twin:
                cell.append(run)
            elif self.uneven:
                twin.pool(run)
            else:
                self.notices.append(f"A second run of {twin.folder.name} is left out.")
        hidden = {
            run.setting(key): given
            for run in runs
            for key, given in run.result["params"].items()
            if run.setting(key) != str(given)
        }
        for shown, given in hidden.items():
            log.info("In the report, %s stands for %s.", shown, given)
        flags = [each.name for each in self.game.declaration.flags if each.name != self.axis]
        settings = sorted({key for run in runs for key in run.result["params"]} - {self.axis})
        any_cross_play = any(run.pairing == CROSS_PLAY for run in runs)
        for method in methods.values():
            method.cells, run = dict(method.cells), method.runs[0]
            method.columns = {
                **dict.fromkeys(self.places, ""),
                **{at: _family_name(each.name(at) for each in method.runs) for at in run.places},
                **{name: str(run.result[name]) for name in flags},
                **{key: run.setting(key) for key in settings},
                **({"pairing": run.pairing} if any_cross_play else {}),
            }
        uses = Counter(str(each.columns) for each in methods.values())
        titles = [str(each.columns) for each in methods.values()]
        times = [max(last_run(run.manifest) for run in each.runs) for each in methods.values()]
        for method, title in zip(methods.values(), with_latest(titles, times), strict=True):
            tag = _tag(method.runs[0]) + LATEST * title.endswith(LATEST)
            method.columns["run"] = tag if uses[str(method.columns)] > 1 else ""
        if max(uses.values()) > 1:
            self.notices.append(
                "Some runs have the same names and settings, but other code or weights. They are "
                "kept apart. The column run has a part of their folder's name, and says which was "
                "run last. --latest leaves out the others."
            )
        return sorted(methods.values(), key=lambda m: [_order(v) for v in m.columns.values()])


def _tag(run: Scored) -> str:
    """Its take, unless that is the first, and the start of its key."""
    return "".join(re.findall(r"take\d+_(?=\w{12}$)", run.folder.name)) + run.manifest["key"][:6]


def _common(runs: Sequence[Scored], metric: str) -> list[Answer]:
    first, *others = (run.values[metric] for run in runs)
    return [answer for answer in first if all(answer in each for each in others)]


def _family_name(names: Iterable[str]) -> str:
    """What the names of a method's seeds have in common: mine-0 and mine-1 are mine."""
    distinct = sorted(set(names))
    seed = r"([-_@]?seed|[-_@]s)?[-_@]?\d+(?=(-[a-z]+)?$)"  # a team's names end in their role
    stems = {re.sub(seed, "", name, count=1) for name in distinct}
    return (
        stems.pop() if len(distinct) > 1 and len(stems) == 1 and all(stems) else "/".join(distinct)
    )


def _one_each(methods: Sequence[Method], key: str, other: str) -> bool:
    """Whether one column's value settles another's."""
    pairs = {(each.columns[key], each.columns[other]) for each in methods}
    return len(pairs) == len(dict(pairs))


def _order(text: str) -> tuple[float, str]:
    """Numbers by their size, so that 10 follows 5."""
    try:
        return float(text), ""
    except ValueError:
        return float("inf"), text
