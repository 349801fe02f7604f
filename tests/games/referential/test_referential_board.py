"""The trade-off plot, cross-play and ablations, on any game's board."""

import re
from pathlib import Path

import pytest

JUDGE = """
from isqa_bench import METRICS

@METRICS.register_module("recognition", force=True)
class Agreement:
    defaults = {"game": "referential"}

    def measure(self, episodes):
        return [float(((1 - e.canvas()) * (1 - e.reference())).sum()) for e in episodes]
"""


def table(page, caption):
    rows = page.partition(f"**{caption}")[2].split("\n\n")[1].splitlines()
    return [[cell.replace("\\", "").strip() for cell in row.split("|")[1:-1]] for row in rows]


@pytest.mark.slow
def test_a_board_shows_all_three_and_is_replayed(referential, cli, write):
    write("judge.py", JUDGE)
    play = "--plugin judge.py --metric recognition --candidates 2"
    referential(f"{play} --sender fitted-lines,fitted-curves,random-lines --picker overlap,random")
    referential(f"{play} --set rules.shift=30 --out checks")
    plugins = "--plugin players.py --plugin judge.py"
    assert cli(f"submit runs checks --board board {plugins}").code == 0
    assert "7 entries, 7 replayed" in cli(f"leaderboard board --replay {plugins}").out
    page = Path("board/details.md").read_text()
    front = {(row[0], row[1]) for row in table(page, "Pareto front")[2:]}
    assert front == {("fitted-lines", "overlap"), ("fitted-curves", "overlap")}
    head, _, *lines = table(page, "Each sender with each picker")
    assert head == ["sender", "overlap", "random"] and float(lines[0][1]) > 95 > float(lines[0][2])
    [check] = table(page, "Rows under other rules")[2:]
    assert check[0] == "shift 30" and "significantly lower" in check
    assert re.search(r"isqa-bench run .* --set rules.candidates=2 ", page)
    assert Path("board/triangle.svg").is_file()
