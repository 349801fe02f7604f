"""Generated pictures of one piece of clip art. Any change to them is a new version of the suite."""

import hashlib
import random
from functools import cache, cached_property

from PIL import Image, ImageDraw

from isqa_bench import InputError
from isqa_bench.referential import SIZE, Picture

from .classes import GROUP_OF, GROUPS, SEEN, SHEET, TILE, UNSEEN

_SPLITS = {"train": SEEN, "dev": SEEN, "test": SEEN, "unseen": UNSEEN}
_PICTURES = 100  # of each class
_SIDES = (72, 116)  # the object's longer side, in pixels
_PROBES = 8


class Generated:
    def __init__(self, split: str | None, seed: int) -> None:
        self.split, self._seed = split or "test", seed
        if self.split not in _SPLITS:
            raise InputError(f"referential has no split {split!r}. Known: {', '.join(_SPLITS)}.")

    @cached_property
    def _pictures(self) -> list[Picture]:
        """Each class comes once before any comes again."""
        classes, rng = _SPLITS[self.split], random.Random(f"classes/{self.split}-{self._seed}")
        order = [name for _ in range(_PICTURES) for name in rng.sample(classes, len(classes))]
        return [
            Picture(f"{self.split}-{self._seed}-{index}", name, GROUP_OF[name])
            for index, name in enumerate(order)
        ]

    @cached_property
    def digest(self) -> str:
        """With the first pictures' pixels, so a Pillow that draws otherwise shows."""
        digest = hashlib.sha256(" ".join(each.label for each in self._pictures).encode())
        for picture in self._pictures[:_PROBES]:
            digest.update(self.image(picture).tobytes())
        return digest.hexdigest()

    def samples(self, limit: int | None) -> list[Picture]:
        return self._pictures[:limit]

    def image(self, picture: Picture) -> Image.Image:
        rng = random.Random(f"picture/{picture.id}")
        image = _background(rng)
        art = _clip_art(picture.label).rotate(rng.uniform(-30, 30), Image.Resampling.BICUBIC, True)
        art = art.crop(art.getchannel("A").point(lambda alpha: 255 * (alpha > 64)).getbbox())
        if rng.random() < 0.5:
            art = art.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        stretched = [side * rng.uniform(0.85, 1.15) for side in art.size]
        scale = rng.uniform(*_SIDES) / max(stretched)
        width, height = (round(side * scale) for side in stretched)
        art = _scaled(art, width, height)
        image.paste(art, (rng.randint(0, SIZE - width), rng.randint(0, SIZE - height)), art)
        return image


def _scaled(art: Image.Image, width: int, height: int) -> Image.Image:
    """Pillow scales one axis and then the other, in an order that differs between its versions.

    That moves the last digits, so the order here is part of the suite's version.
    """
    rows_first = art.height - height > max(0, 2 * (art.width - width))
    between = (art.width, height) if rows_first else (width, art.height)
    if art.size != (width, height):
        art = art.convert("RGBa").resize(between, Image.Resampling.HAMMING)
        art = art.resize((width, height), Image.Resampling.HAMMING)
    return art.convert("RGBA")


def _background(rng: random.Random) -> Image.Image:
    """Pale patches, so that colour does not give the class away."""

    def pale() -> tuple[int, ...]:
        return tuple(rng.randint(200, 255) for _ in range(3))

    image = Image.new("RGB", (2 * SIZE, 2 * SIZE), pale())
    pen = ImageDraw.Draw(image)
    for _ in range(3):
        pen.polygon([rng.randint(-SIZE, 3 * SIZE) for _ in range(6)], pale())
        pen.circle((rng.randrange(2 * SIZE), rng.randrange(2 * SIZE)), rng.randint(20, 70), pale())
    return image.reduce(2)


@cache
def _sheet() -> Image.Image:
    with Image.open(SHEET) as sheet:
        return sheet.convert("RGBA")


def _clip_art(name: str) -> Image.Image:
    group = GROUP_OF[name]
    left, top = TILE * [*GROUPS[group]].index(name), TILE * [*GROUPS].index(group)
    return _sheet().crop((left, top, left + TILE, top + TILE))
