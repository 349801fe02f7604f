"""The small pictures that a board shows, as PNG in base 64."""

import base64
import io

from PIL import Image, ImageDraw

from ..interfaces.presentation import Frame

SHOWN = 3  # items of a board
MOST_BYTES, MOST_SIDE = 16_000, 256

_COLOURS, _BOX = 128, "#e4572e"


def png_of(frame: Frame) -> str:
    """With its boxes, and shrunk until it is within the limits."""
    image = frame.image.convert("RGB")
    for left, top, right, bottom, *_ in frame.boxes:
        corners = left, top, max(left, right - 1), max(top, bottom - 1)
        ImageDraw.Draw(image).rectangle(corners, outline=_BOX)
    side = MOST_SIDE
    while True:
        image.thumbnail((side, side))
        image.quantize(_COLOURS).save(content := io.BytesIO(), "PNG", optimize=True)
        if content.tell() <= MOST_BYTES:
            return base64.b64encode(content.getvalue()).decode()
        side = max(image.size) * 3 // 4


def checked_png(text: str) -> str:
    try:
        content = base64.b64decode(text, validate=True)
        if len(content) <= MOST_BYTES:
            with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
                if max(image.size) <= MOST_SIDE:
                    image.load()
                    return text
    except Image.DecompressionBombError:
        pass
    except (ValueError, OSError, SyntaxError) as error:
        raise ValueError("the picture is not a whole PNG in base 64") from error
    raise ValueError(f"the picture is oversized: over {MOST_BYTES:,} bytes or {MOST_SIDE} px")
