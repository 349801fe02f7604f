"""Each group compares ways to one result. Read the ratios within a group, not the times."""

import itertools
import subprocess
import sys

import pytest
import torch

from helpers import scenes
from isqa_bench.kit import line_drawing, select_pixels


def by_sorting(ink, allowance):
    flat = ink.flatten(1)
    rank = flat.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
    return (flat * (rank < allowance[:, None])).view_as(ink)


@pytest.mark.benchmark(group="pixel selection")
@pytest.mark.parametrize("select", [select_pixels, by_sorting])
def test_selection(benchmark, select):
    ink, allowance = line_drawing(scenes(32)[1]), torch.full([32], 500)
    assert torch.equal(benchmark(select, ink, allowance), by_sorting(ink, allowance))


@pytest.mark.benchmark(group="three feedback settings")
@pytest.mark.parametrize("way", ["one sweep", "three commands", "a finished sweep again"])
def test_sweep(benchmark, cli, way):
    folders = itertools.repeat("kept") if "again" in way else map(str, itertools.count())

    def play():
        command = f"run --budget 0.03 --limit 64 --metric cost --json --out {next(folders)}"
        sweeps = ["1", "3", "5"] if way == "three commands" else ["1,3,5"]
        outcomes = [cli(f"{command} --set feedback.boxes={boxes}") for boxes in sweeps]
        return [row for outcome in outcomes for row in outcome.results]

    assert len(benchmark.pedantic(play, rounds=2, warmup_rounds=1)) == 3


@pytest.mark.benchmark(group="start-up")
@pytest.mark.parametrize(
    "arguments", [("-m", "isqa_bench", "list"), ("-c", "import torch")], ids=" ".join
)
def test_start_up(benchmark, arguments):
    def start():
        return subprocess.run([sys.executable, *arguments], capture_output=True)

    assert benchmark.pedantic(start, rounds=3).returncode == 0
