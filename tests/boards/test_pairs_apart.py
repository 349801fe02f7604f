"""Pairs that trained together are ranked apart from senders read by a held-out partner."""

import json
from pathlib import Path

import pytest

from boards import Board, agent, edit
from isqa_bench.boards.partners import trained_together
from isqa_bench.interfaces.loading import load_game
from isqa_bench.runner.choices import Choice
from isqa_bench.runner.manifests import about, identity
from isqa_bench_registry.registries import registry


@pytest.mark.parametrize(
    ("game", "sender", "reader", "expected"),
    [
        ("isqa", "glyph-sender", "glyph-receiver", True),
        ("isqa", "glyph-sender", "mcan-b", False),
        ("isqa", "prageo", "mcan", True),
        ("isqa", "prageo", "mcan-b", False),
        ("isqa", "prageo-coco", "mcan", False),
        ("isqa", "pictograms", "mcan", True),
        ("isqa", "edges", "mcan", False),
        ("isqa", "edges", "mcan-pixels", True),
        ("isqa", "lines", "mcan-strokes", False),
        ("referential", "mihai-hare-sender", "mihai-hare-picker", True),
        ("referential", "mihai-hare-sender", "mihai-hare-b-picker", False),
        ("referential", "readable-sender", "readable-picker", True),
        ("referential", "readable-sender", "dinov2", False),
    ],
)
def test_the_shipped_presets_say_who_trained_with_whom(game, sender, reader, expected):
    team = {"sender": sender, "receiver" if game == "isqa" else "picker": reader}
    components = {kind: registry(kind).component(name) for kind, name in team.items()}
    choices = {kind: Choice(each, {}, each.params) for kind, each in components.items()}
    manifest = {kind: identity(choice) for kind, choice in choices.items()}
    manifest["about"] = {kind: about(choice) for kind, choice in choices.items()}
    assert trained_together(load_game(game), manifest) is expected


@pytest.fixture
def board(cli):
    board, stranger = Board(rank_pairs_apart=True), agent("stranger", "held-out")
    board.add("code", "none", [95] * 3, receiver="twin", trained_together=True)
    board.add("clear", "none", [94] * 3, trained_together=True)
    board.add("clear", "none", [70] * 3, receiver=stranger, trained_together=False)
    board.add("code", "none", [20] * 3, receiver=stranger, trained_together=False)
    board.add("undated", "none", [99] * 3)
    assert cli("leaderboard").code == 0
    return board


def test_each_ranking_has_its_own_positions_and_tests(board):
    columns = "ranking", "position", "best rank", "worst rank"
    rows = board.sheet("ranking.csv", "sender", "receiver")
    assert {key: tuple(map(row.get, columns)) for key, row in rows.items()} == {
        ("clear", "stranger"): ("held-out partner", "1", "1", "1"),
        ("code", "stranger"): ("held-out partner", "2", "2", "2"),
        ("code", "twin"): ("trained together", "1", "1", "2"),
        ("clear", "reader"): ("trained together", "2", "1", "2"),
        ("undated", "reader"): ("", "", "", ""),
    }
    assert "submit it again" in rows["undated", "reader"]["note"]


def test_every_page_leads_with_the_held_out_ranking(cli, board, visit):
    for name in ("README.md", "details.md", "index.html", "../README.md", "../index.html"):
        text = board.read(name)
        assert 0 < text.index("clear + stranger") < text.index("code + twin"), name
    page = visit(board.path / "index.html")
    assert "70.0%" in page.inner_text(".leader") and "never trained" in page.inner_text(".leader")
    assert "not significantly ahead" in page.inner_text(".second")
    pairs = page.get_by_role("table", name="Pairs that trained together")
    assert pairs.locator(".row .place").all_inner_texts() == ["1", "2"]
    said = cli("leaderboard", board.path, "--pair", "code,twin", "code,stranger").out
    assert "significantly higher" in said and "+75.0 points" in said


def test_without_the_switch_a_held_out_receiver_is_an_ablation(cli, board):
    edit(board.path / "board.json", rank_pairs_apart=False)
    assert cli("leaderboard").code == 0
    rows = board.sheet("ranking.csv", "sender", "receiver")
    assert [row["position"] for row in rows.values()] == ["1", "2", "3", "", ""]
    assert rows["clear", "stranger"]["check"] == "cross-play with stranger"


@pytest.mark.slow
def test_submit_records_the_partners_and_a_replay_refuses_a_false_claim(cli):
    team = "--sender pragmatic --receiver mcan,mcan-b --feedback none"
    assert cli(f"run {team} --limit 2 --budget 0.01 --metric accuracy").code == 0
    assert cli("submit runs --board mine").code == 0
    entries = {json.loads(e.read_bytes())["trained_together"]: e for e in Path().glob("mine/e*/*")}
    assert "_mcan_" in entries[True].name and "_mcan-b_" in entries[False].name
    edit(entries[True], trained_together=False)
    outcome = cli("leaderboard mine --replay")
    assert outcome.code == 1 and "2 entries, 1 replayed" in outcome.out
    assert f"{entries[True]}: it misstates whether its agents were trained" in outcome.err
