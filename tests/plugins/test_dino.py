"""The receiver over DINOv2: how it is put together, trained and flagged, and what it achieves."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from helpers import episodes, receiver_view, scenes, skip_if_unavailable, transcripts, value
from isqa_bench import DETECTORS, RECEIVERS
from isqa_bench.kit import line_drawing, pretrained
from isqa_bench_plugins.common.models import DINOV2, DINOV2_FILES
from isqa_bench_plugins.isqa.detectors.dino_rcnn.detector import Backbone


@pytest.fixture(scope="module", autouse=True)
def backbone():
    with skip_if_unavailable():
        return pretrained(DINOV2, DINOV2_FILES, "backbone")


@pytest.fixture(scope="module")
def receiver():
    return RECEIVERS.build({"type": "mcan-dino"})


def test_only_the_heads_are_shipped(receiver):
    shipped = load_file(DETECTORS.component("dino-rcnn").weights.path)
    assert shipped.keys() == receiver.detector.rcnn.state_dict().keys()
    frozen = sum(tensor.numel() for tensor in receiver.detector.backbone.parameters())
    assert sum(tensor.numel() for tensor in shipped.values()) < frozen / 20


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Is the hot dog close to the dog?", ["hot dog", "dog"]),
        ("How many people are there?", ["person"]),
        ("Is there a pair of skis?", ["skis"]),
        ("Are the Teddy Bears on a bus, or a car?", ["teddy bear", "bus"]),
        ("Why?", []),
    ],
)
def test_it_finds_the_classes_that_a_question_names(receiver, question, named):
    labels = receiver.mcan.grounding.named_classes(question)
    assert [receiver.detector.classes[label] for label in labels if label >= 0] == named


def test_gradients_reach_the_canvas_and_a_blank_one_is_read(receiver):
    canvas = torch.cat([1 - line_drawing(scenes(1)[1]), torch.ones(1, 1, 128, 128)])
    canvas.requires_grad_()
    losses = receiver.losses(canvas, ["Is there a cat?"] * 2, [["yes"]] * 2, None)
    [gradient] = torch.autograd.grad(losses["answer"], canvas)
    assert gradient.isfinite().all() and gradient.flatten(1).any(1).all()
    reading = receiver.read(receiver_view(canvas.detach(), ["Is there a cat?"] * 2))
    assert torch.allclose(reading.attention.sum(1), torch.ones(2))


@pytest.mark.slow
def test_a_local_backbone_plays_alike(cli, coco, backbone):
    play = (
        f"run --json --suite coco-objects --data {coco.path} --limit 4 --budget 0.03 --metric cost"
    )
    [usual] = cli(play).results
    [local] = cli(play, "--set", f"receiver.detector_params={{'backbone':'{backbone}'}}").results
    assert (usual["receiver"], transcripts(usual)) == ("mcan-dino", transcripts(local))


@pytest.mark.slow
def test_a_local_copy_of_its_backbone_is_flagged_too(cli, coco):
    copy = shutil.copytree(pretrained(DINOV2, DINOV2_FILES, "backbone"), "copy")
    play = f"run --json --suite coco-objects --data {coco.path} --limit 2 --budget 0.03 "
    play += "--feedback none --metric dinov2-distance --set"
    [row] = cli(play, f"receiver.detector_params={{'backbone':'{copy}'}}").results
    assert row["metrics"]["dinov2-distance"]["shares_model_with"] == ["receiver mcan-dino"]


@pytest.mark.slow
def test_a_judge_on_its_backbone_is_flagged_wherever_it_is_shown(cli, coco):
    play = f"run --suite coco-objects --data {coco.path} --limit 6 --budget 0.03 --sender edges "
    play += "--feedback none --receiver mcan-dino,mcan-coco --metric dinov2-distance"
    shared, apart = (row["metrics"]["dinov2-distance"] for row in cli(play, "--json").results)
    assert (
        shared["shares_model_with"] == ["receiver mcan-dino"] and "shares_model_with" not in apart
    )
    notice = "dinov2-distance shares its pretrained model with the receiver mcan-dino"
    assert notice in cli(play).out
    assert (
        cli("report runs --out paper").code == 0 and notice in Path("paper/report.md").read_text()
    )
    assert cli("submit runs --board board").code == cli("leaderboard board").code == 0
    ranking = Path("board/details.md").read_text(encoding="utf-8").partition("## Accuracy")[0]
    [marked] = [line for line in ranking.splitlines() if line.startswith("|") and "†" in line]
    assert "mcan-dino" in marked and "† marks a judge" in ranking


@pytest.mark.slow
def test_a_whole_team_trains_on_a_labs_boxes_and_each_sketch_is_encoded_once(
    cli, coco, monkeypatch
):
    def trained(command, *settings):
        few = ["--set", "steps=2", "batch_size=2", *settings]
        outcome = cli(f"train {command} --data {coco.path}", *plugins, *few)
        assert outcome.code == 0, outcome.err
        plugins.extend(["--plugin", f"models/{command.split()[-1]}.json"])
        return outcome.out

    plugins, small = [], ["views=2", "dev_photos=16"]
    trained("dino-rcnn --name eyes", *small, "blocks=1")
    encoded, encode = [], Backbone._tokens
    monkeypatch.setattr(
        Backbone,
        "_tokens",
        lambda self, canvas: encoded.append(len(canvas)) or encode(self, canvas),
    )
    trained("mcan-dino --name reader", *small, "detector=eyes")
    assert sum(encoded) <= 2 * 16  # the dev photos, at two budgets
    reader = json.loads(Path("models/reader.json").read_bytes())["params"]
    assert reader["names"].keys() == {"dog", "dogs", "hot dog", "hot dogs", "person", "people"}
    trained("objects-sender --name pen", "receiver=reader", "a=0", "dev_photos=16", "version=7")
    assert json.loads(Path("models/pen.json").read_bytes())["version"] == "7"
    told = trained("feedback --name asker", "receiver=reader", "sender=pen", "dev_scenes=4")
    assert 4 <= int(re.search(r"in (\d+) (?:games|episodes)", told)[1]) < 12  # one photo's, or two
    command = shlex.split(told.partition("Use it with: isqa-bench run")[2])
    [row] = cli("run --limit 2 --json --metric cost --budget 0.03", *command).results
    played = [row[key] for key in ("suite", "sender", "receiver", "feedback")]
    assert played == ["coco-objects", "pen", "reader", "asker"]


def test_mcan_dino_needs_a_detector_of_its_kind(cli, coco):
    outcome = cli(f"train mcan-dino --data {coco.path} --set detector=sketch-rcnn")
    assert "give one from `train dino-rcnn`" in outcome.error


@pytest.mark.slow
def test_on_real_photos_edges_leaves_blank_behind(cli, real_photos):
    play = "run --json --suite coco-objects --limit 300 --budget 0.1 --feedback none --metric cost"
    edges, blank = cli(f"{play} --sender edges,blank --data", real_photos / "test").results
    assert value(edges) >= value(blank) + 18 and value(blank) < 52


@pytest.mark.slow
def test_every_feedback_that_reads_regions_asks_it_for_some(cli, real_photos):
    names = "gradcam,gradcam++,saliency,attention,occlusion,confidence,random"
    play = (
        "run --json --suite coco-objects --limit 6 --budget 0.03 --sender edges --metric box-area"
    )
    rows = cli(f"{play} --feedback {names} --data", real_photos / "val").results
    assert len(rows) == 7
    for row in rows:
        assert any(episode.turns[0].boxes for episode in episodes(row))
        assert value(row, "in-boxes") > value(row, "box-area")
