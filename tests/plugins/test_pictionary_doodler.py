"""The drawer `doodler`, and its training."""

import json
import math
import random

import numpy as np
import pytest
import torch

import isqa_bench
from helpers import skip_if_unavailable, value
from isqa_bench import DRAWERS, InputError
from isqa_bench.pictionary import Guess, Puzzled, Stroke, Thumb
from isqa_bench_plugins.pictionary.datasets.quickdraw import is_among, read_folder
from isqa_bench_plugins.pictionary.drawers.doodler.data import (
    BLANK,
    read_timed_drawings,
    read_training_drawings,
    to_lines,
    to_points,
)
from isqa_bench_plugins.pictionary.drawers.doodler.decoder import StrokeDecoder, _point_features
from isqa_bench_plugins.pictionary.drawers.doodler.evaluation import copied_share, nearest_distances
from isqa_bench_plugins.pictionary.drawers.doodler.model import TimingModel, _log_odds
from isqa_bench_plugins.pictionary.drawers.icons.scenes import scenes
from isqa_bench_plugins.pictionary.metrics.reference import read_reference
from pictionary_games import do, draw_on, start

TINY = "width=48 layers=1 least=20 batch_size=16 bfloat16=false"


def shape(word, rng, timed=True):
    """A wheel is one round stroke, and a ladder four straight ones. The pen takes 0.1 s a point."""
    if word == "wheel":
        turns = np.linspace(0, 2 * math.pi, 9) + rng.uniform(0, 0.3)
        lines = [[100 * np.cos(turns), rng.uniform(80, 100) * np.sin(turns)]]
    else:
        lines = [[[0, 100], [y, y + rng.uniform(-9, 9)]] for y in (0, 50, 100, 150)]
    times = [[1000 * n + 100 * np.arange(len(line[0]))] * timed for n, line in enumerate(lines)]
    return [
        np.array([*line, *line_times]).tolist()
        for line, line_times in zip(lines, times, strict=True)
    ]


def drawings(write, folder, counts, timed=True):
    rng = random.Random(0)
    for word, count in counts.items():
        rows = ({"key_id": f"{word}{n}", "drawing": shape(word, rng, timed)} for n in range(count))
        file = write(f"{folder}/{word}.ndjson", "\n".join(map(json.dumps, rows)))
    return file.parent


@pytest.fixture(scope="module")
def doodler():
    with skip_if_unavailable():
        return DRAWERS.build({"type": "doodler"})


def strokes(game):
    return [mark.points[:, :2].tolist() for mark in game.episode().marks if mark.kind == "stroke"]


@pytest.mark.slow
def test_a_trained_drawer_draws_its_own_words_and_never_meets_them_in_a_reference(
    cli, write, doodler
):
    drawings(write, "people", {"wheel": 60, "ladder": 60})
    trained = cli(f"train doodler --data people --name mine --set {TINY} steps=250 lr=0.01")
    assert trained.code == 0 and "--suite pictionary --drawer mine" in trained.out
    write("words.txt", "wheel\nladder\ncat\n")
    [row] = cli(
        "run --json --suite pictionary --data words.txt --plugin models/mine.json --drawer mine "
        "--guesser random --decider fixed --set decider.every=99 rules.seconds=11 --metric wr"
    ).results
    games = {episode.sample.text: episode for episode in isqa_bench.load_run(row["run"]).episodes}
    assert (len(games["wheel"].marks), len(games["ladder"].marks)) == (1, 4)
    assert 0.4 < games["wheel"].marks[0].end < 1.6
    by = row["metrics"]["wr"]["by"]
    assert (by["learnt"]["n"], by["composed"]["n"], value(row, "wr")) == (2, 1, 0)
    # Its files were too small to do without the references' half, so its games name those.
    reference = read_reference("people")["wheel"]
    assert len(reference) > 20 and all(
        is_among(play.key, games["wheel"].sources) for play in reference
    )
    assert not any(is_among(play.key, games["ladder"].sources) for play in reference)


