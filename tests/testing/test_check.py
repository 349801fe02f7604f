"""Every built-in passes, and every check fails a plugin that is broken for it."""

import json
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from helpers import skip_if_unavailable
from isqa_bench import Drawing, Reading, Regions, Request, Sample, kit
from isqa_bench.testing import check
from isqa_bench_registry.games import kinds
from isqa_bench_registry.registries import registry
from servers import text_of
from two_stage import save_detector

# `vlm` is slow, and has a test of its own. `cmmd` is `dinov2-mmd` with a 1.7 GB encoder.
BUILT_INS = [
    (kind, name)
    for kind in kinds()
    if kind != "recipe"
    for name in registry(kind).names()
    if name not in ("vlm", "cmmd")
]

LINE = "[[[10, 10], [60, 40]]]"


def needs(name, fixture):
    """What a built-in needs in order to be built."""
    if name == "files":
        fixture("cli")("export --limit 16")
        shutil.copytree("export/images", "export/sketches", dirs_exist_ok=True)
        return {"settings": {"files.folder": "export"}}
    if name in ("chat", "chat-recognition"):
        endpoint = fixture("endpoint")
        endpoint.script = lambda body: LINE if "strokes" in text_of(body) else "Answer: 1"
        return {"settings": {f"{name}.url": endpoint.origin, f"{name}.model": "mock"}}
    if name == "people":
        return {"suite": "conventions", "data": fixture("recorded_pairs")}
    if name == "mmdet":
        return {"settings": save_detector(fixture("tmp_path"))}
    if name == "clip-distance":
        return {"settings": {"metric.weights": str(fixture("clip_file")[0])}}
    if name == "vqa-v2":
        return {"data": fixture("vqa").path}
    if name == "coco-objects":
        return {"data": fixture("coco").path}
    if name == "custom":
        rows = [f"{fixture('vqa').photo(number)},What?,no" for number in (1, 2)]
        return {"data": fixture("write")("own.csv", "\n".join(["image,question,answer", *rows]))}
    if name == "photo":
        return {"data": fixture("vqa").photo(1), "settings": {"suite.question": "What?"}}
    if name == "informative":
        return {"settings": {"sender.weights": str(fixture("generator_file"))}}
    if name in ("quickdraw", "mats", "dinov2-mmd"):
        sun = '{"word": "sun", "key_id": "4", "drawing": [[[0, 90], [0, 50], [0, 900]]]}'
        key = "folder" if name == "quickdraw" else "reference"
        return {"settings": {f"{name}.{key}": str(fixture("write")("sun.ndjson", sun))}}
    if name in ("blip", "blip-deaf", "siglip", "siglip-deaf", "clip"):
        fixture("real_photos")  # spares others the download
    return {}


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_every_built_in_passes(kind, name, request):
    with skip_if_unavailable():
        verdicts = check(name, kind=kind, **needs(name, request.getfixturevalue))
    skipped = {label for label, verdict in verdicts.items() if verdict != "passed"}
    assert skipped <= {"prepare", *["blank input"] * (name == "files")}


class Sound:
    """A sender with no fault, until `spoil` gives it one."""

    def draw(self, view):
        ink = kit.line_drawing(view.image)
        return Drawing(ink=self.spoil(kit.select_pixels(ink, view.allowance, view.sent), view))

    def spoil(self, ink, view):
        return ink


def sender(spoil):
    return type("Broken", (Sound,), {"spoil": spoil})


def count_calls(self):
    self.calls = getattr(self, "calls", 0) + 1
    return self.calls


def keep_on_self(self, ink, view):
    if view.round == 1:
        self.shade = view.level[0].item() ** 0.1
    return ink * self.shade


def at_least_one(self, ink, view):
    ink[:, 0, 0, 0] += view.allowance == 0
    return ink


class TwoFaced(Sound):
    def prepare(self, image, level):
        return image

    def spoil(self, ink, view):
        return ink / (1 + (view.prepared is None))


def receiver(read, **attributes):
    return type("Broken", (), {"read": lambda self, view: read(view), **attributes})


def regions(canvas, **changes):
    ones = torch.ones(len(canvas), 2)
    xyxy = torch.tensor([0.0, 0, 9, 9]).expand(len(canvas), 2, 4)
    return replace(Regions(xyxy=xyxy, features=xyxy, valid=ones > 0, confidence=ones), **changes)


def reading(view, **parts):
    return Reading(answers=["yes"] * len(view.canvas), **parts)


def feedback(request):
    return type("Broken", (), {"request": lambda self, view: request(view)})


def boxes(view, count=1, side=9):
    xyxy = torch.tensor([0, 0, side, side]).expand(len(view.canvas), count, 4)
    return Request(xyxy=xyxy, weight=(torch.arange(count) < view.max_boxes[:, None]).float())


def detector(detect):
    return type("Broken", (), {"detect": lambda self, canvas: detect(canvas)})


def metric(measure, **attributes):
    return type("Broken", (), {"measure": lambda self, games: measure(games), **attributes})


class Dots:
    digest = "1"

    def __init__(self, source):
        pass

    def samples(self, limit):
        return [self.sample(str(index)) for index in range(limit)]

    def sample(self, id):
        return Sample(id=id, image_id=id, question="?", answers=("no",))

    def image(self, image_id):
        return Image.new("RGB", (16, 16))


def suite(**methods):
    return type("Broken", (Dots,), methods)


