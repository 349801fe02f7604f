"""The trainer's optimisers, its data loading, and several processes."""

import json
import os
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from mmengine.optim.optimizer import amp_optimizer_wrapper
from safetensors.torch import load_file

from isqa_bench import SENDERS
from isqa_bench.training import engine
from isqa_bench_registry.presets import preset_text

RECIPE = """
import json, os
from pathlib import Path
import torch
from isqa_bench import Component, hookimpl, kit

class Mean(kit.Recipe):
    def __init__(self, config):
        super().__init__(config)
        self.network = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(self.network.weight)
        self.files = self.cached("rows", [], [f"row{n}" for n in range(12)], self.make)

    def make(self, rows):
        self.note(made=rows)
        return [str(row).encode() for row in rows]

    def note(self, **facts):
        with open(f"notes-{os.environ.get('RANK', 0)}", "a") as file:
            print(json.dumps(facts), file=file)

    def losses(self, rng, progress):
        if self.config.fault:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        rows = self.next_batch(12, lambda rows, rng: [int(self.files[n].read_text()) for n in rows])
        with self.autocast():
            inside = torch.is_autocast_enabled("cpu")
        weight = self.network.weight.sum()
        self.note(rows=rows, weight=weight.item(), cast=[torch.is_autocast_enabled("cpu"), inside])
        error = (weight - torch.tensor(rows)).square().mean()
        return {"own": weight if self.config.slope else error}

    def evaluate(self):
        return {}

    def describe(self):
        return kit.Trained(kind="sender", target="torch.nn:Linear", summary="", trained_on="")

@hookimpl
def isqa_bench_components():
    config = Path(__file__).with_name("mean.yaml")
    return [Component(kind="recipe", name="mean", target=Mean, defaults={"config": config},
                      provides=("reusable",))]
"""
TRAIN = "train mean --plugin mean.py"
# As torchrun would start it, but meeting through a file, and on loopback alone.
PROCESS = """
import os, sys
from torch import distributed
from isqa_bench.cli.main import main

join = distributed.init_process_group
distributed.init_process_group = lambda backend, **more: join(
    backend, f"file://{os.getcwd()}/meeting", world_size=2, rank=int(os.environ["RANK"]), **more
)
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def recipe(write):
    write("mean.py", RECIPE)
    write("mean.yaml", "{steps: 6, batch_size: 4, lr: 0.1, slope: false, fault: false}")


def notes(key, rank=0):
    lines = map(json.loads, Path(f"notes-{rank}").read_text().splitlines())
    return [line[key] for line in lines if key in line]


def in_two_processes(command):
    Path("meeting").unlink(missing_ok=True)
    shared = {**os.environ, "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    both = [
        subprocess.Popen(
            [sys.executable, "-c", PROCESS, *command.split(), "--device", "cpu"],
            env={**shared, "RANK": rank, "LOCAL_RANK": rank},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for rank in "01"
    ]
    return [(process.communicate(timeout=240)[0], process.returncode) for process in both]


def test_batches_go_through_shuffled_epochs(cli):
    assert cli(TRAIN).code == 0
    rows = [row for batch in notes("rows") for row in batch]
    assert sorted(rows[:12]) == sorted(rows[12:]) == list(range(12)) and rows[:12] != rows[12:]


def test_lr_steps_are_factors_of_the_rate(cli):
    stages = "lr_steps=[(0,0.25),(0.25,1),(0.75,0.2)] warmup=0 steps=8 weight_decay=0"
    Path("more.yaml").write_text("optimizer: Adam")  # whose step along a constant slope is its rate
    assert cli(f"{TRAIN} --config more.yaml --set {stages} slope=true").code == 0
    rates = -torch.tensor(notes("weight")).diff() / 0.1
    assert rates.tolist() == pytest.approx([0.25, 0.25, 1, 1, 1, 1, 0.2], abs=1e-4)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named for Linux")
def test_two_processes_divide_the_work_and_train_what_one_does(cli):
    (first, code), (second, other) = in_two_processes(f"{TRAIN} --name two")
    assert (code, other) == (0, 0), first + second
    assert "Saved" in first and "Saved" not in second and "Training" not in second
    assert [notes("made", rank) for rank in (0, 1)] == [[[*range(n, 12, 2)]] for n in (0, 1)]
    together = [a + b for a, b in zip(notes("rows", 0), notes("rows", 1), strict=True)]
    assert "2 x cpu" in Path("models/two.md").read_text()

    Path("notes-0").unlink()
    assert cli(f"{TRAIN} --name one").code == 0
    assert notes("rows") == together
    torch.testing.assert_close(
        *(load_file(f"models/{name}.safetensors") for name in ("one", "two"))
    )

    for output, code in in_two_processes(f"{TRAIN} --name two --set lr=1"):
        assert code == 2 and "another lr" in output


NORMED = """
import os
import torch
from isqa_bench import Component, hookimpl, kit

class Normed(kit.Recipe):
    def __init__(self, config):
        super().__init__(config)
        layers = torch.nn.Conv2d(1, 3, 1), torch.nn.BatchNorm2d(3), torch.nn.Tanh()
        self.network = torch.nn.Sequential(*layers)
        self.images = torch.randn(12, 1, 2, 2) + torch.arange(12).view(12, 1, 1, 1) / 4

    def losses(self, rng, progress):
        images = self.images[self.next_batch(12, lambda rows, rng: rows)]
        rounds = 1 + self.config.uneven * int(os.environ.get("RANK", 0))
        return {"own": sum((self.network(images) - images).square().mean() for _ in range(rounds))}

    def evaluate(self):
        return {}

    def describe(self):
        return kit.Trained(kind="sender", target="torch.nn:Linear", summary="", trained_on="")

