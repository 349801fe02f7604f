"""Double clicks, reloads, second tabs and bad networks: a study records what was seen and meant."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import isqa_bench
from browsing import hold_moves, lose_the_reply
from studies import ISQA_TOYS, Visitor, participants, read_csv

pytestmark = pytest.mark.slow

RECEIVE = f"s.yaml {ISQA_TOYS} --task receive --limit 3"
RATE = "s.yaml --plugin toys.py --receiver parity --task rate --limit 3"
PICK = "s.yaml --task pick --sender fitted-lines --picker random --candidates 4 --limit 3"
PAIR = "pair.yaml --out studies/s"


@pytest.fixture(autouse=True)
def files(write):
    write("s.yaml", "participants: 1\norder: fixed")
    write("pair.yaml", "task: pair\nparticipants: 2\norder: fixed\nitems: [spider, bee]")


@pytest.fixture
def table(sit, spend):
    """Begins a game. It gives the person at one seat's page, and a script for each seat."""

    def begin(seat, means="mouse"):
        both = participants("studies/s")
        for each in both:
            each.act("start")
        person = sit(both[seat].link, means)
        expect(person.page.get_by_role("timer")).to_contain_text("s left")
        return person, *both

    return begin


def answers(column):
    return [each[column] for each in read_csv("studies/s/answers.csv")]


def game():
    [folder] = Path("studies/s/runs").iterdir()
    return isqa_bench.load_run(folder).episodes[0]


def win(spend, drawer, guesser):
    guesser.act("guess", text="spider")
    assert spend(3, guesser, drawer)["outcome"]["won"]


def press_twice(person, name, changed, clicks):
    """The page changes between the two. `clicks` is how the system counts the second."""
    page, spot = person.page, person.middle(person.button(name))
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
    page.mouse.click(*spot)
    person.sees(changed)
    if clicks == 2:  # a slow double click
        page.clock.run_for(700)
    page.mouse.down(click_count=clicks)
    page.mouse.up(click_count=clicks)
    page.clock.resume()


@pytest.mark.parametrize("clicks", [1, 2])
def test_a_double_click_spends_one_round(play, sit, clicks):
    with play(f"{RECEIVE} --rounds 3"):
        person = sit(participants("studies/s")[0].link)
        press_twice(person, "Ask for more", "Round 2 of 3", clicks)
        person.type("yes")
        expect(person.page.locator("#progress")).to_contain_text("2 of 3")
    assert answers("rounds_played") == ["2"]


@pytest.mark.parametrize("clicks", [1, 2])
def test_a_double_click_rates_nothing_on_the_next_image(play, sit, clicks):
    with play(RATE):
        person = sit(participants("studies/s")[0].link)
        person.sees("Sketch C")
        for group in person.page.get_by_role("group").all():
            person.pick(group, 2)
        # Wherever the next image's sketches fall, a rating is under the pointer.
        cover = "{ position: fixed; inset: 0; z-index: 0 }"
        person.page.evaluate(
            """cover => document.querySelector("form").addEventListener("submit", () =>
                document.styleSheets[0].insertRule(`label:first-child ${cover}`))""",
            cover,
        )
        press_twice(person, "Next", "2 of 3", clicks)
        expect(person.page.locator("input:checked")).to_have_count(0)


def test_on_a_phone_the_next_question_is_in_view(play, sit):
    with play(RECEIVE):
        person = sit(participants("studies/s")[0].link, "touch")
        person.page.locator(".choices button").last.tap()
        person.press("Answer")
        expect(person.page.locator("#progress")).to_contain_text("2 of 3")
        for part in ("h2", ".pad", "input"):
            expect(person.page.locator(part)).to_be_in_viewport(ratio=0.99)
        person.shot("next-question", whole=False)


def test_the_time_outlasts_a_reload_and_each_message_is_true(play, sit):
    with play(RECEIVE):
        [script] = participants("studies/s")
        person = sit(script.link)
        person.sees("Round 1")
        person.page.clock.fast_forward(80_000)
        script.until(lambda state: state["watched"] >= 80)
        person.page.reload()
        other = sit(script.link)
        other.sees("Round 1")
        person.page.route("**/api/move*", lose_the_reply, times=1)
        person.type("yes")
        expect(person.page.locator("#progress")).to_contain_text("2 of 3")
        expect(person.page.get_by_role("alert")).to_be_empty()
        other.type("no")
        expect(other.page.locator("#progress")).to_contain_text("2 of 3")
        expect(other.page.get_by_role("alert")).to_contain_text("was not recorded")
    assert answers("typed") == ["yes"] and 80 <= float(answers("seconds")[0]) < 160


