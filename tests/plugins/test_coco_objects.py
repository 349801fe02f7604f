import json
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from PIL import Image

from fixtures.boxes import CLASSES, CocoFolder
from helpers import episodes, skip_if_unavailable
from isqa_bench import DATASETS, InputError, Source
from isqa_bench.kit import pretrained
from isqa_bench_plugins.common.models import DINOV2, DINOV2_FILES
from isqa_bench_plugins.isqa.datasets.nouns import noun

KINDS = {"presence", "count", "position", "size", "relation"}
SHARES = {"a twentieth": 0.05, "a tenth": 0.1, "a quarter": 0.25, "half": 0.5}


def opened(data, split=None, seed=0, **params):
    source = Source(data=data, split=split, seed=seed)
    return DATASETS.build({"type": "coco-objects", **params}, source=source)


def answer_from_boxes(question, annotations):
    """From the file alone. It fails on a question that rests on a crowd or a tiny object."""

    def of(name):
        return [
            annotation
            for annotation in annotations
            if name in noun(CLASSES[annotation["category_id"]])
        ]

    def the(name):
        [only] = of(name)
        x, y, width, height = only["bbox"]
        assert not only["iscrowd"] and width * height >= 80
        return x / 100, y / 80, (x + width) / 100, (y + height) / 80

    def middle(name, axis):
        return sum(the(name)[axis::2]) / 2

    def said(margin, least):
        assert abs(margin) >= least - 1e-9, "a close call"
        return "yes" if margin > 0 else "no"

    if found := re.fullmatch(r"Is there (.+)\?", question):
        clear = [box for box in of(found[1]) if not box["iscrowd"] and box["bbox"][2] > 5]
        assert clear or not of(found[1])
        return "yes" if clear else "no"
    if found := re.fullmatch(r"How many (.+) are there\?", question):
        assert all(box["bbox"][2] > 5 and not box["iscrowd"] for box in of(found[1]))
        return str(len(of(found[1])))
    if found := re.fullmatch(r"Is the (.+) (?:on|at) the (\w+) or \w+ the (\w+)\?", question):
        return found[2 + (said(middle(found[1], found[2] == "top") - 0.5, 0.08) == "yes")]
    if found := re.fullmatch(r"Does the (.+) span over (.+) of the picture\?", question):
        left, top, right, bottom = the(found[1])
        ratio = (right - left) * (bottom - top) / SHARES[found[2]]
        return said(ratio - 1 / ratio, 1.4 - 1 / 1.4)
    found = re.fullmatch(r"Is the (.+?) (to the \w+ of|above|below|close to) the (.+)\?", question)
    one, relation, other = found.groups()
    if relation == "close to":
        gap = max(
            max(the(a)[n] - the(b)[n + 2] for n in (0, 1)) for a, b in [(one, other), (other, one)]
        )
        return "yes" if gap <= 1e-9 else said(-gap, 0.1)
    axis, sign = " " not in relation, -1 if relation in ("to the left of", "above") else 1
    return said(sign * (middle(one, axis) - middle(other, axis)), 0.1)


def test_every_answer_follows_from_the_boxes_and_is_no_close_call(coco):
    samples = opened(coco.path).samples(None)
    assert {sample.answer_type for sample in samples} == KINDS
    for sample in samples:
        own = [
            annotation
            for annotation in coco.content["annotations"]
            if str(annotation["image_id"]) == sample.image_id
        ]
        assert sample.answers == (answer_from_boxes(sample.question, own),), sample
        absent = sample.answers == ("0",) or (sample.answer_type, *sample.answers) == (
            "presence",
            "no",
        )
        assert bool(sample.relevant) != absent
        scaled = [
            [2.24 * x, 2.8 * y, 2.24 * (x + w), 2.8 * (y + h)]
            for x, y, w, h in (box["bbox"] for box in own)
        ]
        assert all(
            any(box == pytest.approx(expected, abs=0.51) for expected in scaled)
            for box in map(list, sample.relevant)
        )


def assert_balanced(samples):
    answers = defaultdict(Counter)
    for sample in samples:
        answers[sample.question][sample.answers] += 1
    assert all(len(counts) > 1 and len({*counts.values()}) == 1 for counts in answers.values())
    kinds = Counter(sample.answer_type for sample in samples)
    assert kinds.keys() == KINDS and min(kinds.values()) >= len(samples) / 6


def test_each_question_has_each_of_its_answers_equally_often(coco):
    assert_balanced(opened(coco.path).samples(None))


@pytest.mark.slow
def test_the_real_photos_give_two_thousand_balanced_questions(real_photos):
    suite = opened(real_photos / "test")
    assert_balanced(suite.samples(None))
    for limit in (200, 2000):
        kinds = Counter(sample.answer_type for sample in suite.samples(limit))
        assert kinds.total() == limit and min(kinds.values()) >= limit / 6


def test_the_seed_orders_the_questions_and_the_files_order_changes_nothing(coco):
    usual, other = opened(coco.path), opened(coco.path, seed=1)
    assert usual.samples(None) != other.samples(None) and usual.digest == other.digest
    assert usual.samples(9) == usual.samples(None)[:9]
    for entries in coco.content.values():
        entries.reverse()
    coco.save()
    assert opened(coco.path).samples(None) == usual.samples(None)
    for annotation in coco.content["annotations"]:
        annotation["bbox"][2] += 0.5
    coco.save()
    assert opened(coco.path).digest != usual.digest


