import pytest
from PIL import Image

from fixtures.datasets import VqaFolder
from isqa_bench import DATASETS, InputError, Source
from isqa_bench_plugins.isqa.datasets.photo_base import mentions_colour


def open_suite(path, split=None, seed=0, **params):
    source = Source(data=path, split=split, seed=seed)
    return DATASETS.build({"type": "vqa-v2", **params}, source=source)


def test_colour_questions_are_dropped_and_counted(toy, vqa):
    outcome = toy("--suite vqa-v2 --limit 99 --data", vqa.path)
    assert outcome.results[0]["n"] == 20
    assert "Dropped 10 colour questions of 30" in outcome.err


@pytest.mark.parametrize(
    ("question", "about_colour"),
    [
        ("Is it covered?", False),
        ("Is this in Colorado?", False),
        ("Is it RED?", True),
        ("Is it black-and-white?", True),
        ("What colour's that?", True),
    ],
)
def test_colour_words_match_whole(question, about_colour):
    assert mentions_colour(question) == about_colour


def test_a_limit_is_a_seeded_sample_that_larger_limits_contain(vqa):
    suite = open_suite(vqa.path)
    assert {sample.answer_type for sample in suite.samples(8)} == {"yes/no", "number"}
    assert suite.samples(8) == suite.samples(None)[:8] != open_suite(vqa.path, seed=1).samples(8)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_reordered_and_saved_again_are_the_same_data(vqa, encoding):
    before = open_suite(vqa.path)
    vqa.questions.reverse()
    vqa.save(encoding)
    after = open_suite(vqa.path)
    assert (after.samples(None), after.digest) == (before.samples(None), before.digest)


def test_an_edited_answer_or_photo_changes_the_digest(vqa):
    digests = {open_suite(vqa.path).digest}
    vqa.annotations[0]["answers"][0]["answer"] = "no"
    vqa.save()
    digests.add(open_suite(vqa.path).digest)
    Image.new("RGB", (9, 9)).save(vqa.photo(3))
    assert len(digests | {open_suite(vqa.path).digest}) == 3


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda v: v.annotations.pop(0), r"1 question id\(s\) without an annotation \(such as 1\)"),
        (lambda v: v.questions.pop(1), r"1 question id\(s\) without a question \(such as 2\)"),
        (lambda v: v.questions.append(v.questions[2]), r"more than once \(such as 3\)"),
        (lambda v: v.questions[3].update(image_id=9), r"on another image \(such as 4\)"),
        (lambda v: v.questions[4].pop("question"), "entry 5 of questions has no 'question'"),
        (lambda v: v.annotations[0].update(answers=[]), "entry 1 of annotations .*no list"),
        (lambda v: v.questions[0].update(question=None), "None is not text"),
    ],
)
def test_files_that_disagree_are_refused_with_examples(vqa, spoil, says):
    spoil(vqa)
    vqa.save()
    with pytest.raises(InputError, match=rf"\.json.*{says}"):
        open_suite(vqa.path)


@pytest.mark.parametrize(
    ("text", "says"), [("", "not valid JSON"), ("[]", "no list of annotations")]
)
def test_a_file_that_is_not_annotations_is_named(vqa, text, says):
    vqa.annotations_file.write_text(text)
    with pytest.raises(InputError, match=f"annotations.json: .*{says}"):
        open_suite(vqa.path)


def test_unreadable_photos_are_all_named_and_skipping_is_opt_in(toy, vqa):
    vqa.photo(1).write_bytes(b"")
    vqa.photo(2).write_bytes(vqa.photo(2).read_bytes()[:700])
    vqa.photo(3).unlink()
    refused = toy("--suite vqa-v2 --limit 99 --data", vqa.path)
    assert refused.code == 2
    assert all(vqa.photo(image).name in refused.error for image in (1, 2, 3))
    skipping = toy("--suite vqa-v2 --limit 99 --set suite.skip_unreadable=true --data", vqa.path)
    assert skipping.results[0]["n"] == 14
    assert "Skipped 6 question(s) on 3 unreadable photo(s)" in skipping.err
    assert open_suite(vqa.path).digest != open_suite(vqa.path, skip_unreadable=True).digest


def test_the_split_is_val2014_or_else_the_one_present(tmp_path):
    VqaFolder(tmp_path, "train2014")
    assert open_suite(tmp_path).split == "train2014"
    with pytest.raises(InputError, match=r"has no split minival\. Give --split train2014"):
        open_suite(tmp_path, "minival")
    VqaFolder(tmp_path, "val2014")
    assert open_suite(tmp_path).split == "val2014"
    assert open_suite(tmp_path, "train2014").split == "train2014"


def test_real_files(real_photos):
    suite = open_suite(real_photos / "test")
    [sample] = [sample for sample in suite.samples(None) if sample.id == "77001"]
    assert sample.question == "Is he alone or does he have people with him?"
    assert (len(sample.answers), sample.answers[4]) == (10, "not alone")
    assert suite.image(sample.image_id).size == (224, 224)
    assert " of 904" in suite.notes[0]


@pytest.mark.parametrize("asked", [None, "test-dev2015", "test2015"])
def test_the_test_splits_are_said_to_have_no_annotations(tmp_path, asked):
    folder = VqaFolder(tmp_path, "test-dev2015")
    folder.annotations_file.unlink()
    with pytest.raises(InputError, match=r"VQA publishes no annotations for test.*val2014"):
        open_suite(tmp_path, asked)
