"""Photos and questions as Parquet, on disk and on a mock hub."""

import base64
import hashlib
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet

from helpers import transcripts
from isqa_bench import DATASETS, InputError, Source

SHARD = "data/validation-00000-of-00002.parquet"
HUB = "hf://datasets/lab/models"


def save(path, rows, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.Table.from_pylist(rows), path, **options)
    return Path(path)


def opened(name, data, split=None, **params):
    return DATASETS.build({"type": name, **params}, source=Source(data=Path(data), split=split))


def png(shade):
    Image.new("RGB", (8, 8), (shade, 0, 0)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


@pytest.fixture
def rows(vqa):
    """The folder's questions, in the columns of the hub's copy."""
    return [
        {
            **question,
            "answers": annotation["answers"],
            "answer_type": annotation["answer_type"],
            "question_type": "unread",
            "image": {"bytes": vqa.photo(question["image_id"]).read_bytes(), "path": "a.jpg"},
        }
        for question, annotation in zip(vqa.questions, vqa.annotations, strict=True)
    ]


@pytest.fixture
def shards(tmp_path, rows):
    save(tmp_path / "models" / SHARD, rows[:17], row_group_size=5)
    save(tmp_path / "models" / SHARD.replace("00000", "00001"), rows[17:])
    unanswered = [{**row, "answers": None} for row in rows]
    save(tmp_path / "models/data/test-00000-of-00001.parquet", unanswered)
    return tmp_path / "models"


def test_the_shards_are_the_same_data_as_the_official_folder(vqa, shards):
    official, packed = opened("vqa-v2", vqa.path), opened("vqa-v2", shards)
    assert (packed.split, packed.digest) == ("validation", official.digest)
    assert packed.samples(None) == official.samples(None)
    for id in map(str, range(1, 11)):
        assert packed.image(id).tobytes() == official.image(id).tobytes()
    assert len(opened("vqa-v2", shards / SHARD).samples(None)) == 17


def test_only_the_photos_that_are_played_are_copied_and_none_is_left(shards, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    suite = opened("vqa-v2", shards)
    played = {sample.image_id for sample in suite.samples(3)}
    assert len([*scratch.glob("*/*")]) == len(played) <= 3
    del suite
    assert not [*scratch.iterdir()]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda rows: [row.pop("image_id") for row in rows], "has no column image_id. It has"),
        (lambda rows: rows[2].update(answers=[]), "row 3: it has no answers"),
        (lambda rows: rows[2].update(question=None), "row 3: it has no question"),
        (lambda rows: rows.append(rows[0]), "row 31: question 1 is given more than once"),
        (lambda rows: rows[10].update(image=rows[1]["image"]), "row 11: image 1 is another photo"),
    ],
)
def test_a_shard_that_is_wrong_is_named_with_its_row(tmp_path, rows, change, says):
    change(rows)
    with pytest.raises(InputError, match=f"bad.parquet.*{says}"):
        opened("vqa-v2", save(tmp_path / "bad.parquet", rows))


def test_a_file_cut_short_and_a_split_with_no_answers_are_refused(shards):
    with pytest.raises(InputError, match="VQA publishes none for its test splits"):
        opened("vqa-v2", shards, "test")
    with pytest.raises(InputError, match=r"has no split dev. Give --split test or validation"):
        opened("vqa-v2", shards, "dev")
    (shards / SHARD).write_bytes((shards / SHARD).read_bytes()[:-100])
    with pytest.raises(InputError, match=r"00002.parquet: not a whole Parquet file"):
        opened("vqa-v2", shards)


@pytest.mark.parametrize("cell", [lambda e: e, lambda e: {"bytes": e, "path": None}])
def test_a_table_of_your_own_holds_its_photos(tmp_path, cell):
    frame = pd.DataFrame(
        {
            "Image": [cell(png(shade)) for shade in (10, 10, 200)],
            "Question": ["How many?", "What colour is it?", "How many?"],
            "answer": [2.0, 3.0, 4.5],
            "answer2": [np.nan, 7, np.nan],
            "embedding": [np.zeros(3)] * 3,
        }
    )
    frame.to_parquet(file := tmp_path / "table.pq")
    suite = opened("custom", file)
    found = {
        (suite.image(sample.image_id).getpixel((0, 0))[0], sample.answers)
        for sample in suite.samples(None)
    }
    assert found == {(10, ("2.0",)), (10, ("3.0", "7.0")), (200, ("4.5",))}
    assert len({sample.unit for sample in suite.samples(None)}) == 2
    frame[::-1].to_parquet(file)
    assert opened("custom", file).digest == suite.digest


