"""The built-in drawers, guessers and deciders."""

import json
import pkgutil
import struct
from pathlib import Path

import numpy as np
import pytest

import isqa_bench
from helpers import skip_if_unavailable, value
from isqa_bench import DECIDERS, DRAWERS, GUESSERS, InputError
from isqa_bench.pictionary import Guess, Puzzled, Stroke, Thumb
from isqa_bench.reports.console import show_notices
from isqa_bench.testing import check
from isqa_bench_plugins import pictionary as pictionary_plugin, referential as referential_plugin
from isqa_bench_plugins.pictionary.datasets.quickdraw import read_folder
from isqa_bench_plugins.pictionary.drawers.icons.scenes import icons, scenes, used_icons
from pictionary_games import LIST, do, draw_on, start


@pytest.fixture(scope="module")
def drawer():
    with skip_if_unavailable():
        return DRAWERS.build({"type": "icons"})


def test_icons_draws_every_word_in_time_and_has_a_second_scene(drawer):
    assert scenes().keys() == LIST.keys() and used_icons() <= icons().keys()
    assert not {"middle_finger", "zzz", "notebook"} & icons().keys()
    for word in LIST:
        game = start(word)
        assert draw_on(game, drawer) == ["stroke"] and game.time < 45 and len(scenes()[word]) > 1


def test_icons_adds_to_a_near_miss_then_highlights_and_erases_after_a_wide_one(drawer):
    game = start("knock")
    draw_on(game, drawer)
    assert draw_on(game, drawer) == []
    for move, thumb, marks in [
        (Guess("knocking"), True, ["stroke"]),
        (Puzzled(), True, ["highlight"]),
        (Guess("giraffe"), False, ["erase", "stroke"]),
    ]:
        do(game, "guesser", move)
        assert drawer.react(game.view("drawer")) == Thumb(thumb)
        assert draw_on(game, drawer) == marks


@pytest.mark.parametrize(("now", "marks"), [(30, ["erase", "stroke"]), (110, [])])
def test_icons_moves_on_from_silence_unless_it_is_too_late(drawer, now, marks):
    game = start("fork")
    draw_on(game, drawer)
    game.advance(now)
    assert draw_on(game, drawer) == marks


@pytest.mark.slow
def test_icons_draws_the_nearest_icon_for_a_word_of_your_own(drawer):
    assert drawer._scenes_for("Penguins")[0].main[0].icon == "penguin"


@pytest.mark.slow
def test_an_unknown_word_is_named_with_what_is_drawn_for_it(drawer, capsys):
    show_notices()
    DRAWERS.build({"type": "doodler"}).preflight(["cat", "arrest", "Penguins"])
    assert capsys.readouterr().err.splitlines() == [
        "doodler has no scene for 1 word(s), and draws the icons with the nearest names: "
        "Penguins as penguin."
    ]


RAW = [[[-300, 700], [0, 500], [0, 1500]], [[0, 5, 9], [0, 5, 9], [2500, 2400, 3000]]]


def test_quickdraw_replays_a_raw_drawing_on_the_canvas_at_its_own_times(pictionary, write):
    lines = [{"word": "cat", "key_id": "1", "recognized": False, "drawing": [[[1], [1], [0]]]}]
    lines.append({"word": "cat", "key_id": "2", "recognized": True, "drawing": RAW})
    write("people/cat.ndjson", "\N{BYTE ORDER MARK}" + "\r\n\n".join(map(json.dumps, lines)))
    write("words.txt", "Cat\ndog\n")
    command = "--data words.txt --drawer quickdraw --set drawer.folder=people rules.seconds=4"
    refused = pictionary(command)
    assert refused.code == 2 and not Path("runs").exists()
    assert "people has no drawing of 1 of these 2 words, such as dog" in refused.error
    write("people/dog.ndjson", json.dumps({"key_id": "3", "drawing": RAW}))
    outcome = pictionary(command)
    games = {
        episode.sample.text: episode
        for episode in isqa_bench.load_run(outcome.results[0]["run"]).episodes
    }
    assert [(mark.start, mark.end) for mark in games["Cat"].marks] == [(0, 1.5), (2.5, 3)]
    assert games["Cat"].marks[0].points[:, :2].tolist() == [[16, 72], [240, 184]]
    assert games["Cat"].sources == ("2",) and games["dog"].sources == ("3",)


def test_a_binary_file_gives_what_its_simplified_one_does(tmp_path, write):
    write("a/scissors.ndjson", json.dumps({"key_id": "7", "drawing": [[[0, 255], [9, 30]]]}))
    content = struct.pack("<Q2s?IHH4B", 7, b"US", True, 0, 1, 2, 0, 255, 9, 30)
    (file := tmp_path / "full_binary_scissors.bin").write_bytes(content)
    [text], [binary] = read_folder(tmp_path / "a")["scissor"], read_folder(file)["scissor"]
    assert text.key == binary.key and text.canvas().tobytes() == binary.canvas().tobytes()
    file.write_bytes(content[:-1])
    with pytest.raises(InputError, match=r"scissors\.bin: not a whole binary file"):
        read_folder(file)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "holds no .ndjson or .bin file"),
        ("\n<html>", "cat.ndjson, line 2: not a Quick, Draw! drawing"),
        ('{"drawing": [[1, 2]]}', "line 1: not a Quick, Draw! drawing (ValueError: a stroke"),
    ],
)
def test_a_folder_that_is_not_drawings_is_named(pictionary, write, text, says):
    write("people/cat.ndjson", text)
    outcome = pictionary("--drawer quickdraw --set drawer.folder=people")
    assert outcome.code == 2 and says in outcome.error


