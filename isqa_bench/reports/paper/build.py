"""The files of a report."""

from collections.abc import Callable

from PIL.Image import Image

from isqa_bench_registry.errors import InputError

from ...games.isqa.episode import Episode
from ...games.isqa.records import from_record
from ...store.run import Run
from ..comparison import rule_notices
from ..document import Block, Table, to_latex_float, to_markdown
from ..escaping import to_csv
from . import drawings, tables
from .baselines import contrasts, pair_up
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
        found = rule_notices([other.cells[shared][0], method.cells[shared][0]])
        study.notices += [each for each in found if "rounds is" not in each]
    strip_budget, strip = _strip(study, budget, games)
    files = {"games.pdf": drawings.games_pdf(strip, image)}
    named: dict[str, Table] = {}
    differences = []
    for metric in study.metrics:
        files[f"{metric}.pdf"] = drawings.curves_pdf(study, metric)
        named[metric] = tables.scores_table(study, metric)
        if pairs:
            found_here = contrasts(study, pairs, metric)
            named[f"{metric}-differences"] = tables.differences_table(study, metric, found_here)
            differences += tables.difference_rows(study, metric, found_here)
    blocks: list[Block] = [
        _setting(study),
        *dict.fromkeys(study.notices),
        *named.values(),
        f"games.pdf shows the first question about each of the first images, at budget "
        f"{strip_budget}. A curve's bars are the spread that its table gives.",
    ]
    texts = {
        "report.md": to_markdown("Report", blocks),
        "results.csv": to_csv(tables.score_rows(study)),
        **({"differences.csv": to_csv(differences)} if differences else {}),
        **{f"{name}.tex": to_latex_float(table, name) for name, table in named.items()},
    }
    return {**{name: text.encode() for name, text in texts.items()}, **files}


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
) -> tuple[float, dict[str, list[Episode]]]:
    """The same games for each method, chosen by their order and never by their outcome."""
    if budget is None:
        most = max(sum(each in m.cells for m in study.methods) for each in study.budgets)
        full = [
            each for each in study.budgets if sum(each in m.cells for m in study.methods) == most
        ]
        budget = full[len(full) // 2]
    if budget not in study.budgets:
        raise InputError(f"--budget {budget}: the runs have {', '.join(map(str, study.budgets))}.")
    firsts: dict[str, str] = {}
    for id in study.ids:
        firsts.setdefault(study.images[id], id)
    ids = list(firsts.values())[:count]
    methods = [each for each in study.methods if budget in each.cells]
    if len(methods) > _MOST_METHODS:
        study.notices.append(f"games.pdf has room for the first {_MOST_METHODS} methods only.")
    games = {}
    for method in methods[:_MOST_METHODS]:
        chunks = Run(method.cells[budget][0].folder).records(ids)
        records = {record.id: record for chunk in chunks for record in chunk}
        games[study.label(method)] = [from_record(records[id]) for id in ids]
    return budget, games
