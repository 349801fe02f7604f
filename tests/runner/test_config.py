from pathlib import Path

import pytest
from mmengine import Config

from isqa_bench.cli.options import read_settings
from isqa_bench.compat.configs import read_config, read_model_config
from isqa_bench.runner.options import make_spec
from isqa_bench.runner.plan import plan_without_data
from isqa_bench.training.config import recipe_config
from isqa_bench_registry.registries import RECIPES
from toy_plugins import TOYS

BASE = """
import math
plugin = "toys.py"
sender, receiver, metric = "edges", "parity", "cost"
_sides = (20, 30)
feedback = [dict(type="corner", side=side) for side in _sides]
budget = math.sqrt(0.0001)
limit = 4
"""


@pytest.fixture(autouse=True)
def toys(write):
    write("toys.py", TOYS)
    write("base.py", BASE)


def test_a_config_with_a_base_plays_what_the_flags_would(cli, toy, write):
    write("own.py", "_base_ = 'base.py'\nlimit = 6\nrules = dict(shift=[1, 2])")
    flags = toy("--budget 0.01 --set feedback.side=20,30 rules.shift=1,2").results
    assert cli("run --json --config own.py").results == flags and len(flags) == 4


def test_flags_and_set_go_before_the_config(cli):
    [row] = cli("run --json --config base.py --budget 0.02 --limit 2 --set corner.side=9").results
    assert (row["budget"], row["n"], row["params"]) == (0.02, 2, {"feedback.side": 9})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("own.yaml", "_base_: base.py\nsettings:\n  feedback.side: [5]\n"),
        (
            "own.json",
            '{"_base_": "base.py", "feedback": {"_delete_": true, "type": "corner", "side": 5}}',
        ),
        ("own.py", "\ufeff_base_ = 'base.py'\r\nsettings = {'feedback.side': 5}\r\n"),
    ],
)
def test_each_format_is_read(cli, write, name, text):
    write(name, text)
    [row] = cli(f"run --json --config {name}").results
    assert row["params"] == {"feedback.side": 5}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("budgte = 0.1", "own.py: unknown key 'budgte'. Did you mean budget"),
        ("limit = 'many'", "own.py: limit must be a whole number"),
        ("feedback = dict(type='random', boxs=2)", "Did you mean boxes"),
        ("rules = dict(shfit=2)", "Did you mean rules.shift"),
        ("limit = (", "own.py: not an mmengine config"),
    ],
)
def test_a_mistake_in_a_config_is_named(cli, write, text, cause):
    write("own.py", text)
    outcome = cli("run --config own.py")
    assert outcome.code == 2 and cause in outcome.error


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("own.yaml", "", "it is empty"),
        ("own.yaml", "# to do\n", "it is empty"),
        ("own.json", " ", "it is empty"),
        ("own.yaml", "- limit: 2", "where keys and their values are expected"),
        ("own.yaml", "limit: 2\nseed: 1\nlimit: 3", "line 3: limit is given twice"),
        ("own.yaml", "rules:\n  shift: 1\n  'shift': 2", "line 3: shift is given twice"),
        ("own.json", '{"limit": 2, "limit": 3}', "limit is given twice"),
        ("own.json", '{\n"limit": 2,\n}', "not JSON"),
        ("own.yaml", "limit: 2\n---\nlimit: 3", "line 2: expected a single document"),
        ("own.yaml", "limit: yes", "limit must be a whole number from 1, not yes."),
        ("own.yaml", "seed: 1:30", "seed must be a whole number"),
        ("own.yaml", "budget: 0,01", "budget must be a number, not '0,01'."),
        ("own.yaml", "budget: 5", "budget 5 is outside (0, 1]"),
        ("own.yaml", "fresh: maybe", "fresh must be true or false"),
        ("own.yaml", "rules: {binary: 0.5}", "rules.binary must be true or false"),
        ("own.yaml", "rules: {first_share: 2}", "rules.first_share 2 is outside (0, 1]"),
        ("own.yaml", "suite: pictionary\nrules: {seconds: 1:30}", "rules.seconds must be a number"),
        ("own.yaml", "limit: 1.000", "limit must be a whole number from 1, not 1.000."),
        ("own.py", "", "it is empty"),
        ("own.yaml", "rules: {shfit: 2}", "Did you mean rules.shift"),
        ("own.yaml", "settings: {gradcam.boxes: 1.5}", "gradcam.boxes must be a whole number"),
        ("own.yaml", "feedback: {type: random, grid: on}", "random.grid must be a whole number"),
        ("own.py", "limit = True", "limit must be a whole number from 1, not True."),
        ("own.py", "receiver = dict(type='chat', model=3.10)", "chat.model must be text"),
        ("own.py", "limit = 2\nseed = three", "line 2: not an mmengine config (NameError"),
        ("own.py", "_base_ = 'own.py'", "its own base"),
        ("own.py", "_base_ = 'gone.py'", "gone.py: no such config file"),
        ("own.toml", "limit = 2", "ends in .py, .yaml, .yml or .json"),
    ],
)
def test_what_cannot_be_read_without_guessing_is_refused_with_its_file(
    cli, write, name, text, cause
):
    write(name, text)
    outcome = cli(f"run --config {name}")
    assert outcome.code == 2 and outcome.error.startswith(f"error: {name}: ")
    assert cause in outcome.error and not Path("runs").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "own.YAML",
            """\ufeff# A sweep\r
budget: 1e-2\r
seed: 010\r
fresh: yes\r
_chat: &chat {type: chat, url: here, model: 1}\r
receiver: {<<: *chat, model: 3.10}\r
settings: {suite.skip_unreadable: "false"}\r
suite: custom\r
""",
        ),
        (
            "own.Json",
            """\ufeff{"budget": "0.01", "seed": 10.0, "fresh": "true", "suite": "custom",
            "receiver": {"type": "chat", "url": "here", "model": 3.10},
            "settings": {"suite.skip_unreadable": "False"}}""",
        ),
        (
            "own.PY",
            """\ufeffbudget, seed, fresh, suite = 1e-2, "10", True, "custom"
receiver = dict(type="chat", url="here", model="3.10")
settings = {"suite.skip_unreadable": "false"}""",
        ),
    ],
)
def test_values_are_read_as_typed_in_a_file_and_in_a_base(notebook, write, name, text):
    write("heir.yaml", f"_base_: {name}")
    for file in (write(name, text), "heir.yaml"):
        spec = make_spec({}, file, "")
        assert (spec.flags["budget"], spec.seed, spec.fresh) == ([0.01], 10, True)
        plan = plan_without_data(spec)
        assert plan.suite.params["skip_unreadable"] is False
        assert plan.combinations[0].agents["receiver"].params["model"] == "3.10"


