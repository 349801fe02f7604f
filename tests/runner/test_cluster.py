"""Workers. Every scheduler and worker here is the test's own, on loopback."""

import json
import os
import socket
import sys
from importlib import metadata
from pathlib import Path

import cloudpickle
import dask
import distributed
import psutil
import pytest
import torch

import isqa_bench
from helpers import episodes, transcripts
from isqa_bench.runner import cluster, worker
from isqa_bench.runner.play import Cell
from toy_plugins import TOYS

pytestmark = pytest.mark.slow

WATCHED = """
import os, signal
from contextlib import suppress
from pathlib import Path
import psutil, torch
from isqa_bench import RECEIVERS, Reading

@RECEIVERS.register_module("watched")
class Watched:
    def __init__(self, fault=None):
        self.fault, self.reads = fault, 0
        self.told = Path("told").read_text() if fault == "told" else ""
        print("a plugin's chatter")
        if Path("outage").exists():
            raise OSError("the share is down")
        with open("loads", "a") as file:
            print(os.getpid(), file=file)

    def read(self, view):
        self.reads += 1
        if self.reads == 3:
            with suppress(FileNotFoundError):  # only one worker can move it
                Path("kill").rename("killed")
                os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "told":
            tf32 = torch.backends.cudnn.allow_tf32
            return Reading(answers=[f"{self.told} {tf32}"] * len(view.canvas))
        if self.fault == "raise":
            raise ValueError("no good")
        if self.fault == "memory" and self.reads > 4 and len(view.canvas) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        if self.fault == "spy":
            os.kill(os.getpid(), signal.SIGINT)  # which is the command's to heed
            for each in [psutil.Process().parent(), *psutil.Process().parent().children()]:
                with suppress(psutil.NoSuchProcess), open("addresses", "a") as file:
                    ends = [end for c in each.net_connections() for end in (c.laddr, c.raddr)]
                    file.write("".join(f"{end.ip}:{end.port} " for end in ends if end))
        return Reading(answers=["yes" if each.sum() % 2 < 1 else "no" for each in view.canvas])
"""
SWEEP = "--plugin watched.py --receiver watched --sender edges,random --limit 24 --batch-size 4"


@pytest.fixture(autouse=True)
def plugin(write):
    write("watched.py", WATCHED)


@pytest.fixture(scope="module")
def running():
    """A cluster that a lab has started."""
    with cluster._local(1) as local, distributed.Client(local, set_as_default=False) as client:
        yield client


@pytest.fixture
def remote(running):
    """Its options, with the worker made to forget its plugins as a restarted one would."""

    def forget():
        from isqa_bench_registry import loaded
        from isqa_bench_registry.registries import REGISTRIES

        loaded.state.files.clear()
        for registry in REGISTRIES.values():
            registry._components = {
                name: each for name, each in registry._components.items() if loaded.origin(each)
            }

    running.run(forget)
    return f"--scheduler {running.scheduler.address}"


def same(first, second):
    return [(transcripts(a), a["metrics"]) for a in first] == [
        (transcripts(b), b["metrics"]) for b in second
    ]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGKILL")
def test_local_workers_match_one_process_survive_a_kill_and_stay_on_loopback(toy):
    Path("kill").touch()
    environment = dict(os.environ)
    # An earlier test's download leaves its connection open in this process.
    ends = [end for c in psutil.Process().net_connections() for end in (c.laddr, c.raddr) if end]
    spread = toy(f"{SWEEP} --workers 2 --set receiver.fault=spy").results
    assert Path("killed").exists() and dict(os.environ) == environment
    loads = Path("loads").read_text().split()
    assert len(loads) == len(set(loads)) >= 2 and str(os.getpid()) not in loads
    opened = set(Path("addresses").read_text().split()) - {f"{ip}:{port}" for ip, port in ends}
    assert len(opened) > 4 and {each.rpartition(":")[0] for each in opened} == {"127.0.0.1"}
    assert same(spread, toy(f"{SWEEP} --out alone").results)
    assert not [each for each in psutil.Process().children() if str(each.pid) in loads]


def test_the_shipped_networks_score_the_same_on_a_cluster(cli, remote):
    command = "run --json --budget 0.03 --feedback gradcam,none --limit 40 --metric cost"
    there, here = cli(f"{command} {remote}").results, cli(f"{command} --out here").results
    for first, second in zip(there, here, strict=True):
        assert first["metrics"]["accuracy"]["value"] == pytest.approx(
            second["metrics"]["accuracy"]["value"], abs=2.5
        )
        assert Path(first["run"]).name == Path(second["run"]).name
    assert "Reusing 80" in cli(command).err


def test_a_fault_on_a_worker_fails_only_its_own_combinations(toy, remote):
    outcome = toy(f"{SWEEP} {remote} --set receiver.fault=raise,null")
    assert outcome.code == 1 and "raised ValueError: no good, at watched.py" in outcome.error
    assert len(json.loads(outcome.out)["results"]) == 2


@pytest.mark.parametrize("where", ["here", "there"])
def test_running_out_of_memory_keeps_what_was_played(toy, remote, where):
    command = "--plugin watched.py --receiver watched --limit 16 --set receiver.fault=memory"
    outcome = toy(f"{command} --batch-size 4 {remote * (where == 'there')}")
    assert outcome.code == 1 and "out of device memory" in outcome.error
    assert "a lower --batch-size" in outcome.error
    resumed = toy(f"{command} --batch-size 1 {remote * (where == 'there')}")
    assert "Reusing 8 stored" in resumed.err and resumed.results[0]["n"] == 16


