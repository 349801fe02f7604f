"""Runs gathered into methods: those that differ in nothing but budget and training seed."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isqa_bench_registry.errors import InputError, unknown

from ...games import ISQA
from ...stats.intervals import Clusters
from ...store.finished import ROLES, FinishedRun, require_same_data
from ..comparison import is_mean, measured_by


class Scored:
    """What a report needs of a run, without its episodes."""

    def __init__(self, run: FinishedRun) -> None:
        if run.game != ISQA:
            raise InputError(
                f"{run.folder} played {run.game}, which has `compare` and boards, and no report."
            )
        self.folder, self.manifest, self.result = run.folder, run.manifest, run.result
        self.images = {id: run.records[id].fields["sample"]["image_id"] for id in run.ids}
        self.seeds = tuple(run.manifest[role].get("seed") for role in ROLES)
        self.values: dict[str, dict[str, float]] = {}
        self.measures: dict[str, str] = {}
        for metric in run.metrics:
            identity, rows = run.scores(metric)
            if is_mean(run, metric, rows):
                self.values[metric] = {id: row["value"] for id, row in rows.items()}
                self.measures[metric] = json.dumps(measured_by(identity), sort_keys=True)

    def method(self) -> str:
        players = [self.manifest[role] for role in ROLES]
        varying = [{"name", "weights", "seed"} if each.get("family") else () for each in players]
        kept = [
            {key: value for key, value in each.items() if key not in left_out}
            for each, left_out in zip(players, varying, strict=True)
        ]
        return json.dumps([kept, {**self.manifest["rules"], "budget": None}], sort_keys=True)

    def setting(self, key: str) -> str:
        """As it was given, or else its default. Empty where the player has no such parameter."""
        owner, _, name = key.partition(".")
        defaults = self.manifest["rules"] if owner == "rules" else self.manifest[owner]["params"]
        return str(self.result["params"].get(key, defaults.get(name, "")))


@dataclass(eq=False)
class Method:
    """`cells` holds, for each budget, a run for each training seed."""

    cells: dict[float, list[Scored]] = field(default_factory=lambda: defaultdict(list))
    columns: dict[str, str] = field(default_factory=dict)

    @property
    def runs(self) -> list[Scored]:
        return [run for cell in self.cells.values() for run in cell]

    @property
    def oracle(self) -> bool:
        return bool(self.runs[0].result["oracle"])


class Study:
    """`varying` names the columns in which its methods differ."""

    def __init__(self, folders: Sequence[Path], metrics: Sequence[str] | None) -> None:
        self.first = FinishedRun(folders[0])
        self.notices: list[str] = []
        runs = []
        for run in map(FinishedRun, folders):
            require_same_data(run, self.first)
            runs.append(Scored(run))
        self.ids = [id for id in runs[0].images if all(id in run.images for run in runs)]
        self.images = runs[0].images
        if not self.ids:
            raise InputError("the runs share no episode.")
        if any(len(run.images) > len(self.ids) for run in runs):
            self.notices.append(
                f"The runs differ in length: the {len(self.ids)} shared questions count."
            )
        self.metrics = self._comparable(runs, metrics)
        self.methods = self._gather(runs)
        self.budgets = sorted({budget for each in self.methods for budget in each.cells})
        self._read = {
            metric: [id for id in self.ids if all(id in run.values[metric] for run in runs)]
            for metric in self.metrics
        }
        names = self.methods[0].columns
        self.varying = [n for n in names if len({m.columns[n] for m in self.methods}) > 1] or [
            "sender"
        ]
        if "feedback" in self.varying and _one_each(self.methods, "feedback", "rounds"):
            self.varying = [name for name in self.varying if name != "rounds"]

    def clusters(self, metric: str) -> Clusters:
        return Clusters([self.images[id] for id in self._read[metric]])

    def scores(self, cell: Sequence[Scored], metric: str) -> NDArray[np.float64]:
        """[seeds, questions]"""
        return np.array(
            [[run.values[metric][id] for id in self._read[metric]] for run in cell], float
        )

    def label(self, method: Method) -> str:
        shown = ((name, method.columns[name]) for name in self.varying if method.columns[name])
        parts = (v if k in ROLES else f"{k.rpartition('.')[2]}={v}" for k, v in shown)
        return ", ".join(parts) + " (oracle)" * (
            method.oracle and method.columns["feedback"] != "oracle"
        )

    def _comparable(self, runs: Sequence[Scored], wanted: Sequence[str] | None) -> list[str]:
        present = list(dict.fromkeys(name for run in runs for name in run.result["metrics"]))
        kept = []
        for metric in wanted or present:
            if metric not in present:
                raise unknown("metric of these runs", metric, present)
            if lacking := [run for run in runs if metric not in run.values]:
                cause = f"{lacking[0].folder.name} has no mean of it (`isqa-bench score` adds one)"
            elif len({run.measures[metric] for run in runs}) > 1:
                cause = "the runs measured it with different settings"
            else:
                kept.append(metric)
                continue
            if wanted:
                raise InputError(f"{metric} cannot be reported: {cause}.")
            self.notices.append(f"{metric} is left out: {cause}.")
        return kept

    def _gather(self, runs: Sequence[Scored]) -> list[Method]:
        methods: dict[str, Method] = defaultdict(Method)
        for run in sorted(runs, key=lambda each: (each.result["budget"], str(each.seeds))):
            cell = methods[run.method()].cells[run.result["budget"]]
            if twin := next((each for each in cell if each.seeds == run.seeds), None):
                self.notices.append(f"{run.folder} repeats {twin.folder}, and is left out.")
            else:
                cell.append(run)
        settings = sorted({key for run in runs for key in run.result["params"]})
        for method in methods.values():
            method.cells, run = dict(method.cells), method.runs[0]
            method.columns = {
                **{role: _family_name(each.result[role] for each in method.runs) for role in ROLES},
                "rounds": str(run.result["rounds"]),
                **{key: run.setting(key) for key in settings},
            }
        uses = Counter(str(each.columns) for each in methods.values())
        for method in methods.values():
            twins = uses[str(method.columns)] > 1
            method.columns["run"] = method.runs[0].manifest["key"][:6] if twins else ""
        if max(uses.values()) > 1:
            self.notices.append(
                "Some runs have the same names and settings, but other code or weights. They are "
                "kept apart, and the column run starts the key that ends their folder's name."
            )
        return sorted(methods.values(), key=lambda m: [_order(v) for v in m.columns.values()])


def _family_name(names: Iterable[str]) -> str:
    """What the names of a method's seeds have in common: mine-0 and mine-1 are mine."""
    distinct = sorted(set(names))
    stems = {re.sub(r"([-_@]?seed|[-_@]s)?[-_@]?\d*$", "", name, count=1) for name in distinct}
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
