"""Training on generated scenes: resuming, saving, and the terms of the sender's loss."""

import random
import shlex
import shutil
import signal
from pathlib import Path

import pytest
import torch
from mmengine import ConfigDict
from safetensors.torch import load_file

from helpers import skip_if_unavailable
from isqa_bench.cli.options import read_settings
from isqa_bench.training import engine
from isqa_bench.training.config import recipe_config
from isqa_bench_plugins.isqa.senders.prageo.lines_recipe import LinesRecipe
from isqa_bench_registry.registries import RECIPES

LINES = "train lines --set steps=6 batch_size=1 width=4 checkpoint_every=2"


def sender_recipe(a, data=None, **settings):
    config = recipe_config(RECIPES.component("sender"), {"a": a, "batch_size": 2, **settings})
    config.update(seed=0, data=data, device="cpu", bfloat16=False)
    with skip_if_unavailable():
        return RECIPES.get("sender")(ConfigDict(config))


@pytest.fixture
def steps(monkeypatch):
    """Records each step's first random number, and interrupts at the step in `steps.stop`."""
    losses = LinesRecipe.losses

    class Steps(list):
        stop = None
        signal = signal.SIGINT

    def watched(self, rng, progress):
        if round(progress * self.config.steps) == seen.stop:
            signal.raise_signal(seen.signal)
        seen.append(rng.getstate()[1][1])
        return losses(self, rng, progress)

    seen = Steps()
    monkeypatch.setattr(LinesRecipe, "losses", watched)
    return seen


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "torn", "redone"), [("SIGINT", False, 2), ("SIGINT", True, 4), ("SIGTERM", False, 2)]
)
def test_a_resumed_training_ends_with_the_same_weights(cli, steps, stop, torn, redone):
    assert cli(f"{LINES} --name whole").code == 0
    steps.stop, steps.signal = 5, signal.Signals[stop]
    assert cli(f"{LINES} --name resumed").code in (130, 128 + steps.signal)
    if torn:
        last = Path("models/checkpoints/resumed/iter_4.pth")
        last.write_bytes(last.read_bytes()[:1000])
    steps.clear()
    steps.stop = None
    outcome = cli(f"{LINES} --name resumed")
    assert outcome.code == 0 and "Resuming" in outcome.err
    assert len(steps) == redone
    whole, resumed = (load_file(f"models/{name}.safetensors") for name in ("whole", "resumed"))
    assert all(torch.equal(whole[key], resumed[key]) for key in whole)


def test_checkpoints_of_other_settings_are_not_resumed(cli):
    assert cli(LINES).code == 0
    outcome = cli(f"{LINES} lr=0.1")
    assert outcome.code == 2 and "another lr" in outcome.error


def on_disk():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("file", ["mine.safetensors", "mine.json", "mine.md"])
def test_a_file_of_the_models_name_is_not_replaced(cli, write, steps, file):
    write(f"models/{file}", "a week's work")
    before, outcome = on_disk(), cli(f"{LINES} --name mine")
    assert outcome.code == 2 and file in outcome.error
    assert on_disk() == before and not steps


def test_a_model_is_replaced_only_by_its_own_training_and_only_if_unedited(cli):
    assert cli(LINES).code == cli(LINES).code == 0
    card = Path("models/my-lines.md")
    card.write_text(f"{card.read_text()}My notes.")
    assert "my-lines.md was changed" in cli(LINES).error
    card.unlink()
    assert cli(LINES).code == 0 and card.exists()
    shutil.rmtree("models/checkpoints")
    before = on_disk()
    assert "my-lines.safetensors exists" in cli(f"{LINES} lr=0.1").error
    assert on_disk() == before
    for file in Path("models").glob("my-lines.*"):
        file.unlink()
    assert cli(f"{LINES} lr=0.1").code == 0


def test_bad_input_leaves_no_folder(cli):
    assert cli("train sender --set a=2").code == 2 and not on_disk()


