"""The receiver `chat`, against a mock of an OpenAI-compatible server."""

import base64
import io
import json
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from helpers import episodes, receiver_view, value
from isqa_bench import RECEIVERS, IsqaError
from isqa_bench.reports.results_table import results_table
from servers import completion

SOON = {"retry-after-ms": 1}
JSON = {"Content-Type": "application/json"}


def response(message, finish="stop", **more):
    body = {"choices": [{"message": message, "finish_reason": finish}], **more}
    return 200, JSON, json.dumps(body).encode()


@pytest.fixture
def chat(cli, endpoint):
    def run(more="", *words):
        settings = " ".join(f"{key}={value}" for key, value in endpoint.settings.items())
        command = "run --json --sender edges --receiver chat --budget 0.03 --limit 6 --metric cost"
        return cli(f"{command} --set {settings} {more}", *words)

    return run


@pytest.mark.slow
def test_the_model_gets_the_sketch_and_the_question_and_both_answers_are_kept(chat, endpoint):
    [row] = chat("--limit 1").results
    [episode], [(path, headers, body, _)] = episodes(row), endpoint.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {endpoint.KEY}")
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("mock", 0, 512)
    picture, text = body["messages"][0]["content"]
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].split(",")[1])))
    assert np.array_equal(np.asarray(sent)[..., 0], (255 * episode.canvas()).round())
    assert episode.sample.question in text["text"] and "Answer:" in text["text"]
    assert episode.turns[0].raw_answer == "Yes, it is."


@pytest.mark.slow
def test_a_quoted_prompt_keeps_its_commas_and_a_null_option_is_not_sent(chat, endpoint):
    chat("--limit 1 --set chat.temperature=null", 'chat.prompt="Look, then say: {question} {x}"')
    [(_, _, body, _)] = endpoint.requests
    assert "temperature" not in body
    assert body["messages"][0]["content"][1]["text"].startswith("Look, then say: ")


def test_concurrency_is_used_and_bounded(chat, endpoint):
    endpoint.delay = 0.2
    assert chat("chat.concurrency=3").results and endpoint.most_open == 3


@pytest.mark.slow
@pytest.mark.parametrize("fault", [(429, SOON, b""), (503, SOON, b""), (None, {}, b"")])
def test_a_passing_fault_is_retried(chat, endpoint, fault):
    endpoint.fault = lambda number: fault if number == 2 else None
    [row] = chat().results
    assert len(endpoint.requests) == 7
    assert {episode.turns[0].raw_answer for episode in episodes(row)} == {"Yes, it is."}


@pytest.mark.slow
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
        ((200, {"Content-Type": "application/json"}, b'{"choi'), "not a chat completion"),
        (completion("", "error"), "no answer"),
        (completion("Answer: yes", "abort"), "no answer (abort)"),
        ((200, JSON, b'{"choices": []}'), "not a chat completion"),
        ((400, {}, b"unknown field safety_settings"), "answered 400"),
    ],
)
def test_what_is_no_answer_is_never_scored(chat, endpoint, response, cause):
    endpoint.fault = lambda number: response
    outcome = chat("--limit 1")
    assert outcome.code == 1 and cause in outcome.error and len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "blocked",
    [
        (400, JSON, b'{"error": {"code": "content_filter", "message": "It was filtered."}}'),
        (400, JSON, b'{"error": {"code": "content_policy_violation"}}'),
        response(None, "content_filter"),
        response({"content": "Yes"}, "content_filter"),
        response({"content": None}),
        response({"content": None, "refusal": "No, never."}),
        response({"content": [{"type": "refusal", "refusal": "No."}]}),
        completion("No idea."),
        completion(None, "length"),
        completion("<think>The sketch", "length"),
        completion("Answer: yes\nIt is on the left and", "length"),
    ],
)
def test_a_question_with_no_answer_is_counted_and_the_run_finishes(chat, endpoint, blocked):
    endpoint.fault = lambda number: blocked if number == 2 else None
    [row] = chat("--limit 3").results
    assert sorted(episode.answer for episode in episodes(row)) == ["", "yes", "yes"]
    assert row["metrics"]["accuracy"]["unanswered"] == 1
    assert value(row, "invalid") == pytest.approx(100 / 3)
    header, cells = results_table([row]).split("\n\n")[1].splitlines()
    assert cells[: header.index("unanswered") + len("unanswered")].split()[-1] == "1"


def test_content_may_be_a_list_of_parts_and_thoughts_are_not_read(chat, endpoint):
    parts = [{"type": "thinking", "text": "Answer: cat"}, {"type": "text", "text": "Horse"}]
    endpoint.fault = lambda number: response({"content": parts, "reasoning_content": "A dog."})
    assert episodes(chat("--limit 1").results[0])[0].answer == "horse"


def test_any_field_can_be_sent(chat, endpoint):
    fields = {"max_completion_tokens": 900, "chat_template_kwargs": {"enable_thinking": False}}
    assert chat("--limit 1 --set", f"chat.extra_body={json.dumps(fields)}").results
    [(_, _, body, _)] = endpoint.requests
    assert body.items() >= fields.items() and "max_tokens" not in body


