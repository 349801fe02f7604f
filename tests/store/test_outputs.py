"""No command replaces a file that it did not write."""

import json
from pathlib import Path

import pytest
from PIL import Image

from isqa_bench.store import outputs as outputs_module
from isqa_bench.store.outputs import Outputs
from isqa_bench_registry.errors import InputError


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_own_files_are_replaced_and_cleared_and_an_edited_one_stays(tmp_path):
    outputs = Outputs(tmp_path, "report")
    outputs.write({"a": b"1", "b": b"1", "c": b"1"})
    (tmp_path / "c").write_bytes(b"mine")
    outputs.write({"a": b"2"}, only=True)
    assert {k: v for k, v in contents(tmp_path).items() if k[0] != "."} == {"a": b"2", "c": b"mine"}


@pytest.mark.parametrize("name, cause", [("a", "was changed"), ("b", "nothing records")])
def test_a_refusal_changes_nothing(tmp_path, name, cause):
    outputs = Outputs(tmp_path, "report", recognise=lambda path: path.name == "a")
    outputs.write({"a": b"1"})
    (tmp_path / name).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=cause):
        outputs.write({"new": b"2", "a": b"2", "b": b"2"})
    assert contents(tmp_path) == before


def test_a_link_a_folder_and_a_file_in_a_folders_place_are_refused(tmp_path):
    (tmp_path / "link").symlink_to("nowhere")
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    for name in ("link", "folder", "file/below"):
        with pytest.raises(InputError, match=name.partition("/")[0]):
            Outputs(tmp_path, "x").write({name: b""})


def test_an_interrupted_write_leaves_every_file_replaceable(tmp_path, monkeypatch):
    outputs, write = Outputs(tmp_path, "x"), outputs_module.write_atomically
    outputs.write({"a": b"1", "b": b"1"})

    def first_only(path, *more):
        if path.name == "b":
            raise KeyboardInterrupt
        write(path, *more)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs_module, "write_atomically", first_only)
        outputs.write({"a": b"2", "b": b"2"})
    outputs.write({"a": b"3", "b": b"3"})
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == b"3"


def test_a_record_deletes_nothing_outside_its_folder(tmp_path):
    Outputs(tmp_path, "x").write({"kept": b"1"})
    record = json.loads((tmp_path / ".x.written").read_text())
    (tmp_path / "in").mkdir()
    (tmp_path / "in/.x.written").write_text(json.dumps({"../kept": record["kept"]}))
    Outputs(tmp_path / "in", "x").write({}, only=True)
    assert (tmp_path / "kept").exists()


def test_answers_replaces_only_its_own_file(cli, toy, vqa, write):
    run = toy("--suite vqa-v2 --limit 2 --data", vqa.path).results[0]["run"]
    write("mine.json", "[1]")
    assert cli("answers --out mine.json", run).code == 2 and Path("mine.json").read_text() == "[1]"
    assert cli("answers --out a.json", run).code == 0
    toy("--suite vqa-v2 --limit 4 --data", vqa.path)
    assert cli("answers --out a.json", run).code == 0
    assert len(json.loads(Path("a.json").read_bytes())) == 4


@pytest.mark.parametrize("pattern", ["images/*.png", "export.json"])
def test_an_export_grows_and_keeps_what_was_edited(cli, tmp_path, pattern):
    assert cli("export --limit 1").code == 0
    assert cli("export --limit 8").code == 0
    file = min(Path("export").glob(pattern))
    if file.suffix == ".png":
        Image.open(file).rotate(90).save(file)
    else:
        file.write_text(file.read_text().replace("{", '{"note": "mine",', 1))
    before, outcome = contents(tmp_path), cli("export --limit 16")
    assert outcome.code == 2 and file.name in outcome.error and contents(tmp_path) == before


def test_a_new_plugin_is_written_over_nothing(cli, tmp_path, write):
    write("pen/README.md", "mine")
    assert cli("new-plugin pen").code == 2 and contents(tmp_path) == {"pen/README.md": b"mine"}