BROKEN = [
    ("runs", sender(lambda self, ink, view: ink.no_such_method())),
    ("shapes", sender(lambda self, ink, view: ink[:, 0])),
    ("ranges", sender(lambda self, ink, view: 255 * ink)),
    ("budget", sender(lambda self, ink, view: ink + 0.01 * (ink == 0))),
    ("budget", sender(at_least_one)),
    ("no mutation", sender(lambda self, ink, view: ink + 0 * view.image.mul_(0.5)[:, :1])),
    (
        "blank input",
        sender(lambda self, ink, view: ink + 0 / view.image.std((1, 2, 3), True, True)),
    ),
    ("seeds", sender(lambda self, ink, view: ink * torch.rand(()))),
    ("seeds", sender(lambda self, ink, view: ink * np.random.rand())),
    ("seeds", sender(lambda self, ink, view: ink * random.random())),
    ("earlier episodes", sender(lambda self, ink, view: ink / count_calls(self))),
    ("earlier episodes", sender(keep_on_self)),
    ("batch", sender(lambda self, ink, view: ink * view.image.mean())),
    ("prepare", TwoFaced),
    ("shapes", receiver(lambda view: Reading(answers=["yes"]))),
    ("shapes", receiver(reading, provides=("attention",))),
    (
        "shapes",
        receiver(
            lambda view: reading(view, regions=regions(view.canvas)),
            rescore=lambda self, view, reading, regions: -regions.features.detach()[:, 0],
        ),
    ),
    ("ranges", receiver(lambda view: reading(view, logits=torch.zeros(len(view.canvas), 2) / 0))),
    ("batch", receiver(lambda view: Reading(answers=[str(len(view.seed))] * len(view.seed)))),
    ("no mutation", receiver(lambda view: view.question.reverse() or reading(view))),
    ("budget", feedback(lambda view: replace(boxes(view), weight=torch.ones(len(view.seed), 1)))),
    ("ranges", feedback(lambda view: boxes(view, side=999))),
    ("seeds", feedback(lambda view: boxes(view, side=random.randint(1, 128)))),
    ("no mutation", feedback(lambda view: (view.reading.regions.xyxy.zero_(), boxes(view))[1])),
    ("shapes", detector(lambda canvas: regions(canvas, confidence=torch.ones(len(canvas))))),
    ("ranges", detector(lambda canvas: regions(canvas, xyxy=-regions(canvas).xyxy))),
    ("batch", detector(lambda c: regions(c, features=regions(c).xyxy * len(c)))),
    ("shapes", metric(lambda games: [1])),
    ("ranges", metric(lambda games: [2] * len(games), bounds=(0, 1))),
    ("blank input", metric(lambda games: [1 / len(game.turns[0].pixels) for game in games])),
    ("no mutation", metric(lambda games: [game.turns[0].ink.fill(1) or 0 for game in games])),
    ("batch", metric(lambda games: list(range(len(games))))),
    ("runs", suite(image=lambda self, image_id: {}[image_id])),
    ("shapes", suite(image=lambda self, image_id: Image.new("L", (16, 16)))),
    ("shapes", suite(sample=lambda self, id: replace(Dots.sample(self, id), answers="no"))),
    ("ranges", suite(sample=lambda s, id: replace(Dots.sample(s, id), relevant=((0, 0, 17, 4),)))),
    ("seeds", suite(sample=lambda self, id: Dots.sample(self, f"{id}{random.random()}"))),
    ("earlier episodes", suite(image=lambda self, id: Image.new("RGB", (4, 4), count_calls(self)))),
    ("limit", suite(samples=lambda self, limit: Dots.samples(self, limit)[::-1])),
]


@pytest.mark.parametrize(("name", "broken"), BROKEN)
def test_a_broken_plugin_fails_its_check_and_no_other(name, broken):
    with pytest.raises(AssertionError) as failure:
        check(broken)
    [line] = str(failure.value).splitlines()
    assert f"Broken, {name}: failed" in line or f"TwoFaced, {name}: failed" in line


@pytest.mark.parametrize(
    "sound",
    [Sound, Sound(), receiver(reading), feedback(boxes), detector(regions), Dots],
)
def test_the_same_plugins_pass_without_their_faults(sound):
    assert check(sound)["seeds"] == "passed"


def test_every_check_has_a_broken_plugin():
    checks = {name for sound in (Sound, Dots) for name in check(sound)}
    assert checks == {name for name, _ in BROKEN} | {"light import"}


@pytest.mark.slow
def test_an_installed_plugin_that_imports_torch_fails(cli, install, write, tmp_path):
    write(
        "heavy.py",
        """
        import torch
        from isqa_bench import SENDERS, Drawing

        @SENDERS.register_module("heavy")
        class Heavy:
            def draw(self, view):
                return Drawing(ink=torch.zeros_like(view.sent))
        """,
    )
    install(tmp_path, "heavy")
    outcome = cli("check heavy --json")
    verdicts = json.loads(outcome.out)["checks"]["sender heavy"]
    assert outcome.code == 1 and verdicts["batch"] == "passed"
    assert verdicts["light import"].startswith("failed: heavy, which every command imports")


def test_the_command_checks_each_kind_of_a_name_and_refuses_what_it_cannot_try(cli):
    outcome = cli("check random")
    assert outcome.code == 0 and "sender random" in outcome.out and "feedback random" in outcome.out
    assert "Did you mean prageo" in cli("check prageoo").error
    assert "needs --set files.folder" in cli("check files").error
    assert "--receiver" in cli("check attention --receiver chat").error
