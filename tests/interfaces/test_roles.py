"""The role interfaces can be found, read and type-checked."""

import inspect
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import isqa_bench
from isqa_bench import kit, pictionary
from isqa_bench.testing import check

ROLES = {
    **dict.fromkeys("Sender Receiver Feedback Detector Metric Suite".split(), isqa_bench),
    **dict.fromkeys("Drawer Guesser Decider".split(), pictionary),
}
TYPED = """
from isqa_bench import Drawing, Reading, ReceiverView, Sender, SenderView
from isqa_bench.pictionary import Decider, View

class Good:
    def draw(self, seen: SenderView) -> Drawing:
        return Drawing(ink=seen.sent)

class Bad:
    def draw(self, view: ReceiverView) -> Reading:
        return Reading(answers=[])

class Mute:
    def decide(self, view: View) -> None: ...

good: Sender = Good()
bad: Sender = Bad()
mute: Decider = Mute()
"""


@pytest.mark.parametrize("module", [isqa_bench, pictionary, kit])
def test_dir_shows_every_public_name(module):
    assert set(module.__all__) <= set(dir(module))
    assert all(getattr(module, name) is not None for name in module.__all__)


@pytest.mark.parametrize("role", ROLES)
def test_the_example_in_its_help_passes_the_checks(notebook, role):
    text = inspect.getdoc(getattr(ROLES[role], role))
    example = textwrap.dedent(text[text.index("    @") :])
    names = {name: getattr(m, name) for m in (isqa_bench, ROLES[role]) for name in m.__all__}
    exec(f"from PIL import Image\n{example}", {**names, "kit": kit, "__name__": __name__})
    kind, name = re.match(r'@(\w+)S\.register_module\("(\w+)"', example).groups()
    assert check(name, kind=kind.lower())["runs"] == "passed"


@pytest.mark.slow
def test_mypy_rejects_a_wrong_signature(tmp_path):
    (tmp_path / "players.py").write_text(TYPED)
    # torch's own types are not at stake, and take a minute to read.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = silent\nno_site_packages = true\nignore_missing_imports = true"
    )
    for package in ("isqa_bench", "isqa_bench_registry"):
        (tmp_path / package).symlink_to(Path(sys.modules[package].__file__).parent)
    command = [sys.executable, "-m", "mypy", "--cache-dir", os.devnull, "players.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r'expression has type "(\w+)"', said) == ["Bad", "Mute"], said
