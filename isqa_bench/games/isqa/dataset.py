"""A suite of images and questions, opened for one command."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from isqa_bench.data.blocks import block_of
from isqa_bench.interfaces.dataset import Dataset
from isqa_bench_registry.errors import InputError

from .rules import Rules
from .samples import Sample

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor

Pixels = tuple[list[str], NDArray[np.uint8]]  # images [N,H,W,3], and the id of each


class Questions(Dataset[Sample]):
    """`pixels` is the size of each image."""

    def __init__(self, suite: Any, limit: int | None, name: str) -> None:
        if not hasattr(suite, "image"):
            raise InputError(f"{name}: this is for ISQA, and the suite has no images.")
        super().__init__(suite, limit, name)
        if not hasattr(self.samples[0], "question"):
            raise InputError(f"{name}: this is for ISQA, and the suite has no questions.")
        size = suite.image(self.samples[0].image_id).size
        self.pixels = math.prod(size)
        self.reference = lru_cache(maxsize=256)(self._reference_canvas)
        self.recent_image = lru_cache(maxsize=8)(self.image)  # a sweep's pictures show the same few
        self._first_images = cache(self._read_images)
        self._lined_up = lru_cache(maxsize=2)(lambda ids: {each: self.image(each) for each in ids})
        self._mend_boxes(size)

    def _mend_boxes(self, size: tuple[int, int]) -> None:
        """Annotations stray off their images. Left so, they would be the oracle's fouls."""
        clipped = dropped = 0
        for place, sample in enumerate(self.samples):
            kept = []
            for box in sample.relevant:
                left, top, right, bottom = (min(max(box[n], 0), size[n % 2]) for n in range(4))
                if left < right and top < bottom:
                    kept.append((left, top, right, bottom))
                    clipped += kept[-1] != tuple(box)
            dropped += len(sample.relevant) - len(kept)
            if tuple(kept) != sample.relevant:
                self.samples[place] = replace(sample, relevant=tuple(kept))
        if clipped or dropped:
            self.notes.append(
                f"Of the true boxes, {clipped:,} are clipped to their image, and {dropped:,} are "
                "dropped as empty or off it."
            )

    def image(self, image_id: str) -> "Image":
        image: Image = self.suite.image(image_id)
        return image

    def images(self, image_ids: Sequence[str]) -> "Tensor":
        return as_images(self._pixels(image_ids), "cpu")

    def content(self, items: Sequence[Sample], rules: Sequence[Rules]) -> Pixels:
        image_ids = _images_of(items)
        return image_ids, self._pixels(image_ids)

    def preview(self, items: Sequence[Sample], rules: Sequence[Rules]) -> tuple[object, ...]:
        levels = {level for each in rules for level in each.levels()}
        return map(self.image, _images_of(items)), sorted(levels)

    def lineup(self, image_id: str, count: int) -> list["Image"]:
        """From the whole suite, whatever the limit. It may have no end, so it is read in steps."""
        limit = 4 * count
        while True:
            found, ended = self._first_images(limit)
            if ended or image_id in found[: len(found) // count * count]:
                break
            limit *= 2
        block = self._lined_up((*block_of(found, image_id, count),))
        return [image for id, image in block.items() if id != image_id]

    def draw_reference(self, images: "Tensor") -> "Tensor":
        from isqa_bench.channel.lines import line_drawing

        ink: Tensor = getattr(self.suite, "reference", line_drawing)(images)
        return ink

    def _read_images(self, limit: int) -> tuple[list[str], bool]:
        """Those of the suite's first questions, and whether it has no more."""
        samples = self.suite.samples(limit)
        return _images_of(samples), len(samples) < limit

    def _pixels(self, image_ids: Sequence[str]) -> NDArray[np.uint8]:
        return np.stack([np.asarray(self.image(each)) for each in image_ids])

    def _reference_canvas(self, image_id: str) -> NDArray[np.float32]:
        return (1 - self.draw_reference(self.images([image_id])))[0, 0].numpy()


def as_images(pixels: NDArray[np.uint8], device: object) -> "Tensor":
    """From [N,H,W,3]. Bytes cross to the device, being a quarter of the size."""
    import torch

    from isqa_bench.channel.ink import from_levels

    return from_levels(torch.from_numpy(pixels).to(str(device)).permute(0, 3, 1, 2).contiguous())


def _images_of(samples: Sequence[Sample]) -> list[str]:
    return list(dict.fromkeys(sample.image_id for sample in samples))
