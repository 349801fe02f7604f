"""The command `export`, and the sender `files` that plays its folder."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from helpers import episodes, value
from isqa_bench.store.files import file_names

NAMES = ["test-0-0", "test-0-1", "test-0-2"]
PLAY = "--sender files --set files.folder=export"


def line(length, row=9):
    picture = np.full((128, 128), 255, np.uint8)
    picture[row, :length] = 0
    return Image.fromarray(picture)


@pytest.fixture
def sketches(cli):
    """The sketch of each image is a line of its own length: 10, 20 and 30 pixels."""
    assert cli("export --limit 6 --budget 0.02,0.01").code == 0
    for place, name in enumerate(NAMES, start=1):
        line(10 * place).save(f"export/sketches/{name}.png")
    return Path("export/sketches")


def test_an_export_holds_the_images_and_budgets_and_no_question(cli):
    outcome = cli("export --limit 6 --budget 0.02,0.01")
    assert "--set files.folder=export --limit 6 --budget 0.02,0.01" in outcome.out
    text = Path("export/export.json").read_text()
    manifest = json.loads(text)
    assert [(entry["budget"], entry["pixels"]) for entry in manifest["budgets"]] == [
        (0.01, 163),
        (0.02, 327),
    ]
    assert manifest["images"] == [f"images/{name}.png" for name in NAMES] and "?" not in text
    assert all(Image.open(f"export/{file}").size == (128, 128) for file in manifest["images"])


def test_each_image_gets_its_own_sketch_however_the_file_is_saved(toy, sketches):
    ink = 255 - np.asarray(line(20))
    Image.fromarray(np.dstack([0 * ink] * 3 + [ink])).save(sketches / "test-0-1.png")  # transparent
    (sketches / "test-0-2.png").unlink()
    (sketches / "test-0-2.SVG").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256">'
        '<path d="M0 19H60" stroke="black" stroke-width="2"/></svg>'
    )
    (sketches / ".DS_Store").write_text("")
    [row] = toy(f"{PLAY} --feedback none").results
    for episode, length in zip(episodes(row), [10, 10, 20, 20, 30, 30], strict=True):
        assert np.array_equal(episode.canvas(), np.asarray(line(length)) / 255)


def svg(body, size='width="512" height="512"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'


def test_an_svgs_thin_strokes_are_drawn_and_one_with_no_size_is_refused(toy, sketches):
    (sketches / "test-0-0.png").unlink()
    stroke = '<path d="M0 37H40" stroke="black"/>'
    (sketches / "test-0-0.svg").write_text(svg(stroke))
    [row] = toy(f"{PLAY} --feedback none").results
    assert np.array_equal(episodes(row)[0].canvas(), np.asarray(line(10)) / 255)
    (sketches / "test-0-0.svg").write_text(svg(stroke, size=""))
    assert "test-0-0.svg: the SVG has no size" in toy(PLAY).error


@pytest.mark.slow
@pytest.mark.parametrize("paper", ["black", "none"])
def test_white_lines_are_refused_until_their_paper_is_named(toy, sketches, paper):
    for name, length in zip(NAMES[1:], (20, 30), strict=True):
        lines = 255 - np.asarray(line(length))
        pixels = lines if paper == "black" else np.dstack([lines | 255, lines])
        Image.fromarray(pixels).save(sketches / f"{name}.png")
    (sketches / "test-0-0.png").unlink()
    body = f'<rect width="512" height="512" fill="{paper}"/><path d="M0 37H40" stroke="white"/>'
    (sketches / "test-0-0.svg").write_text(svg(body))
    outcome = toy(PLAY)
    assert outcome.code == 2 and outcome.error.count("seems to be light lines") == 3
    [row] = toy(f"{PLAY} files.paper=black --feedback none").results
    for episode, length in zip(episodes(row), [10, 10, 20, 20, 30, 30], strict=True):
        assert np.array_equal(episode.canvas(), np.asarray(line(length)) / 255)


def test_tinted_paper_is_sent_only_on_request(toy, sketches):
    line(10).point(lambda level: min(level, 245)).save(sketches / "test-0-0.png")
    [row] = toy(f"{PLAY} --feedback none").results
    assert np.array_equal(episodes(row)[0].canvas(), np.asarray(line(10)) / 255)
    [row] = toy(f"{PLAY} files.paper=white --feedback none").results
    assert (episodes(row)[0].canvas() < 1).sum() == 327


def test_a_blank_sketch_is_played_with_a_notice(toy, sketches):
    Image.new("RGBA", (128, 128)).save(sketches / "test-0-0.png")
    line(0).save(sketches / "test-0-1.png")
    outcome = toy(PLAY)
    assert outcome.code == 0 and "2 sketch(es) have no ink" in outcome.err


def test_a_budgets_own_sketches_go_before_the_general_ones(toy, sketches):
    for name in NAMES:
        line(5).save(sketches / "0.01" / f"{name}.png")
    rows = toy(f"{PLAY} --feedback none --budget 0.005,0.01,0.02").results
    assert [value(row, "cost") * 128**2 for row in rows] == [5, 5, 20]
    (sketches / "0.02").rmdir()
    (sketches / "0.01").rename(sketches / "0.02")  # the same files: only their place has changed
    assert value(toy(f"{PLAY} --feedback none").results[0], "cost") * 128**2 == 5


def test_a_sketch_over_budget_is_thinned_evenly_with_a_notice(toy, sketches):
    Image.new("L", (128, 128)).save(sketches / "test-0-0.png")
    outcome = toy(f"{PLAY} --feedback none")
    assert "1 sketch(es) have more ink than 0.02 allows" in outcome.err
    canvas = episodes(outcome.results[0])[0].canvas()
    assert (canvas == 0).sum() == 327 and 130 < (canvas[64:] == 0).sum() < 200


def test_every_bad_file_is_named_before_the_run_starts(toy, sketches):
    (sketches / "test-0-0.png").unlink()
    line(9).resize((224, 224)).save(sketches / "test-0-1.png")
    (sketches / "test-0-2.png").write_bytes(b"")
    outcome = toy(PLAY)
    assert outcome.code == 2 and not list(Path().glob("runs/*"))
    for cause in ("0.png (or .svg) is missing", "1.png is 224 x 224 pixels", "2.png: not an image"):
        assert cause in outcome.error


def test_two_sketches_of_one_image_are_not_guessed_between(toy, sketches):
    (sketches / "test-0-0.svg").write_text("<svg/>")
    assert "keep one" in toy(PLAY).error


@pytest.mark.parametrize("other", ["--limit 8", "--seed 1"])
def test_an_image_that_was_not_exported_is_refused(toy, sketches, other):
    outcome = toy(f"{PLAY} {other}")
    assert outcome.code == 2 and "Export with the run's own" in outcome.error


def test_an_export_grows_but_takes_no_other_data(cli, sketches, write):
    assert cli("export --limit 8").code == 0 and (sketches / "test-0-0.png").exists()
    assert "other data" in cli("export --split dev").error
    write("mine/notes.txt", "")
    assert "not an export" in cli("export --out mine").error


def test_file_names_are_distinct_where_case_is_ignored():
    assert [*file_names(["a/b", "a:b", "A/B", "a/b"]).values()] == ["a-b", "a-b-1", "A-B-2"]
