"""COCO-format files as labelling tools export them: true answers, or the cause of the refusal."""

import json
import shutil

import pytest
from PIL import Image

import isqa_bench
from isqa_bench import DATASETS, InputError, Source
from isqa_bench_plugins.isqa.datasets.nouns import noun

STORED_AS = {3: Image.Transpose.ROTATE_180, 6: Image.Transpose.ROTATE_90}


def asked(coco, data=None, **params):
    coco.save()
    suite = DATASETS.build(
        {"type": "coco-objects", **params}, source=Source(data=data or coco.path)
    )
    return [
        (sample.image_id, sample.question, sample.answers, sample.relevant)
        for sample in suite.samples(None)
    ]


def store_as_a_phone_does(coco, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    for file in coco.photos.iterdir():
        Image.open(file).transpose(STORED_AS[orientation]).save(file, exif=exif)


def swap_sizes(coco):
    for image in coco.content["images"]:
        image["width"], image["height"] = image["height"], image["width"]


def boxes(coco):
    return coco.content["annotations"]


@pytest.mark.parametrize("case", ["upside down", "square", "stored size", "size swapped"])
def test_boxes_that_can_be_read_in_two_ways_need_their_frame(coco, case):
    if case == "square":
        for file in coco.photos.iterdir():
            Image.open(file).crop((0, 0, 100, 100)).save(file)
        for image in coco.content["images"]:
            image["height"] = 100
    true = asked(coco)
    if case != "size swapped":
        store_as_a_phone_does(coco, 3 if case == "upside down" else 6)
    if case in ("stored size", "size swapped"):
        swap_sizes(coco)
    with pytest.raises(InputError, match=r"the image 0, 0.png, .*suite.box_frame=upright"):
        asked(coco)
    assert asked(coco, box_frame="upright") == true


def test_the_size_of_the_upright_photo_says_that_the_boxes_are_upright(coco):
    true = asked(coco)
    store_as_a_phone_does(coco, 6)
    assert asked(coco) == true


def test_a_rotated_box_is_where_it_was_turned_to(coco):
    true = asked(coco)
    for annotation in boxes(coco):
        x, y, w, h = annotation["bbox"]
        annotation.update(
            bbox=[x + (w - h) / 2, y + (h - w) / 2, h, w], attributes={"rotation": 90}
        )
    assert [question[:3] for question in asked(coco)] == [question[:3] for question in true]


@pytest.mark.parametrize("other", ["Hot Dog", "hot_dog", "hot-dogs"])
def test_two_spellings_of_a_class_are_one_class(coco, other):
    def counts():
        found = asked(coco, kinds="count")
        return {(question[0], question[2]) for question in found if "hot" in question[1].lower()}

    coco.content["categories"].append({"id": 9, "name": other})
    for annotation in [annotation for annotation in boxes(coco) if annotation["category_id"] == 5][
        ::2
    ]:
        annotation["category_id"] = 9
    assert counts()
    for image, (answer,) in counts():
        own = [
            annotation
            for annotation in boxes(coco)
            if str(annotation["image_id"]) == image and annotation["category_id"] in (5, 9)
        ]
        assert int(answer) == len(own)


@pytest.mark.parametrize(
    ("name", "forms"),
    [
        ("cars", ("car", "a car", "cars")),
        ("people", ("person", "a person", "people")),
        ("cameras", ("camera", "a camera", "cameras")),
        ("bus", ("bus", "a bus", "buses")),
        ("sheep", ("sheep", "a sheep", "sheep")),
        ("wine_glass", ("wine glass", "a wine glass", "wine glasses")),
        ("Butterfly", ("Butterfly", "a Butterfly", "Butterflies")),
        ("RBC", ("RBC", "an RBC", "RBCs")),
        (
            "safety goggles",
            ("pair of safety goggles", "a pair of safety goggles", "pairs of safety goggles"),
        ),
        ("狗", ("狗", "a 狗", "狗")),
        ("0", ("0", "a 0", "0")),
    ],
)
def test_a_class_is_named_in_correct_english_or_as_it_is(name, forms):
    assert noun(name) == forms


def test_numbers_that_are_written_as_text_are_read(coco):
    true = asked(coco)
    for image in coco.content["images"]:
        image["width"] = str(image["width"])
    for annotation in boxes(coco):
        annotation["iscrowd"] = str(annotation["iscrowd"])
    assert asked(coco) == true


def each_box(change):
    return lambda content: [
        annotation.update(change(*annotation["bbox"])) for annotation in content["annotations"]
    ]


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda e: e["annotations"][3].update(bbox=[40, 40, -9, 9]), r"annotations\[3\].*negative"),
        (lambda e: e["annotations"][3].update(bbox=[]), r"annotations\[3\].bbox"),
        (lambda e: e["annotations"][3].pop("bbox"), r"annotations\[3\].bbox: Field required"),
        (lambda e: e["annotations"][3].update(category_id=None), r"annotations\[3\].category_id"),
        (lambda e: e["images"][2].update(width=None), r"images\[2\].width"),
        (lambda e: e["categories"][1].update(name=None), r"categories\[1\].name is None"),
        (lambda e: e["categories"][1].update(name="_"), r"categories\[1\].name is '_'"),
        (lambda e: e["images"][1].update(file_name="0.png"), "the images 0 and 1 are one photo"),
        (each_box(lambda *_: {"iscrowd": 1}), "every annotation has iscrowd 1"),
        (
            each_box(lambda *box: {"bbox": [edge / 100 for edge in box]}),
            "every bbox is from 0 to 1",
        ),
        (each_box(lambda x, y, w, h: {"bbox": [x, y, x + w, y + h]}), "read as two corners"),
        (
            each_box(lambda x, y, w, h: {"bbox": [x + w / 2, y + h / 2, w, h]}),
            "a centre and a size",
        ),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_entry_and_cause(coco, spoil, says):
    spoil(coco.content)
    with pytest.raises(InputError, match=f"instances_val2017.json: .*{says}"):
        asked(coco)


