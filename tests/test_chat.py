import base64
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from helpers import episodes, value
from isqa_bench_plugins._shared.answers import shorten
from servers import completion

SOON = {"retry-after-ms": 1}


@pytest.fixture
def chat(cli, endpoint):
    def run(more="", *words):
        settings = " ".join(f"{key}={value}" for key, value in endpoint.settings.items())
        command = "run --json --sender edges --receiver chat --budget 0.03 --limit 6 --metric cost"
        return cli(f"{command} --set {settings} {more}", *words)

    return run


def test_the_model_gets_the_sketch_and_the_question_and_both_answers_are_kept(chat, endpoint):
    [row] = chat("--limit 1").results
    [episode], [(path, headers, body, _)] = episodes(row), endpoint.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {endpoint.KEY}")
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("mock", 0, 32)
    picture, text = body["messages"][0]["content"]
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].split(",")[1])))
    assert np.array_equal(np.asarray(sent)[..., 0], (255 * episode.canvas()).round())
    assert episode.sample.question in text["text"]
    assert episode.turns[0].raw_answer == "Yes, it is."


def test_a_quoted_prompt_keeps_its_commas_and_a_null_option_is_not_sent(chat, endpoint):
    chat("--limit 1 --set chat.temperature=null", 'chat.prompt="Look, then say: {question} {x}"')
    [(_, _, body, _)] = endpoint.requests
    assert "temperature" not in body
    assert body["messages"][0]["content"][1]["text"].startswith("Look, then say: ")


def test_concurrency_is_used_and_bounded(chat, endpoint):
    endpoint.delay = 0.2
    assert chat("chat.concurrency=3").results and endpoint.most_open == 3


@pytest.mark.parametrize("fault", [(429, SOON, b""), (503, SOON, b""), (None, {}, b"")])
def test_a_passing_fault_is_retried(chat, endpoint, fault):
    endpoint.fault = lambda number: fault if number == 2 else None
    [row] = chat().results
    assert len(endpoint.requests) == 7
    assert {each.turns[0].raw_answer for each in episodes(row)} == {"Yes, it is."}


def test_retry_after_is_obeyed(chat, endpoint):
    endpoint.fault = lambda number: (429, {"Retry-After": 1}, b"") if number == 1 else None
    assert chat("--limit 1").results
    first, second = (request[-1] for request in endpoint.requests)
    assert second - first >= 1


def test_an_outage_leaves_the_run_incomplete_and_the_same_run_carries_on(chat, endpoint):
    endpoint.fault = lambda number: (503, SOON, b"down") if number > 4 else None
    outcome = chat("chat.concurrency=1 chat.retries=2 --batch-size 2")
    assert outcome.code == 1 and "answered 503: down" in outcome.error
    assert json.loads(outcome.out)["results"] == [] and not list(Path().glob("runs/*/result.json"))
    assert len(endpoint.requests) == 4 + 3  # one question, three times, and no other after it

    endpoint.fault, endpoint.requests = lambda number: None, []
    [row] = chat().results  # with another concurrency, which is no part of a run's key
    assert len(endpoint.requests) == 2 and row["n"] == 6
    assert value(row) == value(chat("--out fresh").results[0])


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ((400, {}, b"no such model"), "answered 400: no such model"),
        ((200, {"Content-Type": "text/html"}, b"<html>Log in</html>"), "not a chat completion"),
        (
            (200, {"Content-Type": "application/json"}, b'{"error": "busy"}'),
            "not a chat completion",
        ),
        ((200, {"Content-Type": "application/json"}, b'{"choi'), "gave no reply"),
        (completion(None, "length"), "raise chat.max_tokens"),
        (completion("<think>The sketch", "length"), "raise chat.max_tokens"),
        (completion("", "error"), "no answer"),
    ],
)
def test_what_is_no_answer_is_never_scored(chat, endpoint, response, cause):
    endpoint.fault = lambda number: response
    outcome = chat("--limit 1")
    assert outcome.code == 1 and cause in outcome.error and len(endpoint.requests) == 1


def test_a_server_that_hangs_times_out(chat, endpoint):
    endpoint.delay = 1
    assert "APITimeoutError" in chat("chat.timeout=0.05 chat.retries=0 --limit 1").error


def test_the_key_is_in_no_file_and_no_message(chat, endpoint):
    [row] = chat().results
    endpoint.fault = lambda number: (401, {}, f"bad key {endpoint.KEY}".encode())
    outcome = chat("--limit 7")
    assert "OPENAI_API_KEY" in outcome.error and endpoint.KEY not in outcome.out + outcome.err
    files = [file for file in Path(row["run"]).rglob("*") if file.is_file()]
    assert files and not any(endpoint.KEY.encode() in file.read_bytes() for file in files)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("chat.url={origin}/v1?key=secret", "no password and no query"),
        ("chat.url=nowhere", "write it as http"),
        ("chat.url=null", "needs --set chat.url="),
        ("chat.key_env=NOT_SET_ANYWHERE", "must name an environment variable"),
        ("chat.concurrency=0", "from 1"),
        ("chat.prompt=Guess", "{question}"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_sent_or_stored(chat, endpoint, setting, cause):
    outcome = chat(setting.format(origin=endpoint.origin))
    assert outcome.code == 2 and cause in outcome.error
    assert not endpoint.requests and not list(Path().glob("runs/*"))


@pytest.mark.parametrize(
    ("question", "raw", "short"),
    [
        ("Is it a cat?", "Yes.", "yes"),
        ("Is it a cat?", " **No**, it is a dog.", "no"),
        ("How many dogs are there?", "There are two dogs.", "2"),
        ("How many dogs are there?", "There are no dogs in the picture.", "0"),
        ("How many dogs are there?", "<think>One, two.</think>\nAnswer: 12", "12"),
        ("What is the leftmost object?", "The leftmost object is an apple. It is red.", "apple"),
        ("What does the sign say?", '"No parking"', "no parking"),
        ("What time is it?", "It's 10:30.", "10:30"),
        ("What is it?", "", ""),
    ],
)
def test_a_wordy_reply_is_cut_to_its_answer(question, raw, short):
    assert shorten(raw, question) == short


@pytest.mark.skipif("CHAT_URL" not in os.environ, reason="no real server is named in CHAT_URL")
def test_a_real_server(cli):
    settings = f"chat.url={os.environ['CHAT_URL']} chat.model={os.environ['CHAT_MODEL']}"
    command = "run --json --sender unlimited --receiver chat --limit 2 --metric cost"
    [row] = cli(f"{command} --set {settings} chat.max_tokens=8 chat.timeout=900").results
    print([(each.sample.question, each.turns[0].raw_answer, each.answer) for each in episodes(row)])
    assert all(each.answer for each in episodes(row))
