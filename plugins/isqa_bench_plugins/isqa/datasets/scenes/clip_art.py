"""The object classes of a scene, their names in questions, and their clip art.

The art is from OpenMoji, under CC BY-SA 4.0. The names are inflected here, and not by `nouns`, so
that no library can change the suite's questions.
"""

from functools import cache
from pathlib import Path

from PIL import Image

SHEET = Path(__file__).with_name("clip_art.png")  # one row of tiles, in the order of KINDS
TILE = 96  # a tile's side, in pixels

# Each class, with the Unicode code point of its emoji.
CODE_POINTS = {
    "anchor": "2693",
    "apple": "1F34E",
    "banana": "1F34C",
    "bell": "1F514",
    "bicycle": "1F6B2",
    "boat": "26F5",
    "butterfly": "1F98B",
    "cactus": "1F335",
    "camera": "1F4F7",
    "car": "1F697",
    "cat": "1F431",
    "chair": "1FA91",
    "clock": "23F0",
    "crown": "1F451",
    "cup": "2615",
    "duck": "1F986",
    "elephant": "1F418",
    "envelope": "2709",
    "fish": "1F41F",
    "flower": "1F337",
    "heart": "2764",
    "horse": "1F40E",
    "house": "1F3E0",
    "mushroom": "1F344",
    "pear": "1F350",
    "shirt": "1F455",
    "star": "2B50",
    "tree": "1F332",
    "trophy": "1F3C6",
    "umbrella": "2602",
}
KINDS = tuple(CODE_POINTS)
_PLURALS = {"butterfly": "butterflies", "cactus": "cacti", "fish": "fish", "trophy": "trophies"}


def with_article(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"


def plural(kind: str) -> str:
    return _PLURALS.get(kind, kind + "s")


@cache
def _sheet() -> Image.Image:
    with Image.open(SHEET) as sheet:
        return sheet.copy()


@cache
def picture(kind: str, angle: int) -> Image.Image:
    """Return a class's clip art, rotated by an angle in degrees and cropped to what is visible.

    The image is cached and shared, so do not modify it.
    """
    left = KINDS.index(kind) * TILE
    art = _sheet().crop((left, 0, left + TILE, TILE))
    art = art.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    return art.crop(art.getchannel("A").point(lambda alpha: 255 * (alpha > 64)).getbbox())
