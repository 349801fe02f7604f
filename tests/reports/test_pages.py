"""The viewer and a board's page, in a real browser."""

import io
import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image

from boards import HOSTILE, Board
from helpers import episodes
from screens import SCREENS, faint_texts, overflows
from studies import ISQA_TOYS, participants

SCRIPT = "</script><script>window.hit=1</script><!-- & <b>"


def view(cli, results, *more):
    outcome = cli("view", *(row["run"] for row in results), "--out", "page.html", *more)
    assert outcome.code == 0, outcome.err
    return "page.html"


def right(episode, round=-1):
    return episode.turns[round].answer in episode.sample.answers


@pytest.mark.slow
def test_the_viewer_filters_and_steps_through_two_runs(cli, visit):
    command = "run --sender edges --feedback oracle,none --budget 0.01 --limit 40 --metric cost"
    results = cli(f"{command} --json").results
    two, one = ({each.sample.id: each for each in episodes(row)} for row in results)
    page = visit(view(cli, results))
    assert "rounds is 2 against 1" in page.inner_text("body")
    fixed = [id for id, each in two.items() if right(each) and not right(each, 0)]
    assert all(two[id].turns[0].boxes for id in fixed)
    counts = {
        "all": 40,
        "right": sum(map(right, two.values())),
        "wrong": 40 - sum(map(right, two.values())),
        "fixed by feedback": len(fixed),
        "where the runs disagree": sum(two[id].answer != one[id].answer for id in two),
    }
    for name, count in counts.items():
        page.select_option("#filter", name)
        assert page.inner_text("#place") == f"Episode 1 of {count}"

    page.select_option("#filter", "fixed by feedback")
    page.click("#next-game")
    [id] = [id for id in fixed if f"Episode {id}" in page.inner_text("#panels")]
    first, other = two[id].turns[0], one[id]
    assert page.inner_text("#question") == two[id].sample.question
    assert page.locator(".answer").first.inner_text() == f"Answer: {first.answer} (wrong)"
    assert page.locator("rect").count() == len(first.boxes)
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#round") == "Round 2 of 2"
    assert page.locator(".answer").first.inner_text() == f"Answer: {two[id].answer} (right)"
    assert (
        page.locator(".moves").last.inner_text() == f"Ended in round 1. Cost so far: {other.spent}."
    )

    page.add_style_tag(
        content=".stack { position: fixed; inset: 0; width: 128px; border: 0; background: #fff }"
        " figure:not(:nth-child(2)) { display: none }"
    )
    shown = Image.open(io.BytesIO(page.locator(".stack").nth(1).screenshot())).convert("L")
    assert np.array_equal(np.asarray(shown) < 250, two[id].canvas() < 0.98)

    page.select_option("#run", "run B")
    assert page.inner_text("#question").endswith("matches.")
    page.select_option("#filter", "all")
    page.fill("#search", "HOW MANY")
    counting = sum("How many" in each.sample.question for each in two.values())
    assert page.inner_text("#place") == f"Episode 1 of {counting}"


@pytest.mark.slow
def test_questions_and_answers_stay_text_in_the_viewer(cli, toy, vqa, visit, write):
    for question, annotation in zip(vqa.questions, vqa.annotations, strict=True):
        question["question"], annotation["answers"] = SCRIPT, [{"answer": HOSTILE}] * 10
    vqa.save()
    write(
        "toys.py",
        Path("toys.py").read_text().replace('"no"', '"yes"').replace('"yes"', ascii(SCRIPT)),
    )
    results = toy("--suite vqa-v2 --data", vqa.path).results
    page = visit(view(cli, results))
    assert page.inner_text("#question") == SCRIPT
    assert page.inner_text("#truth") == f"Truth: {HOSTILE} (10)"
    assert page.inner_text(".answer") == f"Answer: {SCRIPT} (wrong)"
    assert page.locator("img").first.evaluate("image => image.naturalWidth") == 224

    moved = vqa.path.rename("moved")
    assert "without its image" in visit(view(cli, results)).inner_text("#panels")
    assert "without its image" not in visit(view(cli, results, "--data", moved)).inner_text(
        "#panels"
    )


