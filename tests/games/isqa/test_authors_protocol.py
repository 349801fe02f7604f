"""The ISQA authors' rules and feedback, and `reproduce`."""

import shlex
from pathlib import Path

import pytest
import torch

from helpers import episodes, samples, value
from isqa_bench import FEEDBACKS, Drawing, FeedbackView, Game, Reading, Regions, Request, Rules
from isqa_bench.cli.main import build_parser
from isqa_bench.games.isqa.rules import PRESETS
from isqa_bench_plugins.isqa.feedback.gradcam import plus_plus_scores


def test_each_round_has_the_level_boxes_are_free_and_no_ink_leaves_them():
    game = Game.start(Rules(budget=0.1, **PRESETS["ecisqa"]), samples(1), torch.ones(1, 3, 10, 10))
    first, ink = game.view(), torch.zeros(1, 1, 10, 10)
    ink[..., 0, :4] = 1
    game.step(Drawing(ink=ink))
    game.step(Reading(answers=["no"]))
    assert game.view().max_boxes == 5
    game.step(Request(xyxy=torch.tensor([[[0, 5, 3, 6]]]), weight=torch.ones(1, 1)))
    second = game.view()
    assert first.allowance == second.allowance == 10 and first.level == second.level
    ink = torch.zeros_like(ink)
    ink[..., 5, :] = 1
    game.step(Drawing(ink=ink))
    assert game.spent == [4 + 3]


def test_its_baseline_is_one_round_with_the_same_total_ink(toy):
    one, two = toy("--feedback none,corner --budget 0.01 --set rules.preset=ecisqa").results
    assert one["budget"] == two["budget"] == 0.02
    assert {len(each.turns[0].pixels) for each in episodes(one)} == {327}
    assert {len(each.turns[0].pixels) for each in episodes(two)} == {163}


def test_the_first_rounds_accuracy_is_that_of_one_round_on_its_ink(cli):
    command = "run --json --sender edges --limit 40 --metric cost"
    [two] = cli(f"{command} --feedback attention --budget 0.01").results
    [one] = cli(f"{command} --feedback none --budget 0.005").results
    assert value(two, "first-round") == value(one) != value(two)
    assert "first-round" not in one["metrics"]


def test_the_authors_feedback_takes_a_softmax_and_leaves_small_regions_last():
    sides = torch.tensor([5.0, 20, 30, 40, 50, 60, 70])  # The first is under 1% of the image.
    xyxy = torch.stack([0 * sides, 0 * sides, sides, sides], 1)[None]
    features, head = torch.rand(1, 7, 4), torch.randn(28, 3)
    features[0, 0] *= 3
    ones = torch.ones(1, 7)

    def rescore(regions):
        return (regions.features.flatten(1) @ head).log_softmax(1)

    regions = Regions(xyxy=xyxy, features=features, valid=ones > 0, confidence=ones)
    reading = Reading(answers=["a"], regions=regions, logits=rescore(regions))
    view = FeedbackView(
        canvas=torch.ones(1, 1, 100, 100),
        question=["?"],
        reading=reading,
        rescore=rescore,
        max_boxes=torch.tensor([5]),
        round=1,
        rounds=2,
        seed=torch.zeros(1),
    )
    request = FEEDBACKS.build({"type": "gradcam-ecisqa"}).request(view)

    probability = (
        rescore(Regions(**{**vars(regions), "features": features.requires_grad_()})).max().exp()
    )
    [gradient] = torch.autograd.grad(probability, features)
    share = (probability.exp() * plus_plus_scores(features, gradient)).softmax(1)[0].detach()
    best = 1 + (share / sides)[1:].argsort(descending=True)[:5]
    assert (share / sides).argmax() == 0 and torch.equal(request.xyxy[0], xyxy[0, best])
    painted, expected = request.weight[0] / sides[best] ** 2, share[best] / sides[best].sqrt()
    assert (painted / painted[0]).tolist() == pytest.approx((expected / expected[0]).tolist(), 1e-4)


@pytest.mark.slow
def test_reproduce_makes_the_papers_figures_and_tables(cli):
    outcome = cli("reproduce --out paper --limit 4 --budget 0.01,0.1")
    assert outcome.code == 0, outcome.err
    figures = [file.name[:4] for file in sorted(Path("paper").glob("*.pdf"))]
    assert figures == ["fig3", "fig3", "fig4", "fig5", "fig6", "fig7"]
    for number, published in {1: "0.1815", 3: "0.149", 4: "64.74"}.items():
        table = Path(f"paper/table{number}.tex").read_text()
        assert published in table and "not comparable" in table
    [row] = cli(
        "run --json --sender geometric --feedback none --budget 0.1 --limit 4 --metric cost"
    ).results
    line = next(line for line in outcome.out.splitlines() if line.startswith("| 0.1 "))
    assert line.split("|")[4].split()[0] == f"{value(row):.1f}"


def test_the_full_size_commands_parse_and_write_nothing(cli):
    script = cli("reproduce --full-size --data vqa").out.replace("\\\n", "")
    lines = [line for line in script.splitlines() if line.startswith(("$train", "isqa-bench"))]
    for line in lines:
        words = shlex.split(line.replace("$train", "isqa-bench train").replace("$models", ""))
        build_parser().parse_args(words[1:])
    assert len(lines) == 8 and "visualqa.org" in script and not [*Path().iterdir()]


def test_reproduce_refuses_a_suite_of_another_game(cli):
    assert "another game's" in cli("reproduce --suite referential").error
