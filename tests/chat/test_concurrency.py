"""Episodes take turns while their agents wait."""

import threading
import time

import pytest

from isqa_bench import kit
from isqa_bench.interfaces.concurrency import in_threads, taking_turns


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