def test_the_model_that_replies_name_is_a_fact_and_two_are_never_mixed(endpoint):
    receiver = RECEIVERS.build({"type": "chat", "url": endpoint.origin, "model": "latest"})
    view = receiver_view(torch.ones(1, 1, 8, 8), ["Is it?"])
    names = {1: None, 2: "may", 3: None, 4: "june"}
    endpoint.fault = lambda number: response({"content": "Yes"}, model=names[number])
    for facts in ({}, {"model": "may"}, {"model": "may"}):
        assert receiver.read(view).answers == ["yes"] and receiver.facts == facts
    with pytest.raises(IsqaError, match="model may, and then from june"):
        receiver.read(view)


def test_a_run_is_not_carried_on_by_another_model_of_the_same_name(chat, endpoint):
    endpoint.fault = lambda number: response({"content": "Yes"}, model="may")
    assert chat("--limit 1").results
    endpoint.fault = lambda number: response({"content": "Yes"}, model="june")
    error = chat("--limit 2").error
    assert "may" in error and "june" in error


@pytest.mark.slow
def test_one_interrupt_ends_a_process_whose_request_has_stalled(endpoint, tmp_path):
    asked, released = threading.Event(), threading.Event()
    endpoint.fault = lambda number: asked.set() or (released.wait() and None)
    command = "-m isqa_bench run --sender blank --receiver chat --limit 2 --metric cost --set"
    settings = [f"{key}={setting}" for key, setting in endpoint.settings.items()]
    process = subprocess.Popen(
        [sys.executable, *command.split(), *settings, "chat.timeout=9999"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        assert asked.wait(300)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    finally:
        process.kill()
        released.set()


@pytest.mark.parametrize("url", ["{origin}/s3cr3t-token/v1", "{origin}:x/s3cr3t-token/v1"])
def test_the_path_of_the_url_is_in_no_error(chat, endpoint, url):
    endpoint.fault = lambda number: (404, {}, b"No /s3cr3t-token/v1/chat. Who is s3cr3t-token?")
    error = chat(f"chat.url={url.format(origin=endpoint.origin)} --limit 1").error
    assert "s3cr3t" not in error and ("answered 404" in error or "not a URL" in error)


def test_a_server_that_hangs_times_out(chat, endpoint):
    endpoint.delay = 1
    assert "APITimeoutError" in chat("chat.timeout=0.05 chat.retries=0 --limit 1").error


def test_the_key_is_in_no_file_and_no_message(chat, endpoint):
    [row] = chat().results
    endpoint.fault = lambda number: (401, {}, f"bad key {endpoint.KEY}".encode())
    outcome = chat("--limit 7")
    assert "OPENAI_API_KEY" in outcome.error and endpoint.KEY not in outcome.out + outcome.err
    files = [file for file in Path(row["run"]).parent.rglob("*") if file.is_file()]
    assert files and not any(endpoint.KEY.encode() in file.read_bytes() for file in files)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("chat.url={origin}/v1?key=secret", "no password and no query"),
        ("chat.url=nowhere", "write it as http"),
        ("chat.url=null", "needs --set chat.url="),
        ("chat.key_env=NOT_SET_ANYWHERE", "must name an environment variable"),
        ("chat.concurrency=0", "above 0"),
        ("chat.prompt=Guess", "{question}"),
        ('chat.extra_body={{"stream":true}}', "may not set stream"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_sent_or_stored(chat, endpoint, setting, cause):
    outcome = chat(setting.format(origin=endpoint.origin))
    assert outcome.code == 2 and cause in outcome.error
    assert not endpoint.requests and not list(Path().glob("runs/*"))


@pytest.mark.skipif("CHAT_URL" not in os.environ, reason="no real server is named in CHAT_URL")
def test_a_real_server(cli):
    settings = f"chat.url={os.environ['CHAT_URL']} chat.model={os.environ['CHAT_MODEL']}"
    command = "run --json --sender unlimited --receiver chat --limit 2 --metric cost"
    [row] = cli(f"{command} --set {settings} chat.timeout=900").results
    print(
        [
            (episode.sample.question, episode.turns[0].raw_answer, episode.answer)
            for episode in episodes(row)
        ]
    )
    assert all(episode.answer for episode in episodes(row))


def test_an_error_under_status_200_is_retried_and_shown(chat, endpoint):
    body = json.dumps({"error": {"code": 429, "message": "Slow down"}}).encode()
    fault = 200, {"Content-Type": "application/json", **SOON}, body
    endpoint.fault = lambda number: fault if number == 1 else None
    assert chat("--limit 1").results and len(endpoint.requests) == 2
    endpoint.fault = lambda number: fault
    assert "answered 429" in (error := chat("chat.retries=1").error) and "Slow down" in error


def test_the_model_gets_an_image_in_colour_and_a_senders_text(endpoint):
    receiver = RECEIVERS.build(
        {
            "type": "chat",
            **{key.removeprefix("chat."): setting for key, setting in endpoint.settings.items()},
        }
    )
    red = torch.tensor([1.0, 0, 0]).view(1, 3, 1, 1).expand(1, 3, 8, 8)
    receiver.read(replace(receiver_view(red, ["What?"]), text=["A red square."]))
    picture, text, _ = endpoint.requests[0][2]["messages"][0]["content"]
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].split(",")[1])))
    assert sent.getpixel((0, 0)) == (255, 0, 0) and "A red square." in text["text"]
