"""`rules.noise` drops and adds ink, or jitters strokes, the same way in every batch."""

from pathlib import Path

import numpy as np
import pytest
import torch

from helpers import episodes, transcripts, value
from isqa_bench import Drawing, Game, Reading, Rules, Sample, Strokes, load_run


def game(names, seed=0, **rules):
    samples = [Sample(id=name, image_id=name, question="?", answers=("a",)) for name in names]
    return Game.start(Rules(rounds=1, **rules), samples, torch.ones(len(names), 3, 128, 128), seed)


def band(count):
    ink = torch.zeros(count, 1, 128, 128)
    ink[..., :8, :] = 0.6
    return ink


def test_a_share_of_the_pixels_is_dropped_and_as_many_are_added():
    referee = game("a", budget=1, noise=0.25)
    referee.step(Drawing(ink=band(1)))
    inked = referee.canvas[0, 0] < 1
    assert inked[:8].sum() == pytest.approx(0.75 * 1024, rel=0.06)
    assert inked[8:].sum() == pytest.approx(0.25 * 1024 * 120 / 128, rel=0.2)
    seen = referee.canvas[0, 0].numpy()
    referee.step(Reading(answers=["a"]))
    [episode] = referee.episodes()
    assert episode.spent == 1024 and np.array_equal(episode.canvas(), seen)


@pytest.mark.parametrize("kind", ["pixels", "strokes"])
def test_noise_follows_the_episode_and_passes_gradients(kind):
    def canvas(names, seed=0, noise=0.3):
        source = (
            band(len(names))
            if kind == "pixels"
            else torch.tensor([[0.2, 0.3], [0.8, 0.6]]).repeat(len(names), 1, 1, 1)
        )
        source.requires_grad_()
        referee = game(names, seed, max_bits=20_000, noise=noise)
        referee.step(Drawing(ink=source) if kind == "pixels" else Strokes(points=source))
        referee.canvas.sum().backward()
        assert source.grad.abs().sum() > 0
        return referee.canvas.detach()

    first, second = canvas("ab")
    assert torch.equal(second, canvas("b")[0])
    for other in (first, canvas("b", seed=1)[0], canvas("b", noise=0)[0]):
        assert not torch.equal(second, other)


def test_noise_changes_what_arrives_and_not_what_is_charged(toy):
    options = "--sender edges,fitted-lines --budget 0.05 --feedback none --set rules.noise=0,0.3"
    rows = toy(f"{options} --metric bits").results
    for clean, noisy in (rows[:2], rows[2:]):
        assert [value(clean, name) for name in ("cost", "bits")] == [
            value(noisy, name) for name in ("cost", "bits")
        ]
        assert not np.array_equal(episodes(clean)[0].canvas(), episodes(noisy)[0].canvas())
    again = toy(f"{options} --metric bits --batch-size 1 --out again").results
    assert [*map(transcripts, again)] == [*map(transcripts, rows)]


def test_a_groups_receivers_all_get_the_same_noise(toy):
    [row] = toy("--suite group --limit 1 --set rules.noise=0.3").results
    first, *others = load_run(row["run"]).episodes[0].games
    assert all(np.array_equal(first.canvas(), game.canvas()) for game in others)
    assert not np.array_equal(first.turns[0].pixels, first.turns[0].delivered.pixels)


@pytest.mark.slow
@pytest.mark.parametrize(
    "team",
    [
        "--sender listener-net --freeze receiver --set dev_games=2 rules.max_bits=2000",
        "--suite referential --sender curve-tracer --picker comparer --set dev_games=20",
    ],
)
def test_a_team_trains_through_the_noise(cli, team):
    weights = []
    for name, noise in (("clean", 0), ("noisy", 0.5)):
        outcome = cli(f"train team --name {name} {team} steps=2 batch_size=2 rules.noise={noise}")
        assert outcome.code == 0, outcome.err
        weights.append(next(Path("models").glob(f"{name}*sender.safetensors")).read_bytes())
    assert weights[0] != weights[1]
