"""What the shipped models achieve on test scenes."""

import pytest

from helpers import value


def accuracies(cli, command, by="sender"):
    results = cli(f"run {command} --limit 300 --metric cost --json").results
    return {row[by]: value(row) for row in results}


def test_prageo_reaches_80_and_leaves_blank_behind(cli):
    score = accuracies(cli, "--sender prageo,blank --budget 0.1 --seed 7")
    assert score["prageo"] >= 80
    assert score["blank"] < 40 <= score["prageo"] - score["blank"]


@pytest.mark.parametrize("feedback", ["none", "gradcam"])
def test_on_little_ink_the_answer_loss_beats_geometry(cli, feedback):
    score = accuracies(
        cli, f"--sender pragmatic,prageo,geometric --feedback {feedback} --budget 0.01"
    )
    assert min(score["pragmatic"], score["prageo"]) > score["geometric"]


def test_the_suite_tells_feedback_apart(cli):
    score = accuracies(
        cli, "--split dev --sender edges --feedback none,oracle --budget 0.01", "feedback"
    )
    assert score["oracle"] >= score["none"] + 8


def test_prageo_is_nearer_the_reference_than_pragmatic(cli):
    command = (
        "run --sender prageo,pragmatic --budget 0.1 --limit 60 --metric dinov2-distance --json"
    )
    prageo, pragmatic = (row["metrics"]["dinov2-distance"] for row in cli(command).results)
    if prageo["value"] is None:
        pytest.skip(prageo["reason"])
    assert prageo["high"] < pragmatic["low"]
