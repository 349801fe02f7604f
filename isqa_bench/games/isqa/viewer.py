"""An episode of ISQA in pictures, and the self-contained page that steps through episodes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from isqa_bench.channel.history import shown_canvas
from isqa_bench.channel.transcript import box_bits, canvas_image
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.interfaces.presentation import Frame
from isqa_bench.reports.pages import data_url, download_of, page
from isqa_bench.reports.selection import Selection

from .episode import Episode, Turn, from_record
from .rules import BOX_COST

_ADDED_COLOUR = (0, 90, 200)
_RIGHT_ABOVE = 0.5  # An answer is shown as right if it is the only one, or that of 2 people in 10.


def frames(episode: Episode) -> list[Frame]:
    """Return the image, the first sketch, the boxes, the added ink and the last sketch."""
    (first, *later), boxes = episode.turns, episode.boxes
    first_sketch, last_sketch = shown_canvas(episode, 1), shown_canvas(episode)
    truth, between = _commonest_truth(episode), ", ".join(turn.answer for turn in later[:-1])
    box_cost, total = f"cost {BOX_COST * len(boxes)}", f"{episode.spent} px"
    if episode.max_bits:
        box_cost, total = f"{box_bits(episode.size) * len(boxes)} bits", f"{episode.bits} bits"
    noun = "sketch" if episode.is_sketch else "message"
    added = _added_ink(episode) if episode.is_sketch else last_sketch
    added_title = f"added{' ink' if episode.is_sketch else ''}: {size_of(episode, later)}"
    return [
        Frame(episode.image(), "image", "" if truth is None else f"truth: {truth}"),
        Frame(
            first_sketch, f"first {noun}: {size_of(episode, [first])}", f"answer: {first.answer}"
        ),
        Frame(first_sketch, f"requested boxes: {len(boxes)}, {box_cost}", "", boxes),
        Frame(added, added_title, f"answers on the way: {between}" if between else ""),
        Frame(last_sketch, f"final {noun}: {total} in all", f"answer: {episode.answer}"),
    ]


def size_of(episode: Episode, turns: Sequence[Turn]) -> str:
    """Return the size of the sender's messages in some of an episode's turns, with its unit."""
    if episode.max_bits:
        return f"{sum(turn.message.bits for turn in turns if turn.message)} bits"
    return f"{sum(len(turn.pixels) for turn in turns)} px"


def _added_ink(episode: Episode) -> Image.Image:
    """Return the first sketch in light grey, under the later ink in colour."""
    first_canvas, last_canvas = episode.canvas(1), episode.canvas()
    added = canvas_image(1 - (1 - first_canvas) / 4).convert("RGB")
    opacity = np.where(last_canvas < first_canvas, 1 - 0.6 * last_canvas, 0)
    added.paste(_ADDED_COLOUR, mask=canvas_image(opacity))
    return added


def glance(episode: Episode) -> tuple[Frame, Frame]:
    """Return the image, which is white if the suite is not available, and the last sketch."""
    sketch = shown_canvas(episode)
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
        selection=selection,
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
        **_message_content(turn, episode),
        "answer": turn.answer,
        "right": answer_accuracy(turn.answer, sample) > _RIGHT_ABOVE if sample.answers else None,
    }


def _message_content(turn: Turn, episode: Episode) -> dict[str, object]:
    """Return a round's bits, its image or text, and its original file, where it has them."""
    content: dict[str, object] = {}
    if not (message := turn.message):
        return content
    if episode.max_bits:
        cost = message.bits + box_bits(episode.size) * len(turn.boxes)
        content |= {"bits": message.bits, "cost": cost}
    if message.picture is not None:
        content["picture"] = data_url(Image.fromarray(message.picture), "PNG")
    if message.text is not None:
        content["text"] = message.text
    if message.original:
        content["file"] = download_of(message.suffix, message.original)
    elif message.code and message.strokes is not None:
        svg = replace(episode, turns=(turn,)).svg() or ""
        content["file"] = download_of(".svg", svg.encode())
    return content


def _commonest_truth(episode: Episode) -> str | None:
    answers = episode.sample.answers
    return Counter(answers).most_common(1)[0][0] if answers else None
