import json
from pathlib import Path

import pytest

from isqa_bench import Sample
from isqa_bench.kit import answer_accuracy, vqa_accuracy

# Model-written cases, each with the value that the official evaluator gives it.
CASES = json.loads((Path(__file__).parents[1] / "data" / "vqa-accuracy-cases.json").read_bytes())


@pytest.mark.parametrize("tag", sorted({case["tag"] for case in CASES}))
def test_agrees_with_the_official_evaluator(tag):
    for case in (case for case in CASES if case["tag"] == tag):
        score = vqa_accuracy(case["prediction"], case["answers"])
        assert score == pytest.approx(case["accuracy"], abs=1e-6), case


@pytest.mark.parametrize(
    ("prediction", "answers", "score"),
    [("dog", ["dog"], 1), ("Two", ["2"], 1), ("cat", ["dog"], 0), ("sofa", ["couch", "sofa"], 1)],
)
def test_fewer_than_ten_answers_are_the_accepted_ones(prediction, answers, score):
    assert vqa_accuracy(prediction, answers) == score


@pytest.mark.parametrize("answers", [[], "dog"])
def test_needs_a_list_of_answers(answers):
    with pytest.raises(ValueError, match="list of one or more"):
        vqa_accuracy("dog", answers)


def fair(answer, *truth):
    sample = Sample(id="q", image_id="i", question="?", answers=truth, match="fair")
    return answer_accuracy(answer, sample)


@pytest.mark.parametrize(
    ("truth", "answer"),
    [
        ("2.0", "2"),
        ("2.50", "2.5"),
        ("10.0", "ten"),
        (".5", "0.5"),
        ("2,5", "2.5"),
        ("1,000", "1000"),
        ("Twenty-one", "21"),
        ("men\u2019s", "men's"),
        ("\u22124", "-4"),
        ("-4", "minus four"),
        ("\uff11\uff12", "12"),
        ("A", "a"),
        ("(B)", "b."),
        ("The T-shirt.", "t shirt"),
        ("on the table", "on table"),
        ("St. Bernard", "st bernard"),
        ("U.S.A.", "usa"),
        ("Stra\u00dfe", "STRASSE"),
        ("cafe\u0301", "caf\u00e9"),
        ("马", "马。"),
        ("5 kg", "5kg"),
        ("none", "0"),
        ("TRUE", "yes"),
        ("False", "No."),
        ("?", "?"),
    ],
)
def test_the_fair_match_ignores_how_an_answer_is_typed(truth, answer):
    assert fair(answer, truth) == fair(truth, answer) == 1


@pytest.mark.parametrize(
    ("truth", "answer"),
    [
        ("A", "the"),
        ("A", ""),
        ("vitamin A", "vitamin"),
        ("A and B", "B"),
        ("A, B", "B"),
        ("A-", "A"),
        ("-5", "5"),
        ("2,5", "25"),
        ("2.5", "25"),
        (".5", "5"),
        ("10.0", "1"),
        ("1/2", "12"),
        ("10:30", "10.30"),
        ("007", "7"),
        ("C++", "C"),
        ("50%", "$50"),
        ("<", ">"),
        ("?", "!"),
        ("कम", "काम"),
        ("no", "0"),
    ],
)
def test_the_fair_match_keeps_what_carries_meaning(truth, answer):
    assert fair(answer, truth) == fair(truth, answer) == 0


def test_ten_answers_are_matched_fairly_and_give_partial_credit():
    assert fair("yes", *["Yes"] * 10) == 1
    assert fair("2", "2.0", "Two", *["3"] * 8) == pytest.approx(0.6)


@pytest.mark.parametrize("answers", [("a",), ("the", "a") * 5])
def test_no_answer_earns_nothing_where_the_official_evaluator_would_pay(answers):
    sample = Sample(id="q", image_id="i", question="Which letter?", answers=answers)
    assert vqa_accuracy(" ", answers) == answer_accuracy("a", sample) == 1
    assert answer_accuracy(" ", sample) == 0


@pytest.mark.parametrize(("said", "truth"), [("No.", "no"), ("Two", "2"), ("t-shirt", "t-shirt")])
def test_an_answer_is_cleaned_also_where_all_ten_people_agree(said, truth):
    sample = Sample(id="0", image_id="0", question="?", answers=(truth,) * 10)
    assert answer_accuracy(said, sample) == 1 and answer_accuracy("maybe", sample) == 0
    assert vqa_accuracy(said, sample.answers) == (said == truth)