def test_the_lobby_keeps_a_seat_and_its_partners_link(play, sit):
    with play("--task pair --limit 2") as served:
        person = sit(served.lobby.link, "touch")
        person.press("Pictionary for two")
        partner = person.page.get_by_role("link").first.inner_text()
        person.shot("lobby")
        person.page.get_by_role("link", name="take your seat").tap()
        person.sees("Start as the drawer")
        person.sees(partner)
        person.shot("invitation")
    with play(f"--task pair --limit 2 --port {served.port}") as served:
        person.page.go_back()
        person.sees(partner)
        with person.page.expect_response("**/api/join") as joined:
            person.press("Pictionary for two")
        assert partner.endswith(joined.value.json()["tokens"][1])
        expect(person.button("Pictionary for two")).to_be_enabled()
        assert Visitor(partner).state()["partner"] is None
        expect(person.page.get_by_text(partner)).to_have_count(0)  # It would show their word.
        person.page.get_by_role("link", name="Back to your seat").tap()
        person.sees("Start as the drawer")
        assert partner not in person.page.content()
        person.page.go_back()
        person.press("New seat")
        expect(person.page.get_by_role("link").first).not_to_have_text(partner)
        person.page.goto(partner.replace("?token=", "?token=x"))
        person.sees("This link is cut off")
        person.shot("cut-off")
    assert "Participants: 4 enrolled" in served.last.out


def test_a_seat_works_below_a_path(play, sit):
    with play(f"{PAIR} --url http://127.0.0.1:80/lab/study") as served:
        link = participants("studies/s")[0].link.replace(".1/", f".1:{served.port}/")
        person, asked = sit(link), []
        person.page.on("request", lambda request: asked.append(request.url))
        person.page.reload()
        person.press("Start as the drawer")
        person.sees("Draw: spider")
    assert all(f":{served.port}/lab/study/" in each for each in asked) and len(asked) > 9


def test_a_thumb_is_on_the_guess_that_was_there_as_its_press_began(play, table, spend):
    with play(PAIR):
        person, drawer, guesser = table(0)
        guesser.act("guess", text="ant")
        guesser.act("guess", text="car")
        spend(3, drawer, guesser)
        expect(person.button("Thumb up")).to_have_attribute("aria-disabled", "false")
        person.page.mouse.move(*person.middle(person.button("Thumb up")))
        person.page.mouse.down()
        spend(3, drawer, guesser)
        expect(person.page.locator("#latest")).to_have_text("car")
        with person.page.expect_response("**/api/move*"):
            person.page.mouse.up()
        spend(0.5, drawer, guesser)
        person.sees("thumb up, close (ant)")
        win(spend, drawer, guesser)
    assert [(guess.text, thumb.kind) for guess, thumb in game().thumbs] == [("ant", "up")]


def test_on_a_phone_the_word_the_canvas_and_the_latest_guess_are_in_view(play, table, spend):
    with play(PAIR):
        person, drawer, guesser = table(0, "touch")
        for text in ("ant", "car", "bus", "a crab with long legs"):
            guesser.act("guess", text=text)
            spend(3, drawer, guesser)
        page = person.page
        expect(page.locator("#latest")).to_have_text("a crab with long legs")
        expect(page.locator("h2")).to_have_text("Draw: spider (noun)")
        for part in (
            *map(page.locator, ["h2", "#clock", ".pad", "#latest"]),
            person.button("down"),
        ):
            expect(part).to_be_in_viewport(ratio=0.99)
        expect(person.button("Thumb down")).to_have_attribute("aria-disabled", "false")
        person.press("Thumb down")
        expect(person.button("Thumb down")).to_have_attribute("aria-pressed", "true")
        person.shot("four-guesses", whole=False)


def test_no_stroke_is_lost_to_a_network_cut_or_to_a_reload(play, table, spend):
    with play(PAIR):
        person, drawer, guesser = table(0)
        page = person.page
        x, y = person.middle(page.locator(".pad"))
        page.route("**/api/*", lambda route: route.abort())
        for step in range(24):
            page.mouse.click(x + 5 * step, y)
        spend(12, guesser)
        person.sees("Waiting for the server")
        page.mouse.down()
        page.mouse.move(x, y + 50)
        page.reload()
        page.unroute("**/api/*")
        expect(page.locator("polyline")).to_have_count(25)
        spend(12, guesser, drawer)
        expect(page.locator("polyline")).to_have_count(25)
        expect(page.get_by_role("alert")).to_be_empty()
        win(spend, drawer, guesser)
    *dots, line = game().marks
    assert len(dots) == 24
    assert line.end - line.start == pytest.approx(max(line.points[-1, 2], 0.05), abs=0.002)


@pytest.mark.parametrize("means", ["mouse", "touch"])
def test_an_outcome_stays_until_it_is_dismissed_and_explains_a_late_guess(
    play, table, spend, means
):
    with play(f"{PAIR} --set rules.seconds=4"):
        person, drawer, guesser = table(1, means)
        page = person.page
        drawer.act("stroke", points=[[10, 10, 0], [200, 90, 1]])
        spend(3.5, drawer, guesser)
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
        person.type("spider")
        person.sees("spider (too late")
        page.clock.resume()
        page.keyboard.type("be")
        spend(0.5, drawer, guesser)
        person.sees("The time ran out")
        expect(person.button("Start as the drawer")).to_be_enabled()
        page.keyboard.type("e hive \n")
        person.sees("You had not sent “be”")
        person.shot("outcome", whole=False)
        page.reload()
        person.sees("Too late to count: “spider”")
        expect(page.locator("polyline")).to_have_count(1)
        assert not guesser.state()["view"]["ready"]
        person.press("Start as the drawer")
        person.sees("Draw: bee")


