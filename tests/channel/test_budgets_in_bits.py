"""`--max-bits` and every kind of message, through the commands, in the three games."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import isqa_bench
from helpers import value
from isqa_bench import ImageFile
from studies import read_csv

KINDS = """
import PIL.Image
import torch
from isqa_bench import RECEIVERS, SENDERS, Drawing, Message, Reading, Svg, Text, kit

DOCUMENT = '<svg viewBox="0 0 10 10"><!-- mine --><path d="M1 1H9V9H1" stroke="red"/></svg>'

class Colour(Message):
    suffix = ".rgb"
    encode = staticmethod(bytes)

    @staticmethod
    def decode(code):
        return PIL.Image.new("RGB", (1, 1), tuple(code))

@SENDERS.register_module("colours")
class Colours:
    requires = ("bit-budget",)

    def draw(self, view):
        return Colour([(255, 0, 0) if view.round == 1 else (0, 0, 255)] * len(view.image))

@SENDERS.register_module("writer")
class Writer:
    requires = ("bit-budget", "reads-text")

    def draw(self, view):
        return Text([f"<b>round {view.round}"] * len(view.image))

@SENDERS.register_module("vector")
class Vector:
    def draw(self, view):
        return Svg([DOCUMENT] * len(view.image))

@SENDERS.register_module("solid")
class Solid:
    def draw(self, view):
        ink = 1 - (view.image.mean(1, keepdim=True) * 4).round() / 4
        return Drawing(ink=kit.select_pixels(ink, view.allowance, view.sent, view.requests))

@RECEIVERS.register_module("echo")
class Echo:
    provides = ("reads-colour", "reads-text")

    def read(self, view):
        corners = (view.canvas[:, :, 0, 0] * 255).round().int().tolist()
        return Reading(answers=[text or str(pixel) for text, pixel in zip(view.text, corners)])

@RECEIVERS.register_module("grey-echo")
class GreyEcho(Echo):
    provides = ()
