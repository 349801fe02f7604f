"""The suite `details`. Its answers are checked against the layout, by code of this file's own."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from isqa_bench import DATASETS, Source
from isqa_bench_plugins.isqa.datasets.details.world import SIGNS, lay_out

STEPS = {"left of": (0, -1), "right of": (0, 1), "above": (-1, 0), "below": (1, 0)}


def suite(**source):
    return DATASETS.build({"type": "details"}, source=Source(**source))


@pytest.fixture(scope="module")
def samples():
    return suite(split="dev").samples(6000)


def solve(question, things):
    grid = {(thing.box[1] // 32 + 1, thing.box[0] // 32 + 1): thing for thing in things}
    where = {card.kind: cell for cell, card in grid.items()}
    [where["gap"]] = {(row, column) for row in range(1, 5) for column in range(1, 5)} - {*grid}
    cards = sorted(
        (thing for thing in things if thing.kind not in SIGNS), key=lambda e: e.box[2] - e.box[0]
    )
    kinds = [card.kind for card in cards]

    def says(pattern):
        return re.fullmatch(pattern + r"\?", question)

    def yes(truth):
        return "yes" if truth else "no"

    if m := says(r"What is in row (\d), column (\d)"):
        return grid[int(m[1]), int(m[2])].kind
    if m := says(r"Is there an? (\w+) in row (\d), column (\d)"):
        return yes(grid[int(m[2]), int(m[3])].kind == m[1])
    if m := says(r"What is on the (\w+) card"):
        return kinds[-1] if m[1] == "largest" else kinds[0]
    if m := says(r"What is (.+) the (\w+)"):
        return grid[tuple(np.add(where[m[2]], STEPS[m[1]]))].kind
    if m := says(r"Is there an? (\w+)"):
        return yes(m[1] in kinds)
    if m := says(r"How many (\w+) are there"):
        return str(sum(m[1] in (k, k + "s", k[:-1] + "ies", k[:-2] + "i") for k in kinds))
    if m := says(r"Which (\w+) is the (\w+) in"):
        assert kinds.count(m[2]) == 1
        return str(where[m[2]][m[1] == "column"])
    m = says(r"Is the (\w+) (\w+) than the (\w+)")
    assert kinds.count(m[1]) == kinds.count(m[3]) == 1
    return yes((kinds.index(m[1]) > kinds.index(m[3])) == (m[2] == "bigger"))


def test_every_answer_follows_from_the_layout(samples):
    for sample in samples[:2000]:
        assert sample.answers == (solve(sample.question, lay_out(sample.image_id).things),), sample


def test_each_picture_has_one_question_of_each_family(samples):
    assert len({(sample.image_id, sample.answer_type) for sample in samples}) == len(samples)
    assert Counter(sample.answer_type for sample in samples) == dict.fromkeys(
        ("given", "layout", "named", "whole"), 1500
    )


@pytest.mark.parametrize(
    ("start", "answers"),
    [("Is there", 2), ("Is the ", 2), ("How many", 5), ("Which", 4), ("What is", 30)],
)
def test_the_question_alone_gives_no_answer_away(samples, start, answers):
    counts = Counter(sample.answers for sample in samples if sample.question.startswith(start))
    assert len(counts) == answers
    assert max(counts.values()) / counts.total() < 1 / answers + (0.015 if answers == 30 else 0.06)


def test_the_true_box_of_a_what_question_is_the_card_that_answers_it(samples):
    for sample in (sample for sample in samples[:400] if sample.question.startswith("What")):
        kinds = {thing.box: thing.kind for thing in lay_out(sample.image_id).things}
        assert [kinds[box] for box in sample.relevant] == [*sample.answers]


def test_cards_stay_in_their_cells_and_show_their_pins():
    for index in range(20):
        pixels = np.asarray(suite().image(f"test-0-{index}"))
        cards = [thing for thing in lay_out(f"test-0-{index}").things if thing.kind not in SIGNS]
        assert len(cards) == 12
        for left, top, right, bottom in (card.box for card in cards):
            assert (left // 32, top // 32) == ((right - 1) // 32, (bottom - 1) // 32)
            assert not pixels[np.ix_([top, bottom - 1], [left, right - 1])].any()


def test_splits_and_seeds_share_no_picture():
    sources = [{}, {"split": "dev"}, {"split": "train"}, {"seed": 1}]
    assert len({suite(**source).digest for source in sources}) == len(sources)


@pytest.mark.parametrize(
    ("name", "receiver", "fitting"),
    [("details", "mcan", "mcan-details"), ("scenes", "mcan-details", "mcan, mcan-b")],
)
def test_a_receiver_of_other_questions_is_refused_with_those_that_know_them(
    cli, name, receiver, fitting
):
    error = cli(f"run --suite {name} --receiver {receiver}").error
    cause, _, working = error.partition("these would work:")
    assert f"receiver {receiver} needs" in cause and f"suite {name}" in cause
    assert fitting in working and "blip" in working


def test_a_recipe_names_the_suites_that_it_trains_on(cli):
    assert "scenes or details" in cli("train pragmatic --suite referential").error
    error = cli("train pragmatic --suite details --receiver mcan").error
    assert "only the questions of `scenes`" in error


@pytest.mark.parametrize("recipe", ["feedback --feedback asker-net", "pragmatic --set questions=1"])
def test_a_recipe_takes_its_suites_own_receiver(cli, recipe):
    outcome = cli(f"train {recipe} --suite details --set steps=1 batch_size=1 dev_scenes=1")
    assert outcome.code == 0, outcome.err
    assert "--suite details" in outcome.out
    assert "mcan-details" in next(Path("models").glob("*.md")).read_text()