def test_the_viewer_overwrites_only_a_page(cli, toy):
    run = toy().results[0]["run"]
    assert cli("view", run, "--out", "toys.py").code == 2
    assert f"Open {Path(run, 'view.html')}" in cli("view", run).out


def test_the_viewer_replaces_no_page_but_its_own_unedited_one(cli, toy, write):
    run, page = toy().results[0]["run"], write("page.html", "mine")
    assert "page.html exists" in cli("view --out page.html", run).error
    assert page.read_text() == "mine"
    page.unlink()
    assert cli("view --out page.html", run).code == cli("view --out . --limit 1", run).code == 0
    assert cli("view --out page.html --limit 1", run).code == 0
    page.write_text(f"{page.read_text()}<p>A note")
    assert "page.html was changed" in cli("view --out page.html", run).error


@pytest.mark.parametrize("name", ["run", "pictionary-run"])
def test_a_page_with_no_record_of_its_writer_is_kept_and_named(cli, name):
    data = Path(__file__).parents[1] / "data"
    shutil.copytree(data / "formats/1" / name, "run")
    old, page = (data / f"pages/{name}.html").read_bytes(), Path("run/view.html")
    page.write_bytes(old)
    outcome = cli("view run")
    assert outcome.code == 2 and str(page) in outcome.error and page.read_bytes() == old
    page.unlink()
    assert cli("view run").code == 0


SILENT = """
@FEEDBACKS.register_module("silent")
class Silent(Corner):
    def request(self, view):
        asked = super().request(view)
        return Request(xyxy=asked.xyxy, weight=0 * asked.weight)

@RECEIVERS.register_module("late")
class Late:
    def read(self, view):
        return Reading(answers=["yes" if view.round > 1 else "no"] * len(view.canvas))
"""


@pytest.mark.slow
def test_a_game_with_no_box_is_not_fixed_by_feedback(cli, toy, visit, write):
    write("toys.py", Path("toys.py").read_text() + SILENT)
    results = toy("--receiver late --feedback corner,silent --limit 24").results
    truths = [each.sample.answers[0] for each in episodes(results[0])]
    yes, no = truths.count("yes"), truths.count("no")
    assert yes and no
    page = visit(view(cli, results))
    for run, (cause, other) in {
        "A": ("feedback", "more ink"),
        "B": ("more ink", "feedback"),
    }.items():
        page.select_option("#run", run)
        assert {*page.locator("#filter option").all_inner_texts()} >= {
            *(f"fixed by {cause} ({yes})", f"spoiled by {cause} ({no})"),
            *(f"fixed by {other} (0)", f"spoiled by {other} (0)"),
        }


@pytest.fixture(params=["isqa", "pictionary"])
def play_games(request, toy, pictionary):
    """Plays two runs of either game, of which the first loses every game."""

    def run(first, second):
        if request.param == "isqa":
            commands = [(toy, "--sender blank"), (toy, "")]
        else:
            commands = [
                (pictionary, "--decider fixed --guesser random"),
                (pictionary, "--decider fixed"),
            ]
        limits = zip(commands, (first, second), strict=True)
        return [play(f"{more} --limit {limit}").results[0] for (play, more), limit in limits]

    run.losing = {"isqa": "wrong", "pictionary": "lost"}[request.param]
    return run


def shown(page):
    controls = [page.input_value(each) for each in ("#filter", "#run", "#search")]
    return [*controls, page.inner_text("nav"), page.inner_text("h2"), page.inner_text("main")]


@pytest.mark.slow
def test_a_viewer_fits_and_can_be_read_on_every_screen(cli, play_games, visit):
    page = visit(view(cli, play_games(3, 3)))
    for size, scheme in SCREENS:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        assert not overflows(page)
        assert not faint_texts(page)


