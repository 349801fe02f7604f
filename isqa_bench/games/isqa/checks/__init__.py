"""ISQA's additions to `isqa-bench check`.

Its agents and metrics are called on batches, so their calls are recorded and checked one at a
time. `calls.py` has those checks, and `roles.py` says how each kind of component is called. The
checks of a suite's questions and images are here.
"""

from collections.abc import Sequence
from typing import cast

from PIL.Image import Image

from isqa_bench.interfaces.suite import Suite
from isqa_bench.testing import CheckFailed, Checks, DatasetHarness, Subject

from ..dataset import Sample
from ..roles import ImageSuite
from .roles import HARNESSES


def checks_for(subject: Subject) -> Checks:
    """Return the harness and the extra checks for one of ISQA's components."""
    if subject.kind == "dataset":
        return Checks(_ImageSuiteHarness(subject))
    if subject.kind == "game" or subject.is_run_metric:
        return Checks()
    return HARNESSES[subject.kind](subject).checks()


class _ImageSuiteHarness(DatasetHarness):
    """Validates a suite's questions and images, and compares its images as well as its samples."""

    validates = ("shapes", "ranges")
    samples: Sequence[Sample]

    def run(self) -> None:
        super().run()
        images = [cast(ImageSuite, self.suite).image(sample.image_id) for sample in self.samples]
        if problem := self._malformed_questions() or _malformed_images(images):
            raise CheckFailed(problem, "shapes")
        width, height = images[0].size
        for sample in self.samples:
            for left, top, right, bottom in sample.relevant:
                if not (0 <= left < right <= width and 0 <= top < bottom <= height):
                    problem = f"a ground-truth box of sample {sample.id} is empty or off the image"
                    raise CheckFailed(problem, "ranges")
        self._pixels = [image.tobytes() for image in images]

    def read(self, suite: Suite, limit: int) -> list[Sample]:
        return list(cast(ImageSuite, suite).samples(limit))

    def difference(self, suite: Suite) -> str | None:
        if part := super().difference(suite):
            return part
        expected = list(zip(self.samples, self._pixels, strict=True))
        if suite is self.suite:
            expected.reverse()  # This shows a suite that depends on the order of its reads.
        for sample, pixels in expected:
            if cast(ImageSuite, suite).image(sample.image_id).tobytes() != pixels:
                return "image"
        return None

    def _malformed_questions(self) -> str | None:
        if not isinstance(self.suite.digest, str) or not self.samples:
            return "it needs a digest that is a string, and at least one question"
        for sample in self.samples:
            texts = sample.id, sample.image_id, sample.question, sample.answer_type, *sample.answers
            if isinstance(sample.answers, str) or not all(isinstance(text, str) for text in texts):
                return f"sample {sample.id} needs strings, and a tuple of them as its answers"
        if len({sample.id for sample in self.samples}) < len(self.samples):
            return "two questions have the same id"
        return None


def _malformed_images(images: Sequence[Image]) -> str | None:
    if not all(isinstance(image, Image) and image.mode == "RGB" for image in images):
        return "an image is not a Pillow image in RGB"
    if len({image.size for image in images}) > 1:
        return "its images differ in size"
    return None
