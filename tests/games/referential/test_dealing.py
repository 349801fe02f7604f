"""Who the candidates are."""

import hashlib
import random
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import assume, given, strategies as st

from isqa_bench import InputError
from isqa_bench.games.referential.galleries import TrialSampler
from isqa_bench.games.referential.rules import PRESETS, Rules
from isqa_bench_plugins.referential import Picture
from isqa_bench_plugins.referential.datasets.generated import Generated


def pictures_of(counts, grouped=True):
    return [
        Picture(f"{label}/{each}", f"class {label}", f"group {label % 3}" * grouped)
        for label, count in enumerate(counts)
        for each in range(count)
    ]


@given(
    st.lists(st.integers(2, 9), min_size=6, max_size=14),
    st.integers(2, 3),
    st.sampled_from(["original", "same", "different"]),
    st.sampled_from(["random", "close", "far"]),
    st.randoms(),
)
def test_every_target_gets_a_trial_by_the_rules(counts, size, match, distractors, rng):
    assume(len(counts) >= 3 * size or distractors != "close")
    pictures = rng.sample(ordered := pictures_of(counts), len(ordered))
    sampler = TrialSampler(Rules(candidates=size, match=match, distractors=distractors), pictures)
    trials = [sampler.sample(each, random.Random(each.id)) for each in sampler.targets]
    assert match != "original" or distractors == "far" or len(trials) == len(pictures)
    for gallery in sampler.galleries if match != "original" else ():
        assert len({*Counter(each.label for each in gallery).values()}) == 1
    for trial in trials:
        target, right = trial.sample, trial.candidates[trial.answer]
        assert len({*trial.candidates}) == size and right.label == target.label
        assert (right != target) == (match == "different")
        assert match == "original" or len({each.label for each in trial.candidates}) == size
        groups = len({each.group for each in trial.candidates})
        assert groups == {"close": 1, "far": size, "random": groups}[distractors]
    for one, other in combinations(trials, 2):
        shared = {one.sample, *one.candidates} & {other.sample, *other.candidates}
        assert not shared or one.gallery == other.gallery


def test_the_right_candidate_is_as_often_in_one_place_as_another():
    sampler = TrialSampler(Rules(candidates=4), pictures := Generated("dev", 0).samples(2000))
    places = Counter(sampler.sample(each, random.Random(each.id)).answer for each in pictures)
    assert len(places) == 4 and all(440 < count < 560 for count in places.values())
    assert len(sampler.galleries) == 500


def test_without_groups_close_means_of_one_class():
    sampler = TrialSampler(
        Rules(candidates=3, distractors="close"), pictures_of([4, 5], grouped=False)
    )
    assert [len({each.label for each in gallery}) for gallery in sampler.galleries] == [1, 1]


@pytest.mark.parametrize(
    ("rules", "counts", "says"),
    [
        ({"candidates": 100}, [30, 7], "need 100 pictures, and the data has 37 pictures"),
        ({"candidates": 3, "match": "same"}, [9, 9], "need 3 classes, and the data has 2 classes"),
        ({"candidates": 4, "distractors": "far"}, [2] * 6, "need 4 groups, and the data has 3"),
        ({"candidates": 2, "match": "different"}, [4, 1, 4], "'class 1' has 1"),
        ({"candidates": 5, "distractors": "close"}, [5, 5, 2], "'group 2' has 2 pictures"),
    ],
)
def test_too_few_for_the_rules_is_refused_with_the_numbers(rules, counts, says):
    with pytest.raises(InputError, match=says):
        TrialSampler(Rules(**rules), pictures_of(counts))


def test_unseen_classes_are_in_no_other_split_and_every_preset_can_play_them():
    splits = {each: Generated(each, 0).samples(None) for each in ("train", "dev", "test", "unseen")}
    train, dev, test, unseen = ({each.label for each in own} for own in splits.values())
    assert train == dev == test and (len(train), len(unseen), len(train & unseen)) == (108, 36, 0)
    assert len({each.id for own in splits.values() for each in own}) == 3 * 10_800 + 3600
    for name, preset in PRESETS.items():
        assert TrialSampler(Rules(**preset), splits["test"]).galleries
        assert name == "fan-close" or TrialSampler(Rules(**preset), splits["unseen"]).galleries


def test_version_1_has_the_same_pixels_under_any_pillow():
    suite = Generated("test", 0)
    pixels = b"".join(suite.image(each).tobytes() for each in suite.samples(100))
    assert hashlib.sha256(pixels).hexdigest().startswith("cdab557d9283")
