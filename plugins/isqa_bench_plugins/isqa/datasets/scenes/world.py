"""Lay out and render one scene. Any change to either is a new version of the suite."""

import random
from dataclasses import dataclass

from PIL import Image, ImageDraw

from .clip_art import KINDS, picture

SIZE = 128
_SIDES = (22, 42)  # the range of an object's longer side, in pixels
_OVERSAMPLE = 2

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class Thing:
    """One object of the class `kind`, whose centre is at `x` and `y`. `angle` is in degrees."""

    kind: str
    box: Box
    angle: int
    mirrored: bool

    @property
    def x(self) -> float:
        return (self.box[0] + self.box[2]) / 2

    @property
    def y(self) -> float:
        return (self.box[1] + self.box[3]) / 2

    @property
    def side(self) -> int:
        return max(self.box[2] - self.box[0], self.box[3] - self.box[1])

    @property
    def area(self) -> int:
        return (self.box[2] - self.box[0]) * (self.box[3] - self.box[1])


@dataclass(frozen=True)
class Scene:
    """The objects of one picture."""

    id: str
    things: tuple[Thing, ...]


def scene_id(split: str, seed: int, index: int) -> str:
    """Return the id that seeds a scene. It holds the split, so no two splits share a scene."""
    return f"{split}-{seed}-{index}"


def lay_out(id: str) -> Scene:
    """Place two to four objects of one class and three to five of others, without overlap."""
    rng = random.Random(f"layout/{id}")
    repeated, *singles = rng.sample(KINDS, 1 + rng.randint(3, 5))
    kinds = [repeated] * rng.randint(2, 4) + singles
    while True:
        rng.shuffle(kinds)
        sides = sorted((_random_side(rng) for _ in kinds), reverse=True)
        things: list[Thing] = []
        for kind, side in zip(kinds, sides, strict=True):
            thing = _place(kind, side, things, rng)
            if thing is None:
                break
            things.append(thing)
        else:
            return Scene(id, tuple(things))


def render(scene: Scene) -> Image.Image:
    """Draw a scene's objects on a cluttered background."""
    image = _clutter(random.Random(f"clutter/{scene.id}"))
    for thing in scene.things:
        paste(image, thing)
    return image


def paste(image: Image.Image, thing: Thing) -> None:
    """Paste an object's clip art into its box."""
    left, top, right, bottom = thing.box
    art = picture(thing.kind, thing.angle)
    art = art.resize((right - left, bottom - top), Image.Resampling.HAMMING)
    if thing.mirrored:
        art = art.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    image.paste(art, (left, top), art)


def art_size(kind: str, angle: int, side: int) -> tuple[int, int]:
    """Return the width and height of a class's clip art when its longer side is `side`."""
    size = picture(kind, angle).size
    return round(side * size[0] / max(size)), round(side * size[1] / max(size))


def _random_side(rng: random.Random) -> int:
    smallest, largest = _SIDES
    return round(smallest + (largest - smallest) * rng.random() ** 1.7)


def _place(kind: str, side: int, placed: list[Thing], rng: random.Random) -> Thing | None:
    """Return an object at a random free place, or None if 60 tries find none."""
    angle = rng.randrange(-15, 16, 5)
    width, height = art_size(kind, angle, side)
    for _ in range(60):
        left, top = rng.randint(0, SIZE - width), rng.randint(0, SIZE - height)
        box = (left, top, left + width, top + height)
        if not any(_overlap(box, other.box) for other in placed):
            return Thing(kind, box, angle, rng.random() < 0.5)
    return None


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _clutter(rng: random.Random) -> Image.Image:
    """Draw pale patches under dark strokes, which compete with the objects' outlines for ink."""
    size = SIZE * _OVERSAMPLE

    def colour(low: int, high: int) -> tuple[int, ...]:
        return tuple(rng.randint(low, high) for _ in range(3))

    def points(count: int, reach: int) -> list[tuple[int, int]]:
        x, y = rng.randrange(size), rng.randrange(size)
        return [
            (x + rng.randint(-reach, reach), y + rng.randint(-reach, reach)) for _ in range(count)
        ]

    def frame(low: int, high: int) -> Box:
        x, y = rng.randrange(size), rng.randrange(size)
        across, down = rng.randint(low, high), rng.randint(low, high)
        return (x - across, y - down, x + across, y + down)

    image = Image.new("RGB", (size, size), colour(190, 255))
    pen = ImageDraw.Draw(image)
    for _ in range(rng.randint(3, 5)):
        pen.polygon(points(4, 110), fill=colour(150, 255))
        pen.ellipse(frame(15, 60), fill=colour(150, 255))
    for _ in range(rng.randint(6, 9)):
        pen.line(points(rng.randint(2, 4), 55), fill=colour(10, 130), width=rng.randint(2, 3))
        start = rng.randrange(360)
        end = start + rng.randint(70, 220)
        pen.arc(frame(12, 55), start, end, fill=colour(10, 130), width=rng.randint(2, 3))
    return image.reduce(_OVERSAMPLE)
