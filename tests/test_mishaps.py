"""Kills, full disks and other processes."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from helpers import transcripts
from isqa_bench.store.chunks import Record, read_chunk
from isqa_bench.store.files import locking
from isqa_bench.store.run import Run

# Its answers depend on the process, as a network's last digits can.
WATCHED = """
import os, signal, time
from pathlib import Path
from isqa_bench import METRICS, RECEIVERS, Reading

@RECEIVERS.register_module("watched")
class Watched:
    def __init__(self):
        self.count = 0
        Path(f"ready-{os.getpid()}").touch()
        for _ in range(int(os.environ.get("PATIENCE", 0))):
            time.sleep(0.01 * (len([*Path().glob("ready-*")]) < 2))

    def read(self, view):
        self.count += len(view.canvas)
        Path("played").write_text(str(self.count))
        if self.count >= int(os.environ.get("DIE_AT", 10**9)):
            os.kill(os.getpid(), signal.SIGKILL)
        said = ["yes" if each.sum() % 2 < 1 else "no" for each in view.canvas]
        return Reading(answers=[os.environ.get("SAY", each) for each in said])

@RECEIVERS.register_module("quitting")
class Quitting:
    def read(self, view):
        raise SystemExit(0)

@METRICS.register_module("slow")
class Slow:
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


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGKILL")
def test_a_kill_costs_a_whole_sweep_at_most_256_episodes(cli):
    with start(SWEEP, DIE_AT="672") as killed:
        assert killed.wait() == -signal.SIGKILL
    resumed = cli(SWEEP).results
    assert 6 * 128 - 672 < int(Path("played").read_text()) <= 6 * 128 - 672 + 256
    assert same_games_and_scores(resumed, cli(f"{SWEEP} --out whole").results)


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
    assert len(Run(folder).manifest["invocations"]) == 2
    assert "Reusing 300" in cli(command).err and cli("view", folder).code == 0


def test_writers_that_know_nothing_of_each_other_lose_nothing(tmp_path):
    def record(id, said):
        return Record(id=id, fields={"said": said}, arrays={"ink": np.zeros(1)})

    one, other = Run(tmp_path), Run(tmp_path)
    for run, ids in ((one, "ab"), (other, "bc")):
        run.begin({}, {"by": ids})
        run.add([record(id, ids) for id in ids])
        run.add_scores("m", {}, dict.fromkeys(ids, ids))
    said = {each.id: each.fields["said"] for chunk in one.records("abc") for each in chunk}
    assert said == one.read_scores("m")[1] == {"a": "ab", "b": "ab", "c": "bc"}
    assert Run(tmp_path).manifest["invocations"] == [{"by": "ab"}, {"by": "bc"}]


def test_a_disk_that_fills_at_any_write_costs_only_what_was_not_saved(cli, monkeypatch):
    command, room = f"{RUN} --budget 0.01 --limit 4 --batch-size 2", []
    monkeypatch.setattr("isqa_bench.runner.sweep._MOST_UNSAVED", 2)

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
