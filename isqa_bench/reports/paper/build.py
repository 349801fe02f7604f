"""The files of a report."""

from collections.abc import Callable
from typing import Any

from isqa_bench.interfaces.game import Played
from isqa_bench.store.finished import FinishedRun, seen_notices
from isqa_bench.store.run import RunFolder
from isqa_bench.store.sharing import sharing_notices
from isqa_bench_registry.errors import InputError

from ..document import Block, Table, to_latex_float, to_markdown
from ..escaping import to_csv
from ..selection import public_notices
from . import figures, tables
from .baselines import contrasts, pair_up
from .by_run import Rescore, by_run
from .methods import Methods
from .scored import Scored

_MOST_METHODS = 7  # in a strip as wide as a page


def report_files(
    gathered: Methods,
    baseline: str | None,
    position: float | None,
    games: int,
    data: Callable[[], Any] | None,
    rescore: Rescore,
) -> dict[str, bytes]:
    pairs = pair_up(gathered, baseline) if baseline else {}
    for method, other in pairs.items():
        shared = min(method.cells.keys() & other.cells.keys())
        found = public_notices(
            [other.cells[shared][0], method.cells[shared][0]], with_settled=False
        )
        gathered.notices += found
    firsts = (cell[0] for method in gathered.methods for cell in method.cells.values())
    gathered.notices += [
        each for run in firsts for each in (*sharing_notices(run.result), *seen_notices(run.result))
    ]
    position, strip = _strip(gathered, position, games, data)
    files = {"games.pdf": figures.games_pdf(gathered.game, strip)}
    named: dict[str, Table] = {}
    differences, groups = [], []
    for metric in gathered.metrics:
        files[f"{metric}.pdf"] = figures.scores_pdf(gathered, metric)
        named[metric] = tables.scores_table(gathered, metric)
        if metric == gathered.game.ranking.metric and (
            groups := tables.group_rows(gathered, metric)
        ):
            named[f"{metric}-by-type"] = tables.groups_table(gathered, metric)
        if found_here := contrasts(gathered, pairs, metric):
            named[f"{metric}-differences"] = tables.differences_table(gathered, metric, found_here)
            differences += tables.difference_rows(gathered, metric, found_here)
    each_run: list[Table] = []
    more: dict[str, str] = {}
    if gathered.uneven or gathered.pooled:
        cells = (run for method in gathered.methods for run in method.runs)
        runs = [FinishedRun(folder) for run in cells for folder in run.folders]
        table, more = by_run(
            runs,
            [*gathered.metrics * gathered.uneven, *gathered.pooled],
            gathered.shown,
            None if gathered.uneven else rescore,
        )
        each_run.append(table)
    words = gathered.words
    where = f", at {gathered.axis} {gathered.x.ticks[position]}" * bool(gathered.axis)
    each_first = f"the first {words.item} of each of " * (words.item != words.unit)
    blocks: list[Block] = [
        _setting(gathered),
        *dict.fromkeys(gathered.notices),
        *named.values(),
        *each_run,
        f"games.pdf shows {each_first}the first {words.units}{where}. A figure's bars are the "
        "spread that its table gives.",
    ]
    texts = {
        "report.md": to_markdown("Report", blocks),
        "results.csv": to_csv(tables.score_rows(gathered)),
        **({"differences.csv": to_csv(differences)} if differences else {}),
        **({"by-type.csv": to_csv(groups)} if groups else {}),
        **{f"{name}.tex": to_latex_float(table, name) for name, table in named.items()},
        **more,
    }
    return {**{name: text.encode() for name, text in texts.items()}, **files}


def _setting(gathered: Methods) -> str:
    data = gathered.first.data
    fixed = {
        k: v
        for k, v in gathered.methods[0].columns.items()
        if v and all(m.columns[k] == v for m in gathered.methods)
    }
    facts = {
        key: data[key] for key in ("suite", "version", "split", "seed") if data[key] is not None
    }
    facts.update({"data digest": data["digest"][:12], **fixed})
    return "All rows share: " + ", ".join(f"{key} {value}" for key, value in facts.items()) + "."


def _strip(
    gathered: Methods, position: float | None, count: int, data: Callable[[], Any] | None
) -> tuple[float, dict[str, list[Played | None]]]:
    """The same games for each method, chosen by their order and never by their outcome."""
    if position is None:
        most = max(sum(each in m.cells for m in gathered.methods) for each in gathered.positions)
        full = [
            each
            for each in gathered.positions
            if sum(each in m.cells for m in gathered.methods) == most
        ]
        position = full[len(full) // 2]
    if position not in gathered.positions:
        known = ", ".join(map(str, gathered.positions))
        raise InputError(f"--{gathered.axis} {position}: the runs have {known}.")
    methods = [each for each in gathered.methods if position in each.cells]
    if len(methods) > _MOST_METHODS:
        gathered.notices.append(f"games.pdf has room for the first {_MOST_METHODS} methods only.")
    runs = {gathered.label(each): each.cells[position][0] for each in methods[:_MOST_METHODS]}
    players = {id: sum(id in run.played_in for run in runs.values()) for id in gathered.ids}
    firsts: dict[str, str] = {}
    for id in sorted(filter(players.get, gathered.ids), key=lambda id: -players[id]):
        firsts.setdefault(gathered.images[id], id)
    ids = list(firsts.values())[:count]

    def episode(run: Scored, id: str) -> Played | None:
        chunks = RunFolder(run.played_in[id]).records([id]) if id in run.played_in else ()
        return next((gathered.game.decode(each, data) for chunk in chunks for each in chunk), None)

    return position, {label: [episode(run, id) for id in ids] for label, run in runs.items()}