@pytest.mark.slow
def test_the_address_holds_what_is_shown(cli, play_games, visit, write):
    page = visit(view(cli, play_games(6, 6)))
    first = shown(page)
    page.focus("#filter")
    page.select_option("#filter", play_games.losing)
    filtered = shown(page)
    page.keyboard.press("ArrowRight")
    assert page.input_value("#filter") == play_games.losing
    assert page.inner_text("#place").startswith("Episode 2 of")
    page.focus("#run")
    page.keyboard.press("ArrowDown")
    assert page.input_value("#run") == "A"
    link, second = page.url, shown(page)

    page.goto(write("other.html", '<link rel="icon" href="data:,">').as_uri())
    for expected in (second, filtered, first):
        page.go_back()
        page.wait_for_function("text => byId('place').value == text", arg=place(expected))
        assert shown(page) == expected
    page.goto("about:blank")
    page.goto(link)
    assert shown(page) == second
    page.fill("#search", "e")
    searched = shown(page)
    page.reload()
    assert shown(page) == searched
    page.goto(f"{link.partition('#')[0]}#game=gone&filter=toString&run=Z&at=x")
    page.get_by_text("The episode gone is not among those shown").wait_for()
    assert shown(page) == first


def place(state):
    return re.search(r"Episode \d+ of \d+", state[3])[0]


@pytest.mark.slow
def test_the_page_says_what_it_leaves_out(cli, play_games, visit):
    results = play_games(6, 4)
    text = visit(view(cli, results, "--limit", 3)).inner_text("body")
    assert "The runs have 6 and 4 episodes" in text and "the first 3 of 4 episodes" in text
    assert "Episode 1 of 3" in text


@pytest.mark.slow
def test_a_studys_page_has_every_answer_in_its_ledger(cli, play, visit, write):
    write("s.json", json.dumps({"task": "receive", "participants": 2, "limit": 4}))
    with play(f"s.json {ISQA_TOYS} --sender blank"):
        first, second = participants("studies/s")
        first.answer_all(lambda view: "first")
        assert cli("view studies/s").code == 0
        second.move(round=1, answer="second")
        assert cli("view studies/s").code == 0
    page, said = visit("studies/s/view.html"), []
    assert page.inner_text("#place") == "Episode 1 of 4"
    for _ in range(4):
        said += [each.split()[1] for each in page.locator(".answer").all_inner_texts()]
        page.keyboard.press("ArrowRight")
    assert (said.count("first"), said.count("second")) == (4, 1)


@pytest.mark.slow
def test_a_boards_page_shows_its_tables_and_plots_on_a_phone_too(cli, visit):
    board = Board(title=SCRIPT, notes=[HOSTILE], closed=True)
    board.add(HOSTILE, "none", [20, 50, 80], distance=1)
    board.add(HOSTILE, SCRIPT, [40, 70, 100], distance=0.5)
    assert cli("leaderboard").code == 0
    page = visit(board.path / "index.html")
    assert page.title() == page.inner_text("h1") == SCRIPT
    for summary in page.locator("details:not([open]) summary").all()[::-1]:
        summary.press("Enter")
    assert "This board is closed" in page.inner_text("body")
    cells = page.locator(".row").first.locator("td, th").all_inner_texts()
    assert cells[:2] == ["1", f"{HOSTILE} + {SCRIPT} self-reported"]
    assert cells[2].startswith("70.0 [")
    # Each panel is an SVG, and one of the four charts has a panel for each of the two feedbacks.
    assert page.locator("svg").count() == 5 and page.locator("polyline").first.is_visible()
    for link in page.locator("a:not(.skip)").all():
        file, _, anchor = unquote(link.get_attribute("href")).partition("#")
        assert (board.path / file).is_file() if file else page.locator(f"#{anchor}").count() == 1
    page.set_viewport_size({"width": 360, "height": 700})
    assert not overflows(page)
