"""The files that a Pictionary board's entries generate."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..boards.build import EVIDENCE, pages
from ..boards.folder import replayed
from ..boards.schema import Replay
from ..boards.standings import player_namer
from ..boards.submission import run_command
from ..boards.tables import first_against_second, span
from ..reports.document import Block, Commands, Downloads, Heading, Table
from ..reports.escaping import to_csv
from ..reports.figures import number, with_interval
from ..stats.intervals import Clusters
from ..stats.paired import Ranks
from .board import BoardFolder, Entry
from .contrasts import QUESTIONS, contrasts_of, worth
from .game.words import half_of
from .rows import WINS, WORDS, Row, estimate, remarks


def generate(
    folder: BoardFolder, entries: dict[str, Entry], replays: dict[str, Replay]
) -> dict[str, str]:
    name, rows, marks = player_namer(entries.values()), [], replayed(replays)
    for file, entry in folder.shown(entries, replays).items():
        names = {role: name(role, player) for role, player in entry.players.items()}
        length = f" of {entry.rules.turn_seconds:g} s" * (entry.rules.turn_seconds != 10)
        clock = f"turns{length}" if entry.rules.turns else "free"
        rows.append(Row(entry, {**names, "clock": clock}, file in marks))
    rows.sort(key=lambda row: (-row.scores("wr@5").sum(), *row.names.values()))
    words = Clusters(folder.questions.images)
    tests = Ranks(words, {row: row.scores("wr@5") for row in rows}, (0, 1))
    ranks = tests(rows)
    blocks: list[Block] = [*_introduction(folder), *_ranking(rows, tests, words)]
    blocks += [*_by_kind_of_word(rows, folder), *_manner(rows)]
    differences: list[dict[str, Any]] = []
    for question in QUESTIONS:
        contrasts = contrasts_of(rows, words, question, tests)
        blocks += worth(question, contrasts)
        differences += (
            {**row.names, "against": against, "metric": metric, **vars(each)}
            for (row, against), own in contrasts.items()
            for metric, each in own.items()
        )
    play = f"{run_command(folder)} --drawer NAME --guesser NAME --decider NAME --out mine"
    blocks += [
        Heading("Add an entry"),
        Commands([play, "isqa-bench submit mine", "isqa-bench leaderboard"]),
    ]
    return {
        **pages(folder.board.title, blocks),
        "ranking.csv": to_csv([_line(row, ranks[row], words) for row in rows]),
        "differences.csv": to_csv(differences),
    }


def _introduction(folder: BoardFolder) -> Iterator[Block]:
    board, data = folder.board, folder.board.data
    if board.closed:
        yield "This board is closed: the project does not ship its data."
    yield from board.notes
    yield (
        f"Suite {data.suite}, version {data.version}, split {data.split}, seed {data.seed}, data "
        f"digest {data.digest[:16]}: {len(folder.questions.ids):,} games of {board.seconds:g} s."
    )
    yield Downloads(("ranking.csv", "differences.csv", "tables.tex"))


def _ranking(rows: list[Row], tests: Ranks[Row], words: Clusters) -> Iterator[Block]:
    ranks = tests(rows)
    yield Heading("Ranking")
    yield (
        "wr@N is the share of games won by guess N, and wr@5 ranks, with its 95% interval. A rank "
        "such as 1\N{EN DASH}3 gives the places that paired tests with Holm's correction leave "
        "open. A drawer and a guesser that share "
        "a model or assets may owe some of their score to that."
    )
    yield EVIDENCE
    yield from first_against_second(tests, {row: ", ".join(row.names.values()) for row in rows}, 3)
    lines = [
        {
            "rank": span(*ranks[row]),
            **row.names,
            "wr@5": with_interval(estimate(row, "wr@5", words), 3),
            **{each: number(row.scores(each).mean(), 3) for each in ("wr@1", "wr@3", "wr")},
            "seconds": number(row.scores("seconds").mean(), 1),
            **remarks(row),
        }
        for row in rows
    ]
    yield Table("Ranking", lines, WORDS) if lines else "There is no entry yet."


def _by_kind_of_word(rows: list[Row], folder: BoardFolder) -> Iterator[Block]:
    groups = {}
    for labels in (
        np.array([*map(half_of, folder.questions.images)]),
        np.array(folder.questions.pos),
    ):
        groups.update({str(name): labels == name for name in sorted({*labels} - {""})})
    words = np.array(folder.questions.images)

    def cell(row: Row, among: NDArray[np.bool_]) -> str:
        return with_interval(Clusters(words[among]).estimate(row.scores("wr@5")[among], (0, 1)), 2)

    if rows:
        yield "Methods are tuned on the half dev, and not on the half test."
        lines = [
            {**row.names, **{name: cell(row, own) for name, own in groups.items()}} for row in rows
        ]
        yield Table("wr@5 by half and by part of speech", lines, WORDS)


def _pooled(rows: list[Row]) -> dict[tuple[str, str], str]:
    """A label for each metric and what measured it. Those of different models never share one."""
    found = list(
        dict.fromkeys(
            (name, each.model) for row in rows for name, each in row.entry.metrics.items()
        )
    )
    alone = [name for name, _ in found if sum(name == other for other, _ in found) == 1]
    return {(name, model): name if name in alone else f"{name} ({model})" for name, model in found}


def _manner(rows: list[Row]) -> Iterator[Block]:
    if labels := _pooled(rows):
        yield Heading("How they play")
        yield "These are pooled over the games."
        lines = [
            {
                **row.names,
                **dict.fromkeys(labels.values(), "-"),
                **{
                    labels[n, e.model]: with_interval(vars(e), 2)
                    for n, e in row.entry.metrics.items()
                },
            }
            for row in rows
        ]
        yield Table("Other metrics", lines, WORDS)


def _line(row: Row, rank: tuple[int, int], words: Clusters) -> dict[str, Any]:
    scores = {metric: estimate(row, metric, words) for metric in (*WINS, "seconds")}
    scores.update({name: vars(each) for name, each in row.entry.metrics.items()})
    line: dict[str, Any] = {
        "best rank": rank[0],
        "worst rank": rank[1],
        **row.names,
        **remarks(row),
    }
    for name, score in scores.items():
        line.update(
            {name: score["value"], f"{name} low": score["low"], f"{name} high": score["high"]}
        )
    return line
