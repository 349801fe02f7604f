"""Pictionary's referee, and games between agents on its clock."""

import time

import numpy as np
import pytest
from hypothesis import given, strategies as st

import isqa_bench
from helpers import transcripts, value
from isqa_bench import IsqaError
from isqa_bench.games.pictionary.episode import from_record, to_record
from isqa_bench.pictionary import (
    Erase,
    Game,
    Guess,
    Highlight,
    Puzzled,
    Rules,
    Stroke,
    Thumb,
    Word,
    play_episode,
)

LINE = Stroke([(0, 100), (250, 100)])


def start(**rules):
    return Game(
        Rules(**rules), Word(id="cat/1", text="cat", forms=("cats",)), {"cat": "", "dog": ""}
    )


def dark(picture):
    return np.asarray(picture) < 128


def test_the_guesser_sees_a_stroke_as_far_as_it_has_come_and_never_the_word():
    game = start()
    game.step("drawer", LINE)
    game.advance(0.4)
    view = game.view("guesser")
    assert dark(view.canvas())[100].nonzero()[0].max() == pytest.approx(100, abs=2)
    assert view.marks[0].length == pytest.approx(100) and game.view("drawer").word == "cat"
    shown = {key: each for key, each in vars(view).items() if key != "words"}
    assert game.view("drawer", decider=True).word is None
    assert view.word is None and "cat" not in repr(shown)


def test_both_seats_act_at_once_and_a_right_guess_ends_the_game_when_it_is_typed():
    game = start()
    game.step("guesser", Guess(" The CATS! "))
    game.step("drawer", Stroke(LINE.points, times=[0, 6]))
    game.advance(2.9)
    assert not game.over and not game.view("drawer").guesses
    game.advance(50)
    ended = game.episode()
    assert game.over and ended.won and ended.seconds == 3 and ended.marks[0].length == 125
    with pytest.raises(IsqaError, match="after the end"):
        game.step("guesser", Guess("dog"))


def test_the_clock_allows_forty_guesses_and_one_that_is_not_typed_in_time_is_lost():
    game = start()
    while not game.over:
        game.step("guesser", Guess("dog"))
        game.advance(game.free("guesser"))
    assert len(game.episode().guesses) == 40
    game = start(seconds=2.9)
    game.step("guesser", Guess("cat"))
    game.advance(99)
    assert not game.episode().won and game.episode().seconds == 2.9


def test_erasing_clears_its_box_once_it_ends_and_a_highlight_leaves_no_ink():
    game = start()
    for move in (LINE, Highlight((0, 0, 50, 50)), Erase((0, 0, 128, 256))):
        game.step("drawer", move)
        game.advance(game.free("drawer"))
    ended = game.episode()
    assert [each.kind for each in ended.marks] == ["stroke", "highlight", "erase"]
    assert dark(ended.canvas(2.9)).any(0).sum() > 245 and not dark(ended.canvas(2.9))[:90].any()
    assert dark(ended.canvas()).any(0).nonzero()[0].min() == 128


@pytest.mark.parametrize(
    ("role", "move", "says"),
    [
        ("drawer", Stroke([(0, 0), (257, 9)]), "off the canvas: 257"),
        ("drawer", Stroke([(0, float("nan"))]), "NaN"),
        ("drawer", Stroke([]), "not 1 to 5,000 points"),
        ("drawer", Stroke([(1, 1)] * 5001), "not 1 to 5,000 points"),
        ("drawer", Stroke("line"), "not numbers"),
        ("drawer", Stroke(LINE.points, times=[2, 1]), "rising from 0"),
        ("drawer", Stroke(LINE.points, pause=-1), "a pause"),
        ("drawer", Erase((9, 9, 3, 20)), "not its left, top"),
        ("drawer", Highlight((-1, 0, 9, 9)), "off the canvas"),
        ("drawer", Guess("cat"), "may give only Stroke"),
        ("guesser", LINE, "may give only Guess"),
        ("guesser", Guess(" "), "1 to 100 characters"),
        ("guesser", Guess("cat " * 26), "1 to 100 characters"),
        ("guesser", Guess(3), "is not text"),
    ],
)
def test_an_illegal_move_is_named_and_changes_nothing(role, move, says):
    game = start()
    with pytest.raises(IsqaError, match=rf"{role} mine .*{says}.*\(episode cat/1, at 0 s\)"):
        game.step(role, move, "mine")
    assert game.free(role) == 0


def test_nobody_acts_while_busy_or_out_of_turn():
    game = start()
    game.step("drawer", LINE)
    with pytest.raises(IsqaError, match="before its last action had ended"):
        game.step("drawer", Thumb(True))
    game = start(turns=True, turn_seconds=2)
    for _ in range(2):
        with pytest.raises(IsqaError, match="guesser acted out of turn"):
            game.step("guesser", Puzzled())
        game.step("drawer", LINE)
        game.advance(game.time + 1)
    with pytest.raises(IsqaError, match="drawer acted out of turn"):
        game.step("drawer", LINE)
    game.step("guesser", Puzzled())
    assert game.free("drawer") == 2.5


