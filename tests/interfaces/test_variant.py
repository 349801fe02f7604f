"""A plugin's variant of the referential game, and an outside game that uses the shared metrics."""

import zlib

import pytest

import isqa_bench
from helpers import transcripts, value
from isqa_bench_registry.discovery import load_plugins
from referential_games import PLAYERS

VARIANT = """
from dataclasses import dataclass, replace

from isqa_bench import DATASETS, GAMES
from isqa_bench.referential import Referee, Referential, Rules


@dataclass(frozen=True, kw_only=True)
class CoveredRules(Rules):
    covered: float = 0.5


class CoveredReferee(Referee):
    def deliver(self, ink):
        ink = super().deliver(ink).clone()
        ink[..., : round(self.rules.covered * ink.shape[-1])] = 0
        return ink


@GAMES.register_module("covered")
class Covered(Referential):
    rules, referee = CoveredRules, CoveredReferee
    defaults = {**Referential.defaults, "suite": "covered"}


suite = DATASETS.component("referential")
DATASETS.declare(replace(suite, name="covered", defaults={**suite.defaults, "game": "covered"}))
"""

# Its episodes have what `accuracy` and `bits` read, and it knows no built-in game.
RIDDLES = """
import zlib
from dataclasses import dataclass
from types import SimpleNamespace

from isqa_bench import DATASETS, GAMES, GameSpec, Ranking, Seat, registry

@dataclass(frozen=True)
class Rules: ...

@dataclass(frozen=True)
class Riddle:
    id: str

@dataclass(frozen=True)
class Attempt:
    sample: Riddle
    hint: str
    answer_type, unanswered = None, 0

    @property
    def scores(self):
        return [float(self.hint == "even"), 1.0]

    def messages(self):
        return [SimpleNamespace(bits=8 * len(zlib.compress(self.hint.encode())))]

@GAMES.register_module("riddles")
class Riddles(GameSpec):
    seats = (Seat("hinter", "hint"),)
    defaults = {"shared_metrics": ("accuracy", "bits")}
    rules, episode, ranking = Rules, Attempt, Ranking("accuracy", (0, 100))

    def play(self, rules, agents, riddle, rng):
        return Attempt(riddle, agents["hinter"].hint(riddle))

    def frames(self, attempt):
        return []

@DATASETS.register_module("riddles")
class Numbers:
    defaults, digest = {"game": "riddles", "hinter": "parity", "limit": 4}, "1"

    def __init__(self, source): ...

    def samples(self, limit):
        return [Riddle(str(number)) for number in range(limit)]

@registry("hinter").register_module("parity")
class Parity:
    def hint(self, riddle):
        return "odds" if int(riddle.id) % 2 else "even"
"""
PLUGINS = "--plugin variant.py --plugin players.py"


@pytest.fixture
def play(cli, write):
    write("variant.py", VARIANT)
    write("players.py", PLAYERS)
    team = "--sender fitted-lines --picker overlap --candidates 4"
    return lambda options: cli(f"run --json {PLUGINS} {team} {options}")


def test_a_variant_keeps_its_galleries_and_every_metric(play, notebook):
    metrics = "--metric above-chance,return,positive-listening,iconicity"
    options = f"--limit 40 {metrics} --set iconicity.picker=overlap"
    [standard] = play(f"--suite referential {options}").results
    uncovered, half, covered = play(f"--suite covered {options} rules.covered=0,0.5,1").results
    assert transcripts(uncovered) == transcripts(standard)
    assert uncovered["metrics"] == standard["metrics"]
    assert value(half, "bits") == value(standard, "bits") > 0
    assert value(covered, "positive-listening") == 0 < value(half, "positive-listening")
    assert value(covered, "iconicity") == value(covered, "success") < value(half, "success")
    load_plugins(["variant.py"])
    episodes = isqa_bench.load_run(half["run"]).episodes
    assert all(episode.canvas()[:, :64].min() == 1 for episode in episodes)
    assert any(episode.canvas()[:, 64:].min() < 1 for episode in episodes)
    assert len({episode.gallery for episode in episodes}) == 10
    assert half["metrics"]["success"]["low"] < value(half, "success")


def test_a_variants_intervals_cluster_by_gallery(play):
    """Four episodes of one gallery are one cluster, which is too few for an interval."""
    [row] = play("--suite covered --limit 4 --metric success").results
    assert row["metrics"]["success"]["n"] == 4 and row["metrics"]["success"]["low"] is None


def test_editing_a_variant_makes_a_new_run(play, write):
    command = "--suite covered --limit 2 --metric success"
    [first] = play(command).results
    write("variant.py", VARIANT.replace("ink[..., :", "ink[..., 1 :"))
    [second] = play(command).results
    assert first["run"] != second["run"]


@pytest.mark.slow
def test_a_variant_plays_on_workers_and_trains_under_its_own_referee(play, cli, write):
    command = "--suite covered --limit 4 --metric success"
    [here], [there] = play(command).results, play(f"{command} --workers 1 --out there").results
    assert transcripts(here) == transcripts(there)
    write("variant.py", VARIANT.replace("return ink", "raise ValueError('its own referee')"))
    train = f"train team {PLUGINS} --suite covered --sender tint --picker linear --set steps=1"
    assert "its own referee" in cli(train).error


def test_an_outside_game_uses_the_shared_metrics_that_it_names(cli, write):
    write("riddles.py", RIDDLES)
    run = "run --json --plugin riddles.py --suite riddles --metric"
    [row] = cli(f"{run} bits").results
    assert value(row, "accuracy") == 75 and value(row, "bits") == 8 * len(zlib.compress(b"even"))
    assert "not riddles" in cli(f"{run} cost").error
