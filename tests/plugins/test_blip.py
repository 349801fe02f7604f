"""The real BLIP-VQA. These run only beside the real photos, to spare others a 1.5 GB download."""

from dataclasses import replace

import pytest
import torch

from helpers import episodes, receiver_view, skip_if_unavailable, value
from isqa_bench import RECEIVERS
from isqa_bench.kit import line_drawing, load_image, stack_images
from isqa_bench_plugins.common.blip.receiver import clean_answer

pytestmark = pytest.mark.slow

QUESTIONS = ["What is on the tracks?", "How many trains are there in this picture?", "Is it a cat?"]


@pytest.fixture(scope="module")
def photo(real_photos):
    return sorted((real_photos / "fit" / "train2014").iterdir())[1]  # a train


@pytest.fixture(scope="module")
def blip(photo):
    with skip_if_unavailable():
        return RECEIVERS.build({"type": "blip"})


@pytest.fixture(scope="module")
def view(photo):
    canvas = 1 - line_drawing(stack_images([load_image(photo, 224)]))
    return receiver_view(canvas.expand(3, -1, -1, -1), QUESTIONS)


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("Yes.", "yes"),
        ("two", "2"),
        ("t - shirt", "t-shirt"),
        ("10 : 30", "10:30"),
        ("a dog", "dog"),
        ("a", "a"),
        ("one way", "one way"),
    ],
)
def test_answers_are_written_as_vqa_writes_them(raw, cleaned):
    assert clean_answer(raw) == cleaned


def test_a_batch_reads_and_scores_as_the_library_does_one_by_one(blip, view):
    reading = blip.read(view)
    scores = blip.rescore(view, reading, reading.regions)
    assert (reading.answers[0], reading.answers[2]) == ("train", "no")
    mean, std = torch.tensor([[0.48145, 0.45783, 0.40821], [0.26863, 0.26130, 0.27578]])
    pixels = (view.canvas[:1] - mean.view(3, 1, 1)) / std.view(3, 1, 1)
    for question, raw, score in zip(QUESTIONS, reading.raw_answers, scores, strict=True):
        stock = blip.model.generate(
            blip.tokenizer(question, return_tensors="pt")["input_ids"],
            pixels,
            interpolate_pos_encoding=True,
            max_new_tokens=10,
            output_logits=True,
            return_dict_in_generate=True,
        )
        assert raw == blip.tokenizer.decode(stock.sequences[0, 1:], skip_special_tokens=True)
        expected = sum(step.log_softmax(-1).max() for step in stock.logits)
        assert score.item() == pytest.approx(expected.item(), abs=1e-2)


def test_a_region_that_is_not_valid_is_really_removed(blip, view):
    reading = blip.read(view)
    regions = reading.regions
    assert regions.xyxy[0, 5].tolist() == [56, 56, 112, 112]
    fewer = replace(regions, valid=torch.arange(16) < torch.tensor([[2], [16], [0]]))
    spoiled = replace(fewer, features=regions.features + 9 * ~fewer.valid[..., None])
    whole, without, ignored = (blip.rescore(view, reading, r) for r in (regions, fewer, spoiled))
    assert torch.equal(without, ignored)
    assert torch.isclose(whole, without)[:, 0].tolist() == [False, True, False]


def test_its_attention_is_over_its_regions_and_follows_the_question(blip, view):
    attention = blip.read(view).attention
    assert attention.shape == (3, 16) and torch.allclose(attention.sum(1), torch.ones(3))
    assert not torch.allclose(attention[0], attention[2], atol=1e-3)


def test_gradcams_boxes_hold_far_more_than_their_share_of_the_new_ink(cli, blip, real_photos):
    options = "--feedback gradcam --limit 16 --metric box-area --data"
    [row] = cli(f"run --json --suite vqa-v2 {options}", real_photos / "test").results
    assert value(row, "in-boxes") / 1.5 > value(row, "box-area") > 10


def test_ask_plays_the_default_game_on_a_photo(cli, blip, photo):
    [row] = cli("ask --json", photo, QUESTIONS[0]).results
    assert (row["sender"], row["receiver"], row["answer"]) == ("prageo", "blip", "train")
    assert {box[2] - box[0] for box in episodes(row)[0].turns[0].boxes} == {56}