@pytest.mark.slow
def test_every_real_drawing_keeps_the_rules_and_counts_once(quickdraw):
    both, raw = read_folder(quickdraw), read_folder(quickdraw / "raw")
    assert len(raw) == 90 and raw.keys() <= LIST.keys()
    for word, drawings in raw.items():
        assert {drawing.key for drawing in drawings} == {
            drawing.key for drawing in both[word] if drawing.timed
        }
        for drawing in drawings:
            game = start(word)
            for stroke in drawing.strokes:
                game.over or do(game, "drawer", stroke)
            assert game.episode().marks


def test_the_confident_decider_acts_on_change_and_confidence():
    decider, game, looks = DECIDERS.build({"type": "confident", "change": 400}), start("cat"), []

    def decide(sureness):
        view = game.view("guesser", decider=True)
        object.__setattr__(view, "confidence", lambda: looks.append(game.time) or sureness)
        return decider.decide(view)

    line = Stroke([(0, 0), (250, 0)])
    said = []
    for sureness in (0.9, 0.1, 0.9, 0.9):
        do(game, "drawer", line)
        said.append(decide(sureness))
    assert said == ["wait", "wait", "wait", "act"] and looks == [2, 4]
    game.advance(6)
    assert decide(0.1) == "feedback"
    do(game, "guesser", Puzzled())
    assert decide(0.1) == "wait"
    game.advance(8.5)
    assert decide(0.1) == "act"


def test_the_fixed_decider_keeps_its_pace_and_the_random_guesser_repeats_nothing(pictionary):
    [row] = pictionary("--guesser random --decider fixed --set decider.every=10").results
    longest = max(isqa_bench.load_run(row["run"]).episodes, key=lambda each: each.seconds)
    assert [guess.start for guess in longest.guesses] == list(range(10, 120, 10))
    assert len({guess.text for guess in longest.guesses}) == len(longest.thumbs) == 11
    assert "decider.every must be" in pictionary("--decider fixed --set decider.every=x").error


@pytest.mark.slow
def test_blip_reads_drawings_and_only_its_hearing_twin_uses_thumbs(drawer, real_photos):
    with skip_if_unavailable():
        hearing, deaf = (GUESSERS.build({"type": name}) for name in ("blip", "blip-deaf"))
    for word in ("elephant", "toothbrush"):
        game = start(word)
        draw_on(game, drawer)
        assert hearing.guess(game.view("guesser")) == Guess(word)
        assert hearing.confidence(game.view("guesser")) > 0.2

    def after(thumb, guesser):
        game = start("truck")
        do(game, "guesser", Guess("vehicle"))
        do(game, "drawer", Thumb(thumb))
        return guesser.belief(game.view("guesser"))

    car = [*LIST].index("car")
    assert after(True, hearing)[car] > 10 * after(False, hearing)[car]
    assert np.array_equal(after(True, deaf), after(False, deaf))


@pytest.mark.slow
def test_the_default_team_plays_and_says_what_it_shares(cli, real_photos):
    with skip_if_unavailable():
        GUESSERS.build({"type": "blip"})
    [row] = cli("run --suite pictionary --limit 2 --json").results
    assert (row["drawer"], row["guesser"], row["decider"], row["n"]) == (
        "icons",
        "blip",
        "confident",
        2,
    )
    assert row["shared"] == ["sentence-transformers/all-MiniLM-L6-v2"] and value(row, "wr") > 0


@pytest.mark.slow
def test_a_vision_language_model_plays_in_turns(pictionary, real_photos):
    with skip_if_unavailable():
        isqa_bench.kit.pretrained(GUESSERS.component("vlm").params["model"], ["config.json"], "")
    [row] = pictionary("--guesser vlm --limit 1 --set rules.seconds=11").results
    [game] = isqa_bench.load_run(row["run"]).episodes
    assert row["params"]["rules.turns"] and value(row, "aao") == 0 and game.guesses


class Forgetful:
    count = 0

    def guess(self, view):
        self.count += 1
        return Guess(str(self.count))


class Unseeded:
    def act(self, view):
        return Stroke(np.random.rand(2, 2))


class Astray:
    def act(self, view):
        return Stroke([(-5, 0)])


class Idle:
    def decide(self, view):
        return "wait"


class Needy:
    def guess(self, view):
        return Guess(view.marks[0].kind)


@pytest.mark.parametrize(
    ("broken", "says"),
    [
        (Forgetful, "earlier episodes: failed"),
        (Unseeded, "seeds: failed"),
        (Astray, "runs: failed: drawer Astray gave a stroke off the canvas"),
        (Idle, "runs: failed: it never acted"),
        (Needy, "blank input: failed: guesser Needy raised IndexError"),
    ],
)
def test_check_finds_each_fault_and_no_other(broken, says):
    with pytest.raises(AssertionError) as failure:
        check(broken)
    [line] = str(failure.value).splitlines()
    assert says in line


@pytest.mark.parametrize("plugin", [pictionary_plugin, referential_plugin])
def test_every_declared_target_can_be_imported(plugin):
    for component in plugin.isqa_bench_components():
        assert callable(pkgutil.resolve_name(component.target)), component.name
