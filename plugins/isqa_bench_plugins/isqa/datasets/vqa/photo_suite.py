"""What the suites of photo files share: their order, their digest, and unreadable photos."""

import hashlib
import json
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
    from .embedded import Embedded

SIZE = 224
_NAMED = 50


class PhotoSuite(ABC):
    """`samples` come in an order that does not depend on their files' own.

    Each photo is a `_file`, unless a subclass has them all `_embedded` in its table.
    """

    _embedded: "Embedded | None" = None

    def __init__(self, samples: list[Sample], seed: int, skip_unreadable: bool) -> None:
        self._samples, self._seed, self._skip = samples, seed, skip_unreadable
        self.notes: list[str] = []

    @abstractmethod
    def _file(self, image_id: str) -> Path: ...

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(b"skipping" if self._skip else b"")
        for each in self._samples:
            fields = each.id, each.image_id, each.question, each.answers, each.answer_type
            digest.update(json.dumps(fields).encode())
        ids = sorted({sample.image_id for sample in self._samples})
        digest.update(b"".join(map(self._contents.__getitem__, ids)))
        return digest.hexdigest()

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        """The SHA-256 of each photo. One that cannot be read is named if it is to be played."""
        ids = {sample.image_id for sample in self._samples}
        if self._embedded:
            return {id: self._embedded.digest(id) for id in ids}
        found = content_digests(map(self._file, ids))
        return {id: found.get(self._file(id), b"unreadable") for id in ids}

    def fingerprints(self, sample: Sample) -> set[bytes]:
        name = "" if self._embedded else self._file(sample.image_id).name
        return photo_fingerprints(self._contents[sample.image_id], name)

    def _leave_out_seen(self, preset: str | None) -> None:
        if seen := photos_seen_by(preset):
            self._samples = [e for e in self._samples if seen.isdisjoint(self.fingerprints(e))]

    def samples(self, limit: int | None) -> list[Sample]:
        shuffled = self._ordered()
        faults: dict[str, str | None] = {}
        chosen: list[Sample] = []
        skipped = 0
        first = list(dict.fromkeys(sample.image_id for sample in shuffled[:limit]))
        if self._embedded:
            self._embedded.unpack(first)
        with ThreadPoolExecutor() as pool:
            faults.update(zip(first, pool.map(self._fault, first), strict=True))
        for sample in shuffled:
            if len(chosen) == limit:
                break
            if sample.image_id not in faults:
                faults[sample.image_id] = self._fault(sample.image_id)
            if self._skip and faults[sample.image_id]:
                skipped += 1
            else:
                chosen.append(sample)
        if found := sorted(filter(None, faults.values())):
            if not self._skip:
                raise unreadable(found)
            self.notes.append(f"Skipped {skipped} question(s) on {len(found)} unreadable photo(s).")
        return chosen

    def image(self, image_id: str) -> Image:
        if self._embedded:
            return self._embedded.image(image_id, SIZE)
        return load_image(self._file(image_id), SIZE)

    def _ordered(self) -> list[Sample]:
        """A seeded shuffle, since the files may be sorted by kind of question."""
        return sorted(self._samples, key=self._lot)

    def _lot(self, sample: Sample) -> bytes:
        return hashlib.sha256(f"{self._seed}/{sample.id}".encode()).digest()

    def _fault(self, image_id: str) -> str | None:
        try:
            self.image(image_id)
        except InputError as error:
            return str(error)
        return None


def unreadable(faults: Sequence[str]) -> InputError:
    named = [*faults[:_NAMED], *["And more."] * (len(faults) > _NAMED)]
    return InputError(
        f"{len(faults)} photo(s) cannot be read. Mend them, or leave their questions out with "
        f"--set suite.skip_unreadable=true. {' '.join(named)}"
    )
