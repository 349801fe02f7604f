"""The referee, the channel, and the game as a command."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from helpers import transcripts, value
from isqa_bench import InputError, IsqaError
from isqa_bench.games.isqa.dataset import Questions
from isqa_bench.games.referential.episode import from_record, to_record
from isqa_bench.games.referential.rules import Rules
from isqa_bench.kit import draw_strokes, rasterize
from isqa_bench_plugins.referential import Pick, Strokes
from isqa_bench_plugins.referential.datasets.generated import Generated
from isqa_bench_plugins.referential.metrics.task import Return
from referential_games import played, referee_for


def pick_of(referee, *outcomes):
    """Each game's outcome is right, wrong or wait."""
    answers = [each.answer for each in referee.episodes()]
    scores = torch.zeros(len(answers), referee.view().candidates.shape[1])
    for row, (answer, outcome) in enumerate(zip(answers, outcomes, strict=True)):
        scores[row, answer - (outcome == "wrong")] = 1
    return Pick(scores=scores, wait=torch.tensor([each == "wait" for each in outcomes]))


def test_a_game_ends_at_its_pick_and_earns_the_discounted_reward():
    referee = referee_for(Rules(rounds=3, strokes=2), 4)
    rounds = ["right wait wait wait", "wrong wait wrong wait", "wait right right wait"]
    for outcomes in rounds:
        referee.step(Strokes(points=torch.rand(4, 2, 2, 2)))
        referee.step(pick_of(referee, *outcomes.split()))
    episodes = referee.episodes()
    assert referee.turn is None and [len(each.turns) for each in episodes] == [1, 3, 2, 3]
    assert [each.outcome for each in episodes] == ["right", "right", "wrong", "timeout"]
    assert np.mean(Return().measure(episodes)) == pytest.approx(0.218125)
    assert np.array_equal([each.canvas() for each in episodes], referee.canvas[:, 0])


def test_play_and_training_get_the_same_pixels_which_the_stored_strokes_give_again():
    points, canvases = torch.rand(2, 5, 4, 2), []
    used = torch.tensor([[True] * 5, [True, False] * 2 + [False]])
    for each in (points, points.clone().requires_grad_()):
        (referee := referee_for(Rules())).step(Strokes(points=each, used=used))
        canvases.append(referee.view().canvas)
    assert torch.equal(*canvases)
    canvases[1].sum().backward()
    assert torch.equal(each.grad.flatten(2).any(2), used)
    stored = from_record(to_record(referee.episodes()[1]))
    strokes = torch.tensor(stored.turns[0].strokes)[None] / 255
    ink = (draw_strokes(strokes, stored.size)[0, 0] * 255).round()
    assert strokes.shape[1] == 2 and np.allclose(stored.canvas(), 1 - ink / 255)
    assert stored.spent == ink.count_nonzero()


def test_the_sender_sees_the_distractors_only_in_context():
    assert referee_for(Rules()).view().distractors is None
    view = referee_for(Rules(candidates=4, context=True)).view()
    assert view.distractors.shape == (2, 3, 3, 128, 128)
    assert not (view.distractors == view.image[:, None]).flatten(2).all(2).any()


def test_the_checks_change_what_arrives_and_not_what_is_charged():
    points, episodes = 0.2 + 0.6 * torch.rand(2, 3, 2, 2), []
    for rules in (Rules(), Rules(binary=True), Rules(shift=4)):
        (referee := referee_for(rules)).step(Strokes(points=points))
        episodes.append(referee.episodes()[0])
        assert np.array_equal(episodes[-1].canvas(), referee.view().canvas[0, 0])
    plain, binary, shifted = (each.canvas() for each in episodes)
    assert np.array_equal(binary, plain == 1) and len({each.spent for each in episodes}) == 1
    assert not np.array_equal(plain, shifted) and np.isclose(plain.sum(), shifted.sum())


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("count=21", "drew too many strokes: 21, with 20 allowed (episode test-0-0, round 1)"),
        ("at=1.01", "returned a point off the canvas, which is 0 to 1 (episode test-0-1,"),
        ("at=-0.01", "returned a point off the canvas"),
        ("points=5", "gave strokes of 5 points"),
    ],
)
def test_a_foul_names_the_sender(referential, settings, says):
    outcome = referential(f"--sender fouling --set fouling.{settings}")
    assert outcome.code == 1 and f"sender fouling {says}" in outcome.error


def test_a_sender_that_fouls_at_once_keeps_no_one_from_the_other_runs(referential, cli):
    assert referential("--sender fouling,blank --set fouling.at=2 --limit 2").code == 1
    outcome = cli("sketches runs")
    assert outcome.code == 0 and "is left out: it has played no episode" in outcome.err


@pytest.mark.slow
def test_a_picker_that_never_learnt_to_match_a_class_is_remarked_on(cli):
    play = "run --suite referential --limit 2 --metric success"
    assert "learned to find the sender's own picture" in cli(f"{play} --set rules.preset=qiu").out
    assert "learned to find" not in cli(play).out


