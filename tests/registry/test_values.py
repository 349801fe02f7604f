"""A setting takes its parameter's type, or is refused."""

import enum
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st

from isqa_bench import Component, InputError
from isqa_bench.runner.choices import pick_one
from isqa_bench_registry.registries import build_component, resolve_params
from isqa_bench_registry.values import read_values, to_python, write_value

if TYPE_CHECKING:
    from decimal import Decimal


class Nib(enum.Enum):
    FINE = "fine"
    BROAD = "broad"


class Pen:
    def __init__(
        self,
        model: str | None = None,
        count: "int" = 1,
        gain: float = 1,
        limit: int | None = 3,
        on: bool = True,
        labels: Sequence[str] = (),
        span: tuple[int, float] = (1, 2.0),
        folder: Path | None = None,
        mode: Literal["a", "b"] = "a",
        nib: Nib = Nib.FINE,
        extra: Mapping[str, Any] | None = None,
        device: torch.device = "cpu",
        exact: "Decimal" = 0.5,
        bare=None,
        name="pen",
        size=1,
        flag=False,
    ):
        vars(self).update(locals())


class Quill(Pen):
    def __init__(self, **more):
        super().__init__(**more)


def built(how, key, value):
    """As a class, and as a declaration that names a subclass by a string."""
    choice = pick_one("sender", Pen)
    component = choice.component
    if how == "declared":
        target = f"{__name__}:Quill"
        component = Component(kind="sender", name="Pen", target=target, params=component.params)
    planned = resolve_params(component, {key: value})[key]
    return getattr(build_component(component, {key: planned}), key)


@pytest.mark.parametrize("how", ["class", "declared"])
@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("model", "3.10", "3.10"),
        ("model", "7", "7"),
        ("model", "1e5", "1e5"),
        ("model", "true", "true"),
        ("model", "0x10", "0x10"),
        ("model", "[INST]", "[INST]"),
        ("model", "{question} (it's short)", "{question} (it's short)"),
        ("model", "'null'", "null"),
        ("model", "null", None),
        ("count", "010", 10),
        ("count", "1e3", 1000),
        ("count", "'4'", 4),
        ("gain", "2", 2.0),
        ("gain", "0.50", 0.5),
        ("limit", "None", None),
        ("on", "no", False),
        ("on", "'false'", False),
        ("on", "FALSE", False),
        ("labels", "[3.10, cat, 'a,b', true, 7]", ["3.10", "cat", "a,b", "true", "7"]),
        ("span", "[2, 3]", (2, 3.0)),
        ("folder", "2024", Path("2024")),
        ("nib", "broad", Nib.BROAD),
        ("extra", '{"top_p": 0.90, "stream": false}', {"top_p": 0.9, "stream": False}),
        ("device", "cuda:0", "cuda:0"),
        ("exact", "0.25", 0.25),
        ("bare", "1e-3", 0.001),
        ("bare", "007", "007"),
        ("bare", "[(1, -2.5), None]", [(1, -2.5), None]),
        ("name", "3.10", "3.10"),
        ("size", "0.5", 0.5),
        ("flag", "'false'", False),
    ],
)
def test_a_value_takes_its_parameters_type(how, key, text, value):
    [written] = read_values(text)
    assert repr(built(how, key, written)) == repr(value)


@pytest.mark.parametrize("how", ["class", "declared"])
@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("count", "2.5", "must be a whole number, not 2.5."),
        ("count", "true", "must be a whole number, not true."),
        ("count", "null", "must be a whole number, not None."),
        ("gain", "nan", "must be a number, not 'nan'."),
        ("on", "flase", "must be true or false, not 'flase'."),
        ("labels", "cat", "must be a list (each text), not 'cat'."),
        ("span", "[1]", "must be a list of 2, not [1]."),
        ("mode", "c", "must be 'a' or 'b', not 'c'."),
        ("nib", "wide", "must be 'fine' or 'broad', not 'wide'."),
        ("size", "big", "must be a number or null, not 'big'."),
        ("flag", "2", "must be true or false, not 2."),
        ("bare", "3.10", "has no declared type, so 3.10 is ambiguous"),
    ],
)
def test_a_value_that_cannot_take_it_is_refused(how, key, text, cause):
    with pytest.raises(InputError) as refusal:
        built(how, key, *read_values(text))
    assert str(refusal.value).startswith(f"Pen.{key} {cause}")


def test_values_from_python_take_the_type_too_and_objects_pass_as_they_are():
    assert built("class", "on", "false") is False
    assert repr(built("class", "count", np.int64(2))) == "2"
    assert built("class", "bare", tensor := torch.ones(2)) is tensor
    for key, value in ("model", 3.10), ("model", True), ("count", True):
        with pytest.raises(InputError, match=f"{key} must be"):
            built("class", key, value)


def test_commas_outside_brackets_and_quotes_separate_values():
    values = read_values("""1, "a,b",it's, [[1, 2], 3],c's""")
    assert to_python(values) == [1, "a,b", "it's", [[1, 2], 3], "c's"]


LEAVES = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30)
TEXTS = st.text("'\"[]{},\\ 10.e#aé") | st.sampled_from(["null", "true", "3.10"])


@given(st.recursive(LEAVES | TEXTS, lambda each: st.lists(each) | st.dictionaries(TEXTS, each)))
def test_a_value_that_is_written_for_set_reads_back(value):
    assert repr(to_python(read_values(write_value(value)))) == repr([value])


def test_a_setting_reaches_the_stored_run_as_its_type(toy, write):
    write(
        "echo.py",
        """
        from isqa_bench import RECEIVERS, Reading

        @RECEIVERS.register_module("echo")
        class Echo:
            def __init__(self, model: str, gain: float = 1.0):
                assert (model, type(gain)) == ("3.10", float)

            def read(self, view):
                return Reading(answers=["yes"] * len(view.canvas))
        """,
    )
    settings = "--set echo.model=3.10 echo.gain=2 rules.binary=yes"
    [row] = toy(f"--plugin echo.py --receiver echo {settings}").results
    assert repr(sorted(row["params"].items())) == repr(
        [("receiver.gain", 2), ("receiver.model", "3.10"), ("rules.binary", True)]
    )


def test_planning_with_settings_imports_no_player():
    code = """
import sys
from isqa_bench.runner.options import make_spec
from isqa_bench.cli.options import read_settings
from isqa_bench.runner.plan import make_plan
words = "gradcam.boxes=1,3 gradcam.stop_above=0.90 rules.shift=2 files.folder=2024"
make_plan(make_spec({"sender": "files", "settings": read_settings(words.split())}, None, ""))
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
