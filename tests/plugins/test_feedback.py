"""The feedback methods, on the three regions of test_gradcam.py and on real episodes."""

from dataclasses import replace

import pytest
import torch
from test_gradcam import BOXES, FEATURES, GRADIENTS, VALID, linear

from helpers import episodes, transcripts, value
from isqa_bench import FEEDBACKS, FeedbackView, Reading, Regions
from isqa_bench.kit import request_map
from isqa_bench_plugins.isqa.feedback.gradcam import plus_plus_scores

POINTERS = ["gradcam", "gradcam++", "saliency", "attention", "occlusion", "random", "confidence"]
REGIONS = Regions(
    xyxy=BOXES, features=FEATURES, valid=VALID, confidence=torch.tensor([[0.2, 0.1, 0.9]])
)
VIEW = FeedbackView(
    round=1,
    rounds=2,
    seed=torch.tensor([5]),
    canvas=torch.ones(1, 1, 2, 4),
    question=["?"],
    reading=Reading(answers=["0"], regions=REGIONS, attention=torch.tensor([[0.1, 0.3, 0.6]])),
    max_boxes=torch.tensor([9]),
    rescore=lambda regions: linear(
        replace(regions, features=regions.features * regions.valid[..., None])
    ),
)

# Answers by whether the top right cell of a 4 x 4 grid has ink, and gives nothing else.
CORNER_READER = """
from isqa_bench import RECEIVERS, Reading

@RECEIVERS.register_module("corner-reader")
class CornerReader:
    def read(self, view):
        inked = (view.canvas[..., :32, 96:] < 1).flatten(1).any(1)
        return Reading(answers=["yes" if each else "no" for each in inked.tolist()])
"""


def ask(name, view=VIEW, **params):
    with torch.no_grad():
        return FEEDBACKS.build({"type": name, **params}).request(view)


def weights(request):
    """By region, whatever the request's order."""
    by_box = dict(
        zip(map(tuple, request.xyxy[0].tolist()), request.weight[0].tolist(), strict=True)
    )
    return [by_box.get(tuple(box), 0) for box in BOXES[0].tolist()]


def test_saliency_is_each_regions_own_gradient_norm():
    norms = [0.1, (0.1**2 + 0.02**2) ** 0.5, 0.02]
    assert weights(ask("saliency", boxes=3)) == pytest.approx([norm / 0.32 for norm in norms])


def test_attention_and_confidence_pass_on_the_receivers_numbers():
    assert weights(ask("attention", boxes=2)) == pytest.approx([0, 0.3, 0.6])
    assert weights(ask("confidence", boxes=2)) == pytest.approx([0.2, 0, 0.9])


def test_occlusion_is_the_fall_of_the_answer_without_a_region():
    # The regions add 0.1, 0.3 and -0.08 to the answer's 0.32.
    falls = torch.tensor([0.32 / 0.22, 0.32 / 0.02, 1]).log()
    assert weights(ask("occlusion")) == pytest.approx(falls.tolist(), rel=1e-4)


