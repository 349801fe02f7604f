"""The viewer and a board's page, in a real browser."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from boards import HOSTILE, Board
from helpers import episodes

SCRIPT = "</script><script>window.hit=1</script><!-- & <b>"


def view(cli, results, *more):
    outcome = cli("view", *(row["run"] for row in results), "--out", "page.html", *more)
    assert outcome.code == 0, outcome.err
    return "page.html"


def right(episode, round=-1):
    return episode.turns[round].answer in episode.sample.answers


def test_the_viewer_filters_and_steps_through_two_runs(cli, visit):
    command = "run --sender edges --feedback oracle,none --budget 0.01 --limit 40 --metric cost"
    results = cli(f"{command} --json").results
    two, one = ({each.sample.id: each for each in episodes(row)} for row in results)
    page = visit(view(cli, results))
    assert "rounds is 2 against 1" in page.inner_text("body")
    fixed = [id for id, each in two.items() if right(each) and not right(each, 0)]
    counts = {
        "all": 40,
        "right": sum(map(right, two.values())),
        "wrong": 40 - sum(map(right, two.values())),
        "fixed by feedback": len(fixed),
        "where the runs disagree": sum(two[id].answer != one[id].answer for id in two),
    }
    for name, count in counts.items():
        page.select_option("#filter", name)
        assert page.inner_text("#place") == f"Game 1 of {count}"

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
    assert page.inner_text("#question") == "No game matches."
    page.select_option("#filter", "all")
    page.fill("#search", "HOW MANY")
    counting = sum("How many" in each.sample.question for each in two.values())
    assert page.inner_text("#place") == f"Game 1 of {counting}"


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


def test_a_boards_page_shows_its_tables_and_plots_on_a_phone_too(cli, visit):
    board = Board(title=SCRIPT, notes=[HOSTILE], closed=True)
    board.add(HOSTILE, "none", [20, 50, 80], distance=1)
    board.add(HOSTILE, SCRIPT, [40, 70, 100], distance=0.5)
    assert cli("leaderboard").code == 0
    page = visit(board.path / "index.html")
    assert page.title() == page.inner_text("h1") == SCRIPT
    assert "This board is closed" in page.inner_text("body")
    cells = page.locator("tbody tr").first.locator("td").all_inner_texts()
    assert cells[:3] == ["1", HOSTILE, SCRIPT] and cells[3].startswith("70.0 [")
    assert page.locator("svg").count() == 3 and page.locator("polyline").first.is_visible()
    for link in page.locator("a").all():
        assert (board.path / link.get_attribute("href")).is_file()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
