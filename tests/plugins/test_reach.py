"""What the shipped models achieve on test scenes."""

import re

import pytest

from helpers import episodes, value

pytestmark = pytest.mark.slow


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


def test_on_details_feedback_beats_the_best_one_round_sender_and_random_boxes(cli):
    def areas(teams):
        rows = cli(f"run --suite details --seed 7 --limit 120 --metric cost --json {teams}").results
        scores = [
            {"all": row["metrics"]["accuracy"], **row["metrics"]["accuracy"]["by"]} for row in rows
        ]
        assert len(rows) == 3
        return {key: sum(score[key]["value"] for score in scores) / 3 for key in scores[0]}

    team = areas("--sender listener-details --feedback attention")
    others = [areas(f"--sender {sender} --feedback none") for sender in ("edges", "solo-details")]
    for other in (*others, areas("--sender listener-details --feedback random")):
        assert all(team[key] >= other[key] + 8 for key in ("all", "given", "layout", "named"))


def test_the_receiver_of_details_is_above_chance_on_every_kind_of_question(cli):
    command = "run --suite details --seed 7 --limit 1200 --feedback none --metric cost --json"
    [row] = cli(f"{command} --sender unlimited").results
    kinds = ["in row", "(largest|smallest) card", "gap", "plus|ring|wedge", r"^Is there an? \w+\?"]
    for kind in (*kinds, "How many", "^Which", "bigger|smaller"):
        matching = [
            episode for episode in episodes(row) if re.search(kind, episode.sample.question)
        ]
        assert (
            sum((episode.answer,) == episode.sample.answers for episode in matching)
            > 0.7 * len(matching)
            > 30
        )


def test_in_a_group_of_four_edges_leaves_blank_behind(cli):
    command = "run --suite group --seed 7 --limit 30 --budget 0.05 --sender edges,blank --json"
    edges, blank = map(value, cli(command, "--metric", "cost").results)
    assert edges >= blank + 15 and blank < 25
