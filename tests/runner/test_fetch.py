import json
from pathlib import Path

import pytest

from helpers import episodes

PLUGIN = """
from isqa_bench import METRICS, RECEIVERS, Reading, kit

@RECEIVERS.register_module("learned")
class Learned:
    downloads = {"model": ("parts/word.txt", "big.bin")}

    def __init__(self, model="lab/models"):
        folder = kit.pretrained(model, self.downloads["model"], "learned.model")
        self.word = (folder / "parts/word.txt").read_text()

    def read(self, view):
        return Reading(answers=[self.word] * len(view.canvas))

@METRICS.register_module("spare")
class Spare:
    downloads = {"model": ("judge.txt",)}

    def __init__(self, model="lab/models"):
        self.model = model

    def measure(self, episodes):
        kit.pretrained(self.model, self.downloads["model"], "spare.model")
        return [1] * len(episodes)

@METRICS.register_module("best")
class Best(Spare):
    downloads = {"model": ("absent.txt",)}
    defaults = {"fallback": "spare"}
"""
OPTIONS = "--plugin mine.py --sender blank --receiver learned --budget 0.01 --limit 1"


@pytest.fixture(autouse=True)
def models(write):
    write("mine.py", PLUGIN)
    for name, content in {
        "parts/word.txt": "hub",
        "big.bin": "x" * 2_500_000,
        "judge.txt": "1",
    }.items():
        write(f"models/{name}", content)


def test_after_fetch_the_run_asks_the_hub_for_nothing(cli, hub):
    outcome = cli(f"fetch {OPTIONS} --metric spare")
    assert outcome.code == 0 and "receiver learned: 2.5 MB, downloaded" in outcome.out
    hub.requests.clear()
    [row] = cli(f"run --json {OPTIONS} --metric spare").results
    assert episodes(row)[0].answer == "hub" and row["metrics"]["spare"]["value"] == 1
    again = json.loads(cli(f"fetch --json {OPTIONS} --metric spare").out)
    assert again["bytes"] == 2_500_004 and {each["state"] for each in again["models"]} == {"cached"}
    assert not hub.requests and {each["commit"] for each in again["models"]} == {hub.commit}


def test_a_dry_run_gives_the_size_and_downloads_nothing(cli, hub):
    assert "2.5 MB, needed" in cli(f"fetch --dry-run {OPTIONS} --metric cost").out
    assert set(hub.requests) == {"HEAD"} and not Path("runs").exists()


def test_a_judge_that_cannot_be_had_gives_way_to_its_fallback(cli, hub):
    outcome = cli(f"fetch {OPTIONS} --metric best")
    assert outcome.code == 0 and "unavailable, so the run reports spare" in outcome.out
    hub.folder = Path("nothing")
    [row] = cli(f"run --json {OPTIONS} --metric best").results
    assert [row["metrics"][name]["value"] for name in ("best", "spare")] == [None, 1]


@pytest.mark.parametrize("status", [429, 503])
def test_one_busy_reply_does_not_swap_the_judge(cli, hub, status):
    Path("models/absent.txt").write_text("here")
    hub.troubles = {1: status}
    options = f"{OPTIONS} --set learned.model=models --metric best"
    [row] = cli(f"run --json {options}").results
    assert row["metrics"]["best"]["value"] == 1 and "spare" not in row["metrics"]


def test_a_model_that_cannot_be_had_fails_and_the_others_are_fetched(cli, hub):
    Path("models/big.bin").unlink()
    outcome = cli(f"fetch {OPTIONS} --metric spare")
    assert outcome.code == 1 and "--set learned.model=PATH" in outcome.error
    assert "metric spare: 0.0 MB, downloaded" in outcome.out


def test_a_local_copy_needs_no_hub_and_a_mistyped_one_is_named(cli, hub):
    assert "needs no model" in cli(f"fetch {OPTIONS} --metric cost --set learned.model=models").out
    for command in ("fetch", "run"):
        outcome = cli(f"{command} {OPTIONS} --metric spare --set spare.model=./modles")
        assert outcome.code == 2 and "modles: no such file" in outcome.error


def test_the_built_ins_declare_what_they_load(cli, hub):
    outcome = cli("fetch --json --suite custom")
    assert [each["needed_by"] for each in json.loads(outcome.out)["models"]] == [
        "receiver blip",
        "metric clip-distance",
        "metric dinov2-distance",
    ]