def test_mmengines_templates_are_filled_in(write, monkeypatch):
    monkeypatch.setenv("GAMES", "7")
    write("first.py", "limit = {{$GAMES:5}}\nsizes = dict(small=2)\nout = '{{fileDirname}}/runs'")
    file = write("own.py", "_base_ = ['first.py']\nseed = {{_base_.limit}}\n_base_.sizes.big = 3")
    assert read_config(file) == Config.fromfile(file, lazy_import=False).to_dict()
    assert read_config(file)["seed"] == 7


def test_an_mmdetection_config_may_have_a_byte_order_mark(write):
    file = write("own.py", "\ufeff_base_ = 'mmdet::faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py'")
    assert read_model_config(file).model.backbone.depth == 50


def test_a_trainings_settings_take_their_types(write):
    file = write("own.yaml", "lr: 1e-2\nsteps: 1e3\ncompact: 'false'\nbudgets: [1e-2, 0.30]")
    settings = {key: each for key, [each] in read_settings(["detector.config=3.10"]).items()}
    config = recipe_config(RECIPES.component("mcan"), {**settings, "detector": "mmdet"}, file)
    assert [config[key] for key in ("lr", "steps", "compact")] == [0.01, 1000, False]
    assert config["budgets"] == [0.01, 0.3] and config["detector_params"] == {"config": "3.10"}
    assert type(config["steps"]) is int


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("compact: flase", "compact must be true or false"),
        ("bfloat16: never", "bfloat16 must be true or false or 'auto'"),
        ("width: 9.5", "width must be a whole number"),
        ("budgets: 0.1", "budgets must be a list"),
        ("detector: {type: mmdet, regions: many}", "mmdet.regions must be a whole number"),
    ],
)
def test_a_trainings_bad_setting_is_named_with_its_file(cli, write, text, cause):
    write("own.yaml", text)
    outcome = cli("train mcan --config own.yaml")
    assert outcome.code == 2 and f"own.yaml: {cause}" in outcome.error
