"""A game from another package adds checks of its own, through public names only."""

import json
import subprocess
import sys

import pytest

GAME = """
import random
from dataclasses import dataclass

from isqa_bench import DATASETS, GAMES, GameSpec, Ranking, Seat, registry
from isqa_bench.testing import CheckFailed, Checks, CheckSkipped, EpisodeHarness


@dataclass(frozen=True)
class Rules:
    width: int = 10


@dataclass(frozen=True)
class Target:
    id: str


@dataclass(frozen=True)
class Episode:
    sample: Target
    x: float


@GAMES.register_module("darts")
class Darts(GameSpec):
    seats, defaults = (Seat("thrower", "throw"),), {"suite": "targets"}
    rules, episode, ranking = Rules, Episode, Ranking("hits")

    def play(self, rules, agents, target, rng):
        return Episode(target, agents["thrower"].throw(rng))

    def frames(self, episode):
        return []

    def checks(self, subject):
        if subject.kind != "thrower":
            return Checks()
        harness = EpisodeHarness(subject)

        def on_board():
            if any(episode.x > harness.rules.width for episode in harness.episodes):
                raise CheckFailed("it missed the board")

        def wind():
            raise CheckSkipped("there is none")

        return Checks(harness, extra={"on board": on_board}, comparisons={"wind": wind})


@DATASETS.register_module("targets")
class Targets:
    digest, defaults = "1", {"game": "darts", "thrower": "steady"}

    def __init__(self, source): ...

    def samples(self, limit):
        return [Target(str(index)) for index in range(limit)]


@DATASETS.register_module("used-up")
class UsedUp(Targets):
    start = 0

    def samples(self, limit):
        self.start += limit
        return [Target(str(index)) for index in range(self.start - limit, self.start)]


@registry("thrower").register_module("steady")
class Steady:
    def throw(self, rng):
        return rng.random()


@registry("thrower").register_module("wild")
class Wild:
    def throw(self, rng):
        return 99.0


@registry("thrower").register_module("unseeded")
class Unseeded:
    def throw(self, rng):
        return random.random()
"""


@pytest.fixture
def verdicts(cli, write):
    write("darts.py", GAME)

    def check(name, code=0):
        outcome = cli(f"check {name} --plugin darts.py --json")
        assert outcome.code == code, outcome.err
        [report] = json.loads(outcome.out)["checks"].values()
        del report["light import"]
        return report

    return check


def test_a_games_checks_run_among_the_standard_ones(verdicts):
    assert list(verdicts("steady").items()) == [
        ("runs", "passed"),
        ("on board", "passed"),
        ("seeds", "passed"),
        ("earlier episodes", "passed"),
        ("wind", "skipped: there is none"),
    ]


def test_a_games_check_fails_an_agent_with_its_reason(verdicts):
    report = verdicts("wild", code=1)
    assert report["on board"] == "failed: it missed the board" and report["seeds"] == "passed"


def test_comparisons_are_skipped_when_results_do_not_repeat(verdicts):
    report = verdicts("unseeded", code=1)
    assert report["seeds"].startswith("failed") and report["on board"] == "passed"
    assert report["wind"] == "skipped: an earlier check failed"


def test_a_component_for_which_the_game_adds_nothing_gets_the_standard_checks(verdicts):
    names = ["runs", "seeds", "earlier episodes", "limit"]
    assert verdicts("targets") == dict.fromkeys(names, "passed")
    assert verdicts("used-up", code=1)["earlier episodes"].startswith("failed")


def test_a_game_cannot_replace_a_standard_check(cli, write):
    write("darts.py", GAME.replace('"on board"', '"seeds"'))
    error = cli("check steady --plugin darts.py").error
    assert "darts" in error and "'seeds'" in error


def test_a_game_can_import_the_hook_without_torch():
    code = "import sys, isqa_bench.testing; sys.exit(bool({'torch', 'pandas'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
