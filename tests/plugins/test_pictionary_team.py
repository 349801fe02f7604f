"""The guesser `siglip` and the decider `learned`, and the team that they make with `doodler`."""

import numpy as np
import pytest

import isqa_bench
from helpers import skip_if_unavailable, value
from isqa_bench import DECIDERS, DRAWERS, GUESSERS, InputError
from isqa_bench.pictionary import Erase, Game, Guess, Highlight, Rules, Stroke, Thumb, Word
from isqa_bench_plugins.pictionary.deciders.learned.recordings import (
    RecordedDrawer,
    RecordedGuesser,
    Recording,
    record,
)
from isqa_bench_plugins.pictionary.drawers.icons.scenes import parse_scene
from pictionary_games import do, draw_on

pytestmark = pytest.mark.slow

FEW = dict.fromkeys(("bicycle", "car", "cat", "fork", "spoon", "sun", "truck", "tree"), "noun")


def start(word):
    return Game(Rules(), Word(id=word, text=word), FEW)


@pytest.fixture(scope="module")
def icons():
    with skip_if_unavailable():
        return DRAWERS.build({"type": "icons"})


@pytest.fixture
def twins(real_photos):
    with skip_if_unavailable():
        return [GUESSERS.build({"type": name}) for name in ("siglip", "siglip-deaf")]


def draw(game, icons, scene):
    for stroke in icons.strokes(parse_scene(scene).main, game.view("drawer")):
        do(game, "drawer", stroke)


def belief(guesser, game):
    view = game.view("guesser")
    object.__setattr__(view, "memory", {})
    return dict(zip(FEW, guesser.belief(view), strict=True))


@pytest.mark.parametrize("name", ["siglip", "clip"])
def test_one_class_reads_drawings_with_either_model(icons, real_photos, name):
    with skip_if_unavailable():
        guesser = GUESSERS.build({"type": name})
    assert guesser.confidence(start("cat").view("guesser")) == pytest.approx(1 / len(FEW))
    for word in ("bicycle", "cat"):
        draw_on(game := start(word), icons)
        assert guesser.guess(game.view("guesser")) == Guess(word)


def test_only_the_hearing_twin_uses_thumbs(twins):
    def after(thumb, guesser):
        do(game := start("truck"), "guesser", Guess("car"))
        do(game, "drawer", Thumb(thumb))
        return belief(guesser, game)

    up, down = after(True, twins[0]), after(False, twins[0])
    assert up["car"] == 0 and up["truck"] > 2 * down["truck"] and up["fork"] < down["fork"]
    assert after(True, twins[1]) == after(False, twins[1])


def test_only_the_hearing_twin_looks_at_a_highlight(twins, icons):
    draw(game := start("sun"), icons, "bicycle@35,60,66 sun@82,18,30")
    before = [belief(guesser, game) for guesser in twins]
    do(game, "drawer", Highlight((165, 0, 256, 90)))
    assert belief(twins[0], game)["sun"] > 5 * before[0]["sun"]
    assert belief(twins[1], game) == before[1]


def test_it_remembers_an_erased_drawing(twins, icons):
    draw(game := start("bicycle"), icons, "bicycle")
    assert twins[0].confidence(game.view("guesser")) > 0.9
    do(game, "drawer", Erase())
    do(game, "drawer", Stroke([(20, 20), (40, 90)]))
    assert twins[0].guess(game.view("guesser")) == Guess("bicycle")


def test_a_folder_that_is_no_model_is_named(write):
    for name in GUESSERS.component("siglip").downloads["weights"]:
        folder = write(f"model/{name}", "{}").parent
    with pytest.raises(InputError, match="model: not a model of open_clip"):
        GUESSERS.build({"type": "siglip", "weights": str(folder)})


def test_peoples_drawings_are_guessed(cli, write, twins, quickdraw):
    write("words.txt", "\n".join(FEW))
    [row] = cli(
        "run --json --suite pictionary --data words.txt --drawer quickdraw --guesser siglip "
        f"--decider fixed --metric wr --set drawer.folder={quickdraw / 'simplified'}"
    ).results
    assert value(row, "wr@1") >= 0.75


# It knows the word only once `box` has drawn a line for each letter, which takes 1 s a line.
SLOW = """
import numpy as np
from isqa_bench import GUESSERS
from isqa_bench_plugins.pictionary.guessers.belief import BeliefGuesser

@GUESSERS.register_module("measurer")
class Measurer(BeliefGuesser):
    def log_likelihoods(self, view):
        lines = sum(each.length > 200 for each in view.marks)
        return np.array([9.0 * (len(word) == lines) for word in view.words])

    def thumb_up_probabilities(self, guess, view):
        return np.full(len(view.words), 0.5)
"""


