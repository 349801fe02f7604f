import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from isqa_bench_registry.component import file_sha256
from isqa_bench_registry.registries import registry

SHIPPED = {
    "sketch-rcnn": "detector",
    "mcan": "receiver",
    "lines": "sender",
    "prageo": "sender",
    "pragmatic": "sender",
    "geometric": "sender",
}


def copy_preset(name, edit=None, declare=True):
    """A shipped model as the preset mine.json, with its tensors edited."""
    source = registry(SHIPPED[name]).component(name).weights.path
    preset, file = json.loads(source.with_suffix(".json").read_bytes()), Path("mine.safetensors")
    shutil.copy(source, file)
    if edit:
        tensors = {key: tensor.clone() for key, tensor in load_file(source).items()}
        edit(tensors)
        save_file(tensors, file)
    preset["name"], preset["weights"]["file"] = "mine", file.name
    if declare:
        preset["weights"]["sha256"] = file_sha256(file)
    Path("mine.json").write_text(json.dumps(preset))
    return file


@pytest.mark.parametrize(("name", "kind"), SHIPPED.items())
def test_each_shipped_file_has_its_hash_and_a_card_with_its_command(name, kind):
    weights = registry(kind).component(name).weights
    weights.verify()
    card = weights.path.with_suffix(".md").read_text(encoding="utf-8")
    assert weights.sha256 in card and f"`isqa-bench train {name} --name {name}" in card


def test_a_file_that_was_replaced_is_refused_even_for_a_finished_run(toy):
    file = copy_preset("lines")
    assert toy("--plugin mine.json --sender mine").results
    file.write_text("<html>502 Bad Gateway</html>")
    outcome = toy("--plugin mine.json --sender mine")
    assert outcome.code == 2 and "mine.safetensors: its SHA-256 is" in outcome.error


@pytest.mark.parametrize(
    "edit", [lambda t: t.pop("head.bias"), lambda t: t.update({"head.bias": t["head.bias"][:1]})]
)
def test_a_missing_or_misshapen_tensor_is_refused(toy, edit):
    copy_preset("lines", edit)
    outcome = toy("--plugin mine.json --sender mine")
    assert outcome.code == 2
    assert "mine.safetensors: not weights" in outcome.error and "head.bias" in outcome.error


@pytest.mark.slow
def test_other_weights_make_another_run(toy):
    copy_preset("lines")
    [before] = toy("--plugin mine.json --sender mine").results
    copy_preset("lines", lambda tensors: tensors["head.bias"].add_(1))
    [after] = toy("--plugin mine.json --sender mine").results
    assert before["run"] != after["run"]


def test_mcan_refuses_another_detector_of_the_same_width(cli):
    copy_preset("sketch-rcnn", lambda tensors: tensors["rcnn.rpn_head.rpn_cls.bias"].add_(1))
    outcome = cli("run --plugin mine.json --set receiver.detector=mine")
    assert outcome.code == 2
    assert "isqa-bench train mcan --set detector=mine" in outcome.error


@pytest.mark.parametrize(
    ("text", "says"), [("{", "not a preset"), ("[]", "not a preset"), ('{"format": 2}', "newer")]
)
def test_a_bad_preset_is_named(cli, write, text, says):
    write("bad.json", text)
    outcome = cli("list --plugin bad.json")
    assert outcome.code == 2 and "bad.json" in outcome.error and says in outcome.error


@pytest.mark.parametrize(
    ("changes", "code", "says"),
    [
        ({"target": "pen_lab.nets:Pen"}, 2, "Install the package that provides pen_lab"),
        (
            {"target": "pen_lab.nets:Pen", "packages": {"class": "pen-lab"}},
            2,
            "Install the package pen-lab",
        ),
        ({"kind": "singer"}, 2, "seat singer, which no installed game has"),
        ({"kind": "singer", "packages": {"game": "choir"}}, 2, "Install the package choir"),
        ({"target": "isqa_bench_plugins.gone:Pen"}, 1, "version of the package isqa-bench"),
        ({"target": "isqa_bench_plugins.common:Gone"}, 1, "version of the package isqa-bench"),
    ],
)
def test_a_preset_whose_class_or_game_is_missing_names_its_package(toy, changes, code, says):
    copy_preset("lines")
    preset = Path("mine.json")
    preset.write_text(json.dumps({**json.loads(preset.read_bytes()), **changes}))
    outcome = toy("--plugin mine.json --sender mine")
    assert outcome.code == code and says in outcome.error