def test_a_table_of_paths_is_the_same_data_as_its_csv(tmp_path, write):
    (tmp_path / "a.png").write_bytes(png(9))
    table = write("table.csv", "image,question,answer\na.png,What?,x|y\n")
    for image in ("a.png", {"bytes": None, "path": "a.png"}):
        row = {"image": image, "question": "What?", "answers": ["x", "y"]}
        packed = opened("custom", save(tmp_path / "table.parquet", [row]))
        assert packed.digest == opened("custom", table).digest


@pytest.mark.parametrize("bad", [b"no picture", None])
@pytest.mark.parametrize("place", [0, 1])
def test_a_photo_that_does_not_decode_is_named_before_play(tmp_path, bad, place):
    images = [png(1)]
    images.insert(place, bad)
    rows = [{"image": image, "question": "What?", "answer": "x"} for image in images]
    file = save(tmp_path / "table.parquet", rows)
    with pytest.raises(
        InputError, match=rf"table.parquet, row {place + 1}: (not an|it has no) image"
    ):
        opened("custom", file).samples(None)
    assert len(opened("custom", file, skip_unreadable=True).samples(None)) == 1


def test_colour_questions_can_be_dropped_and_the_notice_counts_those_played(tmp_path):
    questions = [f"Is it {word} {n}?" for word in ("red", "big") for n in range(10)]
    rows = [{"image": png(1), "question": text, "answer": "no"} for text in questions]
    file = save(tmp_path / "table.parquet", rows)
    suite = opened("custom", file)
    colours = sum("red" in sample.question for sample in suite.samples(7))
    assert 0 < colours < 7 and suite.notes[-1].startswith(f"{colours} of the 7 question(s) played")
    suite = opened("custom", file, colour_questions=False)
    assert {sample.question for sample in suite.samples(None)} == {*questions[10:]}
    assert suite.notes == ["Dropped 10 colour questions of 20, leaving 10."]


def test_one_command_plays_a_shard_from_the_hub_and_then_needs_no_hub(toy, cli, shards, hub):
    [row] = toy(f"--suite vqa-v2 --data {HUB}/{SHARD}").results
    hub.requests.clear()
    [local] = toy(f"--suite vqa-v2 --data {shards / SHARD} --out local").results
    assert transcripts(row) == transcripts(local) and row["split"] == "validation"
    manifest = json.loads(Path(row["run"], "run.json").read_bytes())
    assert manifest["invocations"][-1]["data"] == f"{HUB}/{SHARD}"
    assert cli(f"score {row['run']} --metric box-area").code == 0 and not hub.requests


def test_of_a_folder_on_the_hub_only_the_split_is_fetched(toy, cli, shards, hub, tmp_path):
    options = f"--suite vqa-v2 --data {HUB}/data --split validation"
    assert cli(f"fetch --receiver parity --plugin toys.py --metric cost {options}").code == 0
    fetched = {file.name for file in tmp_path.glob("**/snapshots/**/*.parquet")}
    assert len(fetched) == 2 and all(name.startswith("validation") for name in fetched)
    assert toy(f"{options} --limit 100").results[0]["n"] == 20


@pytest.mark.parametrize("path", [SHARD, "data"])
def test_with_no_network_it_says_at_once_what_to_fetch(toy, shards, hub, path):
    hub.__exit__()
    error = toy(f"--suite vqa-v2 --data {HUB}/{path}").error
    assert f"cannot download {HUB}/{path}" in error
    assert f"fetch {path} of https://huggingface.co/datasets/lab/models" in error
    hub.__enter__()


def test_a_wrong_name_on_the_hub_is_named(toy, shards, hub):
    assert "write it as hf://datasets/OWNER" in toy("--suite custom --data hf://lab/x").error
    assert "status 404" in toy(f"--suite custom --data {HUB}/none.parquet").error
    assert "has no folder none" in toy(f"--suite custom --data {HUB}/none").error


