"""Write a run's answers in the official VQA results format."""

import argparse
import sys

from isqa_bench_registry.errors import InputError

from ..store.files import write_json
from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=options.path, metavar="RUN", help="a run of the suite vqa-v2")
    add(
        "--out", type=options.path, metavar="FILE", help="default: answers.json in the run's folder"
    )


def execute(args: argparse.Namespace) -> int:
    from ..games.isqa.records import from_record
    from ..store.finished import FinishedRun

    run = FinishedRun(args.run)
    suite = run.manifest["suite"]
    if suite["name"] != "vqa-v2":
        raise InputError(f"{args.run} played {suite['name']}: only vqa-v2 has VQA's question ids.")
    answers = [
        {"question_id": int(id), "answer": from_record(run.records[id]).answer}
        for id in sorted(run.ids, key=int)
    ]
    out = args.out or args.run / "answers.json"
    write_json(out, answers, None)
    print(f"Wrote {len(answers):,} answers to {out}.")
    if not suite["params"].get("colour_questions"):
        print(
            "The official evaluator wants every question of the split: for it, play with no "
            "--limit and --set suite.colour_questions=true.",
            file=sys.stderr,
        )
    return 0
