import runpy
import tomllib
from pathlib import Path

import pytest

from helpers import value
from isqa_bench.scaffold.writing import new_kinds
from pictionary_games import AGENTS

PLAY = {
    "sender": "--sender my-idea",
    "receiver": "--receiver my-idea",
    "feedback": "--feedback my-idea",
    "metric": "--metric my-idea",
    "dataset": "--suite my-idea --receiver my-reader",
    "detector": "--plugin models/fitted.json --receiver fitted",
}


def create(cli, install, name, kind):
    outcome = cli(f"new-plugin {name} --kind {kind}")
    assert outcome.code == 0 and f"isqa-bench check {name}" in outcome.out
    project = tomllib.loads(Path(name, "pyproject.toml").read_text())["project"]
    [module] = project["entry-points"]["isqa_bench"].values()
    assert module == project["name"].replace("-", "_")  # by which hatchling finds the package
    assert not install(Path(name).resolve(), module)
    return Path(name, module)


@pytest.mark.slow
@pytest.mark.parametrize("kind", PLAY)
def test_each_kind_is_short_passes_its_own_test_and_gets_a_score(cli, install, kind):
    if kind == "dataset":
        create(cli, install, "my-reader", "receiver")
    package = create(cli, install, "my-idea", kind)
    assert 20 <= len((package / "method.py").read_text().splitlines()) <= 36
    [test] = Path("my-idea/tests").glob("test_*.py")
    runpy.run_path(str(test))["test_it_keeps_the_rules"]()
    if kind == "detector":
        settings = "detector=my-idea detector.grid=3 steps=2 sketches=4 dev_scenes=1"
        assert cli(f"train mcan --name fitted --set {settings}").code == 0
    judge = "" if kind == "metric" else "--metric cost"
    [row] = cli(f"run --json --budget 0.03 --limit 4 {judge} {PLAY[kind]}").results
    assert 0 < value(row, "my-idea" if kind == "metric" else "cost") <= 1


@pytest.mark.slow
def test_a_new_picker_reads_sketches(cli, install):
    create(cli, install, "my-idea", "picker")
    assert cli("check my-idea").code == 0
    play = "run --json --suite referential --picker my-idea --limit 20 --metric success"
    assert value(cli(play).results[0], "success") > 80


@pytest.mark.parametrize("kind", sorted({*new_kinds()} - {*PLAY, "game", "picker"}))
def test_each_kind_of_pictionary_does_too(cli, install, write, kind):
    write("agents.py", AGENTS)
    package = create(cli, install, "my-idea", kind)
    assert 20 <= len((package / "method.py").read_text().splitlines()) <= 36
    runpy.run_path("my-idea/tests/test_isqa_my_idea.py")["test_it_keeps_the_rules"]()
    seats = {"drawer": "box", "guesser": "random", "decider": "fixed", kind: "my-idea"}
    team = " ".join(f"--{role} {name}" for role, name in seats.items())
    [row] = cli(
        f"run --json --suite pictionary --plugin agents.py --limit 2 --metric wr {team}"
    ).results
    assert row[kind] == "my-idea" and value(row, "seconds") > 3


@pytest.mark.parametrize("name", ["3d", "cam++", "Drawing", "none", "bench", "my_Idea"])
def test_an_awkward_name_still_makes_a_package_that_works(cli, install, name):
    create(cli, install, name, "sender")
    command = f"run --json --sender {name} --feedback none --budget 0.01 --limit 1 --metric cost"
    assert cli(command).results[0]["sender"] == name


@pytest.mark.parametrize(
    ("name", "cause"),
    [("edges", "installed already"), ("../up", "cannot name"), ("kept", "exists")],
)
def test_a_bad_name_is_refused_and_nothing_is_overwritten(cli, write, name, cause):
    kept = write("kept/README.md", "mine")
    outcome = cli(f"new-plugin {name}")
    assert outcome.code == 2 and cause in outcome.error
    assert kept.read_text() == "mine" and [*Path().iterdir()] == [Path("kept")]