def test_a_photo_that_is_saved_twice_with_the_same_boxes_counts_once(coco):
    true = asked(coco)
    shutil.copy(coco.photos / "0.png", coco.photos / "copy.png")
    coco.content["images"].append({**coco.content["images"][0], "id": 99, "file_name": "copy.png"})
    boxes(coco).extend(
        [
            {**annotation, "image_id": 99}
            for annotation in boxes(coco)
            if annotation["image_id"] == 0
        ]
    )
    assert asked(coco) == true


@pytest.mark.parametrize(
    ("file", "photos", "prefix", "data"),
    [
        ("result.json", "images", "..\\..\\upload\\4\\", "."),
        ("annotations/val.json", "val", "", "annotations/val.json"),
        ("annotations/val.json", "val", "", "."),
    ],
)
def test_photos_are_found_where_the_export_put_them(coco, tmp_path, file, photos, prefix, data):
    true, lab = asked(coco), tmp_path / "lab"
    shutil.copytree(coco.photos, lab / photos)
    for image in coco.content["images"]:
        image["file_name"] = prefix + image["file_name"]
    (lab / file).parent.mkdir(exist_ok=True)
    (lab / file).write_text(json.dumps(coco.content))
    assert asked(coco, lab / data) == true


def test_an_unlabelled_photo_is_no_evidence_of_absence_but_in_cocos_own_files(coco):
    def photos(**params):
        return {int(question[0]) for question in asked(coco, **params)}

    coco.content["annotations"] = [
        annotation for annotation in boxes(coco) if annotation["image_id"] < 40
    ]
    assert max(photos()) < 40 <= max(photos(unlabelled="empty"))
    coco.content["info"] = {"url": "http://cocodataset.org"}
    assert max(photos()) >= 40


def test_a_run_that_recorded_neither_setting_opens_with_its_photos(toy, coco):
    coco.content["annotations"] = [
        annotation for annotation in boxes(coco) if annotation["image_id"] < 40
    ]
    store_as_a_phone_does(coco, 3), coco.save()
    settings = "--set suite.unlabelled=empty suite.box_frame=stored"
    [row] = toy(f"--suite coco-objects --data {coco.path} {settings}").results
    with open(manifest := f"{row['run']}/run.json") as file:
        recorded = json.load(file)
    recorded["suite"]["params"] = {"skip_unreadable": False, "kinds": None}
    with open(manifest, "w") as file:
        json.dump(recorded, file)
    assert isqa_bench.load_run(row["run"]).episodes[0].image().size == (224, 224)


def test_boxes_in_percent_are_refused(coco):
    for image in coco.content["images"]:
        image.update(width=640, height=480)
    boxes(coco)[:] = [{**boxes(coco)[0], "bbox": [n, 50, 20, 30]} for n in range(20)]
    with pytest.raises(InputError, match="every bbox is from 0 to 100"):
        asked(coco)


def test_an_export_with_no_photos_or_still_zipped_says_what_to_do(coco, write):
    with pytest.raises(InputError, match=r"export\.zip is an archive\. Unzip it"):
        asked(coco, write("export.zip", "PK"))
    with pytest.raises(InputError, match="Export the labels in COCO's format"):
        asked(coco, write("tasks.json", "[]"))
    for photo in coco.photos.iterdir():
        photo.unlink()
    with pytest.raises(InputError, match=r"none of its \d+ photos was found, such as 0\.png\. Put"):
        asked(coco, skip_unreadable=True)