@hookimpl
def isqa_bench_components():
    return [Component(kind="recipe", name="normed", target=Normed, defaults={"config": "n.yaml"})]
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named for Linux")
@pytest.mark.parametrize("uneven", [0, 1], ids=["the same layers", "one plays a round more"])
def test_batch_norm_sees_the_whole_batch_of_two_processes(cli, write, uneven):
    write("normed.py", NORMED)
    write("n.yaml", "{steps: 4, batch_size: 4, lr: 0.1, optimizer: SGD, uneven: 0}")
    command = "train normed --plugin normed.py"
    for output, code in in_two_processes(f"{command} --name two --set uneven={uneven}"):
        assert code == 0, output
    assert cli(f"{command} --name one --device cpu").code == 0
    one, two = (load_file(f"models/{name}.safetensors") for name in ("one", "two"))
    if uneven:
        assert all(tensor.isfinite().all() for tensor in two.values())
    else:
        torch.testing.assert_close(one, two)


def test_a_cache_is_not_served_to_edited_code_or_other_data(cli, write):
    def made(more=""):
        Path("notes-0").write_text("")
        assert cli(f"{TRAIN} --prepare {more}").code == 0
        return len(notes("made"))

    write("photos/a.txt", "1")
    assert (made("--data photos"), made("--data photos")) == (1, 0)
    write("photos/a.txt", "2")
    assert made("--data photos") == 1
    write("mean.py", RECIPE.replace("str(row)", "str(row + 1)"))
    assert made("--data photos") == 1


def test_a_cache_is_not_served_to_a_partner_whose_preset_was_edited(cli, write):
    def made(**params):
        write("partner.json", json.dumps({**preset, "params": {**preset["params"], **params}}))
        Path("notes-0").write_text("")
        assert cli(f"{TRAIN} --prepare --plugin partner.json").code == 0
        return len(notes("made"))

    shipped = SENDERS.component("prageo")
    preset = json.loads(preset_text(replace(shipped, name="partner"), shipped.weights))
    preset["weights"]["file"] = str(shipped.weights.path)
    write("mean.yaml", "{steps: 6, batch_size: 4, lr: 0.1, sender: partner}")
    assert (made(), made(), made(a=0.25)) == (1, 0, 1)


def test_mmengines_mixed_precision_casts_only_what_the_recipe_allows(cli, monkeypatch):
    """The wrapper that a GPU gets, here on the CPU."""
    wrappers, optim_wrapper = [], engine.optim_wrapper

    def as_on_a_gpu(config):
        wrappers.append(optim_wrapper(type(config)(config, device="cuda")))
        return dict(wrappers[-1])

    monkeypatch.setattr(engine, "optim_wrapper", as_on_a_gpu)
    monkeypatch.setattr(amp_optimizer_wrapper, "is_cuda_available", lambda: True)
    assert cli(f"{TRAIN} --device cpu --set bfloat16=true").code == 0
    assert wrappers[0]["type"] == "AmpOptimWrapper" and notes("cast") == [[False, True]] * 6
    assert notes("weight")[-1] > 0


@pytest.mark.parametrize(
    ("setting", "code", "says"),
    [
        ("fault=true", 1, "out of device memory"),
        ("optimizer=Adma", 2, "Did you mean"),
        ("lr_steps=3", 2, "lr_steps must be a list"),
        ("float16=true", 2, "needs CUDA"),
    ],
)
def test_what_cannot_train_says_why(cli, setting, code, says):
    outcome = cli(f"{TRAIN} --device cpu --set {setting}")
    assert outcome.code == code and says in outcome.error


def test_the_cache_of_a_recipe_that_is_not_reusable_is_made_again_when_it_changes(cli, write):
    unkeyed = RECIPE.replace('provides=("reusable",)', "").replace(
        "str(row)", "(Path('n').read_text())"
    )
    write("mean.py", unkeyed)
    for number in "12":
        write("n", number)
        assert cli(f"{TRAIN} --prepare").code == 0
        cached = Path("models/checkpoints").glob("*/cache/*/*/row*")
        assert [file.read_text() for file in cached] == [number] * 12


def test_updating_the_shipped_presets_targets_changes_nothing_else(tmp_path):
    root = Path(__file__).parents[2]
    released = root / "tests/data/releases/0e949db/presets/readable-sender.json"
    (copy := tmp_path / "weights" / released.name).parent.mkdir()
    copy.write_bytes(released.read_bytes())
    runpy.run_path(str(root / "tools/regenerate_presets.py"))["update_targets"](tmp_path)
    old, new = (json.loads(path.read_bytes())["target"] for path in (released, copy))
    assert old != new == SENDERS.component("readable-sender").target
    assert copy.read_text() == released.read_text().replace(old, new)


def test_filling_a_cache_leaves_the_random_numbers_of_the_initial_weights_alone(cli, write):
    write("mean.yaml", "steps: 1\nbatch_size: 2\nlr: 0.1\nfault: false\nslope: false")
    recipe = RECIPE.replace("self.note(made=rows)", "torch.rand(9)")
    write(
        "mean.py", recipe.replace("self.make)", "self.make); self.note(drawn=torch.rand(1).item())")
    )
    assert cli(TRAIN, "--name", "miss").code == cli(TRAIN, "--name", "hit").code == 0
    notes = map(json.loads, Path("notes-0").read_text().splitlines())
    miss, hit = (note["drawn"] for note in notes if "drawn" in note)
    assert miss == hit