@pytest.mark.parametrize(
    ("command", "choose", "button"),
    [
        (RECEIVE, lambda person: person.page.get_by_label("Your answer").fill("yes"), "Answer"),
        (
            RATE,
            lambda person: [e.check() for e in person.page.locator("[value='0']").all()],
            "Next",
        ),
        (PICK, lambda person: person.button("Picture 1").click(), "Pick this one"),
    ],
    ids=["receive", "rate", "pick"],
)
def test_nothing_can_be_changed_while_it_is_being_sent(play, sit, command, choose, button):
    with play(command):
        person = sit(participants("studies/s")[0].link, "mouse")
        expect(person.page.locator("#stage h2")).to_be_visible()
        choose(person)
        release = hold_moves(person.page)
        person.button(button).click()
        expect(person.button("Sending…")).to_be_disabled()
        expect(person.page.locator("#stage :is(button, input):enabled")).to_have_count(0)
        release()
        person.sees("2 of")


def test_a_request_that_is_retried_has_the_boxes_that_were_pressed(play, sit):
    with play(RECEIVE):
        person = sit(participants("studies/s")[0].link, "keyboard")
        sent = []
        person.page.route(
            "**/api/move*", lambda route: sent.append(route.request.post_data_json) or route.abort()
        )
        person.press("Ask for more anywhere")
        person.trace()
        tries = len(sent)
        while len(sent) <= tries:
            person.page.wait_for_timeout(100)
        assert sent[-1]["boxes"] == [] and not person.page.locator(".pad .box").count()


def test_the_word_wins_after_six_quick_guesses(play, table, spend):
    with play(PAIR):
        person, drawer, guesser = table(1)
        for word in ("cat", "dog", "hat", "mat", "bat", "rat", "spider"):
            person.page.keyboard.type(word)
            person.page.keyboard.press("Enter")
        while not spend(1, drawer, guesser)["outcome"]:
            person.page.wait_for_timeout(100)
    assert [each.text for each in game().guesses] == "cat dog hat mat bat rat spider".split()


def test_a_half_filled_page_survives_a_reload(play, sit):
    with play(f"{RECEIVE} --out receive"):
        person = sit(participants("receive")[0].link)
        person.trace()
        person.page.get_by_role("textbox").fill("half")
        person.page.reload()
        expect(person.page.get_by_role("textbox")).to_have_value("half")
        expect(person.page.locator(".pad .box")).to_have_count(1)
        person.press("Answer")
        person.sees("2 of 3")
        expect(person.page.get_by_role("textbox")).to_be_empty()
        expect(person.page.locator(".pad .box")).to_have_count(0)
    with play(f"{RATE} --out rate"):
        person = sit(participants("rate")[0].link)
        person.pick(person.page.get_by_role("group").nth(1), 3)
        person.page.reload()
        expect(person.page.locator("[name='Sketch B']:checked")).to_have_value("0.75")
        expect(person.page.locator("input:checked")).to_have_count(1)
    with play(f"{PICK} --out pick"):
        person = sit(participants("pick")[0].link)
        person.press("Picture 3")
        person.page.reload()
        expect(person.button("Picture 3")).to_have_attribute("aria-pressed", "true")
        expect(person.button("Pick this one")).to_be_enabled()


def in_view(*parts):
    for part in parts:
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_picker_on_a_sideways_phone_sees_the_sketch_with_any_candidate(play, sit):
    with play(f"{PICK.replace('candidates 4', 'candidates 20')} --rounds 2"):
        person = sit(participants("studies/s")[0].link, "touch")
        person.page.set_viewport_size({"width": 667, "height": 375})
        person.press("Picture 20")
        sketch, confirm = person.page.locator(".pad"), person.button("Pick this one")
        in_view(sketch, person.button("Picture 20"), confirm, person.button("Wait for more"))
        person.press("Pick this one")
        person.sees("2 of 3")
        in_view(sketch, person.button("Picture 1").first, confirm)
        person.shot("sideways-picker", whole=False)


@pytest.mark.parametrize(("seat", "control"), [(0, "Thumb down"), (1, "Guess")])
def test_pictionary_fits_a_small_sideways_phone(play, table, seat, control):
    with play(PAIR):
        person, *_ = table(seat, "touch")
        person.page.set_viewport_size({"width": 568, "height": 320})
        person.page.reload()
        in_view(*map(person.page.locator, ["h2", "#clock", ".pad"]), person.button(control))
        person.shot(f"sideways-pictionary-{seat}", whole=False)


def test_each_answer_button_is_large_enough_for_a_finger(play, sit):
    with play(RECEIVE):
        person = sit(participants("studies/s")[0].link, "touch")
        person.sees("Round 1")
        boxes = [each.bounding_box() for each in person.page.locator(".choices button").all()]
    assert len(boxes) == 41 and min(min(box["width"], box["height"]) for box in boxes) >= 44