"""


@pytest.fixture
def play(cli, toy, write):
    write("kinds.py", KINDS)

    def run(options):
        usual = {"receiver": "echo", "feedback": "corner", "limit": 4, "metric": "bits"}
        rest = (f"--{key} {default}" for key, default in usual.items() if f"--{key}" not in options)
        return cli(f"run --json --plugin toys.py --plugin kinds.py {' '.join(rest)} {options}")

    return run


def episodes(row):
    return isqa_bench.load_run(row["run"]).episodes


def bits_of(row):
    return [sum(message.bits for message in episode.messages()) for episode in episodes(row)]


@pytest.mark.parametrize("binary", ["false", "true"])
@pytest.mark.parametrize("sender", ["edges", "random", "solid", "fitted-lines", "fitted-curves"])
def test_a_sender_with_ink_to_spare_fills_its_budget_and_never_exceeds_it(play, sender, binary):
    for row in play(f"--sender {sender} --max-bits 800,2000 --set rules.binary={binary}").results:
        assert all(0.9 * row["max_bits"] <= bits <= row["max_bits"] for bits in bits_of(row))
        assert value(row, "bits") == np.mean(bits_of(row)) and row["budget"] is None
        assert all(len(episode.boxes) == 1 for episode in episodes(row))


@pytest.mark.slow
def test_the_documented_commands_fill_their_budgets(cli):
    for options in (
        "--sender fitted-curves,edges,prageo,listener",
        "--sender codec,thumbnail --receiver mcan-rgb --feedback none",
    ):
        for row in cli(f"run --json {options} --max-bits 2000 --limit 16 --metric bits").results:
            assert value(row, "bits") >= 1800 and max(bits_of(row)) <= 2000


def test_boxes_are_paid_for_in_bits(play):
    [row] = play("--sender blank --max-bits 500").results
    assert bits_of(row) == [36] * 4 and value(row, "nothing-sent") == 100
    assert "one box costs 36" in play("--sender edges --max-bits 60").error


@pytest.mark.parametrize("sender", ["edges", "fitted-lines", "thumbnail", "codec", "vector"])
def test_if_nothing_fits_nothing_is_sent_and_that_is_counted(play, sender):
    small, large = play(f"--sender {sender} --feedback none --max-bits 20,600").results
    assert (value(small, "bits"), value(small, "nothing-sent")) == (0, 100)
    assert value(large, "nothing-sent") == 0 and episodes(small)[0].canvas().min() == 1


def test_the_level_follows_from_the_bits():
    rules = isqa_bench.Rules(max_bits=4096)
    assert rules.levels(128**2) == [1 / 128, 1 / 64]
    assert isqa_bench.Rules(max_bits=4096, binary=True).levels(128**2) == [1 / 64, 1 / 32]
    assert [rules.ceiling(round, 128**2) for round in (1, 2)] == [2048, 4096]


def test_a_run_in_pixels_mentions_neither_new_rule(play):
    [row] = play("--sender edges --budget 0.01").results
    stored = json.loads(Path(row["run"], "run.json").read_bytes())["rules"]
    assert not {"max_bits", "noise"} & {*row, *stored} and "nothing-sent" not in row["metrics"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--budget 0.1 --max-bits 500", "--max-bits or --budget, not both"),
        ("--max-bits 0", "max_bits 0 is outside"),
        ("--max-bits 1.5", "whole numbers"),
        ("--sender codec --budget 0.1", "give --max-bits"),
        ("--sender random-lines --budget 0.1", "give --max-bits"),
        ("--sender codec --max-bits 500 --set rules.noise=0.1", "do not apply"),
        ("--budget 0.1 --set rules.noise=2", "from 0 to 1"),
        ("--sender writer --receiver mcan --max-bits 500", "these receivers do: chat, echo"),
    ],
)
def test_what_cannot_be_played_is_refused_before_play(play, options, cause):
    outcome = play(options)
    assert outcome.code == 2 and cause in outcome.error and not Path("runs").exists()


def test_a_plugins_kind_is_counted_replaces_the_last_and_is_grey_unless_colour_is_read(play, cli):
    colour, grey = play("--sender colours --receiver echo,grey-echo --max-bits 500").results
    assert [turn.answer for turn in episodes(colour)[0].turns] == ["[255, 0, 0]", "[0, 0, 255]"]
    assert [turn.answer for turn in episodes(grey)[0].turns] == ["[76]", "[29]"]
    assert bits_of(colour) == [24 + 36 + 24] * 4
    assert cli("sketches --limit 1 --out files", colour["run"]).code == 0  # with no plugin
    files = {"".join(file.suffixes): file.read_bytes() for file in Path("files").glob("[!.]*")}
    assert files == {".round1.rgb": b"\xff\0\0", ".rgb": b"\0\0\xff"}


def test_pixel_costs_and_judges_are_null_only_for_the_runs_of_images_and_text(play):
    options = "--sender colours,writer,edges --max-bits 500 --metric positive-listening"
    image, text, pixels = play(options).results
    for metric in ("cost", "in-boxes", "positive-listening"):
        assert value(image, metric) is value(text, metric) is None is not value(pixels, metric)
    assert episodes(text)[0].answer == episodes(text)[0].text() == "<b>round 2"
    [row] = play("--sender colours --max-bits 500 --metric clip-distance,recognition").results
    assert "not to images" in row["metrics"]["recognition"]["reason"]
    assert value(row, "clip-distance") is None and "dinov2-distance" not in row["metrics"]


def test_a_foul_fails_only_that_teams_run(play):
    outcome = play("--sender colours,edges --feedback none --max-bits 16")
    assert outcome.code == 1 and "sender colours overspent: 24 bits" in outcome.error
    assert isqa_bench.load_results("runs")["sender"].tolist() == ["edges"]


def test_an_svg_is_cut_to_its_first_strokes_and_given_back_whole(play, cli):
    [row] = play("--sender vector --feedback none --max-bits 70").results
    assert bits_of(row) == [64] * 4 and episodes(row)[0].canvas()[115, 64] == 1
    assert cli("sketches --limit 1 --out files", row["run"]).code == 0
    assert "<!-- mine -->" in Path("files/test-0-0-1.svg").read_text()


def test_under_a_pixel_budget_strokes_pay_for_their_ink(play):
    [row] = play("--sender fitted-curves --budget 0.1").results
    for episode in episodes(row):
        assert 0.7 * 1638 < episode.spent <= 1638 and "<path" in episode.svg()
        assert len(episode.turns[0].pixels) == (episode.canvas(1) < 1).sum()
    assert "overspent" in play("--sender vector --budget 0.01").error


def test_strokes_go_to_the_requested_box_and_are_not_sent_twice(play):
    small, _ = play("--sender fitted-lines --max-bits 600 --set corner.side=64,128").results
    for episode in episodes(small):
        first, second = (turn.message.strokes for turn in episode.turns)
        assert (second[0].mean(0) < 128).all()
        assert not {stroke.tobytes() for stroke in first} & {stroke.tobytes() for stroke in second}


@pytest.mark.parametrize("colour", [True, False])
def test_a_codec_beats_a_thumbnail_and_both_send_real_files(play, colour):
    options = (
        f"--sender thumbnail,codec --feedback none --max-bits 4000 --set sender.colour={colour}"
    )
    errors = []
    for row in play(options).results:
        episode = episodes(row)[0]
        [file], original = episode.originals().values(), episode.image()
        assert 3600 <= 8 * len(ImageFile.encode(file)) == episode.bits <= 4000
        sent = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"), int)
        assert (np.ptp(sent, axis=2).max() > 8) == colour
        mode = "RGB" if colour else "L"
        seen = np.asarray(episode.picture().convert(mode), float)
        errors.append(np.square(seen - np.asarray(original.convert(mode))).mean())
    assert errors[1] < errors[0]


@pytest.mark.parametrize("private", ["false", "true"])
def test_a_group_shares_one_budget_in_bits(play, private):
    options = f"--suite group --max-bits 2400 --set rules.private={private} --limit 2"
    edges, lines, text = play(f"--sender edges,fitted-lines,writer {options}").results
    assert all(2160 <= bits <= 2400 for row in (edges, lines) for bits in bits_of(row))
    assert value(text, "bits") == 160 * (4 if private == "true" else 1) + 4 * 36
    for episode in episodes(edges) if private == "false" else ():
        assert all(np.array_equal(game.canvas(), episode.canvas()) for game in episode.games)
    assert (
        "grey-echo does not" in play(f"--sender writer --receiver echo:grey-echo {options}").error
    )


def test_every_kind_plays_the_referential_game(referential, write):
    write("kinds.py", KINDS)
    options = "--plugin kinds.py --max-bits 2000 --limit 4 --candidates 4"
    rows = referential(f"{options} --sender edges,random-lines,codec,vector").results
    assert all(1800 <= bits <= 2000 for row in rows[:2] for bits in bits_of(row))
    assert value(rows[2], "pixels") is None and value(rows[3], "bits") == 96
    assert "not both" in referential(f"{options} --strokes 3").error
    assert "these pickers do: chat, vlm" in referential(f"{options} --sender writer").error


def test_files_sends_an_svg_as_strokes_and_a_png_as_pixels(play, cli):
    assert cli("export --limit 2 --budget 0.01").code == 0
    curves = "".join(f'<path d="M9 {y}C40 0 80 99 120 {y}" stroke="black"/>' for y in (20, 60, 99))
    sketch = Path("export/sketches/test-0-0.svg")
    sketch.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 128 128" fill="none">{curves}</svg>'
    )
    options = "--sender files --set files.folder=export --limit 2 --max-bits"
    assert [value(row, "bits") for row in play(f"{options} 150,2000 --feedback none").results] == [
        128,
        192,
    ]
    assert value(play(f"{options} 300").results[0], "bits") == 192 + 36
    Image.new("L", (128, 128), 255).save(sketch.with_name("other.png"))
    assert "both PNG and SVG" in play(f"{options} 2000").error


def test_a_report_plots_runs_of_any_budget_against_measured_bits(play, cli):
    rows = play(
        "--sender edges,thumbnail --feedback none --receiver parity --max-bits 500,2000"
    ).results
    rows += play("--sender edges --feedback none --receiver parity --budget 0.005").results
    assert cli("report runs --x bits").code == 0
    points = [
        (float(row["bits"]), float(row["value"]), row["pareto"])
        for row in read_csv("report/pareto.csv")
    ]
    assert [point[:2] for point in points] == sorted(
        (value(row, "bits"), value(row)) for row in rows
    )
    for bits, accuracy, on_front in points:
        beaten = any(
            x <= bits and y >= accuracy and (x, y) != (bits, accuracy) for x, y, _ in points
        )
        assert (on_front.lower() == "true") != beaten
    assert Path("report/accuracy.pdf").read_bytes().startswith(b"%PDF")
    assert "cost cannot be the x axis" in cli("report runs --x cost").error


def test_a_report_of_runs_in_bits_has_a_column_for_each_budget(play, cli):
    assert play("--sender edges --max-bits 500,2000").code == cli("report runs").code == 0
    assert {row["max_bits"] for row in read_csv("report/results.csv")} == {"500", "2000"}


def test_a_board_refuses_bits_and_does_not_rank_noise(play, cli):
    [in_bits] = play("--sender edges --receiver parity --max-bits 500 --out bits").results
    assert "report --x bits" in cli("submit --board board", in_bits["run"]).error
    play("--sender edges --receiver parity --budget 0.01 --set rules.noise=0,0.5")
    assert cli("submit runs --board board").code == cli("leaderboard board").code == 0
    assert sorted(row["check"] for row in read_csv("board/ranking.csv")) == ["", "noise 0.5"]


@pytest.mark.slow
def test_the_viewer_shows_each_kind_and_gives_back_its_file(play, cli, visit):
    text, image = play("--sender writer,codec --feedback none --max-bits 2000").results
    assert cli("view --out page.html", text["run"], image["run"]).code == 0
    page = visit(Path("page.html").resolve())
    assert page.inner_text(".text") == "Text: <b>round 1" and page.locator("img.sent").count() == 1
    with page.expect_download() as download:
        page.locator("a[download]").nth(1).click()
    [file] = episodes(image)[0].originals().values()
    assert download.value.path().read_bytes() == file


@pytest.mark.slow
def test_check_takes_a_sender_of_any_kind_and_finds_one_that_overspends(cli, write):
    assert cli("check writer --plugin", write("kinds.py", KINDS)).code == 0
    outcome = cli("check colours --plugin kinds.py")
    assert outcome.code == 1 and "overspent: 24 bits" in outcome.out


LADDER = "".join(f'<path d="M10 {y}H90" stroke="red"/>' for y in range(10, 100, 10))


class Ladder:
    def __init__(self, selects):
        self.selects = selects

    def draw(self, view):
        move = isqa_bench.Svg([f'<svg viewBox="0 0 100 100">{LADDER}</svg>'] * len(view.image))
        return isqa_bench.kit.select_strokes(move, view) if self.selects else move


def ladder_episode(selects, **options):
    runs = isqa_bench.run(sender=Ladder(selects), metric="bits", limit=1, **options)
    return isqa_bench.load_run(runs["run"][0]).episodes[0]


def test_select_strokes_fits_an_svg_to_any_budget_and_sends_no_stroke_twice(notebook):
    episode = ladder_episode(True, max_bits=400, feedback="random", rules={"noise": 0.1})
    sent = [tuple(line.flat) for turn in episode.turns for line in turn.message.strokes]
    assert len(episode.turns[1].message.strokes) > 0 and len(set(sent)) == len(sent)
    assert 0.5 * 1638 < ladder_episode(True, budget=0.1, feedback="none").spent <= 1638
    with pytest.raises(isqa_bench.IsqaError, match="select_strokes"):
        ladder_episode(False, budget=0.1, feedback="none")


def test_a_trimmed_svg_comes_back_with_what_arrived(notebook):
    assert [*ladder_episode(False, max_bits=400, feedback="none").originals()] == [".svg"]
    files = ladder_episode(False, max_bits=100, feedback="none").originals()
    assert (files[".svg"].count(b"<path"), files[".sent.svg"].count(b"<path")) == (9, 3)
