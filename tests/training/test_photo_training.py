"""The recipes on real photos, small and at the paper's size."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from mmengine import ConfigDict
from safetensors.torch import load_file

from fixtures.datasets import VqaFolder
from helpers import skip_if_unavailable
from isqa_bench.kit import answer_loss, pretrained
from isqa_bench.training import loader
from isqa_bench.training.config import default_config
from isqa_bench_plugins.isqa.detectors.sketch_rcnn.detector import SketchRCNN
from isqa_bench_plugins.isqa.recipes import photo_cache
from isqa_bench_registry.registries import RECIPES

FEW = "steps=2 batch_size=2 size=64"


@pytest.fixture
def fit(tmp_path):
    return VqaFolder(tmp_path / "fit", "train2014")


def trained(cli, command):
    outcome = cli(f"train {command}")
    assert outcome.code == 0, outcome.err
    return outcome


def preset(name):
    return json.loads(Path(f"models/{name}.json").read_bytes())


@pytest.mark.slow
def test_the_small_system_trains_on_photos_and_plays(cli, fit):
    data, plugins = "--data fit", "--plugin models/eyes.json --plugin models/reader.json"
    eyes = trained(cli, f"sketch-rcnn {data} --name eyes --set {FEW}")
    assert f"photo-mcan --plugin models/eyes.json {data} --set detector=eyes" in eyes.out
    trained(cli, f"mcan {data} --name reader --plugin models/eyes.json --set {FEW} detector=eyes")
    pen = trained(cli, f"photo-sender {data} --name pen {plugins} --set {FEW} a=0 receiver=reader")
    assert preset("eyes")["params"]["classes"] == ["cat", "dog"]
    assert preset("reader")["params"]["answers"] == ["2", "yes"]  # none from a colour question
    assert "Dev detection loss" in Path("models/pen.md").read_text()
    command = shlex.split(pen.out.partition("Use it with: isqa-bench run")[2])
    [row] = cli("run --limit 2 --json --metric cost", *command).results
    assert (row["suite"], row["sender"], row["receiver"]) == ("vqa-v2", "pen", "reader")
    assert row["feedback"] == "gradcam" and row["metrics"]["cost"]["value"] > 0.05


@pytest.mark.slow
def test_every_stage_of_the_papers_recipe_takes_real_steps(
    cli, genome, real_photos, generator_file, clip_file
):
    """The networks are whole. The images, batches and numbers of regions are small."""
    with skip_if_unavailable():
        backbone = pretrained("timm/resnet50.a1_in1k", ["model.safetensors"], "backbone_weights")
    words = _subset(real_photos / "fit", Path("vqa"), photos=5)
    Path("vqa/glove.6B.300d.txt").write_text("".join(f"{w}{' 0.25' * 300}\n" for w in words))
    common = f"--set {FEW} reference.weights={generator_file} checkpoint_every=9"
    few_regions = "model.train_cfg.rcnn.sampler.num=4 model.test_cfg.rpn.max_per_img=3"
    trained(
        cli,
        f"paper-rcnn --data {genome} --name eyes {common} short_side=96 {few_regions} "
        f"held_out={real_photos / 'val'}",
    )
    plugins = "--plugin models/eyes.json"
    trained(cli, f"paper-mcan --data vqa --name reader {plugins} {common} detector=eyes")
    plugins += " --plugin models/reader.json"
    sender = f"receiver=reader encoder_weights={clip_file[0]} questions=1"
    trained(cli, f"paper-sender --data vqa --name pen {plugins} {common} {sender}")
    shutil.rmtree("models/checkpoints")

    eyes, start = load_file("models/eyes.safetensors"), load_file(backbone / "model.safetensors")
    assert torch.equal(eyes["rcnn.backbone.conv1.weight"], start["conv1.weight"])  # frozen
    key = "layer4.2.conv3.weight"
    assert (
        0 < (eyes[f"rcnn.roi_head.shared_head.{key}"] - start[key]).norm() < 0.1 * start[key].norm()
    )
    assert "tall" in preset("eyes")["params"]["attributes"]
    reader = preset("reader")["params"]
    assert (reader["features"], reader["width"], reader["layers"]) == (2048, 512, 6)
    embedded = load_file("models/reader.safetensors")["embed.weight"][2:]
    assert embedded.shape[1] == 300 and (embedded - 0.25).abs().median() < 1e-3
    pen, generator = load_file("models/pen.safetensors"), torch.load(generator_file)
    assert torch.equal(pen["geometric.model1.0.weight"], generator["model1.0.weight"])
    assert pen["unet.leave.weight"].any()
    assert "the distance through clip" in preset("pen")["weights"]["trained_on"]

    command = f"run --suite vqa-v2 --data vqa {plugins} --plugin models/pen.json --limit 1 --json"
    [row] = cli(f"{command} --sender pen --receiver reader --metric cost").results
    assert row["rounds"] == 2 and row["metrics"]["cost"]["value"] > 0.05
    shutil.rmtree("models")


def _subset(source, target, photos):
    """Copies the first photos that have questions, and returns the questions' words."""
    (target / "train2014").mkdir(parents=True)
    ids = None
    for name, key in (("OpenEnded_mscoco", "questions"), ("mscoco", "annotations")):
        file = f"v2_{name}_train2014_{key}.json"
        entries = json.loads((source / file).read_bytes())[key]
        ids = ids or sorted({entry["image_id"] for entry in entries})[:photos]
        kept = [entry for entry in entries if entry["image_id"] in ids]
        (target / file).write_text(json.dumps({key: kept}))
        if key == "questions":
            words = {word for entry in kept for word in entry["question"].lower()[:-1].split()}
    for name in (f"train2014/COCO_train2014_{image_id:012d}.jpg" for image_id in ids):
        shutil.copyfile(source / name, target / name)
    return sorted(words)


