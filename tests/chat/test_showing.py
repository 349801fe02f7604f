"""Where the rate of invalid replies and the transcripts are shown."""

from pathlib import Path

import pandas as pd
import pytest

from servers import completion

MARKUP = '<svg onload="document.title=1"><script>document.title=1</script></svg></script>'


@pytest.fixture
def runs(receiver, cli, endpoint):
    """A run with a quarter of its replies invalid, and one with no language model."""
    endpoint.fault = lambda number: completion(MARKUP, "length") if number <= 2 else None
    [chat] = receiver("--set chat.concurrency=1").results
    command = "run --json --sender edges --feedback none --budget 0.03 --limit 8 --metric cost"
    [plain] = cli(command).results
    assert not {"invalid", "tokens", "usd"} & plain["metrics"].keys()
    return plain["run"], chat["run"]


def test_the_rate_stands_beside_the_score(cli, runs):
    table = cli("score", runs[1], "--metric", "cost").out
    header, row = table.split("\n\n")[1].splitlines()
    assert "invalid" in header and "25.0" in row and "tokens in all" in header and "880" in row
    assert "raise max_tokens" in table
    assert "25.0% of the model's replies were invalid" in cli("compare", *runs).out
    assert cli("report runs --out paper").code == 0
    assert any("(25.0\\% invalid)" in file.read_text() for file in Path("paper").rglob("*.tex"))
    scores = pd.read_csv("paper/results.csv").query("metric == 'accuracy'").set_index("receiver")
    assert scores["invalid"]["chat"] == 25 and pd.isna(scores["invalid"]["mcan"])
    assert (
        cli("submit", runs[1], "--board", "board").code == 0 and cli("leaderboard board").code == 0
    )
    assert "25.0% invalid" in Path("board/README.md").read_text()


@pytest.mark.slow
def test_the_viewer_shows_prompts_and_replies_as_text(cli, runs, browser):
    assert cli("view runs --out view.html").code == 0
    assert "<svg onload" not in Path("view.html").read_text()
    page = browser.new_page()
    page.goto(Path("view.html").absolute().as_uri())
    panel = page.locator("#transcripts")
    assert MARKUP in panel.inner_text() and "invalid: truncated" in panel.inner_text()
    assert "sparse line drawing" in panel.text_content() and not panel.locator("svg").count()
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    assert "Yes, it is." in panel.inner_text() and "invalid" not in panel.inner_text()
