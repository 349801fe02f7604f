"""The checks on a suite."""

from collections.abc import Sequence
from typing import cast

from PIL.Image import Image

from isqa_bench.interfaces.suite import Source
from isqa_bench.runner.choices import Choice
from isqa_bench.runner.suites import open_suite
from isqa_bench.testing.verdicts import NOT_REACHED, PASSED, Failed, Verdicts, failure, verdict_of
from isqa_bench_registry.errors import InputError

from ..roles import ImageSuite
from ..samples import Sample

_QUESTIONS = 12


def check_suite(choice: Choice, source: Source) -> Verdicts:
    def fresh() -> ImageSuite:
        return cast(ImageSuite, open_suite(choice, source))

    def shapes() -> None:
        if not isinstance(digest, str) or not samples:
            raise Failed("it needs a digest that is a string, and at least one question")
        for each in samples:
            texts = (each.id, each.image_id, each.question, each.answer_type, *each.answers)
            if isinstance(each.answers, str) or not all(isinstance(one, str) for one in texts):
                raise Failed(f"sample {each.id} needs strings, and a tuple of them as its answers")
        if len({each.id for each in samples}) < len(samples):
            raise Failed("two questions have the same id")
        if not all(isinstance(each, Image) and each.mode == "RGB" for each in images):
            raise Failed("an image is not a Pillow image in RGB")
        if len({each.size for each in images}) > 1:
            raise Failed("its images differ in size")

    def ranges() -> None:
        width, height = images[0].size
        for each in samples:
            for left, top, right, bottom in each.relevant:
                if not (0 <= left < right <= width and 0 <= top < bottom <= height):
                    raise Failed(f"a true box of sample {each.id} is empty or off the image")

    def seeds() -> None:
        other = fresh()
        again = list(other.samples(_QUESTIONS))
        if (other.digest, again, _pixels(other, samples)) != (digest, samples, pixels):
            raise Failed("opened twice with one seed, it gives other questions, images or digests")

    def earlier_episodes() -> None:
        again = list(suite.samples(_QUESTIONS))
        if (again, _pixels(suite, samples[::-1])[::-1]) != (samples, pixels):
            raise Failed("what it gives depends on what it was asked for before")

    def limit() -> None:
        other, half = fresh(), max(1, len(samples) // 2)
        if len(samples) > _QUESTIONS or list(other.samples(half)) != samples[:half]:
            raise Failed("a limit must give the first questions of one fixed order")
        if other.digest != digest:
            raise Failed("its digest changes with the limit")

    checks = {
        "shapes": shapes,
        "ranges": ranges,
        "seeds": seeds,
        "earlier episodes": earlier_episodes,
        "limit": limit,
    }
    verdicts = dict.fromkeys(["runs", *checks], NOT_REACHED)
    try:
        suite = fresh()
        samples = list(suite.samples(_QUESTIONS))
        images, digest = [suite.image(each.image_id) for each in samples], suite.digest
    except InputError:
        raise
    except Exception as error:
        return {**verdicts, "runs": failure(error, choice.component)}
    pixels = [each.tobytes() for each in images if isinstance(each, Image)]
    verdicts["runs"] = PASSED
    for name, check in checks.items():
        verdicts[name] = verdict_of(check, choice.component)
        if verdicts[name] != PASSED:
            break
    return verdicts


def _pixels(suite: ImageSuite, samples: Sequence[Sample]) -> list[bytes]:
    return [suite.image(each.image_id).tobytes() for each in samples]
