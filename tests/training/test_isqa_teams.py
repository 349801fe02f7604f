"""Training ISQA's sender, receiver and detector together."""

from pathlib import Path

import pandas as pd
import pytest
import torch

from isqa_bench import RECEIVERS, SENDERS
from isqa_bench.kit import read_weights
from isqa_bench_registry.discovery import load_plugins

SHORT = "--set steps=2 batch_size=2 dev_games=2 rules.budget=0.01"
DETACHED = """
import torch
from isqa_bench import SENDERS, Drawing, kit

@SENDERS.register_module("detached")
class Detached(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.ones(()))

    def draw(self, view):
        ink = self.gain.detach() * kit.line_drawing(view.image)
        return Drawing(ink=kit.select_pixels(ink, view.allowance, view.sent))
"""


def changed_parts(before, after):
    """Return the top-level parts of an agent in which some tensor differs."""
    old, new = before.state_dict(), after.state_dict()
    return {key.partition(".")[0] for key in old if not torch.equal(old[key], new[key])}


@pytest.mark.parametrize("train_detector", [False, True])
def test_the_receiver_learns_through_both_rounds_and_its_detector_if_asked(
    cli, notebook, train_detector
):
    team = "--sender prageo --receiver mcan --feedback gradcam-ecisqa"
    options = f"{SHORT} rules.preset=ecisqa loss_on=last train_detector={train_detector}"
    outcome = cli(f"train team {team} {options}")
    assert outcome.code == 0, outcome.err
    load_plugins(["models/my-team-sender.json", "models/my-team-receiver.json"])
    assert changed_parts(*(SENDERS.build({"type": name}) for name in ("prageo", "my-team-sender")))
    parts = changed_parts(
        *(RECEIVERS.build({"type": each}) for each in ("mcan", "my-team-receiver"))
    )
    assert parts == ({"mcan", "detector"} if train_detector else {"mcan"})
    names = set(pd.read_csv("models/checkpoints/my-team/curve.csv").name)
    assert {"loss_answer", "reward"} <= names
    assert any("detection" in name for name in names) == train_detector


def test_a_learner_without_a_gradient_is_refused_by_name_before_training(cli, write):
    write("detached.py", DETACHED)
    error = cli(f"train team --plugin detached.py --sender detached --feedback none {SHORT}").error
    assert "no gradient reaches the sender detached" in error and "--freeze sender" in error
    assert not [*Path("models").rglob("*.pth")]


def test_a_frozen_receiver_cannot_train_its_detector(cli):
    command = f"train team --sender prageo --freeze receiver {SHORT} train_detector=true"
    assert "needs a receiver that learns" in cli(command).error


def test_weights_in_int8_are_a_quarter_of_the_size_and_close(cli):
    for compact in ("false", "int8"):
        cli(f"train team --sender edges --feedback none {SHORT} compact={compact} --name {compact}")
    whole, small = (Path(f"models/{name}-receiver.safetensors") for name in ("false", "int8"))
    assert small.stat().st_size < 0.3 * whole.stat().st_size
    rounded = read_weights(small)
    for key, tensor in read_weights(whole).items():
        assert (rounded[key] - tensor).abs().max() <= tensor.abs().max() / 200
