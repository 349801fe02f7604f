"""The recipes of the detectors and of MCAN learn from any senders' messages."""

import json
import random
from pathlib import Path

import pytest
import torch
from mmengine import ConfigDict

from fixtures.datasets import VqaFolder
from helpers import skip_if_unavailable
from isqa_bench import kit
from isqa_bench_plugins.common.models import DINOV2, DINOV2_FILES
from isqa_bench_plugins.isqa.datasets.scenes.batches import pictures
from isqa_bench_plugins.isqa.datasets.scenes.generator import SCENES
from isqa_bench_plugins.isqa.recipes.messages import TrainingMessages

FEW = "--set steps=1 batch_size=2 senders=[thumbnail,fitted-lines]"
PLUGINS = "--plugin models/eyes.json --plugin models/reader.json"


def train_pair(cli, detector, receiver):
    for command in (
        f"{detector} sees=rgb --name eyes",
        f"{receiver} detector=eyes --name reader --plugin models/eyes.json",
    ):
        outcome = cli(f"train {command}")
        assert outcome.code == 0, outcome.err
    for name in ("eyes", "reader"):
        assert "messages of thumbnail, fitted-lines" in Path(f"models/{name}.md").read_text()
    assert "reads-colour" in json.loads(Path("models/reader.json").read_bytes())["provides"]


def test_a_batch_mixes_the_senders_and_their_styles():
    images = pictures(SCENES, SCENES.dev_scenes(1)).expand(24, -1, -1, -1)
    config = ConfigDict(senders=["thumbnail", "edges"], bits=(2000, 2000))
    canvases = TrainingMessages(config, colour=True).sample(images, random.Random(0))
    assert len(canvases.unique(dim=0)) == 4  # images in colour and grey; ink in grey and binary
    played = kit.received_canvases(kit.partner("sender", "edges", "cpu").draw, images[:1], [2000])
    assert any(torch.equal(canvas[:1], played[0]) for canvas in canvases)


@pytest.mark.slow
def test_a_receiver_of_scenes_is_fine_tuned_on_messages_and_plays(cli):
    detector = f"sketch-rcnn {FEW} start=rgb-rcnn dev_scenes=2"
    train_pair(cli, detector, f"mcan {FEW} start=mcan-rgb sketches=4 dev_scenes=2")
    assert "`thumbnail` at 500 bits" in Path("models/reader.md").read_text()
    options = "--sender thumbnail --receiver reader --max-bits 8000 --limit 2 --metric bits"
    assert cli(f"run {PLUGINS} {options}").code == 0
    assert "not an MCAN with" in cli("train mcan --name x --set start=mcan-coco sketches=2").error


@pytest.mark.slow
def test_the_recipes_on_vqa_take_senders(cli, tmp_path):
    VqaFolder(tmp_path / "fit", "train2014")
    train_pair(cli, *(f"photo-{name} --data fit {FEW} size=64" for name in ("rcnn", "mcan")))


@pytest.mark.slow
def test_the_recipes_over_dinov2_take_senders(cli, coco):
    with skip_if_unavailable():
        kit.pretrained(DINOV2, DINOV2_FILES, "backbone")
    options = f"--data {coco.path} {FEW} views=1 dev_photos=16"
    train_pair(cli, f"dino-rcnn {options} blocks=1", f"mcan-dino {options}")


@pytest.mark.parametrize(
    ("receiver", "sender", "unadapted"),
    [("mcan-strokes", "fitted-curves", "mcan"), ("mcan-images", "codec", "mcan-rgb")],
)
@pytest.mark.slow
def test_an_adapted_receiver_reads_its_kind_better(cli, receiver, sender, unadapted):
    options = f"--sender {sender} --receiver {receiver},{unadapted} --feedback none --max-bits 4000"
    adapted, other = cli(f"run --json {options} --split dev --limit 100 --metric bits").results
    assert adapted["metrics"]["accuracy"]["value"] > other["metrics"]["accuracy"]["value"] + 15
