import json
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from helpers import episodes, transcripts, value

COUNTING = """
import torch
from isqa_bench import RECEIVERS, SENDERS, Reading
from isqa_bench.kit import DenseSender, line_drawing

def tally(what, count):
    with open("calls.txt", "a") as file:
        file.write(f"{what} " * count)

@SENDERS.register_module("counting")
class Counting(DenseSender):
    provides = ("reusable",)

    def prepare(self, image, level):
        tally("prepare", len(image))
        return line_drawing(image)

    def draw(self, view):
        tally(f"draw{view.round}", len(view.image))
        return super().draw(view)

@RECEIVERS.register_module("counting")
class Reader:
    provides = ("reusable",)

    def read(self, view):
        tally(f"read{view.round}", len(view.canvas))
        return Reading(answers=["yes"] * len(view.canvas))
"""

STATEFUL = """
import torch
from isqa_bench import FEEDBACKS, SENDERS, Drawing, Request
from isqa_bench.kit import select_pixels

@SENDERS.register_module("stateful")
class Stateful:
    provides = ("reusable",)

    def draw(self, view):
        seeds = view.state or [[] for _ in view.seed]
        noise = []
        for history, seed in zip(seeds, view.seed.tolist()):
            history.append(seed)  # in place, as a careless plugin would
            generator = torch.Generator().manual_seed(sum(history))
            noise.append(torch.rand(1, 128, 128, generator=generator))
        ink = select_pixels(torch.stack(noise), view.allowance, view.sent, view.requests)
        return Drawing(ink=ink, state=seeds)

@FEEDBACKS.register_module("quitter")
class Quitter:
    provides = ("reusable",)

    def request(self, view):
        games = len(view.seed)
        return Request(xyxy=torch.zeros(games, 0, 4), weight=torch.zeros(games, 0),
                       stop=view.seed % 3 == 0)
"""

DOTS = """
from pathlib import Path
import torch
from isqa_bench import SENDERS, Drawing

@SENDERS.register_module("dots")
class Dots:
    provides = ("reusable",)

    def __init__(self, file=None, label=""):
        from dots_helper import MORE
        self.count = 10 + MORE + (int(Path(file).read_text()) if file else 0)

    def draw(self, view):
        ink = torch.zeros_like(view.sent)
        ink[:, 0, 0, : self.count] = 1
        return Drawing(ink=ink)
"""


@pytest.fixture
def counted(toy, write):
    write("counting.py", COUNTING)

    def run(command=""):
        calls = write("calls.txt", "")
        outcome = toy(f"--plugin counting.py --sender counting --receiver counting {command}")
        return outcome, Counter(calls.read_text().split())

    return run


def test_feedbacks_share_the_first_round_and_questions_share_their_image(counted):
    _, calls = counted("--feedback corner,oracle --set feedback.side=20,30,40")
    # 6 questions on 3 images, under 4 feedbacks.
    assert calls == {"prepare": 3 * 2, "draw1": 3, "read1": 6, "draw2": 6 * 4, "read2": 6 * 4}


def test_a_finished_run_plays_nothing_and_a_larger_limit_plays_only_the_rest(counted):
    first, _ = counted()
    again, calls = counted("--batch-size 5")
    assert not calls and again.results == first.results
    larger, calls = counted("--limit 10")
    assert calls["read1"] == 4 and larger.results[0]["run"] == first.results[0]["run"]
    smaller, calls = counted()
    assert not calls and smaller.results == first.results


def test_a_new_metric_needs_no_replay(counted, write):
    counted()
    write(
        "rounds.py",
        """
        from isqa_bench import METRICS

        @METRICS.register_module("rounds")
        class Rounds:
            def measure(self, episodes):
                return [len(each.turns) + each.image().width for each in episodes]
        """,
    )
    outcome, calls = counted("--plugin rounds.py --metric rounds")
    assert not calls and value(outcome.results[0], "rounds") == 130


