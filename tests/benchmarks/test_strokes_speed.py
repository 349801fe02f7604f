"""A run of `fitted-curves` against one of `edges`, through the command and through Python."""

import subprocess
import sys

import pytest

import isqa_bench


def by_command(sender, limit):
    options = f"run --sender {sender} --max-bits 2000 --limit {limit} --metric bits --json"
    subprocess.run(
        [sys.executable, "-m", "isqa_bench", *options.split()], capture_output=True, check=True
    )


def by_python(sender, limit):
    isqa_bench.run(sender=sender, max_bits=2000, limit=limit, metric="bits")


@pytest.mark.parametrize("limit", [100, 1000])
@pytest.mark.parametrize("way", ["command", "python"])
@pytest.mark.parametrize("sender", ["edges", "fitted-curves"])
def test_bits(benchmark, notebook, sender, way, limit):
    benchmark.group = f"{limit} questions at 2,000 bits, by {way}"
    isqa_bench.run(sender=sender, max_bits=2000, limit=2, metric="bits", out="warm")
    benchmark.pedantic({"command": by_command, "python": by_python}[way], [sender, limit])
    assert len(isqa_bench.load_results("runs")) == 1
