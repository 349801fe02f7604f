"""Boards of format 1 are upgraded as they are read, and keep their files and their marks."""

import json
import shutil
from datetime import date
from pathlib import Path

import pytest

from boards import edit, files
from isqa_bench.boards.kinds import open_board

ROOT = Path(__file__).parents[2]
RELEASE = ROOT / "tests/data/releases/0e949db"
GAMES = ["isqa", "group", "referential", "pictionary"]


def copy(game):
    return Path(shutil.copytree(RELEASE / f"{game}-board", "board"))


def stored_files():
    names = ["board.json", "questions.json", "replays.json"]
    return files("board/entries") | {name: Path("board", name).read_bytes() for name in names}


@pytest.mark.parametrize("game", GAMES)
def test_a_rebuild_rewrites_no_stored_file(cli, game):
    copy(game)
    before = stored_files()
    assert cli("leaderboard board").code == 0 and stored_files() == before


@pytest.mark.parametrize("game", GAMES)
def test_a_run_gives_the_same_entry_as_its_upgraded_one_and_inherits_its_mark(cli, game):
    old = open_board(copy(game))
    shown = old.shown_entries()
    shutil.copytree(RELEASE / f"{game}-runs", "runs")
    assert cli("submit runs --board board").code == 0
    new = open_board(Path("board"))
    assert {json.loads(text)["format"] for text in files("board/entries").values()} == {2}
    assert new.replayed() == old.replayed() == shown.keys()
    for name, entry in new.entries.items():
        stored, upgraded = (each.model_dump(exclude={"pictures"}) for each in (entry, shown[name]))
        # Format 1 recorded neither of these.
        assert upgraded.pop("trained_together") is None
        senders = {agent.name for role, agent in entry.team.items() if role == "sender"}
        assert stored.pop("trained_together") is bool(senders & {"prageo", "readable-sender"})
        assert date.fromisoformat(stored["provenance"].pop("date"))
        assert stored == upgraded


def test_marks_that_are_saved_again_still_fit_old_entries_and_show_the_same(cli):
    shutil.copytree(ROOT / "leaderboards/coco-objects-v1", "board")
    old = open_board(Path("board"))
    shown = old.shown_entries()
    assert shown != old.entries
    old.write_replays(old.replays)
    assert json.loads(Path("board/replays.json").read_bytes())["format"] == 2
    assert open_board(Path("board")).shown_entries() == shown


def test_an_edit_unmarks_an_old_entry(cli):
    edit(next(copy("isqa").glob("entries/*")), pixels=1)
    assert "2 entries, 1 replayed" in cli("leaderboard board").out


@pytest.mark.parametrize(
    ("game", "fields", "cause"),
    [
        ("isqa", {"accuracy": [101]}, "'accuracy.0'"),
        ("isqa", {"answers": ["yes"]}, "partial or padded"),
        ("isqa", {"sender": "a"}, "'sender'"),
        ("pictionary", {"won_by": [1]}, "partial or padded"),
        ("group", {"games": []}, "partial or padded"),
    ],
)
def test_a_bad_old_entry_is_refused_by_name(cli, game, fields, cause):
    edit(entry := next(copy(game).glob("entries/*")), **fields)
    outcome = cli("leaderboard board")
    assert outcome.code == 2 and str(entry) in outcome.error and cause in outcome.error


def test_an_old_board_of_a_missing_game_names_its_package(cli):
    edit(copy("group") / "board.json", game="dots", package="isqa-dots")
    assert "Install the package isqa-dots" in cli("leaderboard board").error