def test_a_worker_tries_again_to_load_what_once_failed(toy, remote):
    Path("outage").touch()
    assert "the share is down" in toy(f"{SWEEP} {remote}").error
    Path("outage").unlink()
    assert len(toy(f"{SWEEP} {remote}").results) == 2


def test_a_worker_plays_in_float32_with_the_files_as_they_are(toy, remote, write):
    command = f"--plugin watched.py --receiver watched --set receiver.fault=told {remote}"
    for word in ("one", "two"):
        write("told", word)
        assert {each.answer for each in episodes(toy(command).results[0])} == {f"{word} False"}


def test_a_worker_loads_again_what_a_plugin_reads_as_it_is_imported(toy, remote, write):
    write("helper.py", "WORD = open('told').read()")
    write(
        "told.py",
        TOYS.replace('provides = ("reusable",)', "")
        .replace('"parity"', '"told"')
        .replace('"corner"', '"unused"')
        .replace('"yes" if count % 2 else "no"', "helper.WORD")
        + "import helper",
    )
    for word in ("one", "two"):
        write("told", word)
        [row] = toy(f"--plugin told.py --receiver told {remote}").results
        assert {each.answer for each in episodes(row)} == {word}


def test_a_sender_checks_its_files_before_any_worker_plays(toy, remote):
    Path("sketches").mkdir()
    outcome = toy(f"{remote} --sender files --feedback none --set files.folder=sketches")
    assert outcome.code == 2 and not Path("runs").exists()


def test_a_worker_without_the_plugin_is_named(toy, remote, monkeypatch):
    monkeypatch.setattr(cluster, "loaded_plugins", lambda: ["/another/machine/toys.py"])
    outcome = toy(remote)
    assert outcome.code == 2 and "worker tcp://127.0.0.1:" in outcome.error
    assert "lacks the plugin of the receiver parity" in outcome.error


def test_a_worker_never_plays_a_plugin_that_was_edited_since_it_loaded_it(toy, remote, write):
    assert toy(f"{SWEEP} {remote} --limit 4").code == 0
    write("watched.py", WATCHED.replace('"yes"', '"aye"'))
    outcome = toy(f"{SWEEP} {remote} --limit 4")
    assert outcome.code == 2 and "from before its files changed" in outcome.error


@pytest.mark.parametrize(
    ("name", "fake", "says"),
    [
        ("version", lambda name: "9.9", f"it has isqa-bench {metadata.version('isqa-bench')}"),
        ("referee_digest", lambda game: "0", "its game isqa has other source code"),
        ("identity", lambda choice: {"version": "7"}, "edges differs in version: 1, not 7"),
    ],
)
def test_a_worker_of_another_version_is_refused(toy, remote, monkeypatch, name, fake, says):
    monkeypatch.setattr(f"{cluster.__name__}.{name}", fake)
    outcome = toy(remote)
    assert outcome.code == 2 and says in outcome.error


def test_the_task_needs_nothing_of_this_package_to_say_that_it_is_absent(monkeypatch):
    sent = cloudpickle.dumps(cluster._task())
    for name in [each for each in sys.modules if each.startswith("isqa_bench")]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.setattr(metadata, "distributions", lambda name: [])
    monkeypatch.setattr(distributed, "get_worker", lambda: type("Worker", (), {"address": "w"}))
    assert "lacks isqa-bench" in cloudpickle.loads(sent)("1.0", b"", None)[1]


@pytest.mark.parametrize("scheme", ["tcp", "nonsense"])
def test_an_unreachable_scheduler_is_named_and_finished_work_is_kept(toy, monkeypatch, scheme):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    before = toy().results
    with socket.socket() as ours:  # bound, so nothing else has the port, and not listening
        ours.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{ours.getsockname()[1]}"
        outcome = toy(f"--limit 8 --scheduler {address}")
        assert outcome.code == 2 and f"{address}: no Dask scheduler answers" in outcome.error
        assert toy(f"--scheduler {address}").results == before


def test_a_lost_scheduler_ends_the_command_with_its_games_kept(toy, monkeypatch):
    # Closing this cluster asks for its scheduler, by default for half a minute.
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "3s"})
    with impatient, cluster._local(1) as local:
        save = Cell.save

        def save_and_lose(cell):
            save(cell)
            local.sync(local.scheduler.close)

        with monkeypatch.context() as patch:
            patch.setattr(f"{Cell.__module__}._MOST_UNSAVED", 4)
            patch.setattr(Cell, "save", save_and_lose)
            outcome = toy(f"--limit 40 --batch-size 4 --scheduler {local.scheduler_address}")
    assert outcome.code == 1 and "the scheduler was lost" in outcome.error
    assert "Reusing" in toy("--limit 40").err


def test_local_workers_take_the_gpus_in_turn(monkeypatch, notebook):
    monkeypatch.delenv("ISQA_BENCH_DEVICE")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    threads, digest = torch.get_num_threads(), cluster.referee_digest(worker.load_game("isqa"))
    assignment = worker.Assignment("isqa", [], [], [], ".", digest, 0, None, threads)
    devices = [worker._load(assignment, name)._device.index for name in range(3)]
    assert devices == [0, 1, 0]


def test_what_workers_cannot_do_is_refused(cli, notebook):
    assert "not both" in cli("run --workers 2 --scheduler tcp://127.0.0.1:1").error
    live = isqa_bench.SENDERS.build({"type": "edges"})
    with pytest.raises(isqa_bench.InputError, match="exists only in this process"):
        isqa_bench.run(sender=live, workers=2, limit=2, metric="cost")
