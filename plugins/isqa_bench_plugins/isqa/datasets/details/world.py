"""Lay out and render one pinboard. Any change to either is a new version of the suite.

Each cell of a grid holds a card, a sign or nothing. Four pixels, its pins, show a card's place and
size, and about ten show a whole sign. A card's clip art is rotated at random so that it takes many
more pixels to recognise: upright, a dozen would be enough.
"""

import random
from dataclasses import replace

from PIL import Image, ImageDraw

from ..scenes.clip_art import KINDS
from ..scenes.world import SIZE, Scene, Thing, art_size, paste

CELLS = 4  # rows, and columns
CARDS = 12
SIGNS = {
    "plus": ("..#..", "..#..", "#####", "..#..", "..#.."),
    "ring": (".###.", "#...#", "#...#", "#...#", ".###."),
    "wedge": ("#....", ".##..", "...##", ".##..", "#...."),
}

_CELL = SIZE // CELLS
_SMALLEST, _USUAL, _LARGEST = 19, (23, 27), 31  # a card's side, in pixels
_SIGN_BOX = 15
_REPEATS = ((2,), (3,), (4,), (2, 2), (3, 2), (4, 2))  # how many cards each repeated class has

Cell = tuple[int, int]


def cell_of(thing: Thing) -> Cell:
    """Return the row and the column of a card or sign, counted from 0."""
    return int(thing.y // _CELL), int(thing.x // _CELL)


def cards_of(scene: Scene) -> list[Thing]:
    """Return a pinboard's cards, without its signs."""
    return [thing for thing in scene.things if thing.kind not in SIGNS]


def lay_out(id: str) -> Scene:
    """Place three signs and twelve cards, with one clearly the largest and one the smallest."""
    rng = random.Random(f"pinboard/{id}")
    counts = list(rng.choice(_REPEATS))
    counts += [1] * (CARDS - sum(counts))
    shown = zip(rng.sample(KINDS, len(counts)), counts, strict=True)
    kinds = [kind for kind, count in shown for _ in range(count)]
    sides = [_SMALLEST, _LARGEST, *(rng.randint(*_USUAL) for _ in range(CARDS - 2))]
    rng.shuffle(sides)
    wanted = [*zip(kinds, sides, strict=True), *((sign, _SIGN_BOX) for sign in SIGNS)]
    cells = rng.sample(range(CELLS**2), len(wanted))
    placed = sorted(zip(cells, wanted, strict=True))
    return Scene(id, tuple(_place(cell, kind, side, rng) for cell, (kind, side) in placed))


def render(scene: Scene) -> Image.Image:
    """Draw a pinboard, in pale random colours."""
    rng = random.Random(f"colours/{scene.id}")
    board = [rng.randint(205, 235) for _ in range(3)]
    image = Image.new("RGB", (SIZE, SIZE), tuple(board))
    pen = ImageDraw.Draw(image)
    for thing in scene.things:
        left, top, right, bottom = thing.box
        if thing.kind in SIGNS:
            pen.point(_sign_points(thing), "black")
            continue
        paper = tuple(channel + rng.randint(8, 20) for channel in board)
        pen.rectangle((left, top, right - 1, bottom - 1), paper)
        width, height = art_size(thing.kind, thing.angle, thing.side - rng.randint(1, 3))
        x, y = rng.randint(left, right - width), rng.randint(top, bottom - height)
        paste(image, replace(thing, box=(x, y, x + width, y + height)))
        pen.point([(x, y) for x in (left, right - 1) for y in (top, bottom - 1)], "black")
    return image


def _place(cell: int, kind: str, side: int, rng: random.Random) -> Thing:
    """Return a card or sign near the middle of its cell, at a random angle."""
    slack = _CELL - side
    offsets = range(max(0, slack // 2 - 4), min(slack, slack // 2 + 5))
    top, left = (_CELL * index + rng.choice(offsets) for index in divmod(cell, CELLS))
    box = left, top, left + side, top + side
    return Thing(kind, box, rng.randrange(0, 360, 5), rng.random() < 0.5)


def _sign_points(sign: Thing) -> list[tuple[int, int]]:
    rows = SIGNS[sign.kind]
    left, top = (corner + (_SIGN_BOX - len(rows)) // 2 for corner in sign.box[:2])
    marks = ((x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == "#")
    return [(left + x, top + y) for x, y in marks]
