"""The reply cache, the limits on a command, and the report of what a run cost."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import isqa_bench
from helpers import value
from servers import completion

PRICES = "--set chat.price_in=1000 chat.price_out=10000"  # 20 cents for each of the mock's replies
OWN_AGENT = """
from isqa_bench import RECEIVERS, Reading, kit

@RECEIVERS.register_module("voter")
class Voter:
    def __init__(self, url: str = ""):
        self.model = kit.ChatModel("mock", url, temperature=1, price_in=1000, price_out=10000)

    def read(self, view):
        votes = [self.model.ask(view.question, kit.read_phrase) for _ in range(3)]
        kit.attach("<b>I voted</b>", row=1)
        return Reading(answers=[reply.value or "" for reply in votes[0]])
"""


def test_an_identical_request_is_sent_once_in_a_sweep_and_never_again(receiver, endpoint):
    outcome = receiver("--sender blank --budget 0.01,0.02,0.03 --limit 4")
    assert len(outcome.results) == 3 and len(endpoint.requests) == 4
    assert "about 12 requests" in outcome.err and "4 request(s)" in outcome.err
    assert "8 cache hit(s)" in outcome.err
    assert {value(row, "tokens") for row in outcome.results} == {110}
    assert receiver("--sender blank --budget 0.05 --limit 4").results
    assert len(endpoint.requests) == 4


@pytest.mark.parametrize("change", ["chat.model=other", "chat.max_tokens=9", "chat.system=Hi"])
def test_another_request_is_not_served_from_the_cache(receiver, endpoint, change):
    assert receiver("--limit 2").results and receiver(f"--limit 2 --set {change}").results
    assert len(endpoint.requests) == 4


def test_the_same_prompt_in_a_later_round_is_a_new_request(receiver, endpoint):
    assert receiver("--sender blank --feedback random --limit 1").results
    assert len(endpoint.requests) == 2 and endpoint.bodies[0] == endpoint.bodies[1]


@pytest.mark.parametrize(("temperature", "samples"), [("0", False), ("0.7", True), ("null", True)])
def test_a_sample_is_cached_by_its_episode(ask, endpoint, temperature, samples):
    endpoint.script = lambda body: "[]"
    team = "--suite pictionary --drawer chat --guesser random --decider fixed --limit 1"
    command = f"{team} --set chat.temperature={temperature} drawer.attempts=1"
    for options in ("rules.seconds=1", "rules.seconds=2"):
        assert ask(f"{command} {options}").results and len(endpoint.requests) == 1
    assert ask(f"{command} rules.seconds=1 --seed 1 --set drawer.prompt={{word}}").results
    questions = "--sender blank --receiver chat --feedback none --budget 0.1 --limit 200"
    endpoint.requests = []
    assert ask(f"{questions} --set chat.temperature={temperature}").results
    distinct = len({json.dumps(body) for body in endpoint.bodies})
    assert distinct < 200 and len(endpoint.requests) == (200 if samples else distinct)


def test_fresh_overwrites_the_cache_and_still_shares_its_own_replies(receiver, endpoint):
    assert receiver("--sender blank --limit 2").results
    endpoint.script = lambda body: "No."
    assert receiver("--sender blank --limit 2 --budget 0.03,0.04 --fresh").results
    [row] = receiver("--sender blank --limit 2 --budget 0.05").results
    assert len(endpoint.requests) == 4
    assert set(isqa_bench.load_run(row["run"]).transcripts()["text"]) == {"No."}


def test_cached_replies_are_not_mixed_with_another_models(receiver, endpoint):
    endpoint.fault = lambda number: completion("Yes", model="may" if number < 3 else "june")
    assert receiver("--sender blank --limit 2").results
    error = receiver("--sender blank --limit 4 --budget 0.05").error
    assert "may" in error and "june" in error and "--fresh" in error


def test_a_damaged_reply_is_asked_for_again(receiver, endpoint):
    assert receiver("--sender blank --limit 2").results
    next(Path("runs/.replies").glob("*/*.json")).write_text("{")
    assert receiver("--sender blank --limit 2 --budget 0.05").results
    assert len(endpoint.requests) == 3


def test_the_replies_in_flight_at_a_failure_are_kept(receiver, endpoint):
    endpoint.delay, endpoint.fault = 0.1, lambda number: (400, {}, b"no") if number == 2 else None
    assert "answered 400" in receiver().error
    assert receiver().results and len(endpoint.requests) == 8 + 1


@pytest.mark.slow
def test_the_cache_survives_a_kill(receiver, endpoint):
    stalled, released = threading.Event(), threading.Event()
    endpoint.fault = lambda number: number == 6 and (stalled.set() or released.wait()) and None
    command = "run --sender edges --receiver chat --feedback none --budget 0.03 --limit 8 --set"
    settings = [f"{key}={to}" for key, to in {**endpoint.settings, "chat.concurrency": 1}.items()]
    process = subprocess.Popen([sys.executable, "-m", "isqa_bench", *command.split(), *settings])
    try:
        assert stalled.wait(300)
    finally:
        os.kill(process.pid, signal.SIGKILL)
        process.wait()
        released.set()
    assert receiver().results and len(endpoint.requests) == 6 + 3


@pytest.mark.slow
def test_workers_share_the_cache_and_the_limit(receiver, endpoint):
    command = "--sender blank,edges --budget 0.02,0.03 --batch-size 2 --workers 2"
    assert "--max-requests 10" in receiver(f"{command} --max-requests 10").error
    assert len(endpoint.requests) == 10
    assert len(receiver(command).results) == 4
    assert len(endpoint.requests) == len({json.dumps(body) for body in endpoint.bodies})


def test_check_reads_no_cache(cli, receiver, endpoint):
    settings = [f"{key}={to}" for key, to in endpoint.settings.items()]
    assert cli("check chat --kind receiver --set", *settings).code == 0
    assert len(endpoint.requests) > len({json.dumps(body) for body in endpoint.bodies})
    assert not list(Path().rglob(".replies"))


def test_max_requests_stops_a_run_that_can_be_resumed(receiver, endpoint):
    outcome = receiver("--max-requests 5")
    assert outcome.code == 1 and outcome.error.startswith("error: stopped at --max-requests 5")
    assert len(endpoint.requests) == 5 and not list(Path().glob("runs/*/result.json"))
    [row] = receiver("--max-requests 3").results  # the five cached replies do not count
    assert len(endpoint.requests) == 8 and row["metrics"]["tokens"]["total"] == 880


def test_max_usd_is_not_exceeded_by_the_requests_in_flight(receiver, endpoint):
    endpoint.delay = 0.05
    assert "--max-usd 1.1" in receiver(f"--max-usd 1.1 {PRICES} chat.concurrency=8").error
    assert len(endpoint.requests) == 5
    assert receiver(f"--max-usd 0.6 {PRICES}").results


def test_under_max_usd_no_second_model_is_asked_before_one_reply_is_priced(receiver, endpoint):
    endpoint.delay = 0.2
    assert receiver(f"--max-usd 0.1 --sender blank,edges {PRICES} chat.model=a,b").code == 1
    assert len(endpoint.requests) == 1


def test_max_usd_needs_prices_and_token_counts(receiver, endpoint):
    outcome = receiver("--max-usd 1")
    assert outcome.code == 2 and "chat.price_in" in outcome.error and not endpoint.requests
    assert "both" in receiver("--set chat.price_in=1").error
    endpoint.fault = lambda number: completion("Yes", usage=None)
    assert "does not count tokens" in receiver(f"--max-usd 1 {PRICES}").error
    assert len(endpoint.requests) == 1
    [row] = receiver(PRICES).results
    assert value(row, "tokens") is None and value(row, "usd") is None


def test_a_run_is_priced_at_scoring(cli, receiver, endpoint):
    [row] = receiver().results
    assert "usd" not in row["metrics"]
    [row] = receiver(PRICES).results
    assert (value(row, "usd"), row["metrics"]["usd"]["total"]) == pytest.approx((0.2, 1.6))
    [row] = receiver("--set chat.price_in=1 chat.price_out=0").results
    assert value(row, "usd") == pytest.approx(1e-4)
    [row] = cli("score runs --json --metric usd --set usd.price_in=0 usd.price_out=1e5").results
    assert value(row, "usd") == pytest.approx(1) and len(endpoint.requests) == 8


def test_a_shared_drawing_counts_once_in_the_total_of_each_run_that_uses_it(ask, endpoint):
    endpoint.script = lambda body: "[[[0, 0], [99, 99]]]"
    team = "--sender chat --receiver mcan --feedback random,confidence --budget 0.1 --limit 4"
    for row in ask(team).results:
        entries = isqa_bench.load_run(row["run"]).transcripts()
        assert len(entries) == 8 and entries.query("when == 'round 1'")["request"].nunique() == 2
        assert value(row, "tokens") == 220
        assert row["metrics"]["tokens"]["total"] == 110 * entries["request"].nunique()


def test_the_estimate_counts_a_feedbacks_rereading(receiver, endpoint):
    outcome = receiver("--feedback occlusion --limit 2 --max-requests 0")
    assert "about 36 requests" in outcome.err and not endpoint.requests


def test_twenty_truncated_replies_stop_the_run_and_one_whole_reply_prevents_that(
    receiver, endpoint
):
    endpoint.fault = lambda number: completion("The", "length")
    assert "raise chat.max_tokens" in receiver("--limit 40 --set chat.concurrency=1").error
    assert len(endpoint.requests) == 20
    endpoint.fault = lambda number: None if number == 30 else completion("The", "length")
    [row] = receiver("--limit 40 --out other").results
    assert value(row, "invalid") == 97.5


def test_a_wrong_key_costs_one_request(receiver, endpoint):
    endpoint.fault = lambda number: (401, {}, b"Incorrect API key provided")
    outcome = receiver("--limit 80 --budget 0.02,0.03 --set chat.concurrency=32")
    assert "Incorrect API key provided" in outcome.err and len(endpoint.requests) == 1


def test_a_users_agent_gets_the_cache_the_prices_and_a_transcript(cli, endpoint):
    Path("voter.py").write_text(OWN_AGENT)
    endpoint.script = lambda body: f"Answer: {len(endpoint.requests)}"
    command = "run --json --plugin voter.py --sender blank --receiver voter --feedback none "
    command += f"--budget 0.1 --limit 2 --metric cost --set voter.url={endpoint.origin}"
    [first], [again] = cli(command).results, cli(command).results
    assert first["run"] == again["run"] and len(endpoint.requests) == 6
    assert value(again, "usd") == pytest.approx(0.6)
    run = isqa_bench.load_run(again["run"])
    [note] = run.transcripts().query("text == '<b>I voted</b>'").to_dict("records")
    assert (note["id"], note["role"]) == (run.episodes[1].sample.id, "receiver")
