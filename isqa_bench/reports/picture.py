"""Games as one picture: a row of frames for each."""

import io
import textwrap
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ..interfaces.game import AnyGame, Played
from ..interfaces.showing import Frame

_PANEL, _PANELS, _GAP, _LINE = 256, 5, 12, 20
_WIDTH = _PANELS * _PANEL + (_PANELS + 1) * _GAP
_BOX_COLOUR = (213, 94, 0)


def games_png(game: AnyGame, title: str, episodes: Sequence[Played]) -> bytes:
    """Of a game with more frames than fit, the first ones and the last are shown."""
    row_height = _PANEL + 4 * _LINE + _GAP
    sheet = Image.new("RGB", (_WIDTH, _LINE + 2 * _GAP + row_height * len(episodes)), "white")
    pen = ImageDraw.Draw(sheet)
    pen.text((_GAP, _GAP), title, "dimgray", _font())
    for row, episode in enumerate(episodes):
        top, frames = _LINE + 2 * _GAP + row * row_height, list(game.frames(episode))
        pen.text((_GAP, top), _fit(game.title(episode), 130), "black", _font("-Bold"))
        top += _LINE + 4
        for column, frame in enumerate(frames[:-1][: _PANELS - 1] + frames[-1:]):
            left = _GAP + column * (_PANEL + _GAP)
            sheet.paste(panel(frame), (left, top))
            pen.rectangle((left - 1, top - 1, left + _PANEL, top + _PANEL), outline="silver")
            for line, (text, colour) in enumerate(
                ((frame.title, "dimgray"), (frame.caption, "black"))
            ):
                pen.text((left, top + _PANEL + 4 + line * _LINE), _fit(text, 34), colour, _font())
    content = io.BytesIO()
    sheet.save(content, "PNG", compress_level=1)
    return content.getvalue()


def panel(frame: Frame) -> Image.Image:
    """Its image at one size, in its own proportions. A heavier box has a deeper tint."""
    scale = _PANEL / max(frame.image.size)
    resample = Image.Resampling.NEAREST if scale.is_integer() else Image.Resampling.LANCZOS
    width, height = (max(1, round(side * scale)) for side in frame.image.size)
    image = frame.image.convert("RGB").resize((width, height), resample)
    pen = ImageDraw.Draw(image, "RGBA")
    for *corners, weight in frame.boxes:
        pen.rectangle(
            [e * scale for e in corners], (*_BOX_COLOUR, weight // 4), _BOX_COLOUR, width=2
        )
    return image


def _fit(text: str, width: int) -> str:
    return "".join(textwrap.wrap(text, width, max_lines=1, placeholder="…"))


@cache
def _font(style: str = "") -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has no accented letters. Importing Matplotlib is slow."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    fonts = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / f"DejaVuSans{style}.ttf", 14)
