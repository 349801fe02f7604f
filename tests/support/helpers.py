import os
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from isqa_bench import DATASETS, ReceiverView, Sample, Source, Unavailable
from isqa_bench.games.isqa.episode import from_record
from isqa_bench.kit import stack_images
from isqa_bench.store.run import RunFolder

# Multiplies the benchmarks' questions, which are few by default to keep CI short.
SCALE = int(os.environ.get("BENCH_SCALE", 1))


def samples(count):
    return [
        Sample(id=f"q{each}", image_id=f"i{each}", question="Why?", answers=("yes",))
        for each in range(count)
    ]


def scenes(count, split="dev", seed=0):
    """Samples, and the image of each."""
    suite = DATASETS.build({"type": "scenes"}, source=Source(split=split, seed=seed))
    chosen = suite.samples(count)
    return chosen, stack_images(suite.image(sample.image_id) for sample in chosen)


def receiver_view(canvas, questions):
    seed = torch.zeros(len(canvas), dtype=torch.long)
    return ReceiverView(canvas=canvas, question=questions, round=1, rounds=2, seed=seed)


def stored(result):
    """A run's records by id."""
    run = RunFolder(Path(result["run"]))
    return {record.id: record for chunk in run.records(run.played()) for record in chunk}


def transcripts(result):
    return {id: record.digest() for id, record in stored(result).items()}


def episodes(result):
    return [from_record(record) for _, record in sorted(stored(result).items())]


def value(result, metric="accuracy"):
    return result["metrics"][metric]["value"]


@contextmanager
def skip_if_unavailable():
    try:
        yield
    except Unavailable as error:
        pytest.skip(str(error))


def runner(cli, start, **usual):
    """`run --json`, with the usual value of each option that a command does not give."""

    def run(command="", *more):
        rest = (
            f"--{key} {each}" for key, each in usual.items() if f"--{key}" not in command.split()
        )
        return cli(f"run --json {start} {' '.join(rest)} {command}", *more)

    return run
