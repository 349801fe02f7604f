"""ISQA's data: a question about an image, and a suite of those that has been opened."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isqa_bench.data.blocks import block_of
from isqa_bench.interfaces.suite import Dataset, Suite
from isqa_bench_registry.errors import InputError

from .rules import Rules

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor


Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One question about one image.

    Attributes:
        answers: The true answers.
        answer_type: The category under which accuracy is also reported.
        relevant: The true boxes of the objects that the answer rests on.
        match: How an answer is compared with `answers`: by VQA's official evaluator, or by
            `kit.fair_form`, which suits answers that were not collected for that evaluator.
    """

    id: str
    image_id: str
    question: str
    answers: tuple[str, ...]
    answer_type: str = "other"
    relevant: tuple[Box, ...] = ()
    match: Literal["vqa", "fair"] = "vqa"

    @property
    def unit(self) -> str:
        """The cluster in the statistics, since questions about one image are not independent."""
        return self.image_id


class ImageBatch(NamedTuple):
    """The distinct images of a batch of questions: their ids, and their pixels [N,H,W,3]."""

    image_ids: list[str]
    pixels: NDArray[np.uint8]


class Questions(Dataset[Sample]):
    """An opened suite of questions, which loads their images and reference drawings.

    Attributes:
        size, pixels: Each image's (height, width), and its number of pixels.
        reference: Returns an image's reference drawing as a canvas [H,W], with a cache.
        recent_image: `image` with a small cache, since a sweep's pictures show the same few.
    """

    def __init__(self, suite: Suite, limit: int | None, name: str) -> None:
        if not hasattr(suite, "image"):
            raise InputError(f"{name}: this is for ISQA, and the suite has no images.")
        super().__init__(suite, limit, name)
        if not hasattr(self.samples[0], "question"):
            raise InputError(f"{name}: this is for ISQA, and the suite has no questions.")
        size = self.image(self.samples[0].image_id).size
        self.size, self.pixels = (size[1], size[0]), math.prod(size)
        self.reference = lru_cache(maxsize=256)(self._reference_canvas)
        self.recent_image = lru_cache(maxsize=8)(self.image)
        self._first_image_ids = cache(self._read_image_ids)
        self._block_images = lru_cache(maxsize=2)(lambda ids: {id: self.image(id) for id in ids})
        self._clip_true_boxes(size)

    @cached_property
    def by_image(self) -> dict[str, list[Sample]]:
        """The questions about each image."""
        questions: dict[str, list[Sample]] = {}
        for sample in self.samples:
            questions.setdefault(sample.image_id, []).append(sample)
        return questions

    def image(self, image_id: str) -> "Image":
        """Load one image."""
        image: Image = self.suite.image(image_id)
        return image

    def images(self, image_ids: Sequence[str]) -> "Tensor":
        """Load images as a tensor [N,3,H,W] on the CPU."""
        from isqa_bench.channel.batches import stack_images

        return stack_images(map(self.image, image_ids))

    def content(self, items: Sequence[Sample], rules: Sequence[Rules]) -> ImageBatch:
        image_ids = distinct_image_ids(items)
        return ImageBatch(image_ids, np.stack([np.asarray(self.image(id)) for id in image_ids]))

    def preview(self, items: Sequence[Sample], rules: Sequence[Rules]) -> tuple[object, ...]:
        levels = {level for run_rules in rules for level in run_rules.levels(self.pixels)}
        return map(self.image, distinct_image_ids(items)), sorted(levels)

    def lineup(self, image_id: str, count: int) -> list["Image"]:
        """Return the other images in this one's block of `count`.

        Blocks are cut from the whole suite, whatever the limit. A suite may be endless, so it is
        read in growing prefixes.
        """
        limit = 4 * count
        while True:
            image_ids, ended = self._first_image_ids(limit)
            if ended or image_id in image_ids[: len(image_ids) // count * count]:
                break
            limit *= 2
        block = self._block_images(tuple(block_of(image_ids, image_id, count)))
        return [image for id, image in block.items() if id != image_id]

    def draw_reference(self, images: "Tensor") -> "Tensor":
        """Return the reference ink [B,1,H,W]: the suite's own, or else the line drawing."""
        from isqa_bench.channel.lines import line_drawing

        ink: Tensor = getattr(self.suite, "reference", line_drawing)(images)
        return ink

    def _reference_canvas(self, image_id: str) -> NDArray[np.float32]:
        return (1 - self.draw_reference(self.images([image_id])))[0, 0].numpy()

    def _read_image_ids(self, limit: int) -> tuple[list[str], bool]:
        """Return the images of the suite's first questions, and whether the suite ends there."""
        samples = self.suite.samples(limit)
        return distinct_image_ids(samples), len(samples) < limit

    def _clip_true_boxes(self, size: tuple[int, int]) -> None:
        """Clip annotations to their image, since the oracle would foul by requesting them whole."""
        clipped = dropped = 0
        for index, sample in enumerate(self.samples):
            kept = []
            for box in sample.relevant:
                left, top, right, bottom = (min(max(box[n], 0), size[n % 2]) for n in range(4))
                if left < right and top < bottom:
                    kept.append((left, top, right, bottom))
                    if kept[-1] != tuple(box):
                        clipped += 1
            dropped += len(sample.relevant) - len(kept)
            if tuple(kept) != sample.relevant:
                self.samples[index] = replace(sample, relevant=tuple(kept))
        if clipped or dropped:
            self.notes.append(
                f"Of the true boxes, {clipped:,} are clipped to their image, and {dropped:,} are "
                "dropped as empty or off it."
            )


def distinct_image_ids(samples: Sequence[Sample]) -> list[str]:
    """Return the images that these questions are about, each once and in order."""
    return list(dict.fromkeys(sample.image_id for sample in samples))
