"""The suite `photo`: one question about one photo, which `isqa-bench ask` plays."""

import hashlib

from PIL.Image import Image

from isqa_bench import InputError, Sample, Source
from isqa_bench.kit import MAX_CHARACTERS, load_image

from .photo_base import SIZE, mentions_colour


class Photo:
    """A suite with a single sample, which has no true answer."""

    def __init__(self, source: Source, question: str) -> None:
        if source.data is None:
            raise InputError('give a photo and a question: isqa-bench ask PHOTO "QUESTION"')
        self._question = " ".join(str(question).split())
        if not self._question:
            raise InputError("the question is empty.")
        if len(self._question) > MAX_CHARACTERS:
            raise InputError(f"the question is over {MAX_CHARACTERS:,} characters.")
        self._image = load_image(source.data, SIZE)
        self.digest = hashlib.sha256(self._image.tobytes()).hexdigest()
        self.notes = []
        if mentions_colour(self._question):
            self.notes.append("A sketch has no colour, so the answer may be a guess.")

    def samples(self, limit: int | None) -> list[Sample]:
        return [Sample(id="question", image_id="photo", question=self._question, answers=())]

    def image(self, image_id: str) -> Image:
        return self._image
