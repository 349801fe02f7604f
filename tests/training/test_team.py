"""`train team`."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import isqa_bench
from helpers import skip_if_unavailable, value
from isqa_bench import RECEIVERS
from isqa_bench.runner.manifests import with_file_digests
from referential_games import PLAYERS, write_photos
from studies import read_csv

TEAM = "--suite referential --sender tint --picker linear"
SHORT = "--set steps=2 batch_size=4 dev_games=4 rules.candidates=4"
GUESSING = """
from dataclasses import dataclass
import torch
from isqa_bench import DATASETS, GAMES, METRICS, GameSpec, Ranking, Seat, registry

@dataclass(frozen=True)
class Rules:
    factor: float = 2.0

@dataclass(frozen=True)
class Number:
    id: str

@dataclass(frozen=True)
class Episode:
    sample: Number
    miss: float

@GAMES.register_module("times")
class Times(GameSpec):
    seats, defaults = (Seat("solver", "solve"),), {"training": {"lr": 0.2, "steps": 80}}
    rules, episode, ranking = Rules, Episode, Ranking("near")

    def play(self, rules, players, item, rng):
        return Episode(item, abs(players["solver"].solve(1.0).item() - rules.factor))

    def frames(self, episode):
        return []

    def losses(self, lesson, rng):
        return {"miss": (lesson.move("solver", 1.0) - lesson.rules.factor).square()}

@DATASETS.register_module("numbers")
class Numbers:
    digest, defaults = "1", {"game": "times", "solver": "scale", "limit": 2}

    def __init__(self, source): ...

    def samples(self, limit):
        return [Number(str(index)) for index in range(limit)]

@METRICS.register_module("near")
class Near:
    defaults = {"game": "times"}

    def measure(self, episodes):
        return [float(episode.miss < 0.1) for episode in episodes]

@registry("solver").register_module("scale")
class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.factor = torch.nn.Parameter(torch.zeros(()))

    def solve(self, number):
        return self.factor * number
