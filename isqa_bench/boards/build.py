"""The files that a board's entries generate, always with the same bytes."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..games import other_game
from ..reports.document import (
    Block,
    Commands,
    Downloads,
    Figure,
    Heading,
    to_html,
    to_latex,
    to_markdown,
)
from ..reports.escaping import to_csv
from ..stats.clusters import FEWEST_WITHOUT_BOUNDS
from ..store.files import write_atomically
from . import charts, sheets, tables
from .contrasts import Contrast, against_chance, against_one_round, against_plain
from .schema import Replay
from .standings import Row, Standings
from .submission import run_command

EVIDENCE = (
    "Replayed: all of the row's games were played again from installed code and agreed with its "
    "entries, and the scores shown are the replay's own. Self-reported: they are the submitter's."
)
_DOWNLOADS = ("ranking.csv", "cells.csv", "differences.csv", "tables.tex")
_PLOTS = ("senders.svg", "feedback.svg", "pareto.svg")


def stale_files(
    folder: Any, entries: dict[str, Any], replays: dict[str, Replay]
) -> dict[Path, bytes | None]:
    """What each generated file that is out of date should hold. None: it should not be there."""
    if other := other_game(getattr(folder.board, "game", None), "standings"):
        wanted = other.generate(folder, entries, replays)
    else:
        wanted = {**dict.fromkeys(_PLOTS), **_generate(Standings(folder, entries, replays))}
    stale = {}
    for name, text in wanted.items():
        path, content = folder.path / name, None if text is None else text.encode()
        if content != (path.read_bytes() if path.exists() else None):
            stale[path] = content
    return stale


def refresh(stale: dict[Path, bytes | None]) -> None:
    for path, content in stale.items():
        if content is None:
            path.unlink()
        else:
            write_atomically(path, content)


def pages(title: str, blocks: list[Block]) -> dict[str, str]:
    return {
        "README.md": to_markdown(title, blocks),
        "index.html": to_html(title, blocks),
        "tables.tex": to_latex(blocks),
    }


def _generate(standings: Standings) -> dict[str, str]:
    one_round, chance = against_one_round(standings), against_chance(standings)
    plain = against_plain(standings)
    families = {"one round": one_round, "chance": chance, "the plain row": plain}
    blocks = [
        *_introduction(standings),
        *_ranking(standings),
        *_readability(standings),
        *_feedback(standings, one_round, chance),
        *_checks(standings, plain),
        *_joining(standings),
    ]
    return {
        **pages(standings.folder.board.title, blocks),
        "ranking.csv": to_csv(sheets.ranking(standings)),
        "cells.csv": to_csv(sheets.cells(standings)),
        "differences.csv": to_csv(sheets.differences(families)),
        **{block.file: block.svg for block in blocks if isinstance(block, Figure)},
    }


def _introduction(standings: Standings) -> Iterator[Block]:
    board, ids = standings.folder.board, standings.folder.questions.ids
    if board.closed:
        yield "This board is closed: the project does not ship its data."
    yield from board.notes
    data, budgets = board.data, ", ".join(map(str, standings.folder.budgets))
    receivers = sorted({row.names["receiver"] for row in standings.rows})
    yield (
        f"Suite {data.suite}, version {data.version}"
        + (f", split {data.split}" if data.split else "")
        + f", seed {data.seed}, data digest {data.digest[:16]}: {len(ids):,} questions about "
        f"{standings.images.count:,} images. Budgets: {budgets} of the pixels, in one round or "
        f"{board.rounds}, with boxes paid from the same total."
        + (f" Receiver: {receivers[0]}." if len(receivers) == 1 else "")
    )
    yield Downloads(_DOWNLOADS)


def _ranking(standings: Standings) -> Iterator[Block]:
    yield Heading("Ranking")
    if not standings.rows:
        yield "There is no entry on the board's own terms yet."
        return
    yield (
        "Area is the mean accuracy over log budget, in percent, with its 95% interval. Pixels "
        "(five for each box), compressed bits and distances are such means too. A rank such as "
        "1\N{EN DASH}3 gives the places that the row could hold, by paired tests of all ranked "
        "rows with Holm's correction. Oracles, the ceiling and rows that lack a budget are "
        "unranked. A dash is a value that was not measured."
    )
    yield EVIDENCE
    names = {row: ", ".join(row.names.values()) for row in standings.ranked}
    yield from tables.first_against_second(standings.ranks, names, 1)
    yield tables.ranking(standings)
    yield from charts.by_sender(standings)


def _readability(standings: Standings) -> Iterator[Block]:
    judges = [judge for judge in standings.judges if standings.distances(judge)]
    if not judges:
        return
    yield Heading("Accuracy that people can read")
    models = "; ".join(f"{judge}: {standings.judges[judge]}" for judge in judges)
    yield (
        "An unreadable code can top the ranking, but cannot win here. A distance runs from the "
        f"final sketch to the reference drawing, on the first {standings.folder.judged} questions "
        f"({models}). A row without a judge's distances is absent from that judge's tables."
    )
    if reason := standings.judged_images.too_few(FEWEST_WITHOUT_BOUNDS):
        yield f"No interval for distances: {reason}."
    yield from charts.fronts(standings)
    for judge in judges:
        yield tables.front(standings, judge)
        if standings.under_ceilings(judge):
            yield tables.under_ceilings(standings, judge)


def _feedback(
    standings: Standings, one_round: dict[Row, Contrast], chance: dict[Row, Contrast]
) -> Iterator[Block]:
    if not one_round:
        return
    yield Heading("Does feedback pay?")
    yield (
        "Each row is paired, question by question, with the same sender in one round and under the "
        f"feedback {standings.folder.board.chance_feedback} (chance). A win or a loss has p below "
        "0.05 after Holm's correction, which is the ranking's own, or for an unranked row over its "
        "column. A tie is a difference that chance could explain. The intervals are not corrected."
    )
    if not standings.ranks.no_verdict:
        yield tables.verdicts(one_round)
    yield from charts.by_feedback(standings)
    if len(standings.folder.budgets) > 2:
        yield (
            "Ink to match is what a feedback must spend to reach one round's accuracy at a budget, "
            "as a share of what one round spends there. Under 100% is a saving."
        )
    yield tables.feedback(standings, one_round, chance)


def _checks(standings: Standings, plain: dict[Row, Contrast]) -> Iterator[Block]:
    if standings.checks:
        yield Heading("Does the code survive?")
        yield (
            "These rows were played on other terms, and are unranked. Each is paired with the row "
            "of the same sender and feedback in the ranking. A sender that loses more than an "
            "untrained one leans on something private: grey levels, exact places, or one receiver."
        )
        yield tables.checks(standings, plain)


def _joining(standings: Standings) -> Iterator[Block]:
    yield Heading("Add an entry")
    budgets = ",".join(map(str, standings.folder.budgets))
    metrics = ",".join(dict.fromkeys(judge.split()[0] for judge in standings.judges))
    play = f"{run_command(standings.folder)} --budget {budgets} --sender NAME --feedback NAME"
    yield Commands(
        [
            play + f" --metric {shlex.quote(metrics)}" * bool(metrics) + " --out mine",
            "isqa-bench submit mine",
            "isqa-bench leaderboard",
        ]
    )
    yield "The last command generates this page. Edit board.json and the entries, never the page."