def test_a_large_download_leaves_the_reference_whole(write):
    folder = drawings(write, "people", {"wheel": 300})
    assert [drawing.fingerprint for drawing in read_training_drawings(folder, 20, 50)["wheel"]] == [
        None
    ] * 50
    learnt, reference = read_timed_drawings(folder), read_reference(str(folder))["wheel"]
    assert (
        learnt
        and reference
        and not {drawing.key for drawing in learnt} & {play.key for play in reference}
    )


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("", "give --data FOLDER"),
        ("--data few", "few: has under 50 drawings of ladder (3), sun (49). Add drawings"),
        ("--data plain", "plain: has 0 drawings with times"),
        ("--data empty --set times=few", "empty: holds no .ndjson or .bin file"),
        ("--data plain --set times=lost", "lost: no such file or folder"),
        ("--data few --set width=50", "width must be a multiple of 48"),
    ],
)
def test_what_it_cannot_learn_from_is_named(cli, write, options, says):
    drawings(write, "few", {"wheel": 60, "sun": 49, "ladder": 3})
    drawings(write, "plain", {"wheel": 60}, timed=False)
    write("empty/notes.txt", "")
    outcome = cli(f"train doodler {options}")
    assert outcome.code == 2 and says in outcome.error


def test_raw_and_simplified_lines_give_the_same_points():
    corners = np.array([[16, 16], [240, 16], [240, 240]])
    raw = np.concatenate([np.linspace(*corners[:2], 40), np.linspace(*corners[1:], 40)])
    points = to_points([raw, [[5, 5]]])
    assert points[:, 2].tolist() == [1, 0, 0, 1]
    assert [line.tolist() for line in to_lines(points)] == [corners.tolist(), [[5, 5]]]


def test_the_decoder_reads_point_by_point_as_it_reads_a_whole_drawing():
    torch.manual_seed(0)
    decoder, word = StrokeDecoder(2, 48, 2), torch.tensor([1])
    path = torch.column_stack([torch.rand(7, 2), torch.tensor([0, 1, 0, 0, 1, 0, 0])])[None]
    whole, _ = decoder._encode(word, _point_features(path), 0, None)
    _, memories = decoder._encode(word, _point_features(path[:, :6]), 0, None)
    last, _ = decoder._encode(word, _point_features(path, last_only=True), 6, memories)
    assert torch.allclose(last[0, 0], whole[0, 6], atol=1e-5)
    rng = np.random.default_rng(0)
    assert all(points[0, 2] == 1 for points in decoder.sample(0, path[0, 1:].numpy(), 5, 1, rng))
    assert decoder.sample(0, np.ones((127, 3), "f"), 5, 1, rng) == []


def test_the_timing_model_recovers_the_speed_and_each_persons_pace():
    rng, timing = np.random.default_rng(0), TimingModel()

    def person():
        pace, lengths = rng.lognormal(0, 0.3), rng.uniform(50, 200, 5)
        return [
            Stroke([(0, 0), (length, 0)], [0, pace * length / 100], 0.4 * pace)
            for length in lengths
        ]

    timing.fit([person() for _ in range(200)])
    assert timing.spreads[2] == pytest.approx(0.3, abs=0.04) and timing.spreads[:2].max() < 0.08
    [_, stroke] = timing.sample_strokes([np.array([[0.0, 0], [150, 0]])] * 2, 0, rng)
    assert (stroke.times[-1], stroke.pause) == pytest.approx((1.5, 0.4), rel=0.15)


def test_a_wrong_guess_changes_which_drawing_is_best():
    chances = np.log([[0.6, 0.39, 0.01], [0.5, 0.01, 0.49]])
    assert [_log_odds(chances, 0, wrong).argmax() for wrong in ([], [1], [2])] == [0, 1, 0]


def test_the_measure_of_copying_finds_copies():
    rng = np.random.default_rng(0)
    made = [(0, to_points([rng.uniform(0, 256, (6, 2))])) for _ in range(220)]
    training, unseen, fresh = made[:100], made[100:200], made[200:]
    assert copied_share(training[:20], unseen, training) == 1
    assert copied_share(fresh, unseen, training) <= 0.05