def test_a_recording_replays_the_drawing_and_what_the_guesser_made_of_it(twins, icons):
    word = Word(id="fork", text="fork")
    recording = Recording.parse(record(icons, twins[0], word, FEW, 0, 1))
    real, replayed = Game(Rules(), word, FEW), Game(Rules(), word, FEW)
    do(real, "drawer", icons.act(real.view("drawer")))
    do(replayed, "drawer", RecordedDrawer(icons, recording).act(replayed.view("drawer")))
    assert real.episode().canvas() == replayed.episode().canvas()
    recording = Recording.parse(record(icons, twins[0], word, FEW, 0, 8))
    draw_on(real, icons)
    draw_on(replayed := Game(Rules(), word, FEW), RecordedDrawer(icons, recording))
    assert belief(RecordedGuesser(twins[0], recording), replayed) == pytest.approx(
        belief(twins[0], real), abs=0.01
    )


def test_a_decider_learns_to_wait_for_the_drawing_and_then_to_guess(pictionary, cli, write):
    write("slow.py", SLOW)
    write("words.txt", "\n".join(letter * length for letter in "ab" for length in range(7, 15)))
    plugins = "--plugin agents.py --plugin slow.py --data words.txt"
    team = "drawer=box guesser=measurer takes=1 seconds=40 in_turns=0 batch_size=4"
    for name, steps in ("raw", 1), ("taught", 60):
        trained = cli(f"train decider {plugins} --name {name} --set {team} steps={steps}")
        assert trained.code == 0 and f"--decider {name} --drawer box" in trained.out
    raw, taught = pictionary(
        "--plugin slow.py --plugin models/raw.json --plugin models/taught.json --data words.txt "
        "--guesser measurer --decider raw,taught --limit 48 --set rules.seconds=40"
    ).results

    def guesses(row):
        return np.mean(
            [len(episode.guesses) for episode in isqa_bench.load_run(row["run"]).episodes]
        )

    assert guesses(taught) < guesses(raw) - 0.5 and value(taught, "wr@5") >= value(raw, "wr@5")


def test_a_decider_cannot_learn_with_a_guesser_that_has_no_belief(pictionary, cli):
    outcome = cli("train decider --plugin agents.py --set drawer=box guesser=counter")
    assert outcome.code == 2 and "cannot learn with the guesser counter" in outcome.error


def test_learned_guesses_sooner_the_surer_the_guesser_is_and_looks_sparingly():
    decider = DECIDERS.build({"type": "learned"})

    def first_guess(sureness, seed):
        game, looks = Game(Rules(), Word(id="cat", text="cat"), FEW, seed), []
        while game.time < 20:
            do(game, "drawer", Stroke([(0, 0), (125, 0)]))
            view = game.view("guesser", decider=True)
            object.__setattr__(view, "confidence", lambda: looks.append(game.time) or sureness)
            if decider.decide(view) == "act":
                break
        assert len(looks) <= game.time / 3
        return game.time

    sure, unsure = (
        np.mean([first_guess(confidence, seed) for seed in range(20)])
        for confidence in (0.95, 0.05)
    )
    assert sure < unsure - 1


def test_learned_does_not_wait_for_ever_on_a_still_canvas(pictionary):
    [row] = pictionary("--guesser random --decider learned --limit 3").results
    for game in isqa_bench.load_run(row["run"]).episodes:
        ends = sorted(event.end for event in [*game.marks, *game.guesses])
        assert np.diff([0, *ends, game.seconds]).max() <= 13 + 3 + 0.5


def test_the_learned_team_plays_shares_nothing_and_gives_its_words_apart(cli, write, twins):
    write("words.txt", "word,pos\nbicycle,noun\nenvelope,noun\nsleep,verb\n")
    [row] = cli(
        "run --json --suite pictionary --data words.txt --drawer doodler --guesser siglip "
        "--decider learned --metric wr"
    ).results
    assert row["shared"] == [] and value(row, "wr@5") == 1
    counts = {name: score["n"] for name, score in row["metrics"]["wr@5"]["by"].items()}
    assert counts == {"noun": 2, "verb": 1, "learnt": 2, "composed": 1}
    ways = {
        episode.sample.text: episode.way for episode in isqa_bench.load_run(row["run"]).episodes
    }
    assert ways == {"bicycle": "learnt", "envelope": "learnt", "sleep": "composed"}
