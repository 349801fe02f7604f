import re
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from isqa_bench import DATASETS, Source
from isqa_bench_plugins.isqa.datasets.photo_base import mentions_colour
from isqa_bench_plugins.isqa.datasets.scenes.clip_art import KINDS, plural
from isqa_bench_plugins.isqa.datasets.scenes.questions import ANSWERS
from isqa_bench_plugins.isqa.datasets.scenes.world import lay_out


def suite(split="test", seed=0):
    return DATASETS.build({"type": "scenes"}, source=Source(split=split, seed=seed))


@pytest.fixture(scope="module")
def many():
    return suite("dev").samples(6000)


def test_version_1_is_frozen():
    assert suite().digest == "3e68176ad327753bacf604a1bffac828dac3447d66ac63a417596a0fadd1999b"


def test_splits_and_seeds_share_no_scene():
    sources = [("train", 0), ("dev", 0), ("test", 0), ("test", 1)]
    layouts = [
        {lay_out(sample.image_id).things for sample in suite(*source).samples(200)}
        for source in sources
    ]
    assert len(set().union(*layouts)) == 4 * 100


def test_a_larger_limit_contains_a_smaller(many):
    assert suite("dev").samples(7) == many[:7]


def test_the_best_guess_from_the_question_alone_scores_under_40(many):
    seen = defaultdict(Counter)
    for sample in suite("train").samples(6000):
        seen[re.sub("|".join([*map(plural, KINDS), *KINDS]), "X", sample.question)][
            sample.answers
        ] += 1
    guesses = {form: answers.most_common(1)[0][0] for form, answers in seen.items()}
    right = [
        guesses[re.sub("|".join([*map(plural, KINDS), *KINDS]), "X", sample.question)]
        == sample.answers
        for sample in many
    ]
    assert 0.2 < sum(right) / len(right) < 0.33


def test_answers_are_balanced_and_need_no_colour(many):
    counts = Counter(sample.answers[0] for sample in many)
    assert set(counts) == set(ANSWERS)
    assert counts["yes"] == pytest.approx(counts["no"], rel=0.1)
    numbers = [counts[str(number)] for number in range(5)]
    assert max(numbers) < 1.3 * min(numbers)
    assert not any(mentions_colour(sample.question) for sample in many)


def test_objects_lie_apart_and_inside_the_picture(many):
    for sample in many[:400:2]:
        boxes = [thing.box for thing in lay_out(sample.image_id).things]
        assert 5 <= len(boxes) <= 9
        assert all(0 <= corner <= 128 for box in boxes for corner in box)
        for a, b in combinations(boxes, 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def work_out(question, things):
    """The answer from the question's words and the true boxes."""
    words = re.findall(r"\w+", question.lower())
    named = [
        thing for word in words for thing in things if word in (thing.kind, plural(thing.kind))
    ]
    order = {
        ("left", "leftmost"): lambda thing: 64 - thing.x,
        ("right", "rightmost"): lambda thing: thing.x - 64,
        ("top", "above", "highest"): lambda thing: 64 - thing.y,
        ("bottom", "below", "lowest"): lambda thing: thing.y - 64,
        ("bigger", "largest"): lambda thing: thing.area,
        ("smaller",): lambda thing: -thing.area,
    }
    key = next((key for cues, key in order.items() if set(cues) & set(words)), None)
    if words[0] == "how":
        return str(len(named))
    if words[0] == "is":
        true = bool(named) if key is None else key(named[0]) > (key(named[1]) if named[1:] else 0)
        return "yes" if true else "no"
    if words[0] == "which":
        return f"{'top' if named[0].y < 64 else 'bottom'} {'left' if named[0].x < 64 else 'right'}"
    if "closest" in words:
        others = (thing for thing in things if thing is not named[0])
        return min(others, key=lambda t: (t.x - named[0].x) ** 2 + (t.y - named[0].y) ** 2).kind
    return max(things, key=key or (lambda a: sum(a.kind == b.kind for b in things))).kind


def test_every_answer_follows_from_the_true_boxes(many):
    for sample in many[:1500]:
        things = lay_out(sample.image_id).things
        assert sample.answers == (work_out(sample.question, things),), sample
        assert set(sample.relevant) <= {thing.box for thing in things}