def test_a_nan_or_a_wrong_shape_is_a_foul_that_changes_nothing():
    referee = referee_for(Rules())
    with pytest.raises(IsqaError, match="sender pen returned a NaN or infinite point"):
        referee.step(Strokes(points=torch.full([2, 1, 2, 2], torch.nan)), "pen")
    referee.step(Strokes(points=torch.rand(2, 1, 2, 2)))
    good = Pick(scores=torch.zeros(2, 20))
    fouls = {
        "returned a NaN score": replace(good, scores=good.scores / 0),
        r"gave scores of shape \[2, 3\], not \[2,20\]": Pick(scores=torch.zeros(2, 3)),
        "gave `wait` as bool": replace(good, wait=True),
        "returned Tensor, not Pick": good.scores,
    }
    for says, move in fouls.items():
        with pytest.raises(IsqaError, match=f"picker eye {says}"):
            referee.step(move, "eye")
    referee.step(good)
    assert [len(each.turns) for each in referee.episodes()] == [1, 1]


def test_both_kinds_of_sender_play_and_report_pixels_and_bits(referential):
    senders = "fitted-lines,edges,blank,random-lines"
    lines, edges, blank, random = referential(f"--sender {senders} --budget 0.01").results
    assert min(value(lines, "success"), value(edges, "success")) > 85
    assert max(value(blank, "success"), value(random, "success")) < 20
    assert (value(random, "bits"), value(edges, "pixels"), value(blank, "bits")) == (640, 163, 0)
    assert value(edges, "bits") > 640 and value(lines, "pixels") > 163


def test_isqas_trained_sender_keeps_to_the_budget_over_rounds(referential):
    command = "--sender prageo --limit 2 --budget 0.03 --rounds 3 --set overlap.waits=2"
    [episode, _] = played(referential(command).results[0])
    assert [turn.pixels for turn in episode.turns] == [163, 164, 164]


def test_sketches_made_elsewhere_play_too(referential, cli):
    assert cli("export --suite referential --limit 3 --budget 0.05").code == 0
    for file in Path("export/images").iterdir():
        Image.open(file).convert("L").point(lambda grey: 255 * (grey > 5)).save(
            f"export/sketches/{file.name}"
        )
    [row] = referential("--sender files --set files.folder=export --limit 3 --budget 0.05").results
    assert value(row, "success") == 100


def test_isqas_tools_refuse_its_pictures():
    with pytest.raises(InputError, match="the suite has no questions"):
        Questions(Generated("dev", 0), 2, "referential")


def test_a_preset_gives_its_rules_and_a_rule_that_is_given_wins(referential):
    command = "--limit 2 --strokes 2 --set rules.preset=qiu,fan-far rules.candidates=5"
    qiu, fan = referential(command).results
    assert [qiu[key] for key in ("candidates", "strokes", "rounds")] == [5, 2, 7]
    assert qiu["params"] == {"rules.match": "different"} and fan["params"]["rules.context"]
    assert "Did you mean qiu" in referential("--set rules.preset=qui").error
    assert "not both" in referential("--rounds 2 --set rules.rounds=3").error
    assert "from 2 to 1000, not 1" in referential("--candidates 1").error


@pytest.mark.slow
def test_a_game_is_the_same_whatever_the_limit_the_batch_and_the_workers(referential):
    rules = "--set rules.match=different"
    whole = transcripts(referential(f"--limit 12 {rules}").results[0])
    part = transcripts(
        referential(f"--limit 5 --batch-size 2 --workers 1 --out b {rules}").results[0]
    )
    assert len(part) == 5 and part.items() <= whole.items()


def test_the_gallery_is_the_unit_of_the_interval(referential):
    one, ten = referential("--candidates 40,4").results
    assert one["metrics"]["success"]["low"] is None and 50 < ten["metrics"]["success"]["low"] < 75


def test_an_untrained_network_does_not_play_and_counted_strokes_need_bits_in_isqa(referential, toy):
    assert "sender line-coder is untrained" in referential("--sender line-coder").error
    assert "--max-bits" in toy("--sender random-lines").error


def test_sketches_are_written_as_svg_or_png(referential, cli):
    lines, edges = referential("--sender fitted-curves,edges --limit 3").results
    assert cli("sketches runs --out drawn").code == 0
    assert len([*Path("drawn", Path(edges["run"]).name).glob("*.png")]) == 3
    svg = Path("drawn", Path(lines["run"]).name, "test-0-0.svg").read_text()
    episode = played(lines)[0]
    assert svg.count("C") == len(episode.turns[0].strokes)
    assert episode.canvas()[rasterize(svg, episode.size)[0] > 0].mean() < 0.35


@pytest.mark.slow
def test_the_viewer_the_report_and_the_comparison_take_its_runs(referential, cli, visit):
    referential("--sender fitted-lines,random-lines --candidates 4")
    assert cli("view runs").code == cli("report runs --baseline random-lines").code == 0
    page = visit("runs/view.html")
    assert page.get_by_text("4 candidates").count() == 2
    runs = sorted(Path("runs").glob("referential*"), reverse=True)
    differences = json.loads(cli("compare --json", *runs).out)["differences"]
    assert next(each for each in differences if each["metric"] == "success")["value"] > 50
