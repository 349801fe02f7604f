import json
from pathlib import Path

import pytest

from isqa_bench.kit import vqa_accuracy

# Model-written cases, each with the value that the official evaluator gives it.
CASES = json.loads((Path(__file__).parent / "data" / "vqa-accuracy-cases.json").read_bytes())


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
