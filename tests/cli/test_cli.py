import json
from pathlib import Path

import pytest
from PIL import Image

from helpers import episodes, value
from isqa_bench_registry.registries import ComponentRegistry


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("run --sender pragoe", "Did you mean prageo"),
        ("run --feedback GradCAM", "Did you mean gradcam"),
        ("run --suite scene", "unknown suite 'scene'. Did you mean scenes"),
        ("run --metric clip", "clip-distance"),
        ("rnu", "Did you mean run"),
        ("train prago", "Did you mean prageo"),
        ("run --budget 0", "outside (0, 1]"),
        ("run --budget 0.1,1.5", "outside (0, 1]"),
        ("run --budget nan", "outside (0, 1]"),
        ("run --budget 5%", "numbers in (0, 1]"),
        ("run --rounds 0", "rounds must be"),
        ("run --limit 0", "--limit"),
        ("run --suite vqa-v2 --data nowhere", "nowhere: no such file or folder"),
        ("run --suite vqa-v2 --receiver mcan", "these would work: blip"),
        (
            "run --suite vqa-v2 --feedback oracle",
            "would work: asker-coco, attention, chat, confidence",
        ),
        ("run --set feedback.box=3", "Did you mean feedback.boxes"),
        ("run --set feedback.boxes", "KEY=VALUE"),
        ("run --set rules.first_share=2", "outside (0, 1]"),
        ("run --set sender.a=0.3", "isqa-bench train prageo --set a=0.3"),
        ("run --set metric.subsample=1,2", "not swept"),
        ("run --plugin nowhere.py", "nowhere.py: no such plugin file"),
        ("train sender --set step=5", "Did you mean steps"),
        ("train sender --set steps=many", "steps must be a whole number from 1"),
        ("train sender --name a/b", "cannot name"),
        ("train mcan --set detector=nothing", "unknown detector"),
    ],
)
def test_a_wrong_command_gets_one_line_before_anything_is_built(cli, monkeypatch, command, says):
    monkeypatch.setattr(ComponentRegistry, "get", lambda *args: pytest.fail("imported a target"))
    outcome = cli(command)
    assert (outcome.code, outcome.out) == (2, "")
    assert outcome.err == outcome.error + "\n"
    assert says in outcome.error
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("run --split val", "Known: train, dev, test"),
        ("run --data .", "takes no --data"),
        ("run --suite vqa-v2", "needs --data"),
        ("run --suite vqa-v2 --data .", "not a VQA v2 folder"),
        ("train mcan --data .", "questions.json is missing"),
        ("train sender --set a=2", "outside [0, 1]"),
        ("train geometric --data .", "holds no photos"),
        ("run --device cuda:99", "no such GPU"),
        ("run --device abacus", "give cpu"),
        ("run --set feedback.boxes=0", "whole number from 1"),
        ("run --set clip-distance.weights=models/clip.pt", "models/clip.pt: no such file"),
    ],
)
def test_bad_input_exits_with_2(cli, command, says):
    outcome = cli(command)
    assert outcome.code == 2
    assert says in outcome.error


def test_every_combination_is_played_and_none_is_one_round(toy):
    command = "--sender edges,blank --feedback corner,none --budget 0.01,0.02 --rounds 2,3"
    results = toy(command, "--set", "feedback.side=20,30").results
    cells = {
        (row["sender"], row["feedback"], row["budget"], row["rounds"], *row["params"].values())
        for row in results
    }
    assert len(results) == len(cells) == 2 * 2 * (2 * 2 + 1)
    assert {("edges", "none", 0.01, 1), ("blank", "corner", 0.02, 3, 30)} < cells
    for row in results:
        assert {len(episode.turns) for episode in episodes(row)} == {row["rounds"]}
        assert value(row, "cost") <= row["budget"]


def test_the_json_row(toy):
    [row] = toy("--sender blank --limit 40").results
    assert row["n"] == 40
    assert value(row, "cost") == 5 / 128**2
    right = [episode.sample.answers == ("no",) for episode in episodes(row)]
    accuracy = row["metrics"]["accuracy"]
    assert accuracy["low"] < accuracy["value"] == pytest.approx(100 * sum(right) / 40)
    assert accuracy["value"] < accuracy["high"]
    assert sum(part["n"] for part in accuracy["by"].values()) == 40
    assert accuracy["by"]["number"]["value"] == 0 < accuracy["by"]["yes/no"]["value"]
    assert json.loads(Path(row["run"], "result.json").read_bytes())["metrics"] == row["metrics"]


