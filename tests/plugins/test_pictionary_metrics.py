"""The metrics, on cases worked by hand."""

import json
import math
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from torch.nn.functional import adaptive_avg_pool2d as pool

from helpers import skip_if_unavailable, value
from isqa_bench import METRICS
from isqa_bench.pictionary import normalise
from isqa_bench_plugins.pictionary.datasets.quickdraw import is_reference
from isqa_bench_plugins.pictionary.datasets.word_lists import BUILT_IN, read_words
from isqa_bench_plugins.pictionary.metrics import (
    interaction,
    mmd as mmd_module,
    timing,
)
from isqa_bench_plugins.pictionary.metrics.reference import read_reference
from pictionary_games import episode, event

WORDS = {word.text: word for word in read_words(BUILT_IN)[0]}


def score(name, episodes):
    metric = METRICS.build({"type": name})
    rows = pd.DataFrame(metric.measure(episodes))
    return metric.reduce(rows) if hasattr(metric, "reduce") else rows["value"].mean()


def test_wins_and_soft_wins():
    games = {
        "apple": ["ball", " An Apple!"],
        "car": ["bus", "automobile"],
        "happy": ["joyful"],
        "fish": ["fishing"],
        "key": [],
    }
    episodes = [episode(WORDS.get(word, word), *guesses) for word, guesses in games.items()]
    assert [score(name, episodes) for name in ("wr", "swr", "wr@1", "wr@3")] == [0.2, 0.6, 0, 0.2]
    late = [episode("cat", *"abcd", "cat"), episode("cat", *"abcde", "cat")]
    assert (score("wr@5", late), score("wr", late)) == (0.5, 1)


@pytest.mark.parametrize(
    ("word", "right", "wrong"),
    [
        ("scissor", "Scissors.", "scis"),
        ("stairs", "a stair", "stairss"),
        ("feet", "FOOT", "football"),
        ("spiderman", "Spider  Man", "spider"),
        ("rain", "\N{FULLWIDTH LATIN SMALL LETTER R}ain", "rainy"),
        ("butterfly", "\N{LEFT DOUBLE QUOTATION MARK}the butterflies", "fly"),
        ("bench", "benches", "a bench or a chair"),
        ("fly", "fly?", "flies"),
    ],
)
def test_what_counts_as_the_word(word, right, wrong):
    assert WORDS[word].matches(right) and not WORDS[word].matches(wrong)


def test_no_spelling_wins_two_words_and_marks_stay_on_their_letters():
    forms = [
        form for word in WORDS.values() for form in {*map(normalise, (word.text, *word.forms))}
    ]
    assert len(forms) == len(set(forms))
    assert normalise("पानी!") == "पानी"


def test_responsiveness(monkeypatch):
    cosines = {("tree", "oak"): 0.57, ("oak", "car"): 0.3, ("car", "automobile"): 0.87}
    monkeypatch.setattr(interaction, "similarity_of", lambda *names: lambda *pair: cosines[pair])
    guesses = {5: "tree", 9: "oak", 14: "car", 20: "automobile"}
    thumbs = {1: "up", 6: "up", 10: "down", 15: "down", 16: "down", 21: "up"}
    events = [event("guess", end - 3, end, text) for end, text in guesses.items()]
    events += [event(kind, end - 0.5, end) for end, kind in thumbs.items()]
    assert score("frs", [episode("wheel", *events)]) == {"value": 0.5, "up": 0.5, "down": 0.5}

    def after_a_thumb_down(text):
        events = event("guess", 0, 3, "tree"), event("down", 3, 4), event("guess", 4, 7, text)
        return score("frs", [episode("oak", *events)])["value"]

    assert (after_a_thumb_down("Tree!"), after_a_thumb_down("oak")) == (0, 1)
    assert math.isnan(score("frs", [episode("oak", "tree")])["value"])


def test_minilm_has_the_cosines_of_that_case():
    with skip_if_unavailable():
        similar = interaction.similarity_of(METRICS.component("frs").params["similarity"], "frs")
    found = similar("tree", "oak"), similar("oak", "car"), similar("car", "automobile")
    assert found == pytest.approx((0.57, 0.3, 0.87), abs=0.05)


def test_overlap_is_pooled_over_games():
    drawer = [event("stroke", *span) for span in ((1, 4), (5, 9), (20, 22))]
    guesser = [event("guess", start, start + 3, "x") for start in (3, 9, 30)] + [
        event("?", 21, 21.5)
    ]
    game = episode("cat", *drawer, *guesser)
    assert score("aao", [game]) == 0.5 and score("aao", [game, episode("cat", "x")]) == 0.4


def test_timing():
    people = {
        "guess": [10, 20, 30, 40],
        "draw": [2, 4, 6, 8, 10, 12],
        "up": [30],
        "down": [50],
        "?": [],
    }
    agents = {"guess": [15, 30, 45, 60, 75], "draw": [3, 6, 9, 12], "up": [32], "down": [], "?": []}
    found = timing.distances(
        {key: timing.density(times, 120) for key, times in people.items()}, agents, 120
    )
    assert math.isnan(found.pop("?"))
    assert found == pytest.approx(
        {
            "value": 0.5570357112,
            "guess": 0.4735845142,
            "draw": 0.0574613834,
            "up": 0.6970969472,
            "down": 1,
        },
        abs=1e-9,
    )


def test_times_far_apart_are_at_most_1_apart():
    for end in np.arange(1, 3, 0.01):
        found = timing.distances({"draw": timing.density([end], 120)}, {"draw": [119]}, 120)
        assert found["value"] == pytest.approx(1)


