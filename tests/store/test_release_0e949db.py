"""Files that release 0e949db wrote still open whole. The samples are never edited."""

import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

import isqa_bench
from isqa_bench_registry.classes import target_of
from studies import read_csv

SAMPLES = Path(__file__).parents[1] / "data" / "releases" / "0e949db"
TRAIN = (
    "train team --suite details --sender listener-net --feedback asker-net --freeze receiver "
    "--name pair --set steps=2 batch_size=1 checkpoint_every=1 sender.width=4"
)
# For each game: the column that names an agent, a metric, and the stored mean of each agent.
STORED = {
    "isqa": ("sender", "bits", {"edges": 2288, "prageo": 2726}),
    "group": ("sender", "all-right", {"edges": 100}),
    "referential": ("sender", "pixels", {"fitted-curves": 2727.5, "readable-sender": 2765}),
    "pictionary": ("drawer", "seconds", {"icons": 120}),
}


@pytest.fixture
def stored(cli, tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    shutil.copytree("models/pair-training", "models/checkpoints/pair")  # git ignores that name


@pytest.mark.parametrize("game", STORED)
def test_runs_keep_their_scores_and_episodes(stored, cli, game):
    agent, metric, means = STORED[game]
    results = isqa_bench.load_results(f"{game}-runs")
    assert dict(zip(results[agent], results[metric], strict=True)) == means
    for folder in Path(f"{game}-runs").glob("*/run.json"):
        run = isqa_bench.load_run(folder.parent)
        assert len(run.episodes) == len(run.questions()) > 1
        assert cli("view", folder.parent).code == 0


@pytest.mark.parametrize("game", STORED)
def test_a_board_keeps_its_ranking_and_replay_marks(stored, cli, game):
    ranking = Path(f"{game}-board/ranking.csv")
    before = read_csv(ranking)
    ranking.unlink()
    assert f"{len(before)} replayed" in cli(f"leaderboard {game}-board").out
    agent, metric, _ = STORED[game]
    columns = ["best rank", "worst rank", agent, metric, "evidence"]
    assert [[row[key] for key in columns] for row in read_csv(ranking)] == [
        [row[key] for key in columns] for row in before
    ]


@pytest.mark.slow
@pytest.mark.parametrize("game", STORED)
def test_a_board_takes_its_runs_again_and_replays(stored, cli, game):
    count = len(STORED[game][2])
    assert cli(f"submit {game}-runs --board {game}-board").code == 0
    assert len([*Path(f"{game}-board/entries").iterdir()]) == count
    assert f"{count} replayed" in cli(f"leaderboard {game}-board --replay").out


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("presets/*.json")), ids=lambda path: path.stem)
def test_a_preset_finds_its_class_wherever_that_has_moved(path):
    preset = isqa_bench.load_preset(path)
    shipped = isqa_bench.registry(preset.kind).component(preset.name)
    assert target_of(preset) is target_of(shipped)


def test_a_trained_team_plays(stored, cli):
    [row] = cli(
        "run --json --suite details --plugin models/pair-sender.json --sender pair-sender "
        "--plugin models/pair-feedback.json --feedback pair-feedback "
        "--budget 0.02 --limit 2 --metric cost"
    ).results
    assert (row["sender"], row["feedback"]) == ("pair-sender", "pair-feedback")


@pytest.mark.slow
def test_a_teams_checkpoint_gives_its_weights(stored, cli):
    weights = Path("models/pair-sender.safetensors")
    before = {name: tensor.clone() for name, tensor in load_file(weights).items()}
    outcome = cli(TRAIN)
    assert outcome.code == 0 and ": 1/2" not in outcome.err
    torch.testing.assert_close(load_file(weights), before, rtol=0, atol=0)


def test_an_export_takes_its_sketches_back(stored, cli):
    sketch = Image.new("L", (128, 128), 255)
    sketch.paste(0, (0, 0, 10, 10))
    Path("export/sketches").mkdir(exist_ok=True)
    sketch.save("export/sketches/test-0-0.png")
    command = "run --sender files --set files.folder=export --feedback none --budget 0.01"
    assert cli(f"{command} --limit 2 --metric cost").code == 0
    assert isqa_bench.load_results("runs")["cost"].tolist() == [pytest.approx(100 / 128**2)]