def test_occlusion_drops_many_regions_a_cell_at_a_time():
    cell = torch.arange(144)
    corners = torch.stack([cell % 12, cell // 12, cell % 12 + 1, cell // 12 + 1], -1)[None].float()
    ones = torch.ones(1, 144)
    regions = Regions(xyxy=corners, features=ones[..., None], valid=ones > 0, confidence=ones)
    passes = []

    def rescore(regions):
        passes.append(1)
        return regions.valid[:, 143:].float() - 1  # only the last patch matters

    reading = Reading(answers=["0"], regions=regions)
    view = replace(VIEW, canvas=torch.ones(1, 1, 12, 12), reading=reading, rescore=rescore)
    asked = ask("occlusion", view)
    assert asked.xyxy[asked.weight > 0].tolist() == [[9, 9, 12, 12]]
    assert len(passes) == 17


def test_gradcam_plus_plus_follows_the_authors_formula():
    # Only channel 0 has positive gradients: 0.1, in regions 0 and 1.
    alphas = 0.01 / (0.02 + 0.001), 0.01 / (0.02 + 0.003)
    scores = [0.1 * sum(alphas) * feature for feature in (1, 3, 0)]
    assert plus_plus_scores(FEATURES, GRADIENTS[:1])[0].tolist() == pytest.approx(scores)
    painted = request_map(ask("gradcam++"), 2, 4)[0, 0]
    assert painted[0, 0] / painted[1, 3] == pytest.approx((1 / 2**0.25) / (3 / 6**0.25))


def test_gradcam_plus_plus_chooses_by_score_over_the_root_of_the_area():
    wide = replace(REGIONS, xyxy=torch.tensor([[[0.0, 0, 1, 1], [0, 0, 4, 4], [0, 1, 1, 2]]]))
    view = replace(VIEW, reading=Reading(answers=["0"], regions=wide))
    assert ask("gradcam++", view, boxes=1).xyxy.tolist() == [[[0, 0, 1, 1]]]  # 1 / 1 beats 3 / 4


def test_random_follows_the_seed_and_nothing_else():
    first = weights(ask("random"))
    assert weights(ask("random", replace(VIEW, question=["Other?"]))) == first
    assert weights(ask("random", replace(VIEW, seed=torch.tensor([6])))) != first


@pytest.mark.parametrize("name", POINTERS)
def test_padding_regions_are_never_asked_for(name):
    regions = replace(REGIONS, valid=torch.tensor([[True, True, False]]))
    asked = weights(ask(name, replace(VIEW, reading=replace(VIEW.reading, regions=regions))))
    assert asked[2] == 0 < sum(asked)


@pytest.mark.parametrize("name", POINTERS)
def test_any_method_stops_once_the_answer_is_likely_enough(name):
    assert ask(name).stop is None
    assert ask(name, stop_above=0.3).stop.tolist() == [True]
    assert ask(name, stop_above=0.35).stop.tolist() == [False]


def test_an_episode_that_stops_keeps_its_ink(cli):
    command = "run --sender edges --feedback saliency,scout --budget 0.1 --limit 12 --metric cost"
    for result in cli(f"{command} --set feedback.stop_above=0.9 --json").results:
        spent_by_rounds = {len(episode.turns): episode.spent for episode in episodes(result)}
        assert spent_by_rounds == {1: 819, 2: 1638}
        assert value(result, "cost") < 0.09


def test_occlusion_and_random_serve_a_receiver_that_only_answers(toy, write):
    write("reader.py", CORNER_READER)
    command = "--plugin reader.py --receiver corner-reader --feedback occlusion,random --budget 0.2"
    occlusion, random = (episodes(row) for row in toy(command).results)
    assert {episode.turns[0].boxes for episode in occlusion} == {((96, 0, 128, 32, 255),)}
    for episode in random:
        boxes = episode.turns[0].boxes
        assert len(boxes) == 2 and all(corner % 32 == 0 for box in boxes for corner in box[:4])
    assert len({episode.turns[0].boxes for episode in random}) > len(random) / 2


def test_stopping_needs_a_receiver_with_scores(toy):
    outcome = toy("--feedback random --set feedback.stop_above=0.5")
    assert outcome.code == 1 and "stop_above needs a receiver with logits" in outcome.error


@pytest.mark.parametrize("setting", ["boxes=0", "boxes=true", "grid=1.5", "stop_above=90"])
def test_a_bad_setting_is_named(toy, setting):
    outcome = toy(f"--feedback occlusion --set feedback.{setting}")
    assert outcome.code == 2 and f"feedback.{setting.split('=')[0]} must be" in outcome.error


def test_every_feedback_copes_with_a_blank_canvas(cli):
    command = "run --sender blank --feedback all --budget 0.003 --limit 4 --metric cost --json"
    results = cli(command).results
    duets = (f"duet{variant}-feedback" for variant in ("", "-b", "-details", "-details-b"))
    assert {row["feedback"] for row in results} == {
        *POINTERS,
        *duets,
        "asker-coco",
        "gradcam-ecisqa",
        "relative-attention",
        "scout",
        "none",
        "oracle",
    }
    assert len({value(row) for row in results}) == 1


def test_confidence_is_blind_to_the_question(cli):
    command = "run --sender edges --feedback confidence,attention --budget 0.03 --limit 2"
    blind, seeing = (episodes(row) for row in cli(f"{command} --metric cost --json").results)
    assert blind[0].turns[0].boxes == blind[1].turns[0].boxes
    assert seeing[0].turns[0].boxes != seeing[1].turns[0].boxes


def test_random_agents_do_not_depend_on_the_batch(toy):
    [together] = toy("--sender random --feedback random").results
    [alone] = toy("--sender random --feedback random --batch-size 1 --out alone").results
    assert transcripts(together) == transcripts(alone)
    [edges] = toy("--sender edges --feedback random").results
    for chance, chosen in zip(episodes(together), episodes(edges), strict=True):
        assert chance.spent == chosen.spent
        assert chance.turns[0].ink.mean() < chosen.turns[0].ink.mean()


def test_the_unlimited_sender_plays_once_whatever_the_budget(toy, cli):
    outcome = toy("--sender unlimited --feedback none,corner --budget 0.01,0.02")
    [result] = outcome.results
    assert (result["budget"], result["rounds"]) == (1, 1) and value(result, "cost") > 0.1
    assert "unlimited plays one round only" in outcome.err
    [default] = cli("run --sender unlimited --limit 2 --metric cost --json").results
    assert default["feedback"] == "none"


def test_a_cell_that_cannot_pay_for_a_box_is_skipped_with_the_reason(toy):
    outcome = toy("--feedback corner,none --budget 0.0005,0.0006")
    played = {(row["feedback"], row["budget"]) for row in outcome.results}
    assert played == {("none", 0.0005), ("none", 0.0006), ("corner", 0.0006)}
    assert "budget 0.0005 in 2 rounds: the second round has 4 pixel(s)" in outcome.err
    alone = toy("--budget 0.0005")
    assert alone.code == 2 and "one box costs 5" in alone.error


def test_relative_attention_divides_by_the_attention_under_a_generic_question():
    def reread(canvas, question):
        assert question == ["Anything?"]
        return Reading(answers=["0"], regions=REGIONS, attention=torch.tensor([[0.05, 0.3, 0.65]]))

    request = ask("relative-attention", replace(VIEW, reread=reread), boxes=3, question="Anything?")
    assert weights(request) == pytest.approx([0.1 / 0.05, 0.3 / 0.3, 0.6 / 0.65], rel=0.07)


def test_relative_attention_asks_for_other_boxes_than_attention(cli):
    command = "run --json --sender edges --budget 0.03 --limit 8 --metric cost"
    rows = cli(f"{command} --feedback attention,relative-attention").results
    plain, relative = ([episode.boxes for episode in episodes(row)] for row in rows)
    assert plain != relative and len({box[4] for boxes in relative for box in boxes}) > 2