@pytest.mark.parametrize(
    ("setting", "keeps"),
    [
        ("--sender pragmatic --set pragmatic.a=0.25", "train pragmatic --set a=0.25 --name"),
        ("--sender prageo-coco --set prageo-coco.a=0.25", "objects-sender --set a=0.25 --name"),
        ("--receiver mcan-b --set mcan-b.layers=1", "--seed 1 --set detector=sketch-rcnn-b layers"),
        ("--receiver mcan-b --set mcan-b.detector=rgb-rcnn", "--seed 1 --set detector=rgb-rcnn --"),
    ],
)
def test_a_shipped_models_line_keeps_its_settings(cli, setting, keeps):
    error = cli(f"run {setting}").error
    assert keeps in error and ("add --data" in error) == ("coco" in setting)
    words = shlex.split(error.partition("isqa-bench train ")[2])
    settings = read_settings(words[words.index("--set") + 1 : -2])
    recipe_config(RECIPES.component(words[0]), {key: value for key, [value] in settings.items()})


def test_no_command_is_offered_for_what_no_setting_changes(cli):
    error = cli("run --sender prageo --set prageo.width=8").error
    assert "no setting of its own for width" in error and "isqa-bench train" not in error


def test_seeds_steps_and_processes_see_different_batches(cli, steps, monkeypatch):
    cli(f"{LINES} --name a")
    cli(f"{LINES} --name b --seed 1")
    monkeypatch.setattr(engine, "get_rank", lambda: 1)
    cli(f"{LINES} --name c")
    assert len(set(steps)) == 18


def test_a_diverged_training_saves_no_model(cli):
    outcome = cli(f"{LINES} lr=1e30")
    assert outcome.code == 1 and "loss is" in outcome.error
    assert not Path("models/my-lines.safetensors").exists()


def test_the_whole_system_trains_and_plays_from_its_presets(cli):
    def train(command):
        outcome = cli(f"train {command} --set steps=2 batch_size=2 dev_scenes=2")
        assert outcome.code == 0, outcome.err

    presets = "--plugin models/eyes.json --plugin models/reader.json"
    train("sketch-rcnn --name eyes")
    train("mcan --name reader --plugin models/eyes.json --set detector=eyes sketches=4")
    train(f"sender --name pen {presets} --set a=0 receiver=reader")
    command = "--sender pen --receiver reader --budget 0.05 --limit 2 --metric cost --json"
    [row] = cli(f"run {presets} --plugin models/pen.json {command}").results
    assert 0.04 < row["metrics"]["cost"]["value"] <= 0.05


@pytest.mark.parametrize(
    ("a", "terms"),
    [(0, {"answer", "detection"}), (0.3, {"answer", "detection", "distance"}), (1, {"distance"})],
)
def test_the_loss_has_the_papers_terms(a, terms):
    assert set(sender_recipe(a).losses(random.Random(0), 0)) == {*terms, "ceiling"}


def test_the_distance_is_weighted_by_ten_a():
    def distance(a):
        recipe = sender_recipe(a, several_rounds=0)  # untrained, it draws the same at every a
        torch.manual_seed(0)
        return recipe.losses(random.Random(0), 0)["distance"].item()

    assert distance(0.8) == pytest.approx(4 * distance(0.2), rel=1e-2)


@pytest.mark.parametrize("several_rounds", [0, 1])
def test_the_answer_loss_reaches_the_pragmatic_encoder_alone(several_rounds):
    recipe = sender_recipe(0.5, several_rounds=several_rounds)
    recipe.losses(random.Random(0), 0)["answer"].backward()
    assert recipe.network.pragmatic[0].weight.grad.abs().sum() > 0
    frozen = [*recipe.network.geometric.parameters(), *recipe.receiver.parameters()]
    assert all(weight.grad is None for weight in frozen)


def test_photos_join_the_distance_loss_and_the_card_says_so(vqa):
    recipe = sender_recipe(1, data=str(vqa.path))
    assert recipe.crops.sample(random.Random(0)).shape == (2, 3, 128, 128)
    assert recipe.losses(random.Random(0), 0)["distance"] > 0
    assert "10 photos" in recipe.describe().trained_on


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_training_and_play_on_cuda(cli):
    outcome = cli("train pragmatic --device cuda --set steps=2 dev_scenes=2")
    assert outcome.code == 0, outcome.err
    command = "--plugin models/my-pragmatic.json --sender my-pragmatic --budget 0.1 --limit 32"
    [row] = cli(f"run {command} --device cuda --metric cost --json").results
    assert row["metrics"]["accuracy"]["value"] > 60
