"""Group runs into methods. The runs of a method differ only in training seed and on the x axis."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from isqa_bench.store.finished import SEEN, UNLIMITED
from isqa_bench.store.latest import LATEST, last_run, with_latest

from .runs import CROSS_PLAY, RunScores

Cell = Sequence[RunScores]  # a method's runs at one position on the axis


@dataclass(eq=False)
class Method:
    """One row of a report.

    Attributes:
        cells: For each position on the axis, one run for each training seed.
        columns: The text that describes the method: its agents, flags and settings.
    """

    cells: dict[float, list[RunScores]] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)

    @property
    def runs(self) -> list[RunScores]:
        return [run for cell in self.cells.values() for run in cell]

    @property
    def seeded_roles(self) -> list[str]:
        """The roles in which the method pools several training seeds."""
        runs = self.runs
        return [role for role in runs[0].roles if len({run.name(role) for run in runs}) > 1]

    @property
    def has_seen_the_data(self) -> bool:
        """Whether one of its agents was trained on the photos that it is scored on."""
        return any(run.row.marked(SEEN) for run in self.runs)

    @property
    def is_ceiling(self) -> bool:
        """Whether it plays without a budget."""
        return bool(self.runs[0].row.marked(UNLIMITED))

    @property
    def competes(self) -> bool:
        """Whether it plays on equal terms with the others, and so may be shown as the best."""
        return not (self.runs[0].row.oracle or self.is_ceiling or self.has_seen_the_data)

    @property
    def oracle_role(self) -> str | None:
        """The role that is shown the ground truth, unless its agent's name already says so."""
        role = self.runs[0].row.oracle_role
        return role if role and self.columns[role] != "oracle" else None


def by_seed(cell: Cell) -> list[list[RunScores]]:
    """Group a cell's runs by the training seed of the first role in which that varies."""
    seeds_by_role = zip(*(run.seeds for run in cell), strict=True)
    varying = next((seeds for seeds in seeds_by_role if len({*seeds}) > 1), [None] * len(cell))
    groups: dict[object, list[RunScores]] = defaultdict(list)
    for run, seed in zip(cell, varying, strict=True):
        groups[seed].append(run)
    return [*groups.values()]


def group_into_methods(
    runs: Sequence[RunScores], pool_repeats: bool, notices: list[str]
) -> list[Method]:
    """Return the methods in the order of their columns, and append what to say to `notices`.

    With `pool_repeats`, as in a study, runs of the same team are pooled. Otherwise the newest is
    kept.
    """
    methods = _group(runs, pool_repeats, notices)
    _fill_columns(methods, runs)
    if _tell_twins_apart(methods):
        notices.append(
            "Some runs have the same names and settings, but other code or weights. They are "
            "kept apart. The column run has a part of their folder's name, and says which was "
            "run last. --latest leaves out the others."
        )
    return sorted(methods, key=lambda method: [*map(_sort_key, method.columns.values())])


def _group(runs: Sequence[RunScores], pool_repeats: bool, notices: list[str]) -> list[Method]:
    methods: dict[tuple[str, int], Method] = defaultdict(Method)
    newest_first = sorted(runs, key=lambda run: last_run(run.manifest), reverse=True)
    for run in sorted(newest_first, key=lambda run: (run.position, str(run.seeds))):
        attempts = (methods[run.method_key(), attempt] for attempt in count())
        method = next(method for method in attempts if not any(map(run.clashes_with, method.runs)))
        cell = method.cells.setdefault(run.position, [])
        twins = (
            other for other in cell if (other.seeds, other.members) == (run.seeds, run.members)
        )
        repeated = next(twins, None)
        if not repeated:
            cell.append(run)
        elif pool_repeats:
            repeated.pool(run)
        else:
            notices.append(f"A second run of {repeated.folder.name} is left out.")
    return [*methods.values()]


def _fill_columns(methods: Sequence[Method], runs: Sequence[RunScores]) -> None:
    """Give all methods the same columns: every role, flag and setting other than the axis."""
    roles = [role for run in runs for role in run.roles]
    flags = dict.fromkeys(flag for run in runs for flag in run.row.flags)
    settings = [*flags, *sorted({key for run in runs for key in run.row.params})]
    axes = {run.axis for run in runs}
    any_cross_play = any(run.pairing == CROSS_PLAY for run in runs)
    for method in methods:
        first = method.runs[0]
        method.columns = dict.fromkeys(roles, "")
        for role in first.roles:
            method.columns[role] = family_name(run.name(role) for run in method.runs)
        method.columns |= {key: first.setting(key) for key in settings if key not in axes}
        if len(axes) > 1:
            method.columns["limit"] = str(first.axis)
        if any_cross_play:
            method.columns["pairing"] = first.pairing


def _tell_twins_apart(methods: Sequence[Method]) -> bool:
    """Fill the column `run` for methods with equal columns, and return whether there are any."""
    titles = [str(method.columns) for method in methods]
    times = [max(last_run(run.manifest) for run in method.runs) for method in methods]
    uses = Counter(titles)
    for method, title, marked in zip(methods, titles, with_latest(titles, times), strict=True):
        suffix = LATEST if marked.endswith(LATEST) else ""
        method.columns["run"] = _folder_tag(method.runs[0]) + suffix if uses[title] > 1 else ""
    return max(uses.values()) > 1


def _folder_tag(run: RunScores) -> str:
    """Return the start of a run's key, after the number of its attempt if it is not the first."""
    return "".join(re.findall(r"take\d+_(?=\w{12}$)", run.folder.name)) + run.manifest["key"][:6]


def family_name(names: Iterable[str]) -> str:
    """Return one name for the agents of several seeds: mine-0 and mine-1 become mine."""
    distinct = sorted(set(names))
    # A seed may be followed by a population's member, as in -m2, and a team's names by their role.
    seed = r"(-m\d+|([-_@]?seed|[-_@]s)?[-_@]?\d+(-m\d+)?)(?=(-[a-z]+)?$)"
    stems = {re.sub(seed, "", name, count=1) for name in distinct}
    if len(distinct) > 1 and len(stems) == 1 and all(stems):
        return stems.pop()
    return "/".join(distinct)


def _sort_key(text: str) -> tuple[float, str]:
    """Order numbers by their size, so that 10 follows 5, and put other text after them."""
    try:
        return float(text), ""
    except ValueError:
        return float("inf"), text