PEAK = """
import pathlib, sys
from isqa_bench import DATASETS, Source
suite = DATASETS.build({"type": "custom"}, source=Source(data=pathlib.Path(sys.argv[1])))
assert suite.digest and len(suite.samples(20)) == 20
status = pathlib.Path("/proc/self/status").read_text()
print(status.partition("VmHWM:")[2].split()[0])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_memory_does_not_grow_with_the_file(tmp_path):
    """Even in one row group. Its pages, of which one is held at a time, are of 32 photos."""

    def peak(count):
        filler = np.random.default_rng(0).bytes(200_000)
        photos = (png(1) + hashlib.sha256(bytes(n)).digest() + filler for n in range(count))
        rows = [{"image": {"bytes": photo}, "question": "What?", "answer": "x"} for photo in photos]
        file = save(tmp_path / "t.parquet", rows, compression="none", write_batch_size=32)
        kilobytes = subprocess.check_output([sys.executable, "-c", PEAK, file])
        return file.stat().st_size / 1e6, int(kilobytes) / 1e3

    (small, before), (large, after) = peak(200), peak(1600)
    assert large - small > 250 and after - before < 30


def question(shade, answer="x", **more):
    return {"image": {"bytes": png(shade)}, "question": "What?", "answer": answer, **more}


def truths(data, split=None):
    return sorted(sample.answers for sample in opened("custom", data, split).samples(None))


@pytest.mark.parametrize("listed", [False, True])
def test_a_class_label_is_its_name_and_a_float32_its_own_digits(tmp_path, listed):
    def cell(value):
        return [value] if listed else value

    label = {"_type": "ClassLabel", "names": ["cat", "dog"]}
    features = {"answer": {"_type": "List", "feature": label} if listed else label}
    table = pa.Table.from_pylist([question(1, cell(0)), question(2, cell(1))])
    described = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(table.replace_schema_metadata(described), file := tmp_path / "t.parquet")
    assert truths(file) == [("cat",), ("dog",)]
    floats = pa.array([cell(0.1), cell(2.5)], pa.list_(pa.float32()) if listed else pa.float32())
    parquet.write_table(table.set_column(2, "answer", floats), file)
    assert truths(file) == [("0.1",), ("2.5",)]


@pytest.mark.parametrize("name", ["test/{}-00000-of-00001", "pets_{}", "default/{}/0000"])
def test_splits_are_never_merged(tmp_path, name):
    for shade, split in enumerate(("train", "test")):
        save(tmp_path / "data" / f"{name.format(split)}.parquet", [question(shade, split)])
    assert truths(tmp_path / "data", "test") == [("test",)]
    with pytest.raises(InputError, match="Give --split test or train"):
        truths(tmp_path / "data")


def test_a_missing_shard_is_named_and_a_pattern_plays_the_others(tmp_path):
    for number in (0, 2):
        save(tmp_path / f"test-0000{number}-of-00003.parquet", [question(number)])
    with pytest.raises(InputError, match=r"has only 2 of the 3 shards test-\*.parquet"):
        truths(tmp_path)
    assert len(truths(tmp_path / "test-*.parquet")) == 2


@pytest.mark.parametrize(
    "cells",
    [
        {"image": [{"bytes": png(1)}]},
        {"image": base64.b64encode(png(1)).decode()},
        {"image": f"data:image/png;base64,{base64.b64encode(png(1)).decode()}"},
        {"answer": {"answer": ["x"], "answer_id": [1]}},
    ],
)
def test_other_forms_of_a_cell_play_as_the_usual_one(tmp_path, cells):
    usual, other = (
        save(tmp_path / f"{n}.parquet", [question(1) | change])
        for n, change in enumerate([{}, cells])
    )
    assert opened("custom", other).digest == opened("custom", usual).digest


@pytest.mark.parametrize("name", ["t.parquet", "t.csv"])
def test_a_git_lfs_pointer_is_named(write, name):
    with pytest.raises(InputError, match=f"{name}: a Git LFS pointer"):
        truths(write(name, "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"))


def test_a_split_that_the_hub_lacks_is_refused_before_any_download(toy, shards, hub, tmp_path):
    error = toy(f"--suite vqa-v2 --data {HUB}/data --split val").error
    assert "has no split val" in error and "validation" in error
    assert not [*tmp_path.glob("**/snapshots/**/*.parquet")]


@pytest.mark.parametrize(
    "name",
    ["@refs/convert/parquet/data", "@refs%2Fconvert%2Fparquet/data", "/data/validation-*.parquet"],
)
def test_a_name_on_the_hub_is_read_as_the_hubs_client_reads_it(toy, shards, hub, name):
    assert toy(f"--suite vqa-v2 --data {HUB}{name} --limit 100").results[0]["n"] == 20
