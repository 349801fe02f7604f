"""A game as pictures: image, first sketch, requested boxes, added ink and final sketch."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from isqa_bench.interfaces.presentation import Frame

from ..episode import Episode
from ..rules import BOX_COST

ADDED_COLOUR = (0, 90, 200)


def frames(episode: Episode) -> list[Frame]:
    first, *later = episode.turns
    boxes = [box for turn in episode.turns for box in turn.boxes]
    opening, final = episode.canvas(1), episode.canvas()
    sketch = _drawn(opening)
    coloured = _drawn(1 - (1 - opening) / 4).convert("RGB")
    coloured.paste(ADDED_COLOUR, mask=_drawn(np.where(final < opening, 1 - 0.6 * final, 0)))
    between = ", ".join(turn.answer for turn in later[:-1])
    return [
        Frame(episode.image(), "image", "".join(f"truth: {each}" for each in _truth(episode))),
        Frame(sketch, f"first sketch: {len(first.pixels)} px", f"answer: {first.answer}"),
        Frame(
            sketch,
            f"requested boxes: {len(boxes)}, cost {BOX_COST * len(boxes)}",
            "",
            boxes,
        ),
        Frame(
            coloured,
            f"added ink: {sum(len(turn.pixels) for turn in later)} px",
            f"answers on the way: {between}" if between else "",
        ),
        Frame(_drawn(final), f"final sketch: cost {episode.spent}", f"answer: {episode.answer}"),
    ]


def glance(episode: Episode) -> tuple[Frame, Frame]:
    """The image is white where the suite cannot be had."""
    sketch = _drawn(episode.canvas())
    try:
        image = episode.image()
    except LookupError:
        image = Image.new("L", sketch.size, "white")
    question = episode.sample.question + "".join(f" ({each})" for each in _truth(episode))
    answers = " \N{RIGHTWARDS ARROW} ".join(turn.answer for turn in episode.turns)
    boxes = [box for turn in episode.turns for box in turn.boxes]
    return Frame(image, "image", question), Frame(sketch, "", answers, boxes)


def _truth(episode: Episode) -> list[str]:
    """The commonest true answer, if there is any."""
    return [answer for answer, _ in Counter(episode.sample.answers).most_common(1)]


def _drawn(canvas: NDArray[np.floating]) -> Image.Image:
    return Image.fromarray((canvas * 255).round().astype(np.uint8))
