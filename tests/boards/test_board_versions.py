"""Boards with the same data: which one `submit` chooses, and how an old one is marked."""

from pathlib import Path

import pytest

from boards import HOSTILE, Board, edit, files

OLD, NEW = Path("leaderboards/old"), Path("leaderboards/new")


def destination(cli, runs, *more):
    outcome = cli("submit", runs, *more)
    assert outcome.code == 0, outcome.err
    [board] = {Path(line[6:]).parents[1] for line in outcome.out.splitlines() if "Wrote" in line}
    return board


@pytest.fixture
def two_grids(cli, toy):
    for board, budgets in ((OLD, "0.01,0.02,0.04"), (NEW, "0.005,0.01,0.02")):
        toy(f"--sender blank --budget {budgets} --out {board.name}")
        assert cli("submit", board.name, "--board", board).code == 0
    edit(OLD / "board.json", superseded_by=NEW.name)


@pytest.mark.parametrize(
    ("budgets", "board"),
    [("0.01,0.02,0.04", OLD), ("0.005,0.01,0.02", NEW), ("0.005", NEW), ("0.01,0.02", OLD)],
)
def test_the_budgets_choose_the_board_and_a_tie_goes_to_the_older(
    cli, toy, two_grids, budgets, board
):
    toy(f"--budget {budgets} --sender edges,unlimited --feedback none")
    assert destination(cli, "runs") == board


def test_the_board_option_wins_and_unrelated_boards_that_tie_need_it(cli, toy, two_grids):
    toy("--budget 0.01")
    assert destination(cli, "runs", "--board", NEW) == NEW
    edit(OLD / "board.json", superseded_by=None)
    assert "both fit: choose with --board" in cli("submit runs").error


def test_runs_for_two_boards_are_refused_with_each_boards_budgets(cli, toy, two_grids):
    toy("--budget 0.005,0.04")
    before, outcome = files("leaderboards"), cli("submit runs")
    assert outcome.code == 2 and f"{OLD} has 0.01, 0.02, 0.04" in outcome.error
    assert files("leaderboards") == before


def test_the_rules_choose_the_board_and_an_ablation_follows_them(cli):
    def play(out, sender, *rules):
        team = f"--sender {sender} --picker random --metric success"
        settings = f"--set {' '.join(f'rules.{rule}' for rule in rules)}" if rules else ""
        outcome = cli(f"run --suite referential --limit 6 {team} {settings} --out {out}")
        assert outcome.code == 0, outcome.err
        return out

    harder = "strokes=3", "candidates=4"
    assert destination(cli, play("a", "blank"), "--board", OLD) == OLD
    assert destination(cli, play("b", "blank", *harder), "--board", NEW) == NEW
    edit(OLD / "board.json", superseded_by=NEW.name)
    assert destination(cli, play("c", "random-lines")) == OLD
    assert destination(cli, play("d", "random-lines", *harder)) == NEW
    assert destination(cli, play("e", "random-lines", *harder, "shift=1")) == NEW


def test_the_length_of_a_pictionary_episode_chooses_its_board(cli, pictionary):
    for board, seconds in ((OLD, 20), (NEW, 10)):
        pictionary(f"--set rules.seconds={seconds} --out {board.name}")
        assert destination(cli, board.name, "--board", board) == board
    assert (destination(cli, "old"), destination(cli, "new")) == (OLD, NEW)


def test_a_superseded_board_keeps_its_ranking_and_says_what_replaces_it(cli, visit):
    old = Board(OLD, title="Old", superseded_by="new")
    old.add("a", "none", [50] * 3)
    assert "superseded by new, which is not in" in cli("leaderboard").err
    Board(NEW, title="New")
    assert cli("leaderboard").code == 0
    assert old.sheet("ranking.csv", "sender")["a",]["best rank"] == "1"
    for name in ("README.md", "details.md", "../README.md"):
        assert "superseded by new" in old.read(name)
    index = visit("leaderboards/index.html")
    assert "superseded by new" in index.get_by_label("Superseded boards").inner_text()
    assert "Old" not in index.get_by_label("Current boards").inner_text()
    for name in ("index.html", "methods/sender-a.html"):
        page = visit(OLD / name)
        page.click(".notice a")
        assert page.inner_text("h1") == "New"


@pytest.mark.parametrize("name", ["..", "../x", "javascript:x", "", HOSTILE])
def test_a_successor_is_the_name_of_a_sibling_folder(cli, name):
    board = Board(superseded_by=name)
    outcome = cli("leaderboard")
    assert outcome.code == 2
    assert f"{board.path / 'board.json'} is malformed: 'superseded_by'" in outcome.error
