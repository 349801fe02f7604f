"""Games as a picture: image, first sketch, requested boxes, added ink, final sketch, answers."""

import io
import textwrap
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ..games.isqa.episode import Episode
from ..games.isqa.rules import BOX_COST

_PANEL = 256
_GAP = 12
_LINE = 20
_WIDTH = 5 * _PANEL + 6 * _GAP
_BOX_COLOUR = (213, 94, 0)
ADDED_COLOUR = (0, 90, 200)

Panel = tuple[Image.Image, str, str]  # with two lines of caption


def games_png(title: str, episodes: Sequence[Episode]) -> bytes:
    return sheet_png(title, [(each.sample.question, _panels(each)) for each in episodes])


def sheet_png(title: str, rows: Sequence[tuple[str, Sequence[Panel]]]) -> bytes:
    """Each row has a heading, and up to five panels of 256 px."""
    row_height = _PANEL + 4 * _LINE + _GAP
    sheet = Image.new("RGB", (_WIDTH, _LINE + 2 * _GAP + row_height * len(rows)), "white")
    pen = ImageDraw.Draw(sheet)
    pen.text((_GAP, _GAP), title, "dimgray", _font())
    for row, (heading, panels) in enumerate(rows):
        top = _LINE + 2 * _GAP + row * row_height
        pen.text((_GAP, top), _fit(heading, 130), "black", _font("-Bold"))
        top += _LINE + 4
        for column, (image, *caption) in enumerate(panels):
            left = _GAP + column * (_PANEL + _GAP)
            sheet.paste(image, (left, top))
            pen.rectangle((left - 1, top - 1, left + _PANEL, top + _PANEL), outline="silver")
            for line, (text, colour) in enumerate(zip(caption, ("dimgray", "black"), strict=True)):
                pen.text((left, top + _PANEL + 4 + line * _LINE), _fit(text, 34), colour, _font())
    content = io.BytesIO()
    sheet.save(content, "PNG", compress_level=1)
    return content.getvalue()


def _panels(episode: Episode) -> list[Panel]:
    first, *later = episode.turns
    truth = Counter(episode.sample.answers).most_common(1)
    boxes = [box for turn in episode.turns for box in turn.boxes]
    opening, final = episode.canvas(1), episode.canvas()
    faded = 1 - (1 - opening) / 4
    added = np.where(final < opening, 0.4 + 0.6 * (1 - final), 0)[..., None]
    coloured = faded[..., None] * (1 - added) + np.array(ADDED_COLOUR) / 255 * added
    between = ", ".join(turn.answer for turn in later[:-1])
    return [
        (_enlarge(episode.image()), "image", f"truth: {truth[0][0]}" if truth else ""),
        (_draw(opening), f"first sketch: {len(first.pixels)} px", f"answer: {first.answer}"),
        (
            _with_boxes(_draw(opening), boxes, episode.size),
            f"requested boxes: {len(boxes)}, cost {BOX_COST * len(boxes)}",
            "",
        ),
        (
            _draw(coloured),
            f"added ink: {sum(len(turn.pixels) for turn in later)} px",
            f"answers on the way: {between}" if between else "",
        ),
        (_draw(final), f"final sketch: cost {episode.spent}", f"answer: {episode.answer}"),
    ]


def _with_boxes(
    image: Image.Image, boxes: Sequence[tuple[int, ...]], size: tuple[int, int]
) -> Image.Image:
    """A heavier box has a deeper tint."""
    pen = ImageDraw.Draw(image, "RGBA")
    across, down = _PANEL / size[1], _PANEL / size[0]
    for left, top, right, bottom, weight in boxes:
        corners = (left * across, top * down, right * across, bottom * down)
        pen.rectangle(corners, (*_BOX_COLOUR, weight // 4), _BOX_COLOUR, width=2)
    return image


def _draw(canvas: NDArray[np.floating]) -> Image.Image:
    return _enlarge(Image.fromarray((canvas * 255).round().astype(np.uint8)))


def _enlarge(image: Image.Image) -> Image.Image:
    whole = _PANEL % image.width == 0
    resample = Image.Resampling.NEAREST if whole else Image.Resampling.LANCZOS
    return image.convert("RGB").resize((_PANEL, _PANEL), resample)


def _fit(text: str, width: int) -> str:
    return "".join(textwrap.wrap(text, width, max_lines=1, placeholder="…"))


@cache
def _font(style: str = "") -> ImageFont.FreeTypeFont:
    """Pillow's own font has no accented letters."""
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    return ImageFont.truetype(fonts / f"DejaVuSans{style}.ttf", 14)
