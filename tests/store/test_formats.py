"""What each format version stored still opens whole. The files in data/formats are never edited."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import isqa_bench
from isqa_bench.boards import schema
from isqa_bench.store import run as stored_run
from isqa_bench.studies import study
from isqa_bench.training import checkpoints
from isqa_bench_registry import presets
from studies import participants, read_csv

FORMATS = Path(__file__).parents[1] / "data" / "formats"
TRAIN = "train lines --name tiny --set steps=4 batch_size=1 width=2 checkpoint_every=2"
WORK = Path("models/checkpoints/tiny")


@pytest.fixture
def stored(cli, tmp_path):
    """The samples of format 1, which is still the format of everything but boards."""
    shutil.copytree(FORMATS / "1", tmp_path, dirs_exist_ok=True)
    shutil.copytree("models/tiny-training", WORK)  # under a name that git does not ignore


@pytest.mark.parametrize(
    ("module", "sample"),
    [
        (stored_run, "run"),
        (schema, "board"),
        (checkpoints, "models"),
        (presets, "models"),
        (study, "studies"),
    ],
)
def test_each_current_format_has_its_files(module, sample):
    assert (FORMATS / str(module.FORMAT) / sample).is_dir()


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [
        ("board", "area", "25"),
        ("group-board", "sender", "edges"),
        ("pictionary-board", "wr@5", "0"),
        ("referential-board", "sender", "fitted-curves"),
    ],
)
def test_a_board_of_format_2_keeps_its_mark_and_replays(cli, name, column, value):
    shutil.copytree(FORMATS / "2" / name, name)
    assert "1 entry, 1 replayed" in cli(f"leaderboard {name}").out
    assert read_csv(f"{name}/ranking.csv")[0][column] == value
    assert cli(f"leaderboard {name} --check --replay --limit 1").code == 0


def test_a_run_opens(stored, cli):
    run = isqa_bench.load_run("run")
    assert run.questions()[["first_answer", "answer", "spent", "accuracy"]].values.tolist() == [
        ["anchor", "anchor", 163, 0],
        ["3", "1", 163, 100],
        ["camera", "cat", 163, 0],
        ["0", "1", 163, 0],
    ]
    first = run.episodes[0]
    assert first.turns[0].boxes == ((65, 60, 97, 95, 255), (44, 2, 79, 33, 209))
    assert first.canvas().sum() == pytest.approx(16234.31, abs=0.01)
    for command in (
        "view run",
        "report run",
        "score run --metric bits",
        "submit run --board board",
    ):
        assert cli(command).code == 0
    assert isqa_bench.load_run("run").summary().loc[0, ["accuracy", "bits"]].tolist() == [25, 2344]


def test_an_entry_opens(stored, cli):
    assert "1 entry, 0 replayed" in cli("leaderboard board").out  # its mark is of a slice
    assert "1 entry, 1 replayed" in cli("leaderboard board --replay").out
    [cell] = read_csv("board/cells.csv")
    assert (cell["sender"], float(cell["accuracy"]), float(cell["bits"])) == ("edges", 25, 2344)


def test_a_preset_plays(stored, cli):
    command = "run --json --plugin models/tiny.json --sender tiny --budget 0.01 --metric cost"
    assert cli(f"{command} --limit 1").results[0]["sender"] == "tiny"


def test_a_checkpoint_gives_its_weights_and_resumes(stored, cli):
    kept = {key: each.clone() for key, each in load_file("models/tiny.safetensors").items()}
    assert "Training tiny" not in cli(TRAIN).err
    torch.testing.assert_close(load_file("models/tiny.safetensors"), kept, rtol=0, atol=0)
    (WORK / "iter_4.pth").unlink()
    outcome = cli(TRAIN)
    assert outcome.code == 0 and ": 3/4" in outcome.err and ": 1/4" not in outcome.err


def test_a_checkpoint_of_a_newer_format_is_refused_and_left_alone(stored, cli):
    newer = json.dumps({"format": checkpoints.FORMAT + 1})
    (WORK / "settings.json").write_text(newer)
    assert "upgrade isqa-bench" in cli(TRAIN).error
    assert (WORK / "settings.json").read_text() == newer and len([*WORK.glob("*.pth")]) == 2


def test_a_pictionary_run_and_its_entry_open(stored, cli):
    games = isqa_bench.load_run("pictionary-run").episodes
    guesses = [[each.text for each in game.guesses] for game in games]
    assert guesses == [["download", "television"], ["toothbrush", "door"]]
    assert all(game.canvas().getextrema() == (0, 255) for game in games)
    assert "1 entry, 1 replayed" in cli("leaderboard pictionary-board --replay").out
    for command in ("view", "score --metric aao", "submit --board pictionary-board"):
        assert cli(command, "pictionary-run").code == 0


def test_a_referential_run_and_its_entry_open(stored, cli):
    game = isqa_bench.load_run("referential-run").episodes[0]
    assert game.turns[0].strokes[0].tolist() == [[192, 23], [160, 1], [86, 11], [87, 61]]
    assert (game.spent, game.candidates[game.pick].label, game.right) == (1084, "car", True)
    assert game.canvas().sum() == pytest.approx(16015.47, abs=0.01)
    assert "1 entry, 1 replayed" in cli("leaderboard referential-board --replay").out
    for command in ("view", "sketches", "score --metric return"):
        assert cli(command, "referential-run").code == 0


def test_a_groups_run_and_its_entry_open(stored, cli):
    meeting = isqa_bench.load_run("group-run").episodes[0]
    assert (meeting.spent, [each.answer for each in meeting.games]) == (
        327,
        ["butterfly", "camera"],
    )
    assert meeting.games[1].turns[0].boxes == ((64, 64, 95, 95, 255),)
    assert meeting.games[1].canvas().sum() == pytest.approx(16089.24, abs=0.01)
    assert "1 entry, 1 replayed" in cli("leaderboard group-board --replay").out
    for command in ("view", "sketches", "score --metric others-accuracy"):
        assert cli(command, "group-run").code == 0


def test_studies_give_their_answers(stored, cli):
    assert cli("results studies/rate --metric cost").code == 0
    assert [(e["sender"], e["rating"]) for e in read_csv("studies/rate/answers.csv")] == [
        ("edges", "0.25"),
        ("blank", "1"),
    ]
    assert cli("results studies/receive --metric cost").code == 0
    [answer] = read_csv("studies/receive/answers.csv")
    assert (answer["typed"], answer["spent"], answer["bits"]) == ("Anchor", "163", "2544")
    assert cli("results studies/pair --metric wr").code == 0
    assert [(e["word"], e["wr"]) for e in read_csv("studies/pair/answers.csv")] == [("bee", "1")]


def test_studies_carry_on_within_a_game(stored, play):
    with play("studies/receive.yaml"):
        state = participants("studies/receive")[0].state()
        assert (state["place"], state["view"]["round"]) == (1, 2)
    with play("studies/pair.yaml"):
        view = participants("studies/pair")[1].state()["view"]
        assert (view["word"], view["going"][0]["box"]) == ("spider", [1, 2, 30, 40])
