"""An episode of ISQA in pictures, and the self-contained page that steps through episodes."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from PIL import Image

from isqa_bench.channel.transcript import canvas_image
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.interfaces.presentation import Frame
from isqa_bench.reports.pages import data_url, page
from isqa_bench.reports.selection import Selection

from .episode import Episode, Turn, from_record
from .rules import BOX_COST

_ADDED_COLOUR = (0, 90, 200)
_RIGHT_ABOVE = 0.5  # An answer is shown as right if it is the only one, or that of 2 people in 10.


def frames(episode: Episode) -> list[Frame]:
    """Return the image, the first sketch, the boxes, the added ink and the last sketch."""
    (first, *later), boxes = episode.turns, episode.boxes
    first_canvas, last_canvas = episode.canvas(1), episode.canvas()
    first_sketch, last_sketch = canvas_image(first_canvas), canvas_image(last_canvas)
    added = canvas_image(1 - (1 - first_canvas) / 4).convert("RGB")
    opacity = np.where(last_canvas < first_canvas, 1 - 0.6 * last_canvas, 0)
    added.paste(_ADDED_COLOUR, mask=canvas_image(opacity))
    truth, between = _commonest_truth(episode), ", ".join(turn.answer for turn in later[:-1])
    added_title = f"added ink: {sum(len(turn.pixels) for turn in later)} px"
    boxes_title = f"requested boxes: {len(boxes)}, cost {BOX_COST * len(boxes)}"
    return [
        Frame(episode.image(), "image", "" if truth is None else f"truth: {truth}"),
        Frame(first_sketch, f"first sketch: {len(first.pixels)} px", f"answer: {first.answer}"),
        Frame(first_sketch, boxes_title, "", boxes),
        Frame(added, added_title, f"answers on the way: {between}" if between else ""),
        Frame(last_sketch, f"final sketch: cost {episode.spent}", f"answer: {episode.answer}"),
    ]


def glance(episode: Episode) -> tuple[Frame, Frame]:
    """Return the image, which is white if the suite is not available, and the last sketch."""
    sketch = canvas_image(episode.canvas())
    try:
        image = episode.image()
    except LookupError:
        image = Image.new("L", sketch.size, "white")
    question = episode.sample.question
    if (truth := _commonest_truth(episode)) is not None:
        question += f" ({truth})"
    answers = " \N{RIGHTWARDS ARROW} ".join(turn.answer for turn in episode.turns)
    return Frame(image, "image", question), Frame(sketch, "", answers, episode.boxes)


def viewer_page(selection: Selection, load_image: Callable[[str], Image.Image] | None) -> str:
    """Return the HTML page of the selected episodes. Without `load_image` it shows no images."""
    questions = []
    image_numbers: dict[str, int] = {}  # an image's id may be a private path, so it is not shown
    for id in selection.ids:
        records = (run.records.get(id) for run in selection.runs)
        episodes = [from_record(record) if record else None for record in records]
        first = next(filter(None, episodes))
        questions.append(
            {
                "id": selection.shown_id(id),
                "image": image_numbers.setdefault(first.sample.image_id, len(image_numbers)),
                "size": first.size,
                "question": first.sample.question,
                "truth": Counter(first.sample.answers).most_common(),
                "plays": [
                    episode and [_turn_content(turn, episode) for turn in episode.turns]
                    for episode in episodes
                ],
            }
        )
    images = []
    if load_image:
        images = [data_url(load_image(id), "WEBP", quality=85) for id in image_numbers]
    return page(
        "viewer.html",
        __package__,
        suite=selection.runs[0].data,
        notices=selection.notices,
        content={"runs": selection.titles, "images": images, "games": questions},
    )


def _turn_content(turn: Turn, episode: Episode) -> dict[str, object]:
    """Return what the page shows of a round. Its ink is a PNG whose opacity is the ink's level."""
    levels, sample = np.zeros(episode.size, np.uint8), episode.sample
    levels.flat[turn.delivered.pixels] = turn.delivered.levels
    layer = Image.fromarray(levels)
    layer.putpalette(b"".join(bytes([*_ADDED_COLOUR, level]) for level in range(256)), "RGBA")
    return {
        "ink": data_url(layer, "PNG"),
        "pixels": len(turn.pixels),
        "boxes": turn.boxes,
        "cost": turn.spent,
        "answer": turn.answer,
        "right": answer_accuracy(turn.answer, sample) > _RIGHT_ABOVE if sample.answers else None,
    }


def _commonest_truth(episode: Episode) -> str | None:
    answers = episode.sample.answers
    return Counter(answers).most_common(1)[0][0] if answers else None
