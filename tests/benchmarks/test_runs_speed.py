"""Whole runs. BENCH_SCALE multiplies their questions, which are few by default to keep CI short."""

import itertools
import os
from dataclasses import replace

import pytest
import torch

from isqa_bench.runner import cluster
from isqa_bench_plugins._shared.encoders import Dinov2
from isqa_bench_plugins.mcan.network import Mcan
from isqa_bench_plugins.prageo.sender import PraGeoSender
from isqa_bench_plugins.sketch_rcnn.detector import SketchRCNN
from plain import plain_sweep

SCALE = int(os.environ.get("BENCH_SCALE", 1))
SENDERS = ["pragmatic", "prageo", "geometric"]
FEEDBACKS = ["none", "gradcam", "saliency", "attention", "random"]
BUDGETS = [0.003, 0.01, 0.03, 0.1]


@pytest.fixture
def run(cli):
    """Each call has a new folder unless given one. What is imported only once is, beforehand."""
    folders = itertools.count()

    def once(options, out=None):
        return cli(f"run --json --metric cost --out {out or next(folders)} {options}").results

    once("--limit 2")
    return once


def network_passes(play, monkeypatch):
    """Every call that `play` makes to a network, with its own inputs."""
    passes = []

    def recorded(method):
        def call(*inputs):
            passes.append((method, inputs, torch.is_grad_enabled()))
            return method(*inputs)

        return call

    networks = {
        PraGeoSender: "encode_image prepare",
        SketchRCNN: "detect",
        Mcan: "encode forward",
        Dinov2: "forward",
    }
    with monkeypatch.context() as patch:
        for owner, names in networks.items():
            for name in names.split():
                patch.setattr(owner, name, recorded(getattr(owner, name)))
        play()
    return passes


def repeat(passes):
    for method, inputs, backward in passes:
        with torch.set_grad_enabled(backward):
            if backward:
                model, question, regions, size = inputs
                features = regions.features.detach().requires_grad_()
                logits, _ = method(model, question, replace(regions, features=features), size)
                torch.autograd.grad(logits.sum(), features)
            else:
                method(*inputs)
    return sum(backward for _, _, backward in passes)


@pytest.mark.parametrize("way", ["the run", "the bare passes"])
@pytest.mark.parametrize("judge", ["cost", *["dinov2-distance"] * (SCALE > 1)])
def test_overhead(benchmark, run, monkeypatch, judge, way):
    benchmark.group = f"a run with --metric {judge}, against its networks' passes"
    run(f"--limit 1 --metric {judge}")

    def play():
        return run(f"--sender prageo --feedback gradcam --limit {96 * SCALE} --metric {judge}")

    if way == "the run":
        assert len(benchmark.pedantic(play, rounds=2)) == 3
    else:
        passes = network_passes(play, monkeypatch)
        assert benchmark.pedantic(repeat, [passes], rounds=2) == 3 * 3 * SCALE


@pytest.mark.benchmark(group="3 senders, 5 feedbacks and 4 budgets")
@pytest.mark.parametrize("way", ["the sweep", "the sweep again", "the plain loop"])
def test_sweep(benchmark, run, way):
    lists = {"sender": SENDERS, "feedback": FEEDBACKS, "budget": BUDGETS, "limit": [16 * SCALE]}
    options = " ".join(f"--{key} {','.join(map(str, each))}" for key, each in lists.items())
    if way == "the plain loop":
        found = benchmark.pedantic(plain_sweep, [SENDERS, "mcan", FEEDBACKS, BUDGETS, 16 * SCALE])
    else:
        found = benchmark.pedantic(run, [options, "kept"], warmup_rounds="again" in way)
    assert len(found) == 60


@pytest.mark.benchmark(group="one-thread workers that have started")
@pytest.mark.parametrize("workers", [1, 2])
def test_workers(benchmark, run, monkeypatch, workers):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with cluster._local(workers) as local:
        options = f"--scheduler {local.scheduler_address} --feedback gradcam,saliency"
        run(f"{options} --limit 2")
        assert len(benchmark.pedantic(run, [f"{options} --limit {128 * SCALE}"])) == 6
