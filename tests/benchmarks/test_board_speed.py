"""Rebuilding a leaderboard must take time in proportion to its number of entries."""

import json
import random
import shutil
from pathlib import Path

import pytest

from isqa_bench.boards.build import stale_files
from isqa_bench.boards.kinds import open_board, page_of

SOURCE = Path(__file__).parents[2] / "leaderboards" / "referential-v1"


def write_board(path, count):
    """Write a board with a row for each entry, from perturbed copies of a shipped board's."""
    (path / "entries").mkdir()
    for name in ("board.json", "questions.json"):
        shutil.copy(SOURCE / name, path)
    originals, rng = sorted(SOURCE.glob("entries/*")), random.Random(0)
    for index in range(count):
        entry = json.loads(originals[index % len(originals)].read_bytes())
        entry["team"]["sender"]["name"] += f"-{index // len(originals)}"
        successes = entry["scores"]["success"]["values"]
        for episode in rng.sample(range(len(successes)), 30):
            successes[episode] = rng.choice([0, 100])
        (path / "entries" / f"{index}.json").write_text(json.dumps(entry))


@pytest.mark.benchmark(group="rebuilding a leaderboard")
@pytest.mark.parametrize("entries", [500, 2000])
def test_board(benchmark, tmp_path, entries):
    write_board(tmp_path, entries)
    files = benchmark.pedantic(lambda: stale_files(page_of(open_board(tmp_path))))
    assert files[tmp_path / "ranking.csv"].count(b"\n") == entries + 1
