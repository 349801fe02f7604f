"""Pictionary through the commands that it shares with ISQA."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import isqa_bench
from helpers import transcripts, value
from isqa_bench.boards.kinds import open_board
from isqa_bench.boards.schema import Summary
from studies import read_csv

SCRIPT = "</script><script>window.hit=1</script><b>x"
PLUGIN = "--plugin agents.py"


def sheet(name):
    return list(csv.DictReader(Path("board", name).read_text(encoding="utf-8").splitlines()))


def test_a_run_has_the_contracts_row_and_resumes(pictionary):
    [row] = pictionary("--limit 20").results
    assert (row["drawer"], row["guesser"], row["n"], row["shared"]) == ("box", "counter", 20, [])
    wins = row["metrics"]["wr"]
    assert 0 < wins["low"] < wins["value"] <= wins["high"] <= 1 and {"noun", "verb"} <= {
        *wins["by"]
    }
    assert value(row, "wr@1") <= value(row, "wr@5") <= wins["value"] <= value(row, "swr")
    assert Image.open(row["picture"]).height > 1000
    assert "Reusing 20" in pictionary("--limit 24").err


def test_the_table_python_score_and_compare(cli, pictionary, notebook):
    free, turns = pictionary("--set rules.turns=false,true --decider fixed --limit 12").results
    assert value(turns, "aao") == 0 < value(free, "aao") and value(free, "seconds") < value(
        turns, "seconds"
    )
    said = cli(f"score {free['run']} --metric mats").out
    assert "wr@5" in said and "suite's vocabulary" in said and "mats is null: it needs" in said
    compared = json.loads(cli(f"compare {turns['run']} {free['run']} --json").out)
    assert {each["metric"] for each in compared["differences"]} >= {"wr@5", "seconds"}
    assert "turns is True against False" in " ".join(compared["notices"])

    team = {"drawer": "box", "guesser": "counter", "decider": "fixed", "plugin": "agents.py"}
    frame = isqa_bench.run(suite="pictionary", **team, limit=12, metric="wr")
    run = isqa_bench.load_run(frame.run[0])
    assert frame.run[0] == free["run"] and frame.guesser[0] == "counter"
    assert run.questions().wr.mean() == frame.wr[0] == sum(each.won for each in run.episodes) / 12
    assert run.picture([0]).width > 1000


@pytest.mark.slow
def test_workers_play_the_same_games(pictionary):
    [there], [here] = pictionary("--workers 1 --out there").results, pictionary().results
    assert transcripts(there) == transcripts(here)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("run --drawer icons", "--drawer is not for the suite scenes"),
        ("run --metric wr", "the metric wr is for pictionary, not isqa"),
        ("run --suite pictionary --budget 0.1", "--budget is not for the suite pictionary"),
        ("run --suite pictionary --metric accuracy", "the metric accuracy is for isqa"),
        ("run --suite pictionary --set rules.seconds=0", "rules.seconds must be above 0"),
        ("run --suite pictionary --reference nowhere", "nowhere: no such file"),
        ("run --suite pictionary --drawer quickdraw", "needs --set quickdraw.folder"),
        ("run --suite pictionary --split train", "has no split"),
        ("export --suite pictionary --budget 0.1", "a game with a sender"),
    ],
)
def test_the_games_options_do_not_mix(cli, command, says):
    outcome = cli(command)
    assert outcome.code == 2 and says in outcome.error


@pytest.mark.slow
def test_isqa_plays_without_it(tmp_path):
    absent = "import sys; sys.modules['isqa_bench.games.pictionary'] = None; "
    program = absent + "from isqa_bench.cli.main import main; sys.exit(main())"
    command = "run --sender edges --budget 0.01 --limit 2 --metric cost"
    done = subprocess.run(
        [sys.executable, "-c", program, *command.split()], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0 and b"accuracy" in done.stdout, done.stderr


@pytest.fixture
def board(cli, pictionary):
    sweep = "--guesser counter,counter-deaf --decider fixed --set rules.turns=false,true --limit 60"
    rows = pictionary(sweep).results
    assert cli("submit runs --board board").code == 0 and cli("leaderboard board").code == 0
    return rows


@pytest.mark.slow
def test_a_board_ranks_by_early_wins_and_says_what_feedback_and_asynchrony_are_worth(cli, board):
    by_team = {(row["guesser"], "turns" if row["params"] else "free"): row for row in board}
    ranking = sheet("ranking.csv")
    assert [float(each["wr@5"]) for each in ranking] == pytest.approx(
        sorted((value(row, "wr@5") for row in board), reverse=True), abs=1e-5
    )
    worth = {
        (e["guesser"], e["clock"], e["against"], e["metric"]): e for e in sheet("differences.csv")
    }
    hearing = by_team["counter", "free"]
    for against, other in (
        ("counter-deaf", ("counter-deaf", "free")),
        ("turns", ("counter", "turns")),
    ):
        for metric in ("wr@5", "seconds"):
            wanted = value(hearing, metric) - value(by_team[other], metric)
            assert float(worth["counter", "free", against, metric]["value"]) == pytest.approx(
                wanted, abs=1e-5
            )
    page = Path("board/details.md").read_text(encoding="utf-8")
    assert "Does acting at the same time help?" in page and "| dev | test |" in page
    assert "current" in cli("leaderboard board --check").out


@pytest.mark.slow
def test_a_replay_marks_true_entries_and_catches_false_ones(cli, board):
    assert "4 entries, 4 replayed" in cli(f"leaderboard board --replay {PLUGIN}").out
    file = next(Path("board/entries").iterdir())
    true = json.loads(file.read_bytes())
    words = json.loads(Path("board/questions.json").read_bytes())["images"]
    wins = {name: {"values": [1] * 60} for name in ("wr@5", "wr@1", "wr@3", "wr")}
    all_won = {"scores": true["scores"] | wins}
    wrong_guesses = [{**outcome, "won_by": 1} for outcome in true["outcomes"]]
    right_guesses = [{"guesses": [word], "won_by": 1} for word in words]
    for lie, says in [
        (all_won, "do not follow from its answers"),
        ({**all_won, "outcomes": wrong_guesses}, "do not follow from its answers"),
        ({**all_won, "outcomes": right_guesses}, "are not those recorded"),
        ({"traits": {"shared": ["nothing"]}}, "otherwise than their declarations"),
    ]:
        file.write_text(json.dumps({**true, **lie}))
        assert says in cli(f"leaderboard board --replay --limit 8 {PLUGIN}").error
    file.write_text(json.dumps({**true, "scores": true["scores"] | {"seconds": {"values": [3]}}}))
    assert "partial or padded" in cli("leaderboard board").error


@pytest.mark.slow
def test_a_board_flags_shared_files_and_refuses_other_rules_and_games(cli, pictionary, toy, board):
    Path("crib.txt").touch()
    [row] = pictionary("--limit 60 --set drawer.crib=crib.txt guesser.crib=./crib.txt").results
    assert (
        cli(f"submit {row['run']} --board board").code == 0 and cli("leaderboard board").code == 0
    )
    assert {each["shares"] for each in sheet("ranking.csv")} == {"", "the files crib.txt"}
    [longer] = pictionary("--limit 60 --set rules.seconds=200").results
    assert "rules.seconds is 200, not 120" in cli(f"submit {longer['run']} --board board").error
    assert "its suite is scenes" in cli(f"submit {toy().results[0]['run']} --board board").error


@pytest.mark.slow
def test_the_viewer_replays_a_game_on_its_timeline_and_text_stays_text(
    cli, pictionary, write, visit
):
    write("words.txt", f"{SCRIPT}\n{SCRIPT[:-1]}y\n")
    rows = pictionary("--data words.txt --limit 2 --guesser counter,random --decider fixed").results
    assert cli("view", *(row["run"] for row in rows), "--out", "page.html").code == 0
    page, game = visit("page.html"), isqa_bench.load_run(rows[0]["run"]).episodes[0]
    first = page.locator("figure").first
    assert page.inner_text("#word") == game.sample.text and page.locator("figure").count() == 2
    assert first.locator("polyline").count() == len(game.marks)
    assert first.locator(".chat li").last.inner_text().endswith(f"guesser: {game.sample.text}")
    assert first.locator(".timeline rect").count() == len(game.events) + 1
    page.locator("#time").fill("2.5")
    assert first.locator("polyline").count() == 3 and not first.locator(".chat li").count()
    assert float(
        first.locator("polyline").last.get_attribute("points").split(",")[-1]
    ) == pytest.approx(125, abs=2)
    page.click("#play")
    first.locator("polyline").nth(4).wait_for(state="attached")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#place") == "Episode 2 of 2" and page.inner_text("#play") == "Play"


@pytest.mark.slow
def test_a_report_has_its_tables_differences_and_pictures(cli, pictionary):
    rows = pictionary("--guesser counter,counter-deaf --limit 40").results
    outcome = cli("report runs --baseline counter-deaf")
    assert outcome.code == 0 and "Brackets: 95% interval over words" in outcome.out
    scores = {
        (e["guesser"], e["metric"]): float(e["value"]) for e in read_csv("report/results.csv")
    }
    for row in rows:
        assert scores[row["guesser"], "wr"] == pytest.approx(row["metrics"]["wr"]["value"])
    assert {each["baseline"] for each in read_csv("report/differences.csv")} == {"counter-deaf"}
    assert "aao" in {each["metric"] for each in read_csv("report/by-run.csv")}
    assert {"games.pdf", "wr@5.pdf", "wr@5.tex"} <= {each.name for each in Path("report").iterdir()}


def test_a_boards_command_has_its_own_limit(cli, pictionary):
    assert pictionary("--set rules.seconds=30").code == cli("submit runs --board board").code == 0
    assert cli("leaderboard board").code == 0
    page = Path("board/README.md").read_text(encoding="utf-8")
    assert "NAME --set rules.seconds=30 --out mine" in page


def test_a_pooled_metric_may_move_by_a_quarter_of_the_replays_interval():
    board = open_board(Path(__file__).parents[3] / "leaderboards/pictionary-v1")
    stored, disagreement = next(iter(board.entries.values())), board.adapter.disagreement

    def entry(value, low, high):
        mmd = Summary(model="version 1", value=value, low=low, high=high)
        return stored.model_copy(update={"summaries": {"mmd": mmd}})

    replay = entry(2.83, 2.5, 3.2)
    assert disagreement(entry(2.91, 2.6, 3.3), replay) is None
    assert disagreement(entry(2.6, 0, 9), replay) == "mmd is 2.83, and 2.6 is recorded"