def test_a_person_sees_progress_a_table_and_a_picture(toy, cli):
    [row] = toy("--limit 40").results
    command = "--sender edges --receiver parity --feedback corner,oracle --budget 0.02 --limit 40"
    outcome = cli(f"run --plugin toys.py {command} --metric cost")
    assert "{value:.1f} [{low:.1f}, {high:.1f}]".format(**row["metrics"]["accuracy"]) in outcome.out
    assert "oracle*" in outcome.out and row["picture"] in outcome.out
    assert "Playing: " in outcome.err
    with Image.open(row["picture"]) as picture:
        colours = {colour for _, colour in picture.getcolors(2**24)}
    assert {(213, 94, 0), (0, 0, 0)} < colours  # a box, and text


def test_an_impossible_pairing_is_an_error_alone_and_skipped_in_a_sweep(toy):
    alone = toy("--feedback gradcam")
    assert alone.code == 2
    assert "needs regions and rescore" in alone.error and "corner, none, occlusion" in alone.error
    swept = toy("--feedback all")
    played = [row["feedback"] for row in swept.results]
    assert played == ["corner", "none", "occlusion", "oracle", "random"]
    assert "Skipped: feedback gradcam" in swept.err


def test_the_default_feedback_yields_to_a_receiver_that_only_answers(toy, cli):
    outcome = cli(
        "run --plugin toys.py --receiver parity --sender edges --limit 2 --metric cost --json"
    )
    assert {row["feedback"] for row in outcome.results} == {"none"}
    assert "cannot drive gradcam: using none" in outcome.err


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("Drawing(ink=view.sent + 1)", "overspent: 16384 pixels, with 163 allowed"),
        ("Drawing(ink=view.sent / 0)", "returned NaN"),
        ("1 / 0", "raised ZeroDivisionError"),
    ],
)
def test_a_faulty_player_fails_its_own_run_by_name(toy, write, body, says):
    write(
        "faulty.py",
        f"""
        from isqa_bench import SENDERS, Drawing

        @SENDERS.register_module("faulty")
        class Faulty:
            def draw(self, view):
                return {body}
        """,
    )
    outcome = toy("--plugin faulty.py --sender faulty,edges")
    assert outcome.code == 1
    assert f"sender faulty {says}" in outcome.error
    assert "episode test-0-0/1, round 1" in outcome.error
    assert [row["sender"] for row in json.loads(outcome.out)["results"]] == ["edges"]
    with pytest.raises(Exception, match=says):
        toy("--plugin faulty.py --sender faulty --debug")


def test_a_metric_that_gives_nan_is_null_and_fails_the_run(toy, write):
    write(
        "nan.py",
        """
        from isqa_bench import METRICS

        @METRICS.register_module("nan")
        class Nan:
            def measure(self, episodes):
                return [float("nan") for _ in episodes]
        """,
    )
    outcome = toy("--plugin nan.py --metric nan")
    assert outcome.code == 1 and "metric nan failed" in outcome.error
    [row] = json.loads(outcome.out)["results"]
    assert value(row, "nan") is None and value(row, "cost") > 0


def test_an_accelerator_without_our_ops_gives_way_to_the_cpu_aloud(toy):
    outcome = toy("--device mps")
    assert len(outcome.results) == 1 and "Using the CPU" in outcome.err


def test_ask_plays_one_game_on_a_photo(toy, cli, vqa):
    command = "ask --plugin toys.py --receiver parity --feedback corner --rounds 3"
    outcome = cli(command, vqa.photo(1), "Où est le café, 1,2?")
    assert "Round 3:" in outcome.out and "Answer: " in outcome.out
    [row] = cli(command, vqa.photo(1), "Où est le café, 1,2?", "--json").results
    [episode] = episodes(row)
    assert (episode.sample.question, episode.size) == ("Où est le café, 1,2?", (224, 224))
    assert row["answer"] == episode.answer and Path(row["picture"]).is_file()
    [other] = cli(command, vqa.photo(2), "Où est le café, 1,2?", "--json").results
    assert other["run"] != row["run"]
    assert "the question is empty" in cli(command, vqa.photo(1), " ").error
    assert "toys.py: not an image" in cli(command, "toys.py", "What?").error
