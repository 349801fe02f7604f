"""Twenty participants at once, with the `scenes` models, and a server that is killed."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import pytest

from studies import participants, read_csv

pytestmark = pytest.mark.slow

STUDY = "task: receive\nparticipants: 20\nlimit: 5\nscripted: true\nfeedback: random"


def test_no_acknowledged_answer_is_lost(write, play):
    write("s.yaml", STUDY)
    acknowledged, enough = [], threading.Event()

    def take_part(visitor):
        state = visitor.state()
        while view := state["view"]:
            text, last = f"{state['id']} {state['place']}", view["round"] == 2
            state = visitor.move(round=view["round"], answer=text, more=not last)
            acknowledged.extend([text] * last)
            if len(acknowledged) >= 30:
                enough.set()

    def until_killed(visitor):
        with suppress(OSError, HTTPException):
            take_part(visitor)

    command = [sys.executable, "-m", "isqa_bench", "play", "s.yaml", "--port", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        ThreadPoolExecutor(20) as people,
    ):
        try:
            assert any("Ctrl-C" in line for line in server.stdout)
            playing = people.map(until_killed, participants("studies/s"))
            assert enough.wait(240)
        finally:
            server.kill()
        list(playing)
    before = list(acknowledged)
    assert len(before) < 100

    with play("s.yaml"), ThreadPoolExecutor(20) as people:
        places = {(state := e.state())["id"]: state["place"] for e in participants("studies/s")}
        assert all(places[id] > int(place) for id, place in map(str.split, before))
        list(people.map(take_part, participants("studies/s")))
    typed = sorted(each["typed"] for each in read_csv("studies/s/answers.csv"))
    assert typed == sorted(f"{id} {place}" for id in places for place in range(5))
