"""`chat` in every role, against a mock whose scripted replies reach a known score."""

import json
import re

import numpy as np
import pytest
from PIL import Image

import isqa_bench
from helpers import value
from isqa_bench.runner.options import make_spec
from isqa_bench.runner.plan import plan_without_data
from servers import completion, images_of, text_of

SQUARE = "[[[20, 20], [80, 20], [80, 80], [20, 80], [20, 20]]]"
SVG = '```svg\n<svg viewBox="0 0 10 10"><path d="M2 2H8V8H2Z"/></svg>\n```'
DRAWINGS = pytest.mark.parametrize(("medium", "drawing"), [("strokes", SQUARE), ("svg", SVG)])
SENDER = "--sender chat --receiver mcan --feedback none --limit 4"
PICTIONARY = "--suite pictionary --drawer chat --guesser chat --decider fixed --limit 3"


def episodes(row):
    return isqa_bench.load_run(row["run"]).episodes


def transcripts(row):
    return isqa_bench.load_run(row["run"]).transcripts()


def test_a_receiver_that_is_told_the_answers_scores_100(receiver, endpoint):
    [first] = receiver("--out first --limit 4").results
    truth = {game.sample.question: game.sample.answers[0] for game in episodes(first)}
    endpoint.script = lambda body: next(
        f"Answer: {answer}" for question, answer in truth.items() if question in text_of(body)
    )
    [row] = receiver("--limit 4").results
    assert (value(row), value(row, "invalid")) == (100, 0)


@pytest.mark.parametrize("history", [True, False])
def test_a_receiver_can_keep_its_conversation(receiver, endpoint, history):
    assert receiver(f"--feedback random --limit 1 --set chat.history={history}").results
    first, second = (body["messages"] for body in endpoint.bodies)
    earlier = [*first, {"role": "assistant", "content": "Yes, it is."}]
    assert second[:-1] == (earlier if history else [])


def test_the_system_prompt_the_examples_and_the_size_are_sent(receiver, endpoint):
    Image.new("RGB", (40, 20), "red").save("shot.png")
    examples = json.dumps([{"image": "shot.png", "prompt": "What?", "reply": "Answer: red"}])
    settings = "chat.size=300", "chat.system=Be brief", f"chat.examples={examples}"
    assert receiver("--limit 1 --set", *settings).results
    [body] = endpoint.bodies
    system, shot, reply, _ = body["messages"]
    assert system == {"role": "system", "content": "Be brief"} and reply["content"] == "Answer: red"
    assert images_of({"messages": [shot]})[0].size == (300, 150)
    assert images_of(body)[0].size == (300, 300)


@DRAWINGS
def test_a_senders_square_arrives_and_costs_four_lines(ask, endpoint, medium, drawing):
    endpoint.script = lambda body: drawing
    [row] = ask(f"{SENDER} --max-bits 2000 --set sender.medium={medium}").results
    assert (value(row, "bits"), value(row, "invalid")) == (4 * 32, 0)
    canvas = episodes(row)[0].canvas()
    assert canvas[25, 64] < 0.5 < canvas[64, 64]
    assert len(endpoint.requests) == 2  # one for each image


@DRAWINGS
@pytest.mark.parametrize(
    ("options", "cost", "least", "most"),
    [
        ("--max-bits 70", "bits", 64, 64),
        ("--budget 0.03", "cost", 0.025, 0.03),
        ("--suite referential --strokes 2", "pixels", 900, 1300),
    ],
)
def test_a_drawing_over_its_allowance_is_trimmed(
    ask, endpoint, medium, drawing, options, cost, least, most
):
    endpoint.script = lambda body: drawing
    team = "--sender chat --picker readable-picker --limit 2" if "suite" in options else SENDER
    [row] = ask(f"{team} {options} --set sender.medium={medium}").results
    assert least <= value(row, cost) <= most and value(row, "invalid") == 0


@pytest.mark.parametrize("budget", ["--max-bits 2000", "--budget 0.1"])
@pytest.mark.parametrize(
    ("medium", "reply"),
    [
        ("strokes", "I cannot draw."),
        ("strokes", "[[[1, 2], [3]]]"),
        ("svg", '<svg><path d="M0 0L9 9"/><text>cat</text></svg>'),
        ("svg", '<svg><path d="M0 0L9 9"></svg>'),
    ],
)
def test_an_invalid_drawing_sends_nothing(ask, endpoint, medium, reply, budget):
    endpoint.script = lambda body: reply
    [row] = ask(f"{SENDER} {budget} --set sender.medium={medium}").results
    assert (value(row, "cost"), value(row, "invalid")) == (0, 100)


