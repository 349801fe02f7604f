"""A hundred scripted participants at once, against a server in a process of its own."""

import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from studies import Crowd, read_csv

PEOPLE, ITEMS = 100, 10
MOVES = {
    "rate": lambda number: {"ratings": [number / PEOPLE] * 3},
    "pick": lambda number: {"round": 1, "pick": number % 20},
}


@pytest.mark.parametrize("task", MOVES)
def test_crowd(benchmark, notebook, write, task):
    """Nobody pauses to think, so the server always has a move waiting from each of them."""
    study = {"task": task, "participants": PEOPLE, "limit": ITEMS, "id_parameter": "PID"}
    write("s.json", json.dumps(study))
    command = [sys.executable, "-m", "isqa_bench", "play", "s.json", "--port", "0", "--scripted"]
    seated, waits, sent = threading.Barrier(PEOPLE, timeout=120), [], {}

    def take_part(number):
        person = crowd.seat(f"id-{number}")
        name = person.state()["id"]
        seated.wait()
        for place in range(ITEMS):
            start = time.perf_counter()
            person.ask("move", {"place": place, "seconds": number, **MOVES[task](number)})
            waits.append(time.perf_counter() - start)
            sent[name, place + 1] = number

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            crowd = Crowd(SimpleNamespace(first=server.stdout.readline()))
            with ThreadPoolExecutor(PEOPLE) as people:
                benchmark.pedantic(lambda: [*people.map(take_part, range(PEOPLE))])
            server.send_signal(signal.SIGINT)
            server.communicate(timeout=300)
        finally:
            server.kill()
    benchmark.extra_info["figure"] = np.quantile(waits, 0.95)
    rows, role = read_csv("studies/s/answers.csv"), "rater" if task == "rate" else "picker"
    assert len(rows) == PEOPLE * ITEMS * (3 if task == "rate" else 1)
    assert {(row[role], int(row["turn"])): float(row["seconds"]) for row in rows} == sent
