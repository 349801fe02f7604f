"""A game from outside adds to its boards and replaces its viewer, using only public names."""

from pathlib import Path

import pytest

from studies import read_csv

GAME = """
import html
from dataclasses import dataclass

from PIL import Image

from isqa_bench import DATASETS, GAMES, METRICS, Frame, GameSpec, Ranking, Seat, registry
from isqa_bench.boards import BoardKind, BoardPage, EntryAdapter, Heading, Table

@dataclass(frozen=True)
class Rules:
    sides: int = 2

@dataclass(frozen=True)
class Toss:
    id: str

@dataclass(frozen=True)
class Episode:
    sample: Toss
    call: str

class CoinsAdapter(EntryAdapter):
    def outcome(self, episode):
        return episode.call

class CoinsPage(BoardPage):
    def extra_cells(self, row):
        return {"first call": row.entry.outcomes[0]}

    def sections(self):
        yield from super().sections()
        yield Heading("Calls")
        yield Table("Heads", [self.heads(row) for row in self.standings.ranked], ["caller"])

    def csv_files(self):
        return {"heads.csv": [self.heads(row) for row in self.standings.ranked]}

    def heads(self, row):
        return {**row.names, "heads": str(row.entry.outcomes.count("heads"))}

@GAMES.register_module("coins")
class Coins(GameSpec):
    seats = (Seat("caller", "call"),)
    defaults = {"suite": "coins", "metrics": ("heads",)}
    rules, episode, ranking = Rules, Episode, Ranking("heads")

    def play(self, rules, players, item, rng):
        return Episode(item, players["caller"].call())

    def frames(self, episode):
        return [Frame(Image.new("L", (8, 8)), caption=episode.call)]

    def board_kind(self):
        return BoardKind(CoinsAdapter, CoinsPage)

    def viewer_page(self, selection, open_dataset):
        calls = [episode.call for episode in selection.episodes(selection.ids[0])]
        return html.escape(f"{selection.titles[0]} calls {calls[0]}")

@DATASETS.register_module("coins")
class Tosses:
    defaults = {"game": "coins", "caller": "optimist"}
    digest = "coins"

    def __init__(self, source):
        self.split = "test"

    def samples(self, limit):
        return [Toss(str(number)) for number in range(min(limit, 12))]

@METRICS.register_module("heads")
class Heads:
    defaults = {"game": "coins"}

    def measure(self, episodes):
        return [float(episode.call == "heads") for episode in episodes]

@registry("caller").register_module("optimist")
class Optimist:
    def call(self):
        return "heads"
"""


@pytest.fixture
def coins(cli, write):
    write("coins.py", GAME)

    def command(line):
        outcome = cli(f"{line} --plugin coins.py")
        assert outcome.code == 0, outcome.err
        return outcome

    command("run --suite coins --limit 12")
    return command


def test_a_game_adds_columns_sections_and_files_to_its_board(coins):
    coins("submit runs --board board")
    assert "1 entry, 1 replayed" in coins("leaderboard board --replay").out
    details = Path("board/details.md").read_text(encoding="utf-8")
    assert "| first call |" in details and "## Calls" in details and "| optimist | 12 |" in details
    assert "<summary>Calls</summary>" in Path("board/index.html").read_text(encoding="utf-8")
    assert read_csv("board/heads.csv") == [{"caller": "optimist", "heads": "12"}]
    Path("board/heads.csv").write_text("caller,heads\noptimist,11\n")
    coins("leaderboard board")
    assert read_csv("board/heads.csv")[0]["heads"] == "12"


def test_a_game_writes_its_own_viewer(coins):
    coins("view runs --out page.html")
    assert Path("page.html").read_text() == "caller optimist calls heads"
