"""Generated pictures of one piece of clip art. Any change to them is a new version of the suite."""

import hashlib
import random
from functools import cache, cached_property

from PIL import Image, ImageDraw

from isqa_bench import InputError
from isqa_bench.referential import SIZE, Picture

from .classes import GROUP_OF, GROUPS, SEEN, SHEET, TILE, UNSEEN

_SPLITS = {"train": SEEN, "dev": SEEN, "test": SEEN, "unseen": UNSEEN}
_PICTURES_PER_CLASS = 100
_SIDES = (72, 116)  # the range of the object's longer side, in pixels
_PICTURES_IN_DIGEST = 8


class Generated:
    """Pictures of one randomly rotated, stretched and placed object on a pale background."""

    def __init__(self, split: str | None, seed: int) -> None:
        self.split, self._seed = split or "test", seed
        if self.split not in _SPLITS:
            raise InputError(
                f"the generated pictures have no split {split!r}. Known: {', '.join(_SPLITS)}."
            )
        self.classes = _SPLITS[self.split]

    @cached_property
    def _pictures(self) -> list[Picture]:
        """The pictures, in an order in which every class comes once before any comes again."""
        classes, rng = self.classes, random.Random(f"classes/{self.split}-{self._seed}")
        order = [
            name for _ in range(_PICTURES_PER_CLASS) for name in rng.sample(classes, len(classes))
        ]
        return [
            Picture(f"{self.split}-{self._seed}-{index}", name, GROUP_OF[name])
            for index, name in enumerate(order)
        ]

    @cached_property
    def digest(self) -> str:
        """A hash of the labels and the first pixels, which changes if Pillow draws differently."""
        digest = hashlib.sha256(" ".join(picture.label for picture in self._pictures).encode())
        for picture in self._pictures[:_PICTURES_IN_DIGEST]:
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
        art = _resize(art, width, height)
        image.paste(art, (rng.randint(0, SIZE - width), rng.randint(0, SIZE - height)), art)
        return image


def _resize(art: Image.Image, width: int, height: int) -> Image.Image:
    """Resize one axis and then the other, in a fixed order.

    Pillow's own order differs between its versions, and changes the pixels slightly.
    """
    rows_first = art.height - height > max(0, 2 * (art.width - width))
    between = (art.width, height) if rows_first else (width, art.height)
    if art.size != (width, height):
        art = art.convert("RGBa").resize(between, Image.Resampling.HAMMING)
        art = art.resize((width, height), Image.Resampling.HAMMING)
    return art.convert("RGBA")


def _background(rng: random.Random) -> Image.Image:
    """Draw random pale patches, so that colour does not give the class away."""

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
    left, top = TILE * list(GROUPS[group]).index(name), TILE * list(GROUPS).index(group)
    return _sheet().crop((left, top, left + TILE, top + TILE))
