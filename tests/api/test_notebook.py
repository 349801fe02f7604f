"""What the commands do, a notebook can."""

import json
from pathlib import Path

import pytest
import torch

import isqa_bench
from helpers import receiver_view, scenes
from isqa_bench import InputError, Request, Source, kit
from studies import read_csv

pytestmark = pytest.mark.usefixtures("notebook")


@pytest.fixture
def table():
    return isqa_bench.run(
        sender=["blank", "edges"], feedback="none", budget=0.1, limit=24, metric="cost"
    )


def test_a_folder_of_runs_gives_the_frame_that_made_it(table):
    assert isqa_bench.load_results("runs").equals(table)
    assert isqa_bench.load_results([table.run[1]]).sender.tolist() == ["edges"]


def test_compare_gives_the_commands_differences(table, cli):
    expected = json.loads(cli("compare --json", *table.run).out)["differences"]
    for found in (isqa_bench.compare(table), isqa_bench.compare(*table.run)):
        assert found.value.tolist() == [each["value"] for each in expected]
        assert found.set_index("metric").verdict["accuracy"] == "higher"
    with pytest.raises(InputError, match="at least one other run"):
        isqa_bench.compare(table.run[0])


def test_report_writes_the_commands_files(table, cli):
    files = isqa_bench.report(table, baseline="blank", metric="accuracy", budget=0.1, out="mine")
    assert cli("report runs --baseline blank --metric accuracy").code == 0
    assert [e.read_bytes() for e in files] == [Path("report", e.name).read_bytes() for e in files]
    assert read_csv("mine/differences.csv")[0]["baseline"] == "blank"


def test_train_gives_a_preset_that_plays():
    small = {"steps": 2, "batch_size": 1, "width": 2}
    presets = [isqa_bench.train("lines", settings=small, name=name) for name in ("one", "two")]
    assert presets[0] == Path("models/one.json")
    frame = isqa_bench.run(
        plugin=presets, sender=["one", "two"], budget=0.01, limit=2, metric="cost"
    )
    assert frame.bits[0] == frame.bits[1] > 0


def test_a_player_is_built_by_its_name_with_its_weights():
    samples, images = scenes(8)
    sender, receiver = isqa_bench.build("sender", "edges"), isqa_bench.build("receiver", "mcan")
    canvas = 1 - sender.prepare(images, torch.ones(8))
    answers = receiver.read(receiver_view(canvas, [each.question for each in samples])).answers
    assert sum(answer in each.answers for answer, each in zip(answers, samples, strict=True)) >= 7
    assert isqa_bench.build("feedback", "attention", boxes=3).boxes == 3
    assert isqa_bench.build("suite", "scenes", source=Source(split="dev")).samples(8) == samples
    with pytest.raises(InputError, match="Did you mean sender"):
        isqa_bench.build("sendr", "edges")


def test_boxes_become_a_plane_of_their_weight():
    request = Request(xyxy=torch.tensor([[[0, 0, 2, 1]]]), weight=torch.ones(1, 1))
    assert kit.request_map(request, 2, 3)[0, 0].tolist() == [[0.5, 0.5, 0], [0, 0, 0]]