def test_the_papers_detector_gives_a_hundred_regions_at_a_short_side_of_600():
    config = ConfigDict(default_config(RECIPES.component("paper-rcnn")))
    with torch.device("meta"):
        detector = SketchRCNN(config.model.to_dict(), None, short_side=config.short_side)
        [features] = detector.extract(torch.ones(1, 1, 224, 224))
    assert features.shape == (1, 1024, 38, 38) and config.model.test_cfg.rpn.max_per_img == 100


def test_photos_of_val2014_are_left_out_of_visual_genome_and_counted(cli, genome, vqa):
    facts = json.loads((genome / "image_data.json").read_bytes())
    facts[0]["coco_id"], facts[1]["coco_id"] = 3, 4000
    (genome / "image_data.json").write_text(json.dumps(facts))
    command = f"sketch-rcnn --data {genome} --set {FEW} attributes=3"
    assert "val2014_questions.json is missing. Download" in cli(f"train {command}").error
    assert "Left out 1 photos that are in val2014" in trained(cli, f"{command} held_out=vqa").err
    assert preset("my-sketch-rcnn")["weights"]["trained_on"].startswith("3 photos")  # and one dev
    losses = next(Path("models/checkpoints").rglob("scalars.json")).read_text()
    assert json.loads(losses.splitlines()[0])["loss_attributes"] > 0


@pytest.mark.slow
def test_sketches_and_regions_are_made_once_and_resume_exactly(cli, fit, monkeypatch):
    command = "mcan --data fit --prepare --set size=64 views=2"
    monkeypatch.setattr(loader, "_FILES_AT_ONCE", 4)
    assert "caches in whole are full" in trained(cli, f"{command} --out whole").out
    made, png = [], photo_cache._png

    def interrupted(grey):
        made.append(grey)
        if len(made) == 5:
            raise KeyboardInterrupt
        return png(grey)

    monkeypatch.setattr(photo_cache, "_png", interrupted)
    assert cli(f"train {command}").code == 130
    assert "6 of 10 files to make" in trained(cli, command).err
    assert trained(cli, command).err.count(": 0 of ") == 2
    assert not Path("models/checkpoints").exists()
    for file in Path("whole").rglob("*.*"):
        again = Path("models", *file.parts[1:])
        if file.suffix == ".png":
            assert again.read_bytes() == file.read_bytes()
        else:
            assert torch.allclose(load_file(again)["xyxy"], load_file(file)["xyxy"], atol=0.1)
    assert "10 of 10" in trained(cli, f"{command} reference=lines").err
    assert "18 of 18" in trained(cli, f"{command} detector=sketch-rcnn").err


