"""Write a run's answers in the official VQA results format."""

import argparse
import json
import sys
from pathlib import Path

from isqa_bench_registry.errors import InputError

from ..store.outputs import Outputs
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

    def holds_some(file: Path) -> bool:
        """Such a file loses nothing by being replaced."""
        try:
            earlier = {json.dumps(each) for each in json.loads(file.read_bytes())}
        except (ValueError, TypeError):
            return False
        return bool(earlier) and earlier <= {*map(json.dumps, answers)}

    outputs = Outputs(out.parent, f"answers-{out.name}", recognise=holds_some)
    outputs.write({out.name: f"{json.dumps(answers)}\n".encode()})
    print(f"Wrote {len(answers):,} answers to {out}.")
    if not suite["params"].get("colour_questions"):
        print(
            "The official evaluator wants every question of the split: for it, play with no "
            "--limit and --set suite.colour_questions=true.",
            file=sys.stderr,
        )
    return 0
