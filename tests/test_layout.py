"""Each game has one folder in the core and one among the plugins, and no other game needs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import isqa_bench
import isqa_bench_plugins
from isqa_bench import kit

CORE, PLUGINS = (Path(package.__file__).parent for package in (isqa_bench, isqa_bench_plugins))
WITHOUT_PICTIONARY = """
import json
from pathlib import Path

import isqa_bench
from isqa_bench.cli.main import main

assert "pictionary" not in isqa_bench.GAMES
for options in (
    "--sender prageo --feedback gradcam --budget 0.02 --limit 2 --metric accuracy,cost,bits",
    "--suite group --budget 0.02 --limit 2 --metric accuracy,all-right,cost",
    "--suite referential --candidates 4 --limit 8 --metric success,bits,positive-listening",
):
    assert main(["run", *options.split()]) == 0
for metric in isqa_bench.METRICS.names():
    isqa_bench.METRICS.get(metric)
print(*sorted(json.loads(file.read_text())["game"] for file in Path("runs").glob("*/run.json")))
"""


def packages_in(folder):
    return {file.parent.name for file in folder.glob("*/__init__.py")}


def test_the_plugin_packages_are_the_games_and_common():
    games = {"isqa", "group", "referential", "pictionary"}
    assert packages_in(CORE / "games") == games
    assert packages_in(PLUGINS) == games | {"common"}


def test_a_name_in_the_kit_hides_no_other_name():
    # lazy_loader keeps the kit's names on the package `isqa_bench`, once they are imported.
    taken = {*isqa_bench.__all__, *(path.stem for path in CORE.iterdir())}
    assert not taken & set(kit.__all__)


@pytest.mark.slow
def test_the_other_games_run_without_pictionarys_two_folders(tmp_path):
    for package in (CORE, PLUGINS):
        shutil.copytree(package, tmp_path / package.name)
    shutil.rmtree(tmp_path / "isqa_bench/games/pictionary")
    shutil.rmtree(tmp_path / "isqa_bench_plugins/pictionary")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    finished = subprocess.run(
        [sys.executable, "-c", WITHOUT_PICTIONARY],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.splitlines()[-1] == "group isqa referential"
