"""The files of a report."""

from collections.abc import Callable, Sequence

from PIL.Image import Image

from isqa_bench_registry.errors import InputError

from ...games.isqa.episode import Episode
from ...games.isqa.records import from_record
from ...store.finished import FinishedRun
from ...store.run import Run
from ..document import Block, Table, to_latex_float, to_markdown
from ..escaping import to_csv
from ..selection import public_notices
from . import drawings, tables
from .baselines import contrasts, pair_up
from .by_run import by_run
from .scored import Scored
from .study import Study

_MOST_METHODS = 7  # in a strip as wide as a page


def report_files(
    study: Study,
    baseline: str | None,
    budget: float | None,
    games: int,
    image: Callable[[str], Image] | None,
) -> dict[str, bytes]:
    pairs = pair_up(study, baseline) if baseline else {}
    for method, other in pairs.items():
        shared = min(method.cells.keys() & other.cells.keys())
        found = public_notices([other.cells[shared][0], method.cells[shared][0]])
        study.notices += [each for each in found if "rounds is" not in each]
    strip_budget, strip = _strip(study, budget, games)
    files = {"games.pdf": drawings.games_pdf(strip, image)}
    named: dict[str, Table] = {}
    differences = []
    for metric in study.metrics:
        files[f"{metric}.pdf"] = drawings.curves_pdf(study, metric)
        named[metric] = tables.scores_table(study, metric)
        if found_here := contrasts(study, pairs, metric):
            named[f"{metric}-differences"] = tables.differences_table(study, metric, found_here)
            differences += tables.difference_rows(study, metric, found_here)
    each_run: list[Table] = []
    more: dict[str, str] = {}
    if study.uneven:
        cells = (run for method in study.methods for run in method.runs)
        runs = [FinishedRun(folder) for run in cells for folder in run.folders]
        table, more = by_run(runs, study.metrics)
        each_run.append(table)
    blocks: list[Block] = [
        _setting(study),
        *dict.fromkeys(study.notices),
        *named.values(),
        *each_run,
        f"games.pdf shows the first question about each of the first images, at budget "
        f"{strip_budget}. A curve's bars are the spread that its table gives.",
    ]
    texts = {
        "report.md": to_markdown("Report", blocks),
        "results.csv": to_csv(tables.score_rows(study)),
        **({"differences.csv": to_csv(differences)} if differences else {}),
        **{f"{name}.tex": to_latex_float(table, name) for name, table in named.items()},
        **more,
    }
    return {**{name: text.encode() for name, text in texts.items()}, **files}


def by_run_files(runs: Sequence[FinishedRun], metrics: Sequence[str] | None) -> dict[str, bytes]:
    """The report of a study of a game that has no budgets to set its runs against."""
    table, texts = by_run(runs, metrics)
    texts = {"report.md": to_markdown("Report", [*public_notices(runs), table]), **texts}
    return {name: text.encode() for name, text in texts.items()}


def _setting(study: Study) -> str:
    data = study.first.data
    fixed = {
        k: v
        for k, v in study.methods[0].columns.items()
        if v and all(m.columns[k] == v for m in study.methods)
    }
    facts = {
        key: data[key] for key in ("suite", "version", "split", "seed") if data[key] is not None
    }
    facts.update({"data digest": data["digest"][:12], **fixed})
    return "All rows share: " + ", ".join(f"{key} {value}" for key, value in facts.items()) + "."


def _strip(
    study: Study, budget: float | None, count: int
) -> tuple[float, dict[str, list[Episode | None]]]:
    """The same games for each method, chosen by their order and never by their outcome."""
    if budget is None:
        most = max(sum(each in m.cells for m in study.methods) for each in study.budgets)
        full = [
            each for each in study.budgets if sum(each in m.cells for m in study.methods) == most
        ]
        budget = full[len(full) // 2]
    if budget not in study.budgets:
        raise InputError(f"--budget {budget}: the runs have {', '.join(map(str, study.budgets))}.")
    methods = [each for each in study.methods if budget in each.cells]
    if len(methods) > _MOST_METHODS:
        study.notices.append(f"games.pdf has room for the first {_MOST_METHODS} methods only.")
    runs = {study.label(each): each.cells[budget][0] for each in methods[:_MOST_METHODS]}
    players = {id: sum(id in run.played_in for run in runs.values()) for id in study.ids}
    firsts: dict[str, str] = {}
    for id in sorted(filter(players.get, study.ids), key=lambda id: -players[id]):
        firsts.setdefault(study.images[id], id)
    ids = list(firsts.values())[:count]
    return budget, {label: [_episode(run, id) for id in ids] for label, run in runs.items()}


def _episode(run: Scored, id: str) -> Episode | None:
    chunks = Run(run.played_in[id]).records([id]) if id in run.played_in else ()
    return next((from_record(each) for chunk in chunks for each in chunk if each.id == id), None)
