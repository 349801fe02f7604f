"""What the suites of real photos share: sample order, digest, unreadable photos and colour."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PIL.Image import Image

from isqa_bench import InputError, Sample
from isqa_bench.kit import content_digests, load_image, photo_fingerprints, photos_seen_by

if TYPE_CHECKING:
    from .formats.parquet import EmbeddedPhotos

SIZE = 224  # every photo is resized to a square with this side
_MAX_ERRORS_SHOWN = 50

# Any change to this list makes a new version of the suites that drop colour questions.
_COLOUR_WORDS = frozenset(
    """
    color colors colored coloring colorful multicolored colour colours coloured colouring colourful
    multicoloured hue hues beige black blond blonde blue brown gold golden gray green grey maroon
    orange pink purple red silver tan teal turquoise violet white yellow
    """.split()
)


class PhotoSuite(ABC):
    """The base class of suites with many photos. The seed alone decides the samples' order.

    A subclass says in which file each photo is, or sets `_embedded` if Parquet files hold them.
    """

    _embedded: "EmbeddedPhotos | None" = None

    def __init__(self, samples: list[Sample], seed: int, skip_unreadable: bool) -> None:
        self._samples, self._seed, self._skip_unreadable = samples, seed, skip_unreadable
        self.notes: list[str] = []

    @abstractmethod
    def _file(self, image_id: str) -> Path:
        """Return the path of a photo."""

    @cached_property
    def digest(self) -> str:
        """A hash of the questions, the answers and the photos' contents."""
        digest = hashlib.sha256(b"skipping" if self._skip_unreadable else b"")
        for sample in self._samples:
            fields = sample.id, sample.image_id, sample.question, sample.answers, sample.answer_type
            digest.update(json.dumps(fields).encode())
        for image_id in sorted({sample.image_id for sample in self._samples}):
            digest.update(self._photo_digests[image_id])
        return digest.hexdigest()

    def fingerprints(self, sample: Sample) -> set[bytes]:
        """Return the hashes by which a sample's photo is recognised in a model's training data."""
        name = "" if self._embedded else self._file(sample.image_id).name
        return photo_fingerprints(self._photo_digests[sample.image_id], name)

    def samples(self, limit: int | None) -> list[Sample]:
        """Return the first samples, after checking that their photos can be read."""
        ordered = self._ordered()
        first_ids = list(dict.fromkeys(sample.image_id for sample in ordered[:limit]))
        if self._embedded:
            self._embedded.extract(first_ids)
        with ThreadPoolExecutor() as pool:
            errors = dict(zip(first_ids, pool.map(self._read_error, first_ids), strict=True))
        chosen: list[Sample] = []
        skipped = 0
        for sample in ordered:
            if len(chosen) == limit:
                break
            if sample.image_id not in errors:
                errors[sample.image_id] = self._read_error(sample.image_id)
            if self._skip_unreadable and errors[sample.image_id]:
                skipped += 1
            else:
                chosen.append(sample)
        if causes := sorted(filter(None, errors.values())):
            if not self._skip_unreadable:
                raise unreadable_photos(causes)
            self.notes.append(
                f"Skipped {skipped} question(s) on {len(causes)} unreadable photo(s)."
            )
        return chosen

    def image(self, image_id: str) -> Image:
        if self._embedded:
            return self._embedded.image(image_id, SIZE)
        return load_image(self._file(image_id), SIZE)

    @cached_property
    def _photo_digests(self) -> dict[str, bytes]:
        """The SHA-256 of each photo. `samples` reports an unreadable one if it is to be played."""
        ids = {sample.image_id for sample in self._samples}
        if self._embedded:
            return {id: self._embedded.digest(id) for id in ids}
        digests = content_digests(map(self._file, ids))
        return {id: digests.get(self._file(id), b"unreadable") for id in ids}

    def _drop_colour_questions(self) -> None:
        self._samples = [sample for sample in self._samples if not mentions_colour(sample.question)]

    def _note_colour_questions_dropped(self, total: int) -> None:
        kept = len(self._samples)
        self.notes.append(
            f"Dropped {total - kept:,} colour questions of {total:,}, leaving {kept:,}."
        )

    def _drop_training_photos(self, preset: str | None) -> None:
        """Drop the questions about photos on which the preset's model was trained."""
        if seen := photos_seen_by(preset):
            self._samples = [
                sample for sample in self._samples if seen.isdisjoint(self.fingerprints(sample))
            ]

    def _ordered(self) -> list[Sample]:
        """Shuffle the samples by the seed, since files are often sorted by question type."""
        return sorted(self._samples, key=self._shuffle_key)

    def _shuffle_key(self, sample: Sample) -> bytes:
        return hashlib.sha256(f"{self._seed}/{sample.id}".encode()).digest()

    def _read_error(self, image_id: str) -> str | None:
        """Return why a photo cannot be read, or None if it can."""
        try:
            self.image(image_id)
        except InputError as error:
            return str(error)
        return None


def mentions_colour(question: str) -> bool:
    """Return whether a question has a colour word. Only whole words count, unlike "covered"."""
    return not _COLOUR_WORDS.isdisjoint(re.findall(r"[^\W\d_]+", question.lower()))


def unreadable_photos(causes: Sequence[str]) -> InputError:
    """Return one error that reports all the unreadable photos, given a sentence about each."""
    shown = list(causes[:_MAX_ERRORS_SHOWN])
    if len(causes) > len(shown):
        shown.append("And more.")
    return InputError(
        f"{len(causes)} photo(s) cannot be read. Fix them, or leave their questions out with "
        f"--set suite.skip_unreadable=true. {' '.join(shown)}"
    )