def test_a_game_does_not_depend_on_its_batch_or_on_the_sweep(toy, write):
    write("stateful.py", STATEFUL)
    command = "--plugin stateful.py --sender stateful --rounds 3 --limit 12"
    [alone] = toy(f"{command} --feedback quitter --batch-size 1 --out alone").results
    _, swept = toy(f"{command} --feedback corner,quitter --batch-size 7").results
    assert transcripts(alone) == transcripts(swept)
    assert {len(episode.turns) for episode in episodes(alone)} == {1, 2, 3}


def test_the_seed_chooses_the_scenes_and_both_seeds_are_recorded(toy):
    [zero], [one] = toy().results, toy("--seed 1").results
    assert transcripts(zero).keys().isdisjoint(transcripts(one))
    manifest = json.loads(Path(one["run"], "run.json").read_bytes())
    assert (manifest["format"], manifest["data"]["seed"], manifest["play_seed"]) == (1, 1, 1)
    [invocation] = manifest["invocations"]
    assert invocation["command"].endswith("--seed 1") and "torch" in invocation["versions"]


@pytest.mark.parametrize(
    ("file", "edited"),
    [("dots.py", DOTS.replace("10 +", "11 +")), ("dots_helper.py", "MORE = 0 + 1"), ("n.txt", "1")],
)
def test_an_edited_plugin_helper_or_file_is_never_served_from_the_cache(toy, write, file, edited):
    write("dots.py", DOTS), write("dots_helper.py", "MORE = 0"), write("n.txt", "0")

    def pixels():
        command = "--plugin dots.py --sender dots --feedback none --set sender.file=n.txt"
        [row] = toy(command).results
        del sys.modules["dots_helper"]
        return value(row, "cost") * 128**2

    assert pixels() == 10
    write(file, edited)
    assert pixels() == 11


def test_parameters_stay_out_of_folder_names(toy, write):
    write("dots.py", DOTS), write("dots_helper.py", "MORE = 0")
    results = toy("--plugin dots.py --sender dots --set sender.label=a:b/c,a?b").results
    del sys.modules["dots_helper"]
    assert [row["params"] for row in results] == [{"sender.label": x} for x in ("a:b/c", "a?b")]
    assert len({row["run"] for row in results}) == 2
    assert all(re.fullmatch(r"[\w.-]+", path.name) for path in Path("runs").iterdir())


def test_an_interrupted_run_keeps_its_episodes(toy, write):
    write(
        "tired.py",
        """
        from pathlib import Path
        from isqa_bench import RECEIVERS, Reading

        @RECEIVERS.register_module("tired")
        class Tired:
            reads = 0

            def read(self, view):
                self.reads += 1
                if self.reads == 5 and not Path("rested").exists():
                    raise KeyboardInterrupt
                return Reading(answers=["yes"] * len(view.canvas))
        """,
    )
    command = "--plugin tired.py --receiver tired --batch-size 2"
    assert toy(command).code == 130
    write("rested", "")
    resumed = toy(command)
    assert "Reusing 4 stored episodes" in resumed.err
    assert resumed.results[0]["metrics"] == toy(f"{command} --out fresh").results[0]["metrics"]


@pytest.mark.parametrize("keep", [0, 100, -100])
def test_a_damaged_chunk_is_named_and_replayed(toy, keep):
    [before] = toy().results
    [chunk] = Path(before["run"]).glob("episodes/*.npz")
    chunk.write_bytes(chunk.read_bytes()[:keep])
    outcome = toy()
    assert outcome.results == [before]
    assert f"{chunk} is damaged" in outcome.err


def test_a_run_of_a_newer_format_is_refused_and_left_alone(toy):
    [row] = toy().results
    Path(row["run"], "run.json").write_text('{"format": 2}')

    def contents():
        return {file: file.read_bytes() for file in Path("runs").rglob("*") if file.is_file()}

    before = contents()
    outcome = toy("--limit 8")
    assert outcome.code == 2 and "newer isqa-bench" in outcome.error
    assert contents() == before


def test_a_folder_named_like_a_receivers_word_does_not_change_its_key(cli):
    command = "run --sender edges --budget 0.01 --limit 2 --metric cost --json --out cat"
    [first] = cli(command).results
    Path("sketch-rcnn").mkdir()
    assert cli(command).results[0]["run"] == first["run"]