def test_the_sender_sees_its_drawing_and_the_feedbacks_own_boxes(ask, endpoint):
    endpoint.script = lambda body: "[[25, 50, 75, 100]]" if "STOP" in text_of(body) else SQUARE
    [row] = ask("--sender chat --feedback chat --max-bits 2000 --limit 1").results
    [episode] = episodes(row)
    assert [box[:4] for box in episode.boxes] == [(32, 64, 96, 128)] and value(row, "invalid") == 0
    picture, sketch = images_of(last := endpoint.bodies[-1])
    assert "[[25, 50, 75, 100]]" in text_of(last)
    assert sketch.getpixel((64, 25))[0] < 128 and sketch.getpixel((64, 64)) == (255, 0, 0)
    assert np.array_equal(picture, episode.image())


@pytest.mark.parametrize(
    ("reply", "rounds", "invalid"), [("STOP", 1, 0), ("[]", 2, 0), ("Over there.", 2, 100)]
)
def test_a_feedback_may_stop_or_ask_for_nothing(ask, endpoint, reply, rounds, invalid):
    endpoint.script = lambda body: reply
    [row] = ask("--sender edges --receiver mcan --feedback chat --budget 0.03 --limit 2").results
    assert {(len(game.turns), len(game.boxes)) for game in episodes(row)} == {(rounds, 0)}
    assert value(row, "invalid") == invalid


def test_a_caption_is_cut_to_its_bits_and_read_as_text(ask, endpoint):
    endpoint.script = lambda body: "A cat and a dog." if images_of(body) else "Answer: yes"
    team = "--sender chat --feedback none --limit 1 --set sender.medium=text"
    [row] = ask(f"{team} --receiver chat --max-bits 40").results
    assert value(row, "bits") == 40 and "picture: A cat\n" in text_of(endpoint.bodies[-1])
    assert episodes(row)[0].answer == "yes"
    assert "--max-bits" in ask(f"{team} --receiver chat --budget 0.1").error
    assert "needs reads-text" in ask(f"{team} --max-bits 40 --receiver mcan").error
    assert len(endpoint.requests) == 2


def test_every_role_of_the_group_game_is_in_each_episodes_transcript(ask, endpoint):
    replies = {"STOP": "[[0, 0, 50, 50]]", "Sketch this": SQUARE, "": "Answer: yes"}
    endpoint.script = lambda body: next(replies[key] for key in replies if key in text_of(body))
    team = "--sender chat --receiver chat --feedback chat --set rules.receivers=2"
    outcome = ask(f"--suite group {team} --max-bits 2000 --limit 2")
    [row] = outcome.results
    counts = transcripts(row).groupby(["id", "role"]).size().unstack().drop_duplicates()
    assert counts.to_dict("records") == [{"feedback": 2, "receiver": 4, "sender": 2}]
    assert value(row, "invalid") == 0 and "about 16 requests" in outcome.err


def nearest_picture(body):
    """Name the picture that is most like the first image, which may be a small copy of it."""
    first, *pictures = (
        np.asarray(image.convert("L").resize((16, 16)), float) for image in images_of(body)
    )
    return f"Answer: {1 + np.argmin([abs(first - picture).sum() for picture in pictures])}"


def test_a_picker_that_matches_the_pictures_always_wins(ask, endpoint):
    team = "--suite referential --sender codec --picker chat --max-bits 16000 --candidates 4"
    endpoint.script = nearest_picture
    [row] = ask(f"{team} --limit 8").results
    assert (value(row, "success"), value(row, "invalid")) == (100, 0)
    endpoint.script = lambda body: "Answer: 5"
    [row] = ask(f"{team} --limit 8 --fresh").results
    assert (value(row, "success"), value(row, "invalid")) == (0, 100)


def test_no_request_is_made_for_an_episode_that_has_ended(ask, endpoint):
    endpoint.script = lambda body: "Answer: 1"
    endpoint.fault = lambda number: completion("Answer: wait") if number == 2 else None
    team = "--suite referential --sender fitted-lines --picker chat --candidates 4 --rounds 2"
    [row] = ask(f"{team} --limit 4").results
    assert sorted(len(game.turns) for game in episodes(row)) == [1, 1, 1, 2]
    assert len(endpoint.requests) == 5 and value(row, "invalid") == 0


class Pair:
    """A drawer that gives each word a line at its own height, and a guesser that knows that."""

    def __init__(self):
        self.words = []

    def __call__(self, body):
        if word := re.search(r'Draw "(.*?)"', text_of(body)):
            self.words += [word[1]] * (word[1] not in self.words)
            height = 20 * self.words.index(word[1]) + 10
            return f"[[[10, {height}], [90, {height}]]]"
        darkest = np.asarray(images_of(body)[0].convert("L")).mean(1).argmin()
        return self.words[round((darkest / 2.56 - 10) / 20)]


