"""Play the paper's experiments, and write their figures, their tables and a summary."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..api.reporting import report
from ..games.isqa import tools
from ..reports.console import progress_bar
from ..reports.document import Block, Downloads, Heading, Table, to_latex_float, to_markdown
from ..results.rows import ResultRow
from ..runner.options import Spec
from ..store.finished import seen_notices
from ..store.outputs import Outputs
from . import tables
from .examples import Examples
from .experiments import SENDERS, Setup, make_setup, play_rows, rows_where

SUMMARY = "summary.md"

_LEFT, _RIGHT = "fig3-senders.pdf", "fig3-rounds.pdf"
_EXAMPLES = ("fig4-interaction.pdf", "fig5-budgets.pdf", "fig6-senders.pdf", "fig7-requests.pdf")


def reproduce(spec: Spec, rgb: str | None, boxes: Path | None) -> list[str]:
    """Write everything into `spec.out`, and return the files' names. Finished runs are reused."""
    setup, outputs = make_setup(spec, rgb), Outputs(spec.out, "reproduce")
    outputs.check([SUMMARY, _LEFT, _RIGHT, *_EXAMPLES, "table1.tex", "table3.tex", "table4.tex"])
    transfer = _transfer_blocks(setup, boxes)  # It is quick, and is the likeliest to be refused.
    by_sender = play_rows(setup.senders_spec)
    prageo = rows_where(by_sender, sender=setup.senders[1])
    by_rounds = [*prageo, *play_rows(setup.rounds_spec)]

    names = dict(zip(setup.senders, SENDERS, strict=True))
    files = {
        _LEFT: _curves(spec, "senders", by_sender, setup.senders[1], names),
        _RIGHT: _curves(spec, "rounds", by_rounds, "feedback=none", {"none": "one round"}),
        **_examples(setup, by_sender, by_rounds),
    }
    blocks: list[Block] = [
        *_introduction(setup, by_sender),
        Heading("Fig. 3, left: the three senders"),
        *tables.senders_blocks(setup, by_sender),
        Downloads([_LEFT, "senders/report.md"]),
        Heading("Fig. 3, right: rounds"),
        *tables.rounds_blocks(setup, by_rounds),
        Downloads([_RIGHT, "rounds/report.md"]),
        Heading("Table 1: readability"),
        *tables.distance_blocks(setup, by_sender),
        Heading("Tables 3 and 4: RGB against sketches"),
        *transfer,
        Heading("Figs. 4 to 7: examples"),
        f"These show the first images of the suite. Figs. 4, 6 and 7 are at budget "
        f"{setup.example_budget:g}. Fig. 7 is left out if no image was asked two questions.",
        Downloads([name for name in _EXAMPLES if name in files]),
    ]
    for table in (block for block in blocks if isinstance(block, Table)):
        if numbered := re.match(r"Table (\d): (.*)", table.caption):
            name, caption = f"table{numbered[1]}", numbered[2][0].upper() + numbered[2][1:]
            caption += ". The paper's figures are not comparable."
            files[f"{name}.tex"] = to_latex_float(replace(table, caption=caption), name).encode()
    files[SUMMARY] = to_markdown("The ISQA paper's figures and tables", blocks).encode()
    outputs.write(files, only=True)
    return sorted(files)


def _introduction(setup: Setup, rows: Sequence[ResultRow]) -> list[str]:
    first = rows[0]
    senders = ", ".join(map(" is ".join, zip(SENDERS, setup.senders, strict=True)))
    seen = dict.fromkeys(notice for row in rows for notice in seen_notices(row.to_json()))
    return [
        f"Suite {first.suite}, split {first.split}, {first.n:,} questions. {senders}, and the "
        f"receiver is {setup.receiver}. Brackets hold 95% intervals. The paired tests are in the "
        "two reports.",
        "The paper is Emergent Communication in Interactive Sketch Question Answering (Lei, Zhang, "
        "Xiong and Chen, 2023). Its figures stand beside these for reference, and are not "
        "comparable: they are of other models, trained and tested on other data.",
        *seen,
    ]


def _curves(
    spec: Spec, name: str, rows: Sequence[ResultRow], baseline: str, rename: dict[str, str]
) -> bytes:
    """Write the report of some runs into a subfolder, and return its figure of accuracy."""
    folder, runs = spec.out / name, [str(row.run) for row in rows]
    report(runs, baseline=baseline, metric="accuracy", rename=rename, data=spec.data, out=folder)
    return (folder / "accuracy.pdf").read_bytes()


def _examples(
    setup: Setup, by_sender: Sequence[ResultRow], by_rounds: Sequence[ResultRow]
) -> dict[str, bytes]:
    examples, budget = Examples(setup.senders_spec.data), setup.example_budget
    prageo = rows_where(by_sender, sender=setup.senders[1])
    senders = {
        title: rows_where(by_sender, sender=sender, budget=budget)[0]
        for title, sender in zip(SENDERS, setup.senders, strict=True)
    }
    [interactive] = rows_where(by_rounds, rounds=2, budget=budget)
    figures = (
        examples.interaction(interactive),
        examples.side_by_side({f"budget {row.flags['budget']:g}": row for row in prageo[::-1]}),
        examples.side_by_side(senders),
        examples.requests(interactive),
    )
    return {name: figure for name, figure in zip(_EXAMPLES, figures, strict=True) if figure}


def _transfer_blocks(setup: Setup, boxes: Path | None) -> list[Block]:
    if not setup.rgb:
        return ["These need a receiver that was trained on colour images: give it with --rgb."]
    with progress_bar() as show:
        receivers = {"rgb": setup.rgb, "sketch": setup.receiver}
        return tools.transfer_blocks(
            tools.measure_transfer(setup.senders_spec, receivers, boxes, show)
        )