def test_mmd():
    found = mmd_module.mmd([(1, 0), (0, 1)], [(3, 4), (-1, 0), (0, -2)])
    assert found == pytest.approx((7.1532908697, -2.6731049043), abs=1e-9)
    assert math.isnan(mmd_module.mmd([(1, 0)], [(3, 4), (1, 1)])[1])


def reference_keys(word, count):
    return [*filter(is_reference, (f"{word}{n}" for n in range(99)))][:count]


def drawing(word, key, right):
    strokes = [[[0, right, 9], [0, 80, 99], [0, 900, 400 + 20 * right]]]
    return json.dumps({"word": word, "key_id": str(key), "drawing": strokes}) + "\n"


@pytest.fixture
def people(write, monkeypatch):
    """Four drawings each of two words, and an encoder of where the ink is."""
    write("words.txt", "cat\ndog\nyak\n")
    for word in ("cat", "dog"):
        lines = (drawing(word, key, 30 * n) for n, key in enumerate(reference_keys(word, 4)))
        write(f"people/{word}.ndjson", "".join(lines))

    class Ink:
        def __init__(self, weights, setting): ...

        def to(self, device):
            return lambda pixels: SimpleNamespace(embedding=1.01 - pool(pixels, 4).flatten(1))

    monkeypatch.setattr(mmd_module.Dinov2Mmd, "encoder_class", Ink)
    return "--data words.txt --reference people --metric mats,dinov2-mmd"


def test_without_a_reference_they_are_null_with_the_reason(pictionary):
    [row] = pictionary("--metric mats,cmmd").results
    for name in ("mats", "cmmd", "dinov2-mmd"):
        assert value(row, name) is None and "give --reference" in row["metrics"][name]["reason"]


def test_against_quick_draw_files_only_drawing_is_timed(pictionary, people, vqa):
    outcome = pictionary(f"{people} --set dinov2-mmd.photos=vqa")
    mats, mmd = (outcome.results[0]["metrics"][name] for name in ("mats", "dinov2-mmd"))
    assert "mats is noisy: its reference has 8 of draw" in outcome.err
    assert 0 < mats["value"] == mats["parts"]["draw"]["value"] < 1
    assert mats["parts"]["guess"]["value"] is None and "record" in mats["parts"]["guess"]["reason"]
    assert mmd["low"] is None and "at least 30" in mmd["no_interval"]
    assert all(score["value"] is not None for score in mmd["parts"].values())
    assert mmd["parts"]["unbiased"]["value"] < mmd["value"]


def test_a_replayed_drawing_is_kept_out_of_the_reference(pictionary, people, write):
    write("people/cat.ndjson", drawing("cat", *reference_keys("cat", 1), 50))
    write("people/dog.ndjson", drawing("dog", *reference_keys("dog", 1), 70))
    write("words.txt", "cat\ndog\n")
    [row] = pictionary(f"{people} --drawer quickdraw --set drawer.folder=people").results
    assert value(row, "mats") is None and value(row, "dinov2-mmd") is None


PERSON = """
from isqa_bench import GUESSERS
from isqa_bench.pictionary import Guess

@GUESSERS.register_module("scripted-person")
class Scripted:
    provides = ("human",)

    def guess(self, view):
        return Guess("x")
"""


@pytest.mark.slow
def test_of_recorded_runs_only_a_persons_seat_is_a_reference(pictionary, write):
    write("person.py", PERSON)
    assert pictionary("--out agents").code == 0
    assert "no run that a person played" in pictionary("--metric mats --reference agents").error
    team = "--plugin person.py --guesser scripted-person --decider fixed"
    assert pictionary(f"{team} --out people").code == 0
    rows = pictionary(f"{team} --metric mats --reference people --set decider.every=6,30").results
    same, slower = (
        {k: v["value"] for k, v in row["metrics"]["mats"]["parts"].items()} for row in rows
    )
    assert same["guess"] == pytest.approx(0, abs=1e-6) and slower["guess"] > 0.05
    assert same["draw"] is None


@pytest.mark.slow
def test_real_drawings_are_nearer_their_own_word_than_anothers(quickdraw):
    with skip_if_unavailable():
        metric = METRICS.build(
            {"type": "dinov2-mmd", "reference": str(quickdraw / "raw" / "car.ndjson")}
        )
        cars = metric._human_vectors("car")
    other = read_reference(str(quickdraw / "raw" / "tree.ndjson"))["tree"][:6]
    trees = [metric._embed(play.canvas()) for play in other]
    assert (
        mmd_module.mmd(cars[:6], cars[6:])[1] < 0.3 * mmd_module.mmd(trees, np.array(cars[6:]))[1]
    )


def test_a_thumb_that_ends_after_the_next_guess_has_begun_is_not_counted():
    def counted(thumb_ends):
        events = (
            event("guess", 0, 3, "bus"),
            event("down", 3, thumb_ends),
            event("guess", 4, 7, "oak"),
        )
        return METRICS.build({"type": "frs"}).measure([episode("oak", *events)])[0]["down"]

    assert (counted(4), counted(4.5)) == (1, 0)


def test_mats_leaves_out_the_scored_games_and_those_of_another_time_limit(pictionary, cli, write):
    def mats(reference):
        command = f"score mine --json --metric mats --reference {reference}"
        outcome = cli(command)
        return outcome.results[0]["metrics"].get("mats", {}).get("value"), outcome.err

    write("person.py", PERSON)
    team = "--plugin person.py --guesser scripted-person --decider fixed"
    pictionary(f"{team} --out mine")
    pictionary(f"{team} --out all/hurried --set rules.seconds=20")
    shutil.copytree("mine", "all/mine")
    assert mats("mine")[0] is None
    assert "no episode with this run's time limit, of 120 s" in mats("all/hurried")[1]
    pictionary(f"{team} --out all/slower --set decider.every=30")
    assert mats("all")[0] == mats("all/slower")[0] > 0.01