def test_a_drawer_and_a_guesser_with_a_code_always_win_whatever_the_latency(ask, endpoint):
    endpoint.script, endpoint.delay = Pair(), 0.1
    [together] = ask(PICTIONARY).results
    assert (value(together, "wr@1"), value(together, "invalid")) == (1, 0)
    assert endpoint.most_open > 1
    endpoint.delay = 0
    [alone] = ask(f"{PICTIONARY} --out alone --set chat.concurrency=1").results
    assert value(alone, "seconds") == value(together, "seconds")
    assert transcripts(alone).equals(transcripts(together))


def test_an_invalid_drawing_is_a_wait_and_an_svg_is_drawn_stroke_by_stroke(ask, endpoint):
    endpoint.script = lambda body: SVG if "Draw" in text_of(body) else "zzz"
    endpoint.fault = lambda number: completion("<svg", "length") if number == 1 else None
    options = "--limit 1 --set drawer.medium=svg drawer.attempts=2 rules.seconds=10"
    [row] = ask(f"{PICTIONARY} {options}").results
    [stroke] = episodes(row)[0].marks
    assert stroke.start == 0.5 and len(stroke.points) == 5
    assert transcripts(row)["invalid"].tolist()[0] == "truncated"


def test_the_name_sets_every_role_and_a_role_overrides_it(ask, endpoint):
    endpoint.script = Pair()

    def models(settings):
        rows = ask(f"{PICTIONARY} --limit 1 --set {settings}").results
        return [(row["params"]["drawer.model"], row["params"]["guesser.model"]) for row in rows]

    assert models("chat.model=a,b") == [("a", "a"), ("a", "b"), ("b", "a"), ("b", "b")]
    assert len(endpoint.requests) == 4  # each drawing and each guess is paid for once
    assert models("chat.model=a drawer.model=b") == [("b", "a")]


def test_a_report_crosses_the_drawers_models_with_the_guessers(ask, cli, endpoint):
    script = Pair()
    endpoint.fault = lambda number: completion(
        script(body := endpoint.bodies[number - 1]), model=body["model"]
    )
    assert ask(f"{PICTIONARY} --set chat.model=a,b").results
    report = cli("report runs --x guesser.model --metric wr@5").out
    rows = re.findall(r"^\| (\w) \| 1.00 .*? \| 1.00 .* \|$", report, re.MULTILINE)
    assert rows == ["a", "b"] and "| drawer.model | a | b |" in report


def test_a_guesser_tries_again_after_an_invalid_reply_but_not_for_ever(ask, endpoint):
    endpoint.script = lambda body: "[[[0, 0], [9, 9]]]" if "Draw" in text_of(body) else "@@ ??"
    [row] = ask(f"{PICTIONARY} --limit 1").results
    assert transcripts(row)["invalid"].tolist()[1:] == ["unparsable"] * 3


def test_the_judge_scores_the_right_pick_and_counts_invalid_replies(cli, endpoint):
    settings = [f"chat-recognition{key[4:]}={to}" for key, to in endpoint.settings.items()]
    command = "run --json --sender unlimited --feedback none --limit 16 --metric chat-recognition"

    def by_lines(body):
        sketch, *pictures = isqa_bench.kit.stack_images(images_of(body), "cpu")
        lines = (isqa_bench.kit.line_drawing(picture[None]) for picture in pictures)
        return str(1 + np.argmin([float((1 - sketch[:1] - line).abs().sum()) for line in lines]))

    endpoint.script = by_lines
    [row] = cli(command, "--set", *settings).results
    assert value(row, "chat-recognition") == 100 and "invalid" not in row["metrics"]
    assert len(endpoint.requests) == 8  # one for each image
    endpoint.script = lambda body: "No idea."
    [row] = cli(command, "--out", "other", "--set", *settings).results
    assert row["metrics"]["chat-recognition"].items() >= {"value": 0, "invalid": 16}.items()


def test_all_leaves_out_the_language_models_and_says_so():
    settings = {"chat.url": "http://127.0.0.1:1", "chat.model": "m"}
    plan = plan_without_data(make_spec({"feedback": "all", "settings": settings}, None, ""))
    assert not {"chat", "vlm"} & {team.agents["feedback"].name for team in plan.combinations}
    assert sum("`all` leaves out the feedback" in notice for notice in plan.skipped) == 2
