"""Whole runs, in this process."""

import itertools
import time
from dataclasses import replace
from functools import partial

import pytest
import torch

from helpers import SCALE
from isqa_bench.runner import cluster
from isqa_bench_plugins.common.encoders import Clip, Dinov2
from isqa_bench_plugins.isqa.detectors.sketch_rcnn.detector import SketchRCNN
from isqa_bench_plugins.isqa.receivers.mcan.network import Mcan
from isqa_bench_plugins.isqa.senders.prageo.sender import PraGeoSender
from plain import plain_sweep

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


def watch_networks(patch, watcher):
    """Each pass becomes `watcher(method, *inputs)`. DINOv2 judges where CLIP cannot be had."""
    networks = {
        PraGeoSender: "encode_image prepare",
        SketchRCNN: "detect",
        Mcan: "encode forward",
        Clip: "forward",
        Dinov2: "forward",
    }

    def watched(method):
        return lambda *inputs: watcher(method, *inputs)

    for owner, names in networks.items():
        for name in names.split():
            patch.setattr(owner, name, watched(getattr(owner, name)))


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


@pytest.fixture(params=["cost", *["clip-distance"] * (SCALE > 1)])
def headline(request, benchmark, run):
    benchmark.group = f"a run with --metric {request.param}, against its networks' passes"
    options = f"--sender prageo --feedback gradcam --metric {request.param}"
    run(f"{options} --limit 1")
    return partial(run, f"{options} --limit {96 * SCALE}")


def test_a_run(benchmark, headline, monkeypatch, capsys):
    """Its passes are also timed where they happen, which a drifting machine cannot skew."""
    seconds = []

    def timed(method, *inputs, **options):
        start = time.perf_counter()
        result = method(*inputs, **options)
        seconds.append(time.perf_counter() - start)
        return result

    watch_networks(monkeypatch, timed)
    monkeypatch.setattr(torch.autograd, "grad", partial(timed, torch.autograd.grad))
    assert len(benchmark.pedantic(headline, rounds=3)) == 3
    ratio = benchmark.extra_info["ratio"] = benchmark.stats["total"] / sum(seconds)
    with capsys.disabled():
        print(f"\n{ratio:.2f}: {benchmark.group} within it")


def test_its_passes_alone(benchmark, headline, monkeypatch):
    passes = []

    def recorded(method, *inputs):
        passes.append((method, inputs, torch.is_grad_enabled()))
        return method(*inputs)

    with monkeypatch.context() as patch:
        watch_networks(patch, recorded)
        headline()
    assert benchmark.pedantic(repeat, [passes], rounds=3) == 3 * 3 * SCALE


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