MOVES = {
    "drawer": [
        None,
        LINE,
        Stroke([(3, 3)], pause=0.7),
        Erase(),
        Thumb(False),
        Highlight((1, 1, 9, 9)),
    ],
    "guesser": [None, Puzzled(), Guess("dog"), Guess("d" * 60)],
}


@given(st.booleans(), st.randoms(use_true_random=True))
def test_any_game_ends_and_is_stored_whole_and_in_turns_nothing_overlaps(turns, rng):
    game = start(seconds=30, turns=turns)
    while not game.over:
        role = min(MOVES, key=game.free)
        game.step(role, rng.choice(MOVES[role]))
        game.advance(min(map(game.free, MOVES)))
    played = game.episode()
    for seats in [MOVES] if turns else [["drawer"], ["guesser"]]:
        times = [t for each in played.events if each.role in seats for t in (each.start, each.end)]
        assert times == sorted(times) and max(times, default=0) <= 30
    assert to_record(from_record(to_record(played))).digest() == to_record(played).digest()


class Eager:
    """All three agents in one: it draws a line, gives thumbs down, and guesses from a list."""

    def act(self, view):
        return None if view.marks else LINE

    def react(self, view):
        return Thumb(up=False)

    def confidence(self, view):
        return float(bool(view.marks))

    def guess(self, view):
        return Guess(["dog", "cat"][len(view.guesses)])

    def decide(self, view):
        if view.role == "guesser":
            return "act" if view.confidence() else "wait"
        return "feedback" if len(view.guesses) > len(view.thumbs) else "act"


def test_play_episode_plays_plain_objects_to_the_end():
    episode = play_episode(start(), Eager(), Eager(), Eager())
    assert episode.won and episode.seconds == 6.5
    assert [(event.kind, event.start) for event in episode.events] == [
        ("stroke", 0),
        ("guess", 0.5),
        ("down", 3.5),
        ("guess", 3.5),
    ]


def test_play_episode_passes_an_agents_exception_on():
    class Broken:
        def act(self, view):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        play_episode(start(), Broken(), Eager(), Eager())


ODD = """
from isqa_bench import DECIDERS, DRAWERS, GUESSERS
from isqa_bench.pictionary import Guess, Stroke

@DRAWERS.register_module("odd")
class Odd:
    def __init__(self, way):
        self.way = way

    def act(self, view):
        return {"floods": Stroke([(1, 1)], [0]), "strays": Stroke([(1, 999)])}.get(self.way)

@GUESSERS.register_module("odd")
class Unsure:
    def __init__(self, way):
        self.way = way

    def confidence(self, view):
        return {"floods": 1, "idles": 0}[self.way]

    def guess(self, view):
        return Guess("x") if self.way == "floods" else None

@DECIDERS.register_module("odd")
class Eager:
    def __init__(self, says="act"):
        self.says = says

    def decide(self, view):
        return self.says
"""


@pytest.mark.parametrize("turns", ["true", "false"])
@pytest.mark.parametrize("way", ["floods", "idles"])
def test_agents_that_flood_or_never_act_lose(pictionary, write, way, turns):
    write("odd.py", ODD)
    team = "--plugin odd.py --drawer odd --guesser odd --decider odd --limit 1"
    [row] = pictionary(
        f"{team} --set drawer.way={way} guesser.way={way} rules.turns={turns}"
    ).results
    assert (value(row, "wr"), value(row, "seconds")) == (0, 120)
    assert len(isqa_bench.load_run(row["run"]).episodes[0].events) <= 440
    assert (row["metrics"]["aao"].get("reason") == "the guesser never acted") == (way == "idles")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--drawer odd,box --set odd.way=strays", "drawer odd gave a stroke off the canvas"),
        (
            "--guesser odd,counter --set odd.way=what",
            "guesser odd raised KeyError: 'what', at odd.py",
        ),
        ("--decider odd,fixed --set odd.says=maybe", "decider odd decided 'maybe', not act or"),
    ],
)
def test_a_fault_names_its_player_and_spares_the_other_teams(pictionary, write, options, says):
    write("odd.py", ODD)
    outcome = pictionary(f"--plugin odd.py {options}")
    assert outcome.code == 1 and outcome.error.startswith(f"error: {says}")
    assert outcome.out.count('"run":') == 1


@pytest.mark.slow
def test_a_game_depends_on_its_seed_and_not_on_the_machines_speed(pictionary, monkeypatch):
    [fast] = pictionary("--guesser random").results
    clock = iter(range(0, 10**12, 7))
    for name in ("time", "perf_counter"):
        monkeypatch.setattr(time, name, lambda: next(clock))
    [slow] = pictionary("--guesser random --batch-size 1 --out slow").results
    assert transcripts(fast) == transcripts(slow)
    [other] = pictionary("--guesser random --seed 1 --limit 200").results
    assert not transcripts(fast).items() & transcripts(other).items()
