"""Episodes take turns while their agents wait."""

import threading
import time
from pathlib import Path

import pytest

import isqa_bench
from isqa_bench import kit
from isqa_bench.interfaces.concurrency import in_threads, taking_turns
from servers import text_of


def test_episodes_wait_together_and_run_one_at_a_time():
    everyone, running, overlaps = threading.Barrier(4, timeout=30), [], []

    def play(number):
        with kit.waiting():
            everyone.wait()
        running.append(number)
        time.sleep(0.01)
        overlaps.append(len(running))
        return running.pop()

    assert list(taking_turns(play, range(8), 4)) == list(range(8)) and set(overlaps) == {1}


def test_a_failure_waits_for_the_running_calls_and_starts_no_more():
    started, finished = threading.Event(), []

    def call(number):
        if number == 0:
            started.wait(30)
            raise KeyError(number)
        started.set()
        time.sleep(0.2)
        finished.append(number)

    with pytest.raises(KeyError):
        list(in_threads(call, range(9), 2))
    assert finished == [1]


def test_a_failure_ends_the_other_episodes_at_their_next_wait():
    def play(number):
        for _ in range(3000):
            with kit.waiting():
                time.sleep(0.01)
            if number == 1:
                raise KeyError(number)
        ended.append(number)

    ended = []
    with pytest.raises(KeyError):
        list(taking_turns(play, range(3), 3))
    assert not ended


ECHO = """
from dataclasses import dataclass
from isqa_bench import DATASETS, GAMES, METRICS, GameSpec, Ranking, Seat, kit, registry

@dataclass(frozen=True)
class Rules:
    pass

@dataclass(frozen=True)
class Word:
    id: str

@dataclass(frozen=True)
class Said:
    sample: Word
    text: str

@GAMES.register_module("echo")
class Echo(GameSpec):
    seats = (Seat("speaker", "say"),)
    rules, episode, ranking = Rules, Said, Ranking("echoed")

    def play(self, rules, agents, word, rng):
        return Said(word, agents["speaker"].say(word.id))

    def frames(self, episode):
        return []

@DATASETS.register_module("echo-words")
class Words:
    defaults, digest = {"game": "echo", "speaker": "parrot"}, ""

    def __init__(self, source):
        pass

    def samples(self, limit):
        return [Word(f"word{number}") for number in range(8)]

@METRICS.register_module("echoed")
class Echoed:
    defaults = {"game": "echo"}

    def measure(self, episodes):
        return [float(episode.text == episode.sample.id) for episode in episodes]

@registry("speaker").register_module("parrot")
class Parrot:
    def __init__(self, url: str = ""):
        self.model = kit.ChatModel("mock", url, concurrency=3)

    def say(self, word):
        return self.model.ask([word])[0].value
"""


def test_a_game_of_ones_own_plays_concurrently_and_keeps_each_episodes_replies(notebook, endpoint):
    Path("echo.py").write_text(ECHO)
    endpoint.script, endpoint.delay = text_of, 0.1
    options = {"suite": "echo-words", "settings": {"parrot.url": endpoint.origin}}
    [row] = isqa_bench.run(plugin="echo.py", **options).to_dict("records")
    assert (row["echoed"], row["tokens"], endpoint.most_open) == (1, 110, 3)
    entries = isqa_bench.load_run(row["run"]).transcripts()
    assert len(entries) == 8 and entries["id"].tolist() == entries["text"].tolist()