@pytest.mark.slow
def test_its_drawings_are_no_nearer_its_training_drawings_than_unseen_ones(doodler, quickdraw):
    """A drawer that had memorised would be nearer them far more often than half of the time."""
    nearer = []
    for word, number in [*doodler._sampler.word_ids.items()][::3]:
        people = read_folder(quickdraw / "simplified" / f"{word}.ndjson")[word]
        unseen = [(0, to_points(stroke.points for stroke in drawing.strokes)) for drawing in people]
        known = read_training_drawings(quickdraw / "train" / f"{word}.ndjson", 2, 400)[word]
        training = [(0, drawing.points) for drawing in known[-len(unseen) :]]
        own = [(0, doodler._sampler.best_continuation(word, BLANK, (), (number,)))]
        nearer += [*(nearest_distances(own, training) < nearest_distances(own, unseen))]
    assert len(nearer) == 30 and np.mean(nearer) < 0.7


def test_its_games_name_its_training_drawings_and_no_others(doodler, quickdraw):
    draw_on(game := start("cat"), doodler)
    named = {
        folder: [
            is_among(drawing.key, game.episode().sources)
            for drawing in read_folder(quickdraw / folder / "cat.ndjson", as_reference=True)["cat"]
        ]
        for folder in ("train", "raw", "simplified")
    }
    assert np.mean(named["train"]) > 0.95 and not any(named["raw"] + named["simplified"])


def test_each_seed_has_its_own_drawing_at_a_persons_pace(doodler):
    games = [start("bicycle", seed) for seed in (0, 0, 1, 2)]
    assert all(draw_on(game, doodler) == ["stroke"] and 2 < game.time < 40 for game in games)
    first, again, *others = map(strokes, games)
    assert first == again and first not in others and others[0] != others[1]


def test_it_goes_on_from_strokes_that_are_not_its_own(doodler):
    turns = np.linspace(0, 2 * math.pi, 24)
    game = start("sun")
    do(game, "drawer", Stroke(128 + 45 * np.column_stack([np.cos(turns), np.sin(turns)])))
    draw_on(game, doodler)
    rays = strokes(game)[1:]
    assert len(rays) >= 4 and np.hypot(*(np.concatenate(rays) - 128).T).mean() > 55


def test_a_near_miss_gets_an_addition_and_a_wide_one_a_new_drawing(doodler):
    def answer(move):
        game = start("cat")
        turns = np.linspace(0, 2 * math.pi, 24)
        do(game, "drawer", Stroke(128 + 70 * np.column_stack([np.cos(turns), np.sin(turns)])))
        game.view("drawer").memory["queue"] = []
        assert draw_on(game, doodler) == []
        do(game, "guesser", move)
        return doodler.react(game.view("drawer")), draw_on(game, doodler)

    assert answer(Guess("dog")) == (Thumb(True), ["stroke"])
    assert answer(Puzzled()) == (None, ["stroke"])
    assert answer(Guess("stairs")) == (Thumb(False), ["erase", "stroke"])


def test_it_composes_a_scene_from_its_own_drawings_where_it_can(doodler):
    shows = doodler._composer._word_by_icon
    assert shows["automobile"] == "car" and "gorilla" not in shows
    others = [word for word in scenes() if word not in doodler._sampler.word_ids]
    own = next(w for w in others if any(placed.icon in shows for placed in scenes()[w][0].main))
    for word, has_own in (own, True), ("ape", False):
        draw_on(game := start(word), doodler)
        assert game.episode().way == "composed" and bool(game.episode().sources) == has_own
    assert len(others) == 110


def test_its_settings_are_checked():
    for key, bad in ("candidates", 0), ("temperature", 0.0):
        with pytest.raises(InputError, match=f"drawer.{key} must be"):
            DRAWERS.build({"type": "doodler", key: bad})