"""


@pytest.fixture
def train(cli, write):
    write("players.py", PLAYERS)

    def run(command, code=0):
        outcome = cli(f"train team --plugin players.py {command}")
        assert outcome.code == code, outcome.err
        return outcome

    return run


def advised(cli, outcome, more):
    words = shlex.split(outcome.out.partition("Use it with: isqa-bench ")[2])
    return cli("", *words, "--json", *more.split()).results


def weights(name):
    return load_file(f"models/{name}.safetensors")


@pytest.mark.slow
def test_a_protocol_grows_from_scratch_on_a_folder_and_holds_on_other_photos(cli, train):
    write_photos(f"{index}.png" for index in range(260))
    Path("other").mkdir()
    for index in range(200, 260):
        Path(f"photos/{index}.png").rename(f"other/{index}.png")
    settings = "steps=120 batch_size=20 lr=0.01 rules.strokes=6 rules.candidates=10"
    outcome = train(f"{TEAM} --data photos --set {settings} --name own")
    assert "Dev success (%) in 20 games" in outcome.out and "suite.unseen_by" in outcome.out
    [row] = advised(cli, outcome, "--data other --metric positive-listening")
    assert [row[key] for key in ("sender", "picker", "strokes", "n")] == [
        "own-sender",
        "own-picker",
        6,
        60,
    ]
    assert value(row, "success") > 50 and value(row, "positive-listening") > 30
    assert "180 pictures of referential" in Path("models/own-picker.md").read_text()


@pytest.mark.slow
def test_a_team_starts_from_trained_weights_and_a_frozen_seat_stays_as_it_is(cli, train):
    train(f"{TEAM} {SHORT} --name first")
    trained = (
        "--plugin models/first-sender.json --plugin models/first-picker.json --suite referential"
    )
    again = f"{trained} --sender first-sender --picker first-picker {SHORT}"
    train(f"{again} lr=0 --name same")
    outcome = train(f"{again} lr=0.01 --freeze picker --name tuned")
    first, same, tuned = (
        weights(f"{name}-sender")["linear.weight"] for name in ("first", "same", "tuned")
    )
    assert torch.equal(first, same) and 0 < (tuned - first).abs().max() < 0.05
    assert not Path("models/tuned-picker.json").exists()
    [row] = advised(cli, outcome, "--limit 4 --metric success")
    assert (row["sender"], row["picker"]) == ("tuned-sender", "first-picker")
    assert "from the weights of first-sender" in Path("models/tuned-sender.md").read_text()


@pytest.mark.slow
def test_the_command_for_other_weights_works_and_forgotten_rules_are_named(cli, train):
    train(f"{TEAM} {SHORT} rules.strokes=6 --name six")
    own = "--plugin players.py --plugin models/six-sender.json"
    own += " --suite referential --sender six-sender"
    error = cli(f"run {own} --set sender.strokes=9").error
    assert cli("", *shlex.split(error.partition("Train others with: isqa-bench ")[2])).code == 0
    assert weights("NAME-sender")["linear.bias"].shape == (36,)
    outcome = cli(f"train team {own} --picker linear {SHORT} --name on")
    assert "six-sender was trained with rules.strokes=6." in outcome.err
    own = own.replace("six", "on")
    assert "train tint anew" in cli(f"run {own} --set sender.strokes=9").error


def test_it_resumes_and_refuses_other_rules_or_a_file_that_is_not_its_own(train, write):
    train(f"{TEAM} {SHORT}")
    assert "Resuming" in train(f"{TEAM} {SHORT}").err
    assert "another rules" in train(f"{TEAM} {SHORT} rules.shift=2", 2).error
    write("models/mine-picker.json", "{}")
    assert "mine-picker.json exists" in train(f"{TEAM} {SHORT} --name mine", 2).error


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("--suite pictionary", "the game pictionary has no gradients"),
        (f"{TEAM} --freeze pickr", "Did you mean picker"),
        (f"{TEAM} --freeze picker", "the picker linear is untrained"),
        (f"{TEAM} --set rules.stroke=3", "Did you mean rules.strokes"),
        (f"{TEAM} --set rules.strokes=0", "from 1 to 1000"),
        (f"{TEAM} --set rules.match=same rules.candidates=200", "the data has 108 classes"),
        ("--suite referential --sender fitted-lines --picker overlap", "no seat has anything"),
        ("--suite referential --sender tint --picker dinov2", "held out"),
        ("--suite referential --receiver mcan", "--receiver is not for the suite referential"),
        ("--sender random-lines", "--max-bits"),
    ],
)
def test_what_cannot_train_says_why(train, command, says):
    assert says in train(command, 2).error and not [*Path().glob("models/*.safetensors")]


def test_too_few_photos_are_refused_with_the_numbers_before_a_model_loads(train, hub):
    write_photos(f"{index}.png" for index in range(21))
    error = train("--suite referential --data photos", 2).error
    assert "need 20 pictures, and the data has 19" in error and "without 2 held out" in error


def test_a_class_that_loses_a_twin_to_the_dev_games_does_not_stop_the_training(train):
    write_photos(f"{label}/{index}.png" for label in range(10) for index in range(2))
    assert "Saved" in train(f"{TEAM} --data photos {SHORT} rules.match=different").out


@pytest.mark.slow
def test_the_default_pair_learns_over_rounds_and_then_plays(notebook):
    with skip_if_unavailable():
        settings = {"steps": 2, "batch_size": 6, "dev_games": 3, "rules.preset": "qiu"}
        presets = isqa_bench.train("team", settings={"suite": "referential", **settings}, name="q")
    assert presets == [Path("models/q-sender.json"), Path("models/q-picker.json")]
    assert weights("q-sender")["start"].shape == (35, 2, 2)
    players = {"sender": "q-sender", "picker": "q-picker", "rules": {"preset": "qiu"}}
    table = isqa_bench.run(plugin=presets, suite="referential", limit=3, metric="return", **players)
    assert -1 <= table["return"][0] <= 1


def test_isqas_shipped_sender_and_receiver_learn_together(cli, train):
    outcome = train("--set steps=2 batch_size=2 dev_games=2 lr=1e-3 rules.budget=0.02 --name own")
    start = load_file(RECEIVERS.component("mcan").weights.path)
    assert any(not torch.equal(new, start[key]) for key, new in weights("own-receiver").items())
    start, own = (
        load_file(isqa_bench.SENDERS.component("prageo").weights.path),
        weights("own-sender"),
    )
    moved = {
        key.partition(".")[0]
        for key in own
        if "weight" in key and not torch.equal(own[key], start[key])
    }
    assert "unet" in moved and "geometric" not in moved
    [row] = advised(cli, outcome, "--limit 20 --metric cost")
    assert (row["feedback"], row["budget"]) == ("gradcam", 0.02) and value(row) > 40


def test_a_game_of_ones_own_trains_by_its_losses(cli, write):
    write("times.py", GUESSING)
    outcome = cli("train team --plugin times.py --suite numbers --set rules.factor=3")
    assert "Dev near in 256 games: 1\n" in outcome.out, outcome.err
    assert value(advised(cli, outcome, "")[0], "near") == 1


QUICK = f"{TEAM} --name own --set steps=2 batch_size=2 rules.strokes=2 rules.candidates=2"


@pytest.mark.slow
def test_a_team_learns_from_the_training_split_alone(cli, train):
    write_photos(
        f"{split}/{label}/{n}.png"
        for split in ("train", "test")
        for label in "ab"
        for n in range(10)
    )
    shutil.copy("photos/test/a/0.png", "photos/train/a/copy.png")
    outcome = train(f"{QUICK} --data photos")
    assert "18 pictures of referential" in Path("models/own-picker.md").read_text()
    [row] = advised(cli, outcome, "")
    assert (row["split"], row["n"], row["marks"]) == ("test", 20, {})


@pytest.mark.slow
def test_a_score_on_training_photos_is_marked_and_the_printed_command_avoids_them(cli, train):
    write_photos(f"{index}.png" for index in range(40))
    outcome = train(f"{QUICK} --data photos")
    [held_out] = advised(cli, outcome, "--out held-out")
    assert (held_out["n"], held_out["marks"]) == (4, {})
    shutil.copytree("photos", "moved")
    [seen] = advised(cli, outcome, "--data moved --set suite.unseen_by=null")
    assert seen["marks"] == dict.fromkeys(("sender", "picker"), ["trained-on-these-photos"])  # noqa: RUF024
    assert isqa_bench.load_results()["trained_on_these_photos"].all()
    assert "own-sender was trained on some of these photos" in cli("score runs --metric bits").out
    for command in (
        "report runs",
        "view runs --out v.html",
        "submit runs --board b",
        "leaderboard b",
    ):
        assert cli(command).code == 0
    for file in ("report/success.tex", "report/report.md", "v.html", "b/index.html"):
        assert "trained on these photos" in Path(file).read_text()
    assert {row["trained_on_these_photos"] for row in read_csv("report/results.csv")} == {"True"}


@pytest.mark.slow
def test_the_mark_of_training_photos_names_its_agent_and_reaches_a_boards_verdicts(cli, train):
    write_photos(f"{index}.png" for index in range(40))
    train(f"{QUICK} --data photos")
    plugins = "--plugin players.py --plugin models/own-sender.json"
    agents = "--sender own-sender,blank --picker readable-picker,mihai-hare-picker"
    run = f"run --suite referential --data photos {plugins} {agents}"
    assert cli(f"{run} --metric success --json").results and cli("report runs").code == 0
    table = Path("report/success.tex").read_text()
    assert "sender (trained on these photos)" in table and "picker (trained" not in table
    assert cli("submit runs --board b").err.count("is not ranked") == 2
    said = cli("leaderboard b --pair own-sender,readable-picker blank,readable-picker").out
    assert said.startswith("own-sender + readable-picker [trained on these photos]")


def test_a_training_resumes_whatever_else_appears_beside_its_data(train, write):
    write_photos((f"{index}.png" for index in range(20)), ".")
    train(f"{QUICK} --data .")
    write(".DS_Store", "litter"), write("notes.txt", "mine")
    shutil.copy("models/checkpoints/own/iter_2.pth", "models/checkpoints/own/iter_2_backup.pth")
    assert "Resuming" in train(f"{QUICK} --data .").err
    Path("0.png").unlink()
    assert "another data" in train(f"{QUICK} --data .", 2).error


def test_a_checkpoint_that_recorded_its_whole_folder_resumes(train):
    write_photos(f"{index}.png" for index in range(20))
    train(f"{QUICK} --data photos")
    recorded = json.loads((file := Path("models/checkpoints/own/settings.json")).read_bytes())
    del recorded["data read"]
    file.write_text(json.dumps({**recorded, "data": with_file_digests(Path("photos"))["sha256"]}))
    assert "Resuming" in train(f"{QUICK} --data photos").err


def test_each_seats_summary_and_capabilities_are_settings(train):
    train(f"{QUICK} picker_summary=Mine provides=[held-out]")
    sender, picker = (
        json.loads(Path(f"models/own-{seat}.json").read_bytes()) for seat in ("sender", "picker")
    )
    assert picker["summary"] == "Mine" != sender["summary"] and "held-out" in sender["provides"]