SHADE = """
from isqa_bench import SENDERS, kit

@SENDERS.register_module("shade")
class Shade(kit.DenseSender):
    def __init__(self, gain=1.0):
        self.gain = gain

    def prepare(self, image, level):
        return self.gain * float(open("shade.txt").read()) * kit.line_drawing(image)
"""


def test_sketches_are_made_again_for_another_setting_file_or_code(cli, fit, write):
    def made(more=""):
        command = "sketch-rcnn --data fit --prepare --plugin shade.py --set size=64 reference=shade"
        return "10 of 10 files" in trained(cli, f"{command} {more}").err

    write("shade.py", SHADE)
    write("shade.txt", "1")
    assert made() and not made()
    assert made("reference.gain=0.5")
    write("shade.txt", "0.5")
    assert made()
    write("shade.py", SHADE.replace("self.gain * ", ""))
    assert made() and not made()


def test_a_damaged_cache_file_is_named(cli, fit):
    trained(cli, "mcan --data fit --prepare --set size=64")
    for file in Path("models/cache").rglob("*.safetensors"):
        file.write_bytes(b"?")
    assert "is damaged" in cli("train mcan --data fit --set size=64").error


@pytest.mark.parametrize(
    ("command", "lacking", "says"),
    [
        (
            "sketch-rcnn",
            "instances_train2014.json",
            "annotations_trainval2014.zip from https://coco",
        ),
        ("sketch-rcnn", "train2014", "train2014.zip from https://cocodataset.org"),
        ("mcan", "v2_mscoco_train2014_annotations.json", "annotations from https://visualqa.org"),
        ("paper-rcnn", "image_data.json", "image_data.json.zip from https://"),
        (
            "paper-mcan --set detector=sketch-rcnn",
            "glove.6B.300d.txt",
            "glove.6B.zip from https://",
        ),
    ],
)
def test_a_missing_file_says_what_to_download_and_where_to_put_it(cli, fit, command, lacking, says):
    if (fit.path / lacking).exists():
        (fit.path / lacking).rename("elsewhere")
    outcome = cli(f"train {command} --data fit")
    assert outcome.code == 2 and f"{fit.path / lacking} is missing" in outcome.error
    assert says in outcome.error and outcome.error.endswith(f"unpack it in {fit.path}.")


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("paper-rcnn", "give their folder with --data"),
        ("paper-mcan --data fit", "--set detector=NAME"),
        ("paper-sender --data fit", "--set receiver=NAME"),
        ("photo-sender --data fit --set receiver=mcan", "knows only the questions of `scenes`"),
        ("photo-sender --data fit --set feedback=oracle", "needs truth"),
        ("pragmatic --set receiver=mcan-coco", "train photo-sender"),
        ("sketch-rcnn --data fit --set reference=blank", "give a kit.DenseSender"),
        ("sketch-rcnn --set sees=colour", "give sketch or rgb"),
    ],
)
def test_a_recipe_that_cannot_work_says_why(cli, fit, command, says):
    outcome = cli(f"train {command}")
    assert outcome.code == 2 and says in outcome.error


def test_unreadable_photos_are_named_and_skipping_is_opt_in(cli, fit):
    fit.photo(2).write_bytes(b"")
    fit.photo(5).unlink()
    command = "train sketch-rcnn --data fit --prepare"
    error = cli(command).error
    assert fit.photo(2).name in error and fit.photo(5).name in error
    assert "8 of 8 files" in cli(f"{command} --set skip_unreadable=true").err


def test_the_answer_loss_has_vqas_soft_targets():
    logits = torch.zeros(2, 4, requires_grad=True)
    crowd = ["a"] + ["b"] * 2 + ["c"] * 5 + ["unknown"] * 2
    answer_loss(logits, "abcd", [crowd, ["d"]]).backward()
    target = 0.5 - 2 * logits.grad
    assert target.flatten().tolist() == pytest.approx([0.3, 0.6, 1, 0, 0, 0, 0, 1], abs=1e-6)
