"""A stored run is reused only while all that its players read and imported is unchanged."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

import isqa_bench
from boards import files
from helpers import value
from isqa_bench import SENDERS
from isqa_bench.runner import sources
from isqa_bench.runner.sources import code_files
from studies import read_csv

DOTS = """
import functools, importlib, sys, torch
from pathlib import Path
from isqa_bench import SENDERS, Drawing, kit
HERE = Path(__file__).parent
{top}

@SENDERS.register_module("dots")
class Dots:
    def __init__(self, label=0):
        self.count = {built}

    def draw(self, view):
        ink = torch.zeros_like(view.sent)
        ink[:, 0, 0, : int({drawn})] = 1
        return Drawing(ink=ink)
"""
RUN = "--plugin dots.py --sender dots --feedback none"
ON_PATH = "sys.path.append(str(HERE / 'lib'))"


def dots(top="", built="0", drawn="self.count"):
    return DOTS.format(top=top, built=built, drawn=drawn)


def text(name, form="{}"):
    return lambda count: Path(name).write_text(form.format(count) + " " * count)


class Count(torch.nn.Module):
    def __init__(self, count: int):
        super().__init__()
        self.count = count

    def forward(self):
        return self.count


WAYS = {
    "a checkpoint": (dots(built="torch.load('w.bin')"), lambda n: torch.save(n, "w.bin")),
    "safetensors": (
        dots("from safetensors.torch import load_file", "load_file(HERE / 'lib/w')['n']"),
        lambda n: save_file({"n": torch.tensor(n)}, "lib/w"),
    ),
    "TorchScript": (
        dots(built="torch.jit.load('w.pt')()"),
        lambda n: torch.jit.script(Count(n)).save("w.pt"),
    ),
    "at import": (dots("N = (HERE / 'n').read_text()", "N"), text("n")),
    "in play": (dots(drawn="open('n').read()"), text("n")),
    "the latest file": (
        dots(built="max(Path('lib').glob('*.txt')).read_text()"),
        lambda n: text(f"lib/{n}.txt")(n),
    ),
    "through sys.path": (dots(f"{ON_PATH}; import far", "far.N"), text("lib/far.py", "N = {}")),
    "by a name": (
        dots(ON_PATH, "importlib.import_module('far').N"),
        text("lib/far.py", "N = {}"),
    ),
    "a helper's file": (
        dots(f"{ON_PATH}; import far", "far.read()"),
        lambda n: (text("lib/far.py", "def read(): return open('n').read()")(0), text("n")(n)),
    ),
}


@pytest.fixture
def play(toy):
    """As a new process would."""
    Path("lib").mkdir()

    def once(more="", start=RUN):
        outcome = toy(f"{start} {more}")
        for name in ("far", "near"):
            sys.modules.pop(name, None)
        outcome.pixels = [round(value(row, "cost") * 128**2) for row in outcome.results]
        outcome.reused = "Reusing" in outcome.err
        return outcome

    return once


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("way", WAYS)
def test_what_a_player_read_counts_and_no_earlier_run_is_touched(play, write, way):
    source, store = WAYS[way]
    write("dots.py", source), store(3)
    first = play()
    assert first.pixels == [3] and play().reused
    before = files(first.results[0]["run"])
    store(4)
    second = play()
    assert second.pixels == [4] and not second.reused and play().reused
    assert files(first.results[0]["run"]) == before


def test_a_file_that_is_put_back_finds_its_run_again(play, write):
    write("dots.py", WAYS["in play"][0]), write("n", "3")
    first = play().results
    write("n", "4")
    assert "n has changed since" in play().err
    write("n", "3")
    again = play()
    assert again.reused and again.results == first


def test_a_file_read_once_counts_for_every_player_that_shares_it(play, write):
    write("dots.py", dots("read = functools.cache(lambda: open('n').read())", "read()"))
    write("n", "3")
    assert play("--set sender.label=1,2").pixels == [3, 3]
    write("n", "4")
    assert play("--set sender.label=2").pixels == [4]


def test_a_file_that_was_absent_counts(play, write):
    top = "def read():\n try: return open('n').read()\n except OSError: return 1"
    write("dots.py", dots(top, "read()"))
    assert play().pixels == [1]
    write("n", "4")
    assert play().pixels == [4]


def test_a_copied_project_is_checked_against_its_own_files(play, write):
    write("a/dots.py", WAYS["at import"][0]), write("a/n", "3")
    play(start=RUN.replace("dots.py", "a/dots.py"))
    shutil.copytree("a", "b")
    copy = RUN.replace("dots.py", "b/dots.py")
    assert play(start=copy).reused
    write("b/n", "4")
    assert play(start=copy).pixels == [4]


def test_a_file_that_registers_a_neighbours_class_counts(play, write):
    write("near.py", dots(drawn="self.N").replace('@SENDERS.register_module("dots")', ""))
    for count in (3, 4):
        registers = f"near.Dots.N = {count}; SENDERS.register_module('dots', module=near.Dots)"
        write("dots.py", f"import near\nfrom isqa_bench import SENDERS\n{registers}")
        assert play().pixels == [count]


def test_other_players_and_a_players_own_log_are_not_affected(play, write):
    write("dots.py", dots(built="open('n').read(); open('log', 'a+').write('x')")), write("n", "3")
    play("--sender edges")
    assert "Reusing 12" in play("--sender edges").err
    write("n", "4")
    assert "Reusing 6" in play("--sender edges").err


def test_a_players_code_is_what_it_imports_and_not_its_whole_package():
    def names(sender):
        return {"/".join(each.parts[-2:]) for each in code_files(SENDERS.component(sender))}

    assert {"baselines/senders.py", "baselines/__init__.py", "_shared/tensors.py"} <= names("edges")
    assert not [each for each in names("edges") if each.startswith(("chat", "prageo"))]
    assert "prageo/sender.py" in names("prageo")


def test_a_file_that_changes_in_play_never_gives_a_mixed_run(toy, write):
    swap = "import os\ndef read():\n n = open('n').read(); os.system('echo 4 > n'); return n"
    write("dots.py", dots(swap, drawn="read()")), write("n", "3")
    outcome = toy(f"{RUN} --batch-size 2")
    assert outcome.code == 1 and "sender dots is not the one that began" in outcome.error


def test_a_file_that_a_metric_reads_counts(toy, write):
    measure = "def measure(self, games): return [int(open('n').read())] * len(games)"
    write("m.py", f"import isqa_bench\n@isqa_bench.METRICS.register_module()\nclass M:\n {measure}")
    for count in (3, 4, 3):
        write("n", str(count))
        assert value(toy("--plugin m.py --metric M").results[0], "M") == count


def test_fresh_plays_again_keeps_the_old_run_and_is_then_the_one_that_counts(
    play, write, cli, monkeypatch
):
    write("dots.py", dots("import os", "os.environ['DOTS']"))
    monkeypatch.setenv("DOTS", "3")
    old = play().results[0]["run"]
    before = files(old)
    monkeypatch.setenv("DOTS", "4")
    fresh = play("--fresh")
    assert fresh.pixels == [4] and files(old) == before
    assert play().results == fresh.results
    assert [row["run"] for row in cli("score runs --metric bits --json").results] == [
        fresh.results[0]["run"]
    ]


def test_a_players_facts_are_stored_and_never_mixed(toy, write, monkeypatch):
    facts = "import os\n@SENDERS.register_module('served')\nclass Served(Dots):\n"
    write("dots.py", f"{dots()}\n{facts} facts = {{'model': os.environ['MODEL']}}")
    command = RUN.replace("sender dots", "sender served")
    monkeypatch.setenv("MODEL", "a")
    [row] = toy(command).results
    assert row["facts"] == {"sender": {"model": "a"}}
    monkeypatch.setenv("MODEL", "b")
    outcome = toy(f"{command} --limit 8")
    assert outcome.code == 1 and "its model was a, and is b. Give --fresh" in outcome.error
    assert len(isqa_bench.load_run(row["run"]).episodes) == 6
    assert toy(f"{command} --limit 8 --fresh").results[0]["facts"]["sender"] == {"model": "b"}


def test_a_users_hub_model_counts_by_its_commit(toy, write, monkeypatch):
    source = dots().replace("label=0", "label='me/model'")
    write(
        "dots.py", source.replace("class Dots:", "class Dots:\n    downloads = {'label': ('w',)}")
    )
    runs = []
    for commit in "aab":
        monkeypatch.setattr("isqa_bench.runner.keys.commit_of", lambda *_, at=commit: at * 40)
        runs.append(toy(RUN).results[0]["run"])
    assert runs[0] == runs[1] != runs[2]
    manifest = json.loads(Path(runs[2], "run.json").read_bytes())
    assert manifest["sender"]["commits"] == {"label": "b" * 40}


def test_a_report_keeps_two_checkpoints_apart(play, write, cli):
    write("dots.py", WAYS["in play"][0])
    for count in "34":
        write("n", count), play()
    assert cli("report runs --metric cost").code == 0
    rows = read_csv("report/results.csv")
    assert {
        row["run"].startswith("take2_"): round(float(row["value"]) * 128**2) for row in rows
    } == {
        False: 3,
        True: 4,
    }


@pytest.mark.parametrize("edited", ["n", "m.py"])
def test_scores_of_a_metric_that_has_changed_never_meet(toy, write, cli, edited):
    measure = "def measure(self, games): return [int(open('n').read())] * len(games)"
    write("m.py", f"import isqa_bench\n@isqa_bench.METRICS.register_module()\nclass M:\n {measure}")
    write("n", "3")
    [first] = toy("--plugin m.py --metric M").results
    write(edited, Path(edited).read_text().replace("3", "4").replace("[int(", "[1 + int("))
    [second] = toy("--plugin m.py --metric M --sender blank").results
    assert "M is left out" in cli("compare", first["run"], second["run"]).out
    assert "M is left out" in cli("report runs").out
    assert cli("score runs --plugin m.py --metric M").code == 0
    assert "left out" not in cli("compare", first["run"], second["run"]).out


@pytest.mark.parametrize("folder", ["lib/site-packages", "lib"])
def test_a_library_on_the_path_counts_whole_and_a_helper_beside_it_alone(play, write, folder):
    """As a cluster's modules, a .pth file and `pip install --target` put them there."""
    write(f"{folder}/far/__init__.py", "N = 3"), write(f"{folder}/far/unused.py", "")
    write(f"{folder}/far-1.dist-info/RECORD", "far/__init__.py,,\n")
    write("lib/near.py", "def read(): return int(open('lib/n').read())"), write("lib/n", "1")
    top = f"{ON_PATH}; sys.path.append(str(HERE / '{folder}')); import far, near"
    write("dots.py", dots(top, "far.N + near.read()"))
    [row] = play().results
    inputs = json.loads(Path(row["run"], "run.json").read_text())["inputs"]["sender"]
    assert [each for each in inputs if "far" in each] == ["<module>/far"]
    write("lib/n", "2")
    assert play().pixels == [5]
    write(f"{folder}/far/__init__.py", "N = 30")
    assert play().pixels == [32]


def test_a_large_checkout_is_followed_a_file_at_a_time(play, write, monkeypatch):
    for number in range(60):
        write(f"lib/far/m{number}.py", f"def later():\n from . import m{(number + 1) % 60}")
    write("lib/far/__init__.py", "N = 3\ndef later():\n from . import m0")
    write("dots.py", dots(f"{ON_PATH}; import far", "far.N"))
    parsed, imports_of = [], sources.imports_of
    monkeypatch.setattr(sources, "imports_of", lambda file: parsed.append(file) or imports_of(file))
    assert play().pixels == [3]
    assert 0 < sum(each.name == "m30.py" for each in parsed) < 10
