"""COCO's and Visual Genome's boxes."""

import json

import numpy as np
import pytest
from PIL import Image

from fixtures.datasets import SHARED
from isqa_bench import InputError
from isqa_bench.kit import load_image
from isqa_bench_plugins.isqa.datasets.formats.coco import read_coco
from isqa_bench_plugins.isqa.datasets.formats.genome import read_genome
from isqa_bench_plugins.isqa.receivers.mcan.glove import read_glove


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_turn_with_their_photo(vqa, orientation):
    photo, exif = Image.new("L", (40, 30), "white"), Image.Exif()
    photo.paste(0, (4, 3, 20, 12))
    exif[0x0112] = orientation
    photo.save(vqa.photo(1), "PNG", exif=exif)
    rows, columns = np.nonzero(np.asarray(load_image(vqa.photo(1), 120))[..., 0] < 128)
    dark = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1

    def box():
        vqa.save()
        return read_coco(vqa.path, vqa.split)[0][0].on_canvas(120)[0].box

    vqa.instances["annotations"][0]["bbox"] = [4, 3, 16, 9]
    assert box() == pytest.approx(dark, abs=1)
    if orientation > 4:  # a tool that annotates the upright photo says so by its size
        left, top, right, bottom = np.array(dark) / [4, 3, 4, 3]
        vqa.instances["images"][0].update(width=30, height=40)
        vqa.instances["annotations"][0]["bbox"] = [left, top, right - left, bottom - top]
        assert box() == pytest.approx(dark, abs=1)


def test_bad_boxes_are_clipped_or_dropped_and_counted(vqa):
    boxes = [[-10, 15, 30, 99], [50, 0, 5, 5], [5, 5, 0, 5], [5, 5, -3, 5], [5, 5, 5, 0]]
    for entry, box in zip(vqa.instances["annotations"], boxes, strict=False):
        entry["bbox"] = box
    vqa.instances["annotations"][5]["iscrowd"] = 1
    vqa.save("utf-8-sig")
    (vqa.path / "annotations").mkdir()
    vqa.instances_file.rename(vqa.path / "annotations" / vqa.instances_file.name)
    photos, [note, crowds] = read_coco(vqa.path, vqa.split)
    assert [len(photo.things) for photo in photos] == [1, 0, 0, 0, 0, 0, 1, 1, 1, 1]
    assert photos[0].things[0].box == (0, 0.5, 0.5, 1)
    assert "1 boxes are clipped to their photo, and 4 are dropped" in note and "1 annot" in crowds
    assert all(photo.crowds for photo in photos[1:6])  # so that none is said to lack its object


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda v: v.instances.pop("images"), "images: Field required"),
        (
            lambda v: v.instances["annotations"][0].update(category_id=3),
            r"annotations\[0\].category_id is 3",
        ),
        (
            lambda v: v.instances["annotations"][0].update(bbox=[1, 2]),
            r"annotations\[0\].bbox: List should",
        ),
        (
            lambda v: v.instances["images"][0].update(width=0),
            r"images\[0\].width: .* greater than 0",
        ),
        (
            lambda v: v.instances["annotations"][1].update(bbox=[float("nan"), 0, 5, 5]),
            r"\[1\].bbox: .* finite",
        ),
    ],
)
def test_a_malformed_file_is_named(vqa, spoil, says):
    spoil(vqa)
    vqa.save()
    with pytest.raises(InputError, match=rf"instances_val2014\.json: .*{says}"):
        read_coco(vqa.path, vqa.split)


def test_real_coco(real_photos):
    photos, _ = read_coco(real_photos / "test", "train2014")
    assert (len(photos), sum(len(photo.things) for photo in photos)) == (603, 4343)
    assert all(photo.file.is_file() for photo in photos)


def test_real_visual_genome_in_both_of_its_releases(genome):
    first = read_genome(genome, attributes=True)[0][0]
    assert (first.things[0].kind, first.things[0].attributes) == ("clock", ("green", "tall"))
    assert first.things[0].box == pytest.approx((421 / 800, 91 / 600, 500 / 800, 430 / 600))
    assert first.file.parent.name == "VG_100K_2"

    later = json.loads((SHARED / "visual-genome/images-1-15/objects.json").read_bytes())
    (genome / "objects.json").write_text(json.dumps(later[:5]))
    things = read_genome(genome, attributes=True)[0][0].things
    # One of its attributes is filed under an object that was merged into it.
    assert (things[1].kind, things[1].attributes) == ("sidewalk", ("brick", "sidewalk"))


@pytest.mark.parametrize(
    "text",
    [
        "cat 1 2 3\n. . . 7 7 7\ncat name@home 8 8 8\ndog 4 5 6\n",
        "\N{BYTE ORDER MARK}cat 1 2 3\r\ndog 4 5 6 \r\n\r\n",
    ],
)
def test_glove_gives_the_wanted_words(tmp_path, text):
    (file := tmp_path / "glove.txt").write_bytes(text.encode())
    vectors = read_glove(file, ["cat", "dog", "yak"])
    assert {word: vector.tolist() for word, vector in vectors.items()} == {
        "cat": [1, 2, 3],
        "dog": [4, 5, 6],
    }


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04\xff\xfe", b"cat 1 2 3\ndog 4 5", b"dog a b"])
def test_a_file_that_is_not_glove_is_named(tmp_path, content):
    (file := tmp_path / "glove.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"glove\.txt: not GloVe's text file"):
        read_glove(file, ["cat", "dog"])
