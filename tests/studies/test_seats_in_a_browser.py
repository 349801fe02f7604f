"""Each seat, end to end in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import isqa_bench
from studies import ISQA_TOYS, participants, read_csv

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=hit=1>"


def played(role):
    [folder] = Path("studies").glob(f"**/runs/*{role}*")
    return isqa_bench.load_run(folder).episodes[0]


@pytest.mark.parametrize("means", ["mouse", "touch", "keyboard"])
def test_the_receiver(play, sit, write, means):
    write("s.yaml", f"task: receive\nparticipants: 1\nlimit: 2\norder: fixed\ntitle: {MARKUP}")
    with play(f"s.yaml {ISQA_TOYS}"):
        person = sit(participants("studies/s")[0].link, means)
        person.sees(MARKUP)
        person.trace()
        person.shot("receiver")
        person.press("Ask for more in this box")
        person.sees("Round 2 of 2")
        person.page.reload()
        person.sees("Round 2 of 2")
        person.type(MARKUP)
        person.sees("2 of 2 ")
        person.press("top left")
        person.press("Answer")
        person.sees("Thank you")
    assert [each["typed"] for each in read_csv("studies/s/answers.csv")] == [MARKUP, "top left"]
    assert played("scripted").turns[0].boxes[0][:4] == (64, 64, 80, 96)


@pytest.mark.parametrize("means", ["mouse", "touch", "keyboard"])
def test_the_rater(play, sit, means):
    with play("--task rate --plugin toys.py --receiver parity --limit 1") as served:
        person = sit(served.lobby.link, means)
        person.press("Rate sketches")
        person.sees("Sketch C")
        person.press("Next")  # which waits for all the ratings
        for sketch, place in enumerate([4, 0, 1]):
            person.pick(person.page.get_by_role("group").nth(sketch), place)
        person.shot("rater")
        person.press("Next")
        person.sees("Thank you")
    [file] = Path("studies").rglob("answers.csv")
    assert [float(each["rating"]) for each in read_csv(file)] == [1, 0, 0.25]


@pytest.mark.parametrize(
    "means", [("mouse", "touch"), ("touch", "keyboard"), ("keyboard", "mouse")], ids="-".join
)
def test_a_drawer_and_a_guesser(play, sit, write, means):
    write("words.txt", "spider")
    with play("--task pair --data words.txt") as served:
        drawer = sit(served.lobby.link, means[0])
        drawer.press("Pictionary for two")
        own = drawer.page.get_by_role("link", name="take your seat").get_attribute("href")
        guesser = sit(drawer.page.get_by_role("link").first.inner_text(), means[1])
        drawer.page.goto(own)
        drawer.press("Start as the drawer")
        drawer.sees("The clock is paused")
        guesser.press("Start as the guesser")
        expect(drawer.page.get_by_role("status")).to_be_empty()
        guesser.type(MARKUP)
        drawer.trace()
        expect(guesser.page.locator("polyline")).to_have_count(1)
        for tool, look in [(1, ".erase"), (2, ".highlight")]:
            drawer.pick(drawer.page.get_by_role("radiogroup"), tool)
            drawer.trace()
            expect(guesser.page.locator(look)).to_have_count(1)
        expect(drawer.page.locator("#latest")).to_have_text(MARKUP)
        drawer.press("Thumb down")
        guesser.press("I am lost")
        guesser.page.reload()
        guesser.sees("thumb down, not close")
        assert "spider" not in guesser.page.content()
        drawer.shot("drawer")
        guesser.shot("guesser")
        guesser.type("spider")
        for each in (drawer, guesser):
            each.sees("It was guessed")
    game = played("scripted")
    stroke, erased, lit = game.marks
    assert stroke.points[[0, -1], :2].ravel() == pytest.approx([128, 128, 160, 192], abs=1)
    assert erased.box == lit.box == pytest.approx((128, 128, 160, 192), abs=1)
    assert game.won and game.thumbs[0][0].text == MARKUP and "?" in [e.kind for e in game.events]


def test_a_page_plays_an_agent_through_a_restart(play, sit, write):
    write("s.yaml", "task: guess\nparticipants: 1\nitems: [bee]\ndrawer: box\nplugin: agents.py")
    with play("s.yaml") as served:
        person = sit(participants("studies/s")[0].link, "mouse")
        person.press("Start")
        expect(person.page.locator("polyline")).to_have_count(2)
    person.sees("Waiting for the server")
    with play(f"s.yaml --port {served.port}"):
        expect(person.page.locator("polyline")).to_have_count(3)
        person.type("bee")
        person.sees("Thank you")
    assert len(played("box").marks) == 3
