"""The shipped senders of strokes, and the pickers."""

import pytest
import torch

import isqa_bench
from helpers import skip_if_unavailable, value
from isqa_bench.kit import draw_strokes
from isqa_bench_plugins.common.fitted.fitting import fit_strokes
from referential_games import played


def success(**team):
    with skip_if_unavailable():
        for kind, names in team.items():
            for name in names:
                isqa_bench.build(kind, name)
    table = isqa_bench.run(suite="referential", limit=40, metric="success", **team)
    return table.set_index(["sender", "picker"])["success"]


@pytest.mark.parametrize(
    "stroke", [[[0.1, 0.2], [0.8, 0.6]], [[0.1, 0.8], [0.3, 0.3], [0.7, 0.3], [0.9, 0.8]]]
)
def test_a_line_is_fitted_by_one_stroke_an_arch_by_two_and_a_blank_by_none(stroke):
    ink = draw_strokes(torch.tensor([[stroke]]), (128, 128))
    fitted = fit_strokes(torch.cat([ink, 0 * ink]), len(stroke) // 2, len(stroke))
    within_two_pixels = torch.max_pool2d(draw_strokes(fitted[:1], (128, 128)), 5, 1, 2) > 0.5
    assert within_two_pixels[ink > 0.5].float().mean() > 0.9 and fitted[1].isnan().all()


def test_rounds_add_up_to_the_sketch_of_one_round(referential):
    [whole] = referential("--strokes 6 --limit 2").results
    [split] = referential("--strokes 2 --rounds 3 --limit 2 --set overlap.waits=2").results
    assert played(whole)[0].svg() == played(split)[0].svg()


def test_the_default_run_needs_no_download(cli, hub):
    [row] = cli("run --json --suite referential --limit 40").results
    assert (
        value(row, "success") > 90 and "cannot download" in row["metrics"]["recognition"]["reason"]
    )


def test_a_private_code_is_read_by_its_partner_alone(notebook):
    pickers = ["mihai-hare-picker", "mihai-hare-b-picker", "readable-picker"]
    own, other_seed, stranger = success(sender=["mihai-hare-sender"], picker=pickers)
    assert own > 85 and max(other_seed, stranger) < 25


@pytest.mark.slow
@pytest.mark.parametrize("stranger", ["clip", "dinov2"])
def test_a_stranger_reads_the_readable_pair_half_as_far_above_chance(notebook, stranger):
    partner, other = success(sender=["readable-sender"], picker=["readable-picker", stranger])
    assert partner > 90 and other - 5 >= (partner - 5) / 2


@pytest.mark.slow
def test_a_stranger_waits_while_unsure_and_never_times_out(referential):
    with skip_if_unavailable():
        isqa_bench.build("picker", "dinov2")
    command = "--picker dinov2 --sender fitted-curves,blank --candidates 4 --limit 8"
    curves, blank = map(played, referential(f"{command} --strokes 4 --rounds 3").results)
    assert (
        sum(len(episode.turns) for episode in curves)
        < sum(len(episode.turns) for episode in blank)
        > 16
    )
    assert all(episode.pick is not None for episode in (*curves, *blank))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["referential", "fitted-curves", "readable-picker", "success"])
def test_they_pass_the_checks(cli, name):
    outcome = cli(f"check {name}")
    assert outcome.code == 0 and "earlier episodes" in outcome.out
