"""The rate of requests in each game, against the limit of a mock's delay and the concurrency."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pytest

from servers import text_of

CONCURRENCY, DELAY = 32, 0.25
TEAMS = {
    "isqa": "--sender edges --receiver chat --feedback none --budget 0.03 --limit 1000",
    "referential": "--suite referential --sender edges --picker chat --limit 600",
    "pictionary": "--suite pictionary --drawer chat --guesser chat --limit 90",
}


def drawing(seed):
    """Nine lines that no other episode draws, so that no request is served from the cache."""
    return json.dumps(np.random.default_rng(seed).integers(100, size=(9, 2, 2)).tolist())


@pytest.mark.parametrize("game", TEAMS)
def test_requests(benchmark, notebook, endpoint, game):
    numbers = itertools.count()
    replies = {"isqa": "Answer: yes", "referential": "Answer: 1"}
    endpoint.delay = DELAY
    endpoint.script = lambda body: (
        replies.get(game)
        or (drawing(next(numbers)) if "Draw " in text_of(body) else f"word{next(numbers)}")
    )
    settings = {**endpoint.settings, "chat.concurrency": CONCURRENCY}
    command = [
        sys.executable,
        "-m",
        "isqa_bench",
        "run",
        *TEAMS[game].split(),
        "--metric",
        "tokens",
    ]
    command += ["--set", *(f"{key}={value}" for key, value in settings.items())]
    if game == "pictionary":
        command += ["rules.seconds=45"]
    benchmark.pedantic(subprocess.run, [command], {"check": True, "capture_output": True})
    # The rate is from the first request to the last reply, so it leaves out loading and scoring.
    times = [time for *_, time in endpoint.requests]
    rate = len(times) / (max(times) + DELAY - min(times))
    benchmark.extra_info["figure"] = rate / (CONCURRENCY / DELAY)
    assert endpoint.most_open <= CONCURRENCY
