"""Kills, full disks and other processes."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import filelock
import numpy as np
import pytest
import torch
from PIL import Image

from helpers import episodes, transcripts, value
from isqa_bench.runner.play import Cell
from isqa_bench.store.chunks import Record, read_chunk
from isqa_bench.store.files import locking
from isqa_bench.store.run import RunFolder

# Its answers depend on the process, as a network's last digits can.
WATCHED = """
import atexit, os, signal, time, torch
from pathlib import Path
from isqa_bench import DATASETS, METRICS, RECEIVERS, SENDERS, Reading

@RECEIVERS.register_module("watched")
class Watched:
    provides = ("reusable",)

    def __init__(self):
        self.count = 0
        Path(f"ready-{os.getpid()}").touch()
        for _ in range(int(os.environ.get("PATIENCE", 0))):
            time.sleep(0.01 * (len([*Path().glob("ready-*")]) < 2))

    def read(self, view):
        self.count += len(view.canvas)
        Path("played").write_text(str(self.count))
        if self.count >= int(os.environ.get("DIE_AT", 10**9)):
            os.kill(os.getpid(), int(os.environ.get("DIE_OF", 9)))
        said = ["yes" if each.sum() % 2 < 1 else "no" for each in view.canvas]
        return Reading(answers=[os.environ.get("SAY", each) for each in said])

@RECEIVERS.register_module("quitting")
class Quitting:
    def read(self, view):
        raise SystemExit(0)

@SENDERS.register_module("leaving")
class Leaving:
    def draw(self, view): ...

    def preflight(self, images, levels):
        raise SystemExit

@DATASETS.register_module("leaving")
class LeavingSuite:
    defaults = {"sender": "edges", "receiver": "watched", "feedback": "none", "budgets": 0.1}

    def __init__(self, source): ...

    def image(self, image_id): ...

    def samples(self, limit):
        raise SystemExit

@RECEIVERS.register_module("noisy")
class Noisy:
    provides = ("reusable",)

    def read(self, view):
        os.write(1, b"from a library")
        os.system("echo from a child")
        atexit.register(print, "at exit")
        return Reading(answers=["yes"] * len(view.canvas))

@RECEIVERS.register_module("precise")
class Precise:
    def __init__(self):
        torch.set_float32_matmul_precision("high")

    def read(self, view):
        rounded = torch.backends.cudnn.allow_tf32 or torch.backends.cuda.matmul.allow_tf32
        return Reading(answers=[str(rounded)] * len(view.canvas))

@METRICS.register_module("tf32")
class Tf32:
    def measure(self, episodes):
        return [int(torch.backends.cudnn.allow_tf32)] * len(episodes)

@METRICS.register_module("slow")
class Slow:
    provides = ("reusable",)

    def measure(self, episodes):
        with open("measured", "a") as file:
            if file.tell() and not Path("rested").exists():
                raise KeyboardInterrupt
            file.write("x" * len(episodes))
        return [1] * len(episodes)
