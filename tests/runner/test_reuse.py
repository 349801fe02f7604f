"""Stored episodes are reused only if every agent is reusable. Anything else is played again."""

import inspect
import json
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

import isqa_bench
from boards import files
from helpers import episodes, value
from isqa_bench import SENDERS
from isqa_bench.runner import code_hashes as sources
from isqa_bench.runner.choices import is_reusable, pick_one
from isqa_bench.runner.code_hashes import code_files
from isqa_bench.runner.manifests import identity
from isqa_bench_registry.discovery import load_plugins
from studies import read_csv

DOTS = """
import functools, importlib, os, subprocess, sys, torch
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from isqa_bench import SENDERS, Drawing, kit
HERE = Path(__file__).parent
{top}

@SENDERS.register_module("dots")
class Dots:
    provides = {provides}

    def __init__(self, label=0):
        self.count = {built}

    def draw(self, view):
        ink = torch.zeros_like(view.sent)
        ink[:, 0, 0, : int({drawn})] = 1
        return Drawing(ink=ink)
"""
RUN = "--plugin dots.py --sender dots --feedback none"
ON_PATH = "sys.path.append(str(HERE / 'lib'))"


def dots(top="", built="0", drawn="self.count", reusable=False):
    provides = ("reusable",) if reusable else ()
    return DOTS.format(top=top, built=built, drawn=drawn, provides=provides)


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
    "a file that appears": (
        dots(built="open('best').read() if os.path.exists('best') else 3"),
        lambda n: n > 3 and text("best")(n),
    ),
    "a folder that was empty": (
        dots(built="[3, *(e.read_text() for e in sorted(Path('lib').glob('*.npy')))][-1]"),
        lambda n: n > 3 and text("lib/a.npy")(n),
    ),
    "in a thread": (
        dots(built="ThreadPoolExecutor().submit(Path('n').read_text).result()"),
        text("n"),
    ),
    "in a child process": (
        dots(built="subprocess.check_output([sys.executable, '-Sc', 'print(open(\"n\").read())'])"),
        text("n"),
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


def current(folder="runs"):
    """The pixels of each run that a report of the folder would show, by its budget and length."""
    rows = isqa_bench.load_results(folder).to_dict("records")
    return sorted((row["budget"], row["n"], round(row["cost"] * 128**2)) for row in rows)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("way", WAYS)
def test_a_plugin_is_played_again_and_no_earlier_run_is_touched(play, write, way):
    source, store = WAYS[way]
    write("dots.py", source), store(3)
    first, again = play(), play()
    assert first.pixels == [3] and again.results == first.results and not again.reused
    before = files(first.results[0]["run"])
    store(4)
    second = play()
    assert second.pixels == [4] and "supersedes" in second.err
    assert files(first.results[0]["run"]) == before and current() == [(0.02, 6, 4)]


@pytest.mark.parametrize("variable", ["DOTS", "HF_HOME"])
def test_an_environment_variable_or_a_file_under_it_counts(play, write, monkeypatch, variable):
    write("dots.py", dots(built=f"Path(os.environ['{variable}'], 'n').read_text()"))
    for count in (3, 4):
        monkeypatch.setenv(variable, str(write(f"home{count}/n", str(count)).parent))
        assert play().pixels == [count]


@pytest.fixture
def reads_n(write):
    """A sender that draws as many pixels as the file n says."""
    write("dots.py", WAYS["in play"][0])
    return lambda count: write("n", str(count))


def test_a_file_that_is_put_back_finds_its_run_again(play, reads_n):
    reads_n(3)
    first = play().results
    reads_n(4), play(), reads_n(3)
    assert play().results == first and current() == [(0.02, 6, 3)]


def test_one_folder_never_mixes_two_programs(play, reads_n):
    reads_n(3)
    [short] = play("--limit 6").results
    [longer] = play("--limit 8").results
    assert longer["run"] == short["run"] and current() == [(0.02, 8, 3)]
    reads_n(4)
    [other] = play("--limit 12").results
    assert {len(each.turns[0].pixels) for each in episodes(other)} == {4}
    assert [len(each.turns[0].pixels) for each in episodes(short)] == [3] * 8


def test_a_change_supersedes_the_agents_other_runs_in_reports_and_submissions(play, reads_n, cli):
    reads_n(3)
    old, *_ = play("--budget 0.01,0.02").results
    play("--budget 0.01", start="--sender blank --feedback none")
    reads_n(4), play("--budget 0.02")
    assert current() == [(0.01, 6, 0), (0.02, 6, 4)] and Path(old["run"], "result.json").exists()
    for given in (["runs"], ["runs", "--latest"], sorted(Path("runs").glob("scenes*"))):
        assert cli("report --metric cost", *given).code == 0
        assert [row["budget"] for row in read_csv("report/results.csv")] == ["0.01", "0.02"]
    assert cli("submit runs --latest --board board").code == 0
    assert sorted(e.name[:22] for e in Path("board/entries").iterdir()) == [
        "blank_parity_none_b0.0",
        "dots_parity_none_b0.02",
    ]
    assert "is superseded" in cli("submit --board board", old["run"]).error
    reads_n(5), play("--budget 0.02")
    assert "a new version" in cli("submit runs --board board").error


def test_a_shorter_replay_vouches_only_for_its_own_episodes(play, reads_n):
    reads_n(3)
    [whole] = play("--limit 12").results
    assert play("--limit 6").results[0]["run"] == whole["run"] and current() == [(0.02, 12, 3)]
    reads_n(4), play("--limit 6"), reads_n(3)
    assert play("--limit 6").results[0]["run"] != whole["run"] and current() == [(0.02, 6, 3)]
    assert play("--limit 12").results == [whole] and current() == [(0.02, 12, 3)]


@pytest.mark.parametrize(
    ("change", "kept"), [("ink[:, 0, 0, 0] = 0.99", True), ("ink = ink.flip(-1)", False)]
)
def test_only_a_difference_beyond_the_tolerance_supersedes_other_runs(play, write, change, kept):
    """Neither change moves an answer or a cost."""
    drawn = f"if os.path.exists('changed'): {change}\n        return Drawing"
    write("dots.py", dots(drawn="3").replace("return Drawing", drawn))
    _, before = play("--budget 0.01,0.02").results
    write("changed", "")
    assert play("--budget 0.02").results[0]["run"] != before["run"]
    assert current() == [(0.01, 6, 3)] * kept + [(0.02, 6, 3)]


def test_a_report_keeps_apart_runs_with_other_tensors(play, write, cli):
    write("dots.py", dots(built="torch.load('w')"))
    for count, budget in ((3, 0.01), (4, 0.02)):
        torch.save(torch.tensor(count), "w"), play(f"--budget {budget}")
    assert cli("report runs --metric cost").code == 0
    assert len({row["run"] for row in read_csv("report/results.csv")}) == 2
    assert cli("report runs --metric cost --latest").code == 0
    assert [row["budget"] for row in read_csv("report/results.csv")] == ["0.02"]


STOPPING = """
import random
def drawn(count):
    with open("calls", "a") as file:
        file.write("x")
    if os.path.exists("stop") and len(open("calls").read()) > 2:
        raise KeyboardInterrupt
    return random.SystemRandom().randrange(100) if os.path.exists("random") else count
"""


@pytest.fixture
def interrupted(toy, write):
    """Stops a run after two of its four batches, and gives what runs its command again."""
    command = f"{RUN} --limit 32 --batch-size 8"
    write("dots.py", dots(STOPPING, "torch.load('w')", "drawn(int(open('n').read()))"))
    write("n", "3"), torch.save(torch.zeros(2), "w")

    def again(more=""):
        write("calls", "")
        outcome = toy(f"{command} {more}")
        outcome.batches = len(Path("calls").read_text())
        return outcome

    def stop():
        write("stop", "")
        assert again().code == 130
        Path("stop").unlink()
        return again

    stop.finish = again
    return stop


def test_an_interrupted_run_resumes_after_one_batch_repeats(interrupted):
    outcome = interrupted()()
    assert outcome.batches == 1 + 2 and "Reusing 16" in outcome.err and current() == [(0.02, 32, 3)]


def test_an_interrupted_replay_resumes_and_leaves_the_stored_run_whole(interrupted):
    first = interrupted.finish().results
    again = interrupted()
    assert current() == [(0.02, 32, 3)]
    outcome = again()
    assert outcome.batches == 1 + 2 and outcome.results == first
    assert not [*Path("runs/.replays").glob("*/")]


@pytest.mark.parametrize(
    ("change", "says", "pixels"),
    [
        (lambda: torch.save(torch.ones(2), "w"), "its tensors have changed", 3),
        (lambda: Path("n").write_text("4"), "8 of 8 replayed episodes ended differently", 4),
    ],
)
def test_an_interrupted_run_of_a_changed_agent_starts_again(interrupted, change, says, pixels):
    again = interrupted()
    change()
    outcome = again()
    assert says in outcome.err and outcome.batches == 1 + 4
    assert [len(e.turns[0].pixels) for e in episodes(outcome.results[0])] == [pixels] * 32
    assert current() == [(0.02, 32, pixels)]


def test_resume_carries_on_with_an_agent_that_is_not_deterministic(interrupted, write):
    write("random", "")
    again = interrupted()
    assert "not both" in again("--resume --fresh").error
    outcome = again("--resume")
    assert outcome.batches == 2 and outcome.results[0]["n"] == 32


def test_a_reusable_plugin_is_reused_until_a_file_that_it_names_changes(play, write):
    write("dots.py", dots(built="open(label).read()", reusable=True).replace("=0", "='n'"))
    write("n", "3")
    assert not play().reused and play().reused
    write("n", "4")
    assert play().pixels == [4]


def test_reusable_is_not_inherited(play, write):
    child = "@SENDERS.register_module('child')\nclass Child(Dots): pass"
    write("dots.py", f"{dots(reusable=True)}\n{child}")
    both = RUN.replace("sender dots", "sender dots,child")
    play(start=both)
    again = play(start=both).err
    assert "Reusing 6" in again and "not declared reusable: sender child." in again


def test_a_built_in_that_uses_a_plugin_is_reusable_only_if_that_is(write, notebook):
    write(
        "dots.py",
        f"{dots(reusable=True)}\n@SENDERS.register_module('child')\nclass Child(Dots): pass",
    )
    load_plugins(["dots.py"])
    listeners = (pick_one("sender", {"type": "listener-net", "base": e}) for e in ("dots", "child"))
    assert [*map(is_reusable, listeners)] == [True, False]


def test_a_base_of_a_detectors_config_is_in_its_key(write, notebook):
    write("model.py", "_base_ = 'base.py'")
    keys = set()
    for depth in (18, 50):
        write("base.py", f"model = dict(depth={depth})")
        keys.add(str(identity(pick_one("detector", {"type": "mmdet", "config": "model.py"}))))
    assert len(keys) == 2


def test_a_file_read_once_counts_for_every_player_that_shares_it(play, write):
    write("dots.py", dots("read = functools.cache(lambda: open('n').read())", "read()"))
    write("n", "3")
    assert play("--set sender.label=1,2").pixels == [3, 3]
    write("n", "4")
    assert play("--set sender.label=2").pixels == [4]


def test_a_file_that_registers_a_neighbours_class_counts(play, write):
    write(
        "near.py",
        dots(drawn="self.N", reusable=True).replace('@SENDERS.register_module("dots")', ""),
    )
    for count in (3, 4):
        registers = f"near.Dots.N = {count}; SENDERS.register_module('dots', module=near.Dots)"
        write("dots.py", f"import near\nfrom isqa_bench import SENDERS\n{registers}")
        assert play().pixels == [count]


def test_the_reusable_teams_of_a_sweep_are_still_reused(play, reads_n):
    reads_n(3), play("--sender edges")
    assert "Reusing 6" in play("--sender edges").err


def test_an_agents_code_is_what_it_imports_and_not_its_whole_package():
    def names(sender):
        return {"/".join(file.parts[-2:]) for file in code_files(SENDERS.component(sender))}

    module = Path(inspect.getfile(SENDERS.get("edges")))
    assert {"/".join(module.parts[-2:]), "common/__init__.py"} <= names("edges")
    assert "prageo/sender.py" in names("prageo") - names("edges")
    assert "chat/receiver.py" not in names("edges")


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
    facts = "@SENDERS.register_module('served')\nclass Served(Dots):\n provides = ('reusable',)"
    write("dots.py", f"{dots()}\n{facts}\n facts = {{'model': os.environ['MODEL']}}")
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
        monkeypatch.setattr(f"{identity.__module__}.commit_of", lambda *_, at=commit: at * 40)
        runs.append(toy(RUN).results[0]["run"])
    assert runs[0] == runs[1] != runs[2]
    manifest = json.loads(Path(runs[2], "run.json").read_bytes())
    assert manifest["sender"]["commits"] == {"label": "b" * 40}


def test_a_metric_that_is_not_reusable_is_measured_again_with_no_replay(toy, write):
    measure = "def measure(self, games): return [int(open('n').read())] * len(games)"
    write("m.py", f"import isqa_bench\n@isqa_bench.METRICS.register_module()\nclass M:\n {measure}")
    write("n", "3"), toy("--plugin m.py --metric M --limit 12")
    write("n", "4")
    outcome = toy("--plugin m.py --metric M --limit 6")
    assert "Reusing 6" in outcome.err and value(outcome.results[0], "M") == 4
    assert isqa_bench.load_run(outcome.results[0]["run"]).questions()["M"].tolist() == [4] * 12


@pytest.mark.slow
@pytest.mark.parametrize("edited", ["n", "m.py"])
def test_scores_of_a_metric_that_has_changed_never_meet(toy, write, cli, edited):
    measure = "def measure(self, games): return [int(open('n').read())] * len(games)"
    write("m.py", f"import isqa_bench\n@isqa_bench.METRICS.register_module()\nclass M:\n {measure}")
    write("n", "3")
    [first] = toy("--plugin m.py --metric M").results
    write(edited, Path(edited).read_text().replace("3", "4").replace("[int(", "[1 + int("))
    [second] = toy("--plugin m.py --metric M --sender blank").results
    if edited == "n":  # which shows once the metric measures an episode for the second time
        write("n", "5"), toy("--plugin m.py --metric M --sender blank")
    assert "M is left out" in cli("compare", first["run"], second["run"]).out
    assert "M is left out" in cli("report runs").out
    assert cli("score runs --plugin m.py --metric M").code == 0
    assert "left out" not in cli("compare", first["run"], second["run"]).out


@pytest.mark.parametrize("folder", ["lib/site-packages", "lib"])
def test_an_installed_library_counts_whole_and_other_code_by_its_imports(play, write, folder):
    write(f"{folder}/far/__init__.py", "N = 3"), write(f"{folder}/far/unused.py", "")
    write("lib/near.py", "N = 1"), write("lib/beside.py", "")
    top = f"{ON_PATH}; sys.path.append(str(HERE / '{folder}')); import far, near"
    write("dots.py", dots(top, "far.N + near.N", reusable=True))
    play(), write("lib/beside.py", "# edited")
    assert play().reused
    write(f"{folder}/far/unused.py", "# edited")
    assert play().reused == (folder == "lib")
    write("lib/near.py", "N = 1 + 1")
    assert play().pixels == [5]
    write(f"{folder}/far/__init__.py", "N = 30")
    assert play().pixels == [32]


def test_a_large_checkout_is_followed_a_file_at_a_time(play, write, monkeypatch):
    for number in range(60):
        write(f"lib/far/m{number}.py", f"def later():\n from . import m{(number + 1) % 60}")
    write("lib/far/__init__.py", "N = 3\ndef later():\n from . import m0")
    write("dots.py", dots(f"{ON_PATH}; import far", "far.N", reusable=True))
    parsed, imports_of = [], sources.imports_of
    monkeypatch.setattr(sources, "imports_of", lambda file: parsed.append(file) or imports_of(file))
    assert play().pixels == [3]
    assert 0 < sum(each.name == "m30.py" for each in parsed) < 10


@pytest.mark.parametrize("workers", ["", pytest.param("--workers 1", marks=pytest.mark.slow)])
def test_a_new_budget_never_joins_the_row_of_an_agent_that_has_changed(play, write, workers):
    write("dots.py", dots(drawn="open('n').read()"))
    write("n", "3")
    play("--budget 0.01"), play(f"--budget 0.02 {workers}")
    assert current() == [(0.01, 6, 3), (0.02, 6, 3)]
    write("n", "4")
    assert "is out of date" in play(f"--budget 0.03,0.04 {workers}").err
    assert current() == [(0.03, 6, 4), (0.04, 6, 4)]
    write("n", "5"), play("--budget 0.05 --resume")
    assert current() == [(0.03, 6, 4), (0.04, 6, 4), (0.05, 6, 5)]


@pytest.mark.parametrize("at_first", ["3", None])
def test_a_reusable_plugins_changed_file_is_another_program(play, write, cli, at_first):
    built = "open(label).read() if os.path.exists(label) else 3"
    write("dots.py", dots(built=built, reusable=True).replace("=0", "='n'"))
    if at_first:
        write("n", at_first)
    play("--budget 0.01,0.02")
    assert cli("submit runs --board early --plugin dots.py").code == 0
    write("n", "40"), play("--budget 0.02")
    assert cli("report runs --metric cost --latest").code == 0
    assert [row["budget"] for row in read_csv("report/results.csv")] == ["0.02"]
    assert cli("submit runs --latest --board late --plugin dots.py").code == 0
    assert len([*Path("late/entries").iterdir()]) == 1
    refused = cli("submit runs --latest --board early --plugin dots.py")
    assert "a new version" in refused.error


def test_resume_is_not_advised_after_a_change_of_tensors_and_says_what_it_mixes(interrupted):
    again = interrupted()
    torch.save(torch.ones(2), "w")
    assert "mixes two versions of its sender: its tensors have changed" in again("--resume").err
    again = interrupted()
    torch.save(torch.zeros(2), "w")
    assert "Starting" in (said := again().err) and "--resume" not in said