@pytest.mark.parametrize(
    ("file", "photos", "prefix", "data"),
    [
        ("mine.json", ".", "", "mine.json"),
        ("train/_annotations.coco.json", "train", "", "."),
        ("annotations/instances_default.json", "images", "", "."),
        ("annotations/instances_default.json", "images/default", "", "annotations"),
        ("labels.json", "data", "", "."),
        ("result.json", "images", "images\\", "."),
    ],
)
def test_it_reads_the_layouts_of_labelling_tools(coco, tmp_path, file, photos, prefix, data):
    lab, digest = tmp_path / "lab", opened(coco.path).digest
    shutil.copytree(coco.photos, lab / photos)
    for image in coco.content["images"]:
        image["file_name"] = prefix + image["file_name"]
    (lab / file).parent.mkdir(exist_ok=True)
    (lab / file).write_text(json.dumps(coco.content), encoding="utf-8-sig")
    assert opened(lab / data).digest == digest


def test_boxes_turn_with_their_photo(coco):
    def answers():
        asked = opened(coco.path, kinds="position", box_frame="stored").samples(None)
        return {
            (sample.image_id, sample.question): sample.answers[0]
            for sample in asked
            if "left" in sample.question
        }

    before, mirror = answers(), Image.Exif()
    mirror[0x0112] = 2
    for file in coco.photos.iterdir():
        Image.open(file).copy().save(file, exif=mirror)
    after = answers()
    shared = before.keys() & after.keys()
    assert len(shared) > 10 and all(before[name] != after[name] for name in shared)


def test_missing_and_unreadable_photos_are_named_and_cost_only_their_own_questions(coco):
    samples = opened(coco.path).samples(None)
    broken, *gone = [*dict.fromkeys(sample.image_id for sample in samples)][:3]
    (coco.photos / f"{broken}.png").write_text("text")
    with pytest.raises(InputError, match=f"{broken}.png: not an image"):
        opened(coco.path).samples(None)
    for id in gone:
        (coco.photos / f"{id}.png").unlink()
    with pytest.raises(
        InputError, match=rf"2 photo.*{gone[0]}.png: instances_val2017.json lists it"
    ):
        opened(coco.path)
    kept = opened(coco.path, skip_unreadable=True).samples(None)
    assert kept == [sample for sample in samples if sample.image_id not in (broken, *gone)]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda e: e.pop("categories"), "categories: Field required"),
        (lambda e: e["images"].append(e["images"][0]), "two images have the same id"),
        (lambda e: e["annotations"][0].update(image_id="0"), "no image has that id"),
        (lambda e: e["annotations"][0].update(bbox=[1, 2]), r"annotations\[0\].bbox: List should"),
        (lambda e: e["annotations"].clear(), "allow no balanced question"),
    ],
)
def test_a_wrong_file_is_named(coco, change, says):
    change(coco.content)
    coco.save()
    with pytest.raises(InputError, match=f"instances_val2017.json: .*{says}"):
        opened(coco.path)


def test_a_split_is_chosen_or_asked_for(coco, tmp_path):
    CocoFolder(coco.path, "train2017", count=60)
    assert (opened(coco.path).split, opened(coco.path, "train2017").split) == (
        "val2017",
        "train2017",
    )
    with pytest.raises(InputError, match=r"no split dev. Give --split train2017 or val2017"):
        opened(coco.path, "dev")
    with pytest.raises(InputError, match=r"holds no instances_SPLIT.json.*cocodataset.org"):
        opened(coco.photos)


def test_it_says_which_kinds_and_classes_it_cannot_serve(coco):
    coco.content["annotations"] = [
        annotation for annotation in coco.content["annotations"] if annotation["category_id"] == 1
    ]
    coco.content["categories"][0]["name"] = "cell_nucleus"
    coco.save()
    suite = opened(coco.path)
    assert "How many cell nuclei are there?" in {sample.question for sample in suite.samples(None)}
    assert "no balanced question on" in suite.notes[-2] and "relation" in suite.notes[-2]
    assert "'cell_nucleus', are not COCO's" in suite.notes[-1]


def test_the_oracle_gets_the_true_boxes(toy, coco):
    [row] = toy(f"--suite coco-objects --data {coco.path} --feedback oracle --limit 20").results
    for episode in episodes(row):
        assert {box[:4] for box in episode.turns[0].boxes} == {*episode.sample.relevant}
    assert row["metrics"]["accuracy"]["by"].keys() == KINDS


def test_two_files_that_may_be_meant_are_named(coco):
    for name in ("labels.json", "result.json"):
        shutil.copy(coco.file, coco.photos / name)
    with pytest.raises(InputError, match=r"labels.json or .*result.json may be meant"):
        opened(coco.photos)


@pytest.mark.slow
def test_a_team_trains_on_the_training_split_and_not_on_what_runs_play(cli, coco):
    CocoFolder(coco.path, "train2017", count=60)
    sizes = {
        split: len(opened(coco.path, split).samples(None)) for split in ("train2017", "val2017")
    }
    few = "--set steps=1 batch_size=1 dev_scenes=1"
    with skip_if_unavailable():
        pretrained(DINOV2, DINOV2_FILES, "backbone")
    assert cli(f"train feedback --data {coco.path} --name asker {few}").code == 0
    count = int(re.search(r"(\d+) questions of", Path("models/asker.md").read_text())[1])
    assert sizes["train2017"] - 20 < count < sizes["train2017"] < sizes["val2017"] - 20


def test_a_faulty_training_split_is_named_and_not_replaced_by_the_scored_one(cli, coco):
    (CocoFolder(coco.path, "train2017", count=60).photos / "3.png").unlink()
    error = cli(f"train feedback --data {coco.path} --set steps=1").error
    assert "3.png: instances_train2017.json lists it" in error
