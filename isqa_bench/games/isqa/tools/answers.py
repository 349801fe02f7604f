"""A receiver's answers: to one question about a photo, and as VQA's official results file."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from isqa_bench.runner.options import Spec
from isqa_bench.store.finished import FinishedRun
from isqa_bench.store.outputs import Outputs
from isqa_bench_registry.errors import InputError

from ..episode import Episode, from_record

if TYPE_CHECKING:
    from isqa_bench.runner.benchmark import Result


def photo_spec(spec: Spec, photo: Path, question: str) -> Spec:
    """Return the spec of a run with a single episode: this question about this photo."""
    settings = {**spec.settings, "suite.question": [question]}
    return replace(spec, suite="photo", data=photo, settings=settings)


def add_answers(result: "Result") -> dict[str, object]:
    """Return a one-episode run's row, with its last `answer` and every round's `answers`."""
    [episode] = cast(list[Episode], result.examples())
    answers = [turn.answer for turn in episode.turns]
    return {**result.row, "answer": episode.answer, "answers": answers}


def describe_rounds(result: "Result") -> str:
    """Describe a one-episode run: a line for each round, the answer and the picture's path."""
    [episode] = cast(list[Episode], result.examples())
    lines = []
    for number, turn in enumerate(episode.turns, start=1):
        request = f", then asks for {len(turn.boxes)} boxes" if turn.boxes else ""
        lines.append(f'Round {number}: {len(turn.pixels)} pixels; says "{turn.answer}"{request}.')
    return "\n".join([*lines, f"Answer: {episode.answer}", f"Picture: {result.row['picture']}"])


def write_vqa_answers(run_folder: Path, file: Path) -> tuple[int, list[str]]:
    """Write a run's answers in VQA's results format. Return their number, and any warnings."""
    run = FinishedRun(run_folder)
    suite = run.manifest["suite"]
    if suite["name"] != "vqa-v2":
        raise InputError(
            f"{run_folder} played {suite['name']}: only vqa-v2 has VQA's question ids."
        )
    answers = [
        {"question_id": int(id), "answer": from_record(run.records[id]).answer}
        for id in sorted(run.ids, key=int)
    ]
    content = f"{json.dumps(answers)}\n".encode()
    Outputs(file.parent, f"answers-{file.name}").write({file.name: content})
    if suite["params"].get("colour_questions"):
        return len(answers), []
    warning = (
        "The official evaluator needs every question of the split. For that, run with no "
        "--limit and with --set suite.colour_questions=true."
    )
    return len(answers), [warning]
