"""Games as one picture: a row of frames for each."""

import io
import textwrap
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ..interfaces.game import AnyGame, Played
from ..interfaces.presentation import Frame
from ..store.files import write_atomically

_PANEL, _PANELS, _GAP, _LINE = 256, 5, 12, 20
_WIDTH = _PANELS * _PANEL + (_PANELS + 1) * _GAP
_BOX_COLOUR = (213, 94, 0)
_THREADS = 4


def games_png(game: AnyGame, title: str, episodes: Sequence[Played]) -> bytes:
    return _png(games_sheet(game, title, episodes))


def write_sheets(sheets: Iterable[tuple[Path, Image.Image]]) -> None:
    """Compressing a sheet takes longer than drawing it, so a few at a time do so on threads."""

    def write(path: Path, sheet: Image.Image) -> None:
        write_atomically(path, _png(sheet))

    with ThreadPoolExecutor(_THREADS) as threads:
        pending: deque[Future[None]] = deque()
        for path, sheet in sheets:
            pending.append(threads.submit(write, path, sheet))
            if len(pending) > _THREADS:
                pending.popleft().result()
        for each in pending:
            each.result()


def games_sheet(game: AnyGame, title: str, episodes: Sequence[Played]) -> Image.Image:
    """Of a game with more frames than fit, the first ones and the last are shown."""
    row_height = _PANEL + 4 * _LINE + _GAP
    sheet = Image.new("RGB", (_WIDTH, _LINE + 2 * _GAP + row_height * len(episodes)), "white")
    pen = ImageDraw.Draw(sheet)
    pen.text((_GAP, _GAP), title, "dimgray", _font())
    for row, episode in enumerate(episodes):
        top, frames = _LINE + 2 * _GAP + row * row_height, list(game.frames(episode))
        sheet.paste("black", (_GAP, top), _line(game.title(episode), 130, "-Bold"))
        top += _LINE + 4
        for column, frame in enumerate(frames[:-1][: _PANELS - 1] + frames[-1:]):
            left = _GAP + column * (_PANEL + _GAP)
            sheet.paste(panel(frame), (left, top))
            pen.rectangle((left - 1, top - 1, left + _PANEL, top + _PANEL), outline="silver")
            for line, (text, colour) in enumerate(
                ((frame.title, "dimgray"), (frame.caption, "black"))
            ):
                sheet.paste(colour, (left, top + _PANEL + 4 + line * _LINE), _line(text, 34))
    return sheet


def _png(sheet: Image.Image) -> bytes:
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


@lru_cache(maxsize=512)
def _line(text: str, letters: int, style: str = "") -> Image.Image:
    """As a mask. Most lines recur through a sweep."""
    text = "".join(textwrap.wrap(text, letters, max_lines=1, placeholder="…"))
    mask = Image.new("L", (int(_font(style).getlength(text)) + 2, _LINE))
    ImageDraw.Draw(mask).text((0, 0), text, 255, _font(style))
    return mask


@cache
def _font(style: str = "") -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has no accented letters. Importing Matplotlib is slow."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    fonts = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / f"DejaVuSans{style}.ttf", 14)