"""
RUN = (
    "run --json --plugin watched.py --sender edges --receiver watched --feedback none --metric cost"
)
SWEEP = f"{RUN} --budget 0.01,0.02,0.03,0.04,0.05,0.06 --limit 128"
LINES = "train lines --set steps=4 batch_size=1 width=4 checkpoint_every=2"


@pytest.fixture(autouse=True)
def plugin(write):
    write("watched.py", WATCHED)


def start(command, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "isqa_bench", *command.split()],
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
    )


def same_games_and_scores(first, second):
    pairs = zip(first, second, strict=True)
    return all(transcripts(a) == transcripts(b) and a["metrics"] == b["metrics"] for a, b in pairs)


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGKILL")
def test_a_kill_costs_a_whole_sweep_at_most_256_episodes(cli):
    with start(SWEEP, DIE_AT="672") as killed:
        assert killed.wait() == -signal.SIGKILL
    resumed = cli(SWEEP).results
    assert 6 * 128 - 672 < int(Path("played").read_text()) <= 6 * 128 - 672 + 256
    assert same_games_and_scores(resumed, cli(f"{SWEEP} --out whole").results)


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no signals to catch")
def test_sigterm_costs_only_the_batch_in_play(cli):
    with start(SWEEP, DIE_AT="193", DIE_OF=str(int(signal.SIGTERM))) as stopped:
        assert stopped.wait() == 128 + signal.SIGTERM
    assert "Reusing 192 stored" in cli(SWEEP).err


@pytest.mark.slow
def test_standard_output_holds_only_the_json(cli):
    with start(
        f"{RUN.replace('receiver watched', 'receiver noisy')} --budget 0.01 --limit 2"
    ) as run:
        assert json.loads(run.communicate()[0])["results"][0]["receiver"] == "noisy"


@pytest.mark.parametrize("by_new_switch", [False, True])
def test_tf32_is_off_for_play_and_judging_and_then_as_it_was(toy, by_new_switch):
    matmul = torch.backends.cuda.matmul
    if by_new_switch:
        matmul.fp32_precision = "tf32"
    before = matmul.fp32_precision
    [row] = toy("--plugin watched.py --receiver precise --metric tf32").results
    assert {each.answer for each in episodes(row)} == {"False"} and value(row, "tf32") == 0
    assert torch.backends.cudnn.allow_tf32 and matmul.fp32_precision == before
    torch.set_float32_matmul_precision("highest")


def test_a_wait_for_a_lock_names_the_file_to_delete(tmp_path, monkeypatch):
    monkeypatch.setattr(filelock, "FileLock", filelock.SoftFileLock)  # as where there is no flock
    monkeypatch.setattr("isqa_bench.store.files._QUIET_SECONDS", 0.01)
    (left := tmp_path / ".lock").write_text("1\nanother-node\n")
    said = []

    def heed(form, *values):
        said.append(form % values)
        threading.Thread(target=left.unlink).start()

    monkeypatch.setattr("isqa_bench.store.files.log.warning", heed)
    with locking(tmp_path):
        assert f"has left {left}: delete that file" in said[0]


@pytest.mark.slow
def test_two_processes_on_one_folder_store_each_game_once_and_agree(cli):
    command = f"{RUN} --budget 0.01 --limit 300"
    both = [
        start(f"{command} --batch-size {size}", SAY=word, PATIENCE="9000")
        for size, word in ((32, "yes"), (50, "no"))
    ]
    [first], [second] = (json.loads(each.communicate()[0])["results"] for each in both)
    assert first["metrics"] == second["metrics"]
    folder = Path(first["run"])
    assert sum(len(read_chunk(each)) for each in folder.glob("episodes/*.npz")) == 300
    assert len(RunFolder(folder).manifest["invocations"]) == 2
    assert "Reusing 300" in cli(command).err and cli("view", folder).code == 0


def test_writers_that_know_nothing_of_each_other_lose_nothing(tmp_path):
    def record(id, said):
        return Record(id=id, fields={"said": said}, arrays={"ink": np.zeros(1)})

    one, other = RunFolder(tmp_path), RunFolder(tmp_path)
    for run, ids in ((one, "ab"), (other, "bc")):
        run.begin({}, {"by": ids})
        run.add([record(id, ids) for id in ids])
        run.add_scores("m", {}, dict.fromkeys(ids, ids))
    said = {each.id: each.fields["said"] for chunk in one.records("abc") for each in chunk}
    assert said == one.read_scores("m")[1] == {"a": "ab", "b": "ab", "c": "bc"}
    assert RunFolder(tmp_path).manifest["invocations"] == [{"by": "ab"}, {"by": "bc"}]


@pytest.mark.slow
def test_a_disk_that_fills_at_any_write_costs_only_what_was_not_saved(cli, monkeypatch):
    command, room = f"{RUN} --budget 0.01 --limit 4 --batch-size 2", []
    monkeypatch.setattr(f"{Cell.__module__}._MOST_UNSAVED", 2)

    def fsync(file):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    room[:] = range(99)
    whole = cli(command).results
    writes = 99 - len(room)
    assert writes == 8  # run.json, two chunks, three metrics, the result and the picture
    for count in range(writes):
        room[:] = range(count)
        full = cli(f"{command} --out {count}")
        assert full.code == 1 and "cannot be written (No space left on device)" in full.error
        assert not [*Path(str(count)).rglob("*.tmp")]
        room[:] = range(99)
        resumed = cli(f"{command} --out {count}")
        assert same_games_and_scores(resumed.results, whole)
        assert count < 2 or f"Reusing {min(4, 2 * (count - 1))} stored" in resumed.err


def test_an_interrupted_metric_keeps_what_it_has_measured(cli, write):
    assert cli(f"{RUN} --budget 0.01 --limit 2").code == 0
    command = f"{RUN},slow --budget 0.01 --limit 4"
    assert cli(command).code == 130
    write("rested", "")
    assert cli(command).code == 0 and Path("measured").read_text() == "xxxx"


def test_a_plugin_that_exits_fails_only_its_own_run(toy):
    outcome = toy("--plugin watched.py --receiver quitting,parity")
    assert outcome.code == 1 and "receiver quitting raised SystemExit" in outcome.error
    assert [row["receiver"] for row in json.loads(outcome.out)["results"]] == ["parity"]


def test_an_exit_before_play_is_named_too(toy, cli):
    outcome = toy("--plugin watched.py --sender leaving,edges")
    assert outcome.code == 1 and "sender leaving raised SystemExit" in outcome.error
    assert [row["sender"] for row in json.loads(outcome.out)["results"]] == ["edges"]
    outcome = cli("run --plugin watched.py --suite leaving")
    assert outcome.code == 1 and "in samples raised SystemExit" in outcome.error


def test_a_second_training_of_one_name_is_refused(cli):
    with locking(Path("models/checkpoints/my-lines")):
        assert "in use by another process" in cli(LINES).error
    assert cli(LINES).code == 0


def test_a_checkpoint_with_one_wrong_byte_is_named_and_trained_again(cli):
    assert cli(LINES).code == 0
    weights, last = (
        Path("models/my-lines.safetensors"),
        Path("models/checkpoints/my-lines/iter_4.pth"),
    )
    before, content = weights.read_bytes(), bytearray(last.read_bytes())
    content[200] ^= 1
    last.write_bytes(content)
    assert f"{last} is damaged" in cli(LINES).err and weights.read_bytes() == before


def test_a_training_is_not_resumed_on_edited_photos_and_is_on_moved_ones(cli):
    Path("photos").mkdir()
    Image.effect_noise((200, 200), 50).save("photos/a.png")
    assert cli(f"{LINES} --data photos").code == 0
    Path("photos").rename("moved")
    assert "Resuming" in cli(f"{LINES} --data moved").err
    Image.new("L", (200, 200)).save("moved/a.png")
    assert "another data" in cli(f"{LINES} --data moved").error
