import pytest

from conftest import TOYS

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
