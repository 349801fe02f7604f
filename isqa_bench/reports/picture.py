"""Draw episodes as one picture, with a row of frames for each episode."""

import io
import textwrap
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ..interfaces.game import AnyEpisode, AnyGame
from ..interfaces.presentation import Frame
from ..store.files import write_atomically

_PANEL, _PANELS, _GAP, _LINE = 256, 5, 12, 20
_WIDTH = _PANELS * _PANEL + (_PANELS + 1) * _GAP
_BOX_COLOUR = (213, 94, 0)
_THREADS = 4


def episodes_png(game: AnyGame, title: str, episodes: Sequence[AnyEpisode]) -> bytes:
    """Return `episodes_sheet` as a PNG file."""
    return _png(episodes_sheet(game, title, episodes))


def write_sheets(sheets: Iterable[tuple[Path, Image.Image]]) -> None:
    """Write pictures as PNG files. Compressing is slower than drawing, so it runs on threads."""

    def write(path: Path, sheet: Image.Image) -> None:
        write_atomically(path, _png(sheet))

    with ThreadPoolExecutor(_THREADS) as threads:
        pending: deque[Future[None]] = deque()
        for path, sheet in sheets:
            pending.append(threads.submit(write, path, sheet))
            if len(pending) > _THREADS:
                pending.popleft().result()
        for future in pending:
            future.result()


def episodes_sheet(game: AnyGame, title: str, episodes: Sequence[AnyEpisode]) -> Image.Image:
    """Draw the episodes. If one has too many frames, its first frames and its last are shown."""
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
    """Return a frame's image at the panel size, with its boxes tinted by their weights."""
    scale = _PANEL / max(frame.image.size)
    resample = Image.Resampling.NEAREST if scale.is_integer() else Image.Resampling.LANCZOS
    width, height = (max(1, round(side * scale)) for side in frame.image.size)
    image = frame.image.convert("RGB").resize((width, height), resample)
    pen = ImageDraw.Draw(image, "RGBA")
    for *corners, weight in frame.boxes:
        scaled = [coordinate * scale for coordinate in corners]
        pen.rectangle(scaled, (*_BOX_COLOUR, weight // 4), _BOX_COLOUR, width=2)
    return image


@lru_cache(maxsize=512)
def _line(text: str, letters: int, style: str = "") -> Image.Image:
    """Render one line of text as a mask. It is cached, since most lines recur in a sweep."""
    text = "".join(textwrap.wrap(text, letters, max_lines=1, placeholder="…"))
    mask = Image.new("L", (int(_font(style).getlength(text)) + 2, _LINE))
    ImageDraw.Draw(mask).text((0, 0), text, 255, _font(style))
    return mask


@cache
def _font(style: str = "") -> ImageFont.FreeTypeFont:
    """Load Matplotlib's font, which has accented letters, without the slow import of Matplotlib."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    fonts = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / f"DejaVuSans{style}.ttf", 14)
