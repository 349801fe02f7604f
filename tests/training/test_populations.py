"""Populations, several seeds, learning curves, trackers, and presets from other trainers."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import isqa_bench
from isqa_bench import InputError
from isqa_bench_plugins.referential.metrics.learnability import Learnability
from referential_games import PLAYERS
from studies import read_csv

TEAM = "train team --plugin players.py --suite referential --sender tint --picker linear"
SHORT = "--set batch_size=4 dev_games=4 rules.candidates=4"
SCALED = """
import torch
from isqa_bench import SENDERS, Drawing, kit

@SENDERS.register_module("scaled")
class Scaled(torch.nn.Module):
    requires = ("training",)

    def __init__(self, power=1):
        super().__init__()
        self.power, self.gain = power, torch.nn.Parameter(torch.zeros(()))

    def draw(self, view):
        ink = self.gain * kit.line_drawing(view.image) ** self.power
        return Drawing(ink=kit.select_pixels(ink, view.allowance, view.sent))
"""


@pytest.fixture
def train(cli, write):
    write("players.py", PLAYERS)
    return lambda options: cli(f"{TEAM} {SHORT} {options}")


def weights(name):
    return torch.cat([each.flatten() for each in load_file(f"models/{name}.safetensors").values()])


def play(cli, options):
    plugins = [f"--plugin {file}" for file in ["players.py", *Path("models").glob("*.json")]]
    return cli(f"run --json --suite referential --limit 40 {' '.join(plugins)} {options}")


def test_a_training_saves_its_curve_and_logs_it_to_tensorboard(train):
    assert "curve.png" in train("steps=6 eval_every=2 --tracker tensorboard").out
    folder = Path("models/checkpoints/my-team")
    curve = pd.read_csv(folder / "curve.csv")
    [dev] = (name for name in set(curve.name) if name.startswith("Dev"))
    assert list(curve[curve.name == dev].step) == [2, 4, 6]
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    events = EventAccumulator(str(next(folder.rglob("events.*")))).Reload()
    for name in ("loss_pick", "reward"):
        logged = [event.value for event in events.Scalars(name)]
        assert logged == pytest.approx(list(curve[curve.name == name].value), rel=1e-4)
        assert len(logged) == 6


def test_evaluating_does_not_change_what_is_learned(train):
    train("steps=4 eval_every=1 --name watched")
    train("steps=4 eval_every=0 --name plain")
    assert torch.equal(weights("watched-sender"), weights("plain-sender"))


def test_a_missing_tracker_is_refused_before_training(train, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert "pip install wandb" in train("--tracker wandb").error
    assert "tensorboard" in train("--tracker tensorbored").error
    assert not Path("models").exists()


def test_seeds_are_trained_zipped_and_pooled(train, cli):
    assert "--zip" in train("steps=2 --seeds 0,1 --name t").out
    assert not torch.equal(weights("t-0-sender"), weights("t-1-sender"))
    teams = "--sender t-0-sender,t-1-sender --picker t-0-picker,t-1-picker"
    rows = play(cli, f"{teams} --zip --metric success").results
    assert [row["sender"][:3] + row["picker"][:3] for row in rows] == ["t-0t-0", "t-1t-1"]
    assert cli("report runs --out paper").code == 0
    assert {row["seeds"] for row in read_csv("paper/results.csv")} == {"2"}
    error = play(cli, f"{teams},t-0-picker --zip").error
    assert "2 for --sender, 3 for --picker" in error


def test_a_population_has_a_model_for_each_member_and_a_cross_play_matrix(train, cli):
    assert "worst of 4 teams" in train("steps=8 population=2 --name p").out
    train("steps=2 --name other")
    assert not torch.equal(weights("p-m1-sender"), weights("p-m2-sender"))
    agents = (f"--{seat} p-m1-{seat},p-m2-{seat},other-{seat}" for seat in ("sender", "picker"))
    assert len(play(cli, f"{' '.join(agents)} --metric success").results) == 9
    assert cli("report runs --out paper").code == 0
    rows = read_csv("paper/cross-play.csv")
    together = {(row["sender"][0], row["picker"][0]): row["self_play"].lower() for row in rows}
    assert together == {
        ("p", "p"): "true",
        ("o", "o"): "true",
        ("p", "o"): "false",
        ("o", "p"): "false",
    }
    assert "over 5 pairs" in Path("paper/report.md").read_text()
    assert Path("paper/cross-play.pdf").is_file()


def test_a_reset_replaces_only_the_named_seat(train):
    """With no learning, only a reset can change a weight."""
    train("steps=4 lr=0 --name kept")
    train("steps=4 lr=0 reset_every=2 reset=picker --name reset")
    assert torch.equal(weights("kept-sender"), weights("reset-sender"))
    assert not torch.equal(weights("kept-picker"), weights("reset-picker"))
    assert "pickr" in train("reset_every=2 reset=pickr").error


def test_a_code_is_learnable_only_if_it_follows_the_pictures():
    rng = np.random.default_rng(0)
    pictures = rng.normal(size=(400, 6)) @ rng.normal(size=(6, 384))

    def score(sketches):
        rows = pd.DataFrame({"sketch": sketches.tolist(), "picture": pictures.tolist()})
        return Learnability("unused", None).reduce(rows)

    noisy = score(pictures @ rng.normal(size=(384, 384)) + 150 * rng.normal(size=(400, 384)))
    assert 20 < noisy["after-25"] < noisy["after-200"]
    assert score(rng.normal(size=(400, 384)))["value"] < 9
    assert score(np.ones((400, 384)))["value"] == pytest.approx(5)


@pytest.fixture
def scaled(notebook, write):
    write("scaled.py", SCALED)
    isqa_bench.api.training.load_plugins(["scaled.py"])
    return lambda **params: isqa_bench.SENDERS.build({"type": "scaled", **params})


def test_presets_from_another_trainer_play_and_are_pooled(scaled):
    presets = []
    for seed, gain in enumerate((0.0, 1.0)):
        module = scaled(power=2)
        module.gain.data.fill_(gain)
        presets.append(
            isqa_bench.save_preset(module, f"mine-{seed}", seed=seed, params={"power": 2})
        )
    assert json.loads(presets[1].read_text())["weights"]["family"] == "mine"
    options = {"feedback": "none", "budget": 0.03, "limit": 20, "metric": "cost"}
    table = isqa_bench.run(plugin=presets, sender=["mine-0", "mine-1"], **options)
    assert table.cost[0] == 0 < table.cost[1]
    isqa_bench.report("runs", out="paper")
    assert {(row["sender"], row["seeds"]) for row in read_csv("paper/results.csv")} == {
        ("mine", "2")
    }


@pytest.mark.slow
def test_a_preset_of_an_imported_class_plays_with_its_file_as_a_plugin(cli, write):
    write("scaled.py", SCALED)
    script = "import isqa_bench, scaled; isqa_bench.save_preset(scaled.Scaled(), 'mine')"
    subprocess.run([sys.executable, "-c", script], check=True)
    plugins = "--plugin scaled.py --plugin models/mine.json"
    outcome = cli(f"run {plugins} --sender mine --feedback none --limit 2 --metric cost")
    assert outcome.code == 0, outcome.err


def test_a_module_that_its_preset_would_not_rebuild_is_refused(scaled):
    with pytest.raises(InputError, match="has power=2, and not 1"):
        isqa_bench.save_preset(scaled(power=2), "mine")
    with pytest.raises(InputError, match="Linear is not registered"):
        isqa_bench.save_preset(torch.nn.Linear(1, 1), "mine")
    Path("models").mkdir()
    Path("models/mine.json").write_text("notes")
    with pytest.raises(InputError, match=r"mine\.json"):
        isqa_bench.save_preset(scaled(), "mine")
    assert Path("models/mine.json").read_text() == "notes"
