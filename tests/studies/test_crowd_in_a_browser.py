"""A crowd's study in Chromium, from the posted link to the completion code."""

import json

import pytest
from playwright.sync_api import expect

from browsing import hold_moves, lose_the_reply
from studies import ISQA_TOYS, Crowd, files_with, read_csv

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=hit=1>"
STUDY = {
    "task": "receive",
    "participants": 3,
    "limit": 2,
    "order": "fixed",
    "id_parameter": "PID",
    "consent": f"We keep your answers. {MARKUP}\n\nYou may stop at any time.",
    "completion_code": "C0DE1234",
    "completion_url": "https://platform.test/done?cc=C0DE1234",
}
CHECK = {"question": f"Is ice cold? {MARKUP}", "choices": ["It is", "It is not"], "answer": "It is"}


def answer(person, step, text):
    expect(person.page.locator("#progress")).to_contain_text(f"· {step}")
    person.type(text)


def test_people_finish_decline_drop_out_and_return_over_a_bad_connection(play, sit, write):
    write("s.json", json.dumps(STUDY | {"practice": 1, "attention_checks": [CHECK]}))
    with play(f"s.json {ISQA_TOYS}") as served:
        crowd = Crowd(served)
        decliner = sit(crowd.link_for("who-declines"), "touch")
        decliner.sees(MARKUP)
        decliner.shot("consent")
        decliner.press("I do not agree")
        decliner.sees("You have declined")
        decliner.shot("declined")

        # The connection is slow for this person's consent, and breaks after their check.
        finisher = sit(crowd.link_for(MARKUP), "keyboard")
        finisher.sees("You may stop")
        release = hold_moves(finisher.page, "arrive")
        finisher.press("I agree")
        expect(finisher.button("I do not agree")).to_be_disabled()
        release()
        finisher.sees("for practice")
        finisher.shot("practice")
        answer(finisher, "practice 1 of 1", "warming up")
        answer(finisher, "1 of 2", "first")
        finisher.sees("Is ice cold?")
        finisher.shot("check")
        finisher.page.route("**/api/gate*", lose_the_reply, times=1)
        finisher.press("It is not")
        finisher.page.route("**/api/move*", lose_the_reply, times=1)
        expect(finisher.page.get_by_text("C0DE1234")).to_have_count(0)
        answer(finisher, "2 of 2", "second")
        finisher.sees("Your completion code is C0DE1234")
        expect(finisher.page.get_by_role("link")).to_have_attribute("href", STUDY["completion_url"])
        finisher.shot("end")

        for id in ("who-drops", "who-returns"):
            person = sit(crowd.link_for(id))
            person.sees("You may stop")
            person.page.route("**/api/arrive*", lose_the_reply, times=1)
            person.press("I agree")
            answer(person, "practice 1 of 1", "warming up")
            answer(person, "1 of 2", id[4:])
            person.sees("Is ice cold?")
            person.page.goto("about:blank")
        returner = sit(crowd.link_for("who-returns"), "touch")
        returner.page.get_by_role("button", name="It is", exact=True).tap()
        answer(returner, "2 of 2", "back")
        returner.sees("C0DE1234")
        returner.page.reload()
        returner.sees("C0DE1234")
        returner.shot("end")

        decliner.page.goto(crowd.link_for("too-late"))
        decliner.sees("This study is full")
        decliner.shot("full")
        decliner.page.goto(f"{crowd.link}&PID={{{{%PROLIFIC_PID%}}}}")
        decliner.sees("a placeholder where your id should be")
        decliner.shot("placeholder")
    people, answers = map(read_csv, ("studies/s/private/participants.csv", "studies/s/answers.csv"))
    assert {
        person["platform_id"]: (
            [row["typed"] for row in answers if row["receiver"] == person["id"]],
            person["finished"],
            person["checks_failed"],
        )
        for person in people
    } == {
        MARKUP: (["first", "second"], "True", "1"),
        "who-drops": (["drops"], "False", "0"),
        "who-returns": (["returns", "back"], "True", "0"),
    }
    assert len(answers) == 5 and not files_with("who-declines", "studies")


def test_pictionary_has_a_check_between_games_and_the_code_after_the_last(play, sit, write, spend):
    words = {"task": "guess", "participants": 1, "items": ["bee", "ant"], "limit": 1000}
    write("s.json", json.dumps(STUDY | words | {"attention_checks": [CHECK]}))
    with play("s.json --plugin agents.py --drawer box") as served:
        crowd = Crowd(served)
        person, too_late = (sit(crowd.link_for(id), "touch") for id in ("first", "second"))
        too_late.sees("You may stop")
        person.press("I agree")
        for word in ("bee", "ant"):
            person.press("Start as the guesser")
            expect(person.button("Guess")).to_be_enabled()
            # The reply to the move that started the game may still be on its way.
            with person.page.expect_response(lambda got: '"guess"' in str(got.request.post_data)):
                person.type(word)
            spend(3, crowd.seat("first"))
            if word == "bee":
                person.press("It is not")
            person.sees("It was guessed")
        person.sees("C0DE1234")
        expect(person.page.get_by_text("C0DE1234")).to_be_in_viewport()
        person.shot("end-of-pictionary")
        too_late.press("I agree")
        too_late.sees("This study is full")
