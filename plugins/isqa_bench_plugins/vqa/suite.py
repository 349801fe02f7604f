"""The `vqa-v2` suite."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from PIL.Image import Image

from isqa_bench import InputError, Sample, Source
from isqa_bench.kit import load_image

from .colours import mentions_colour
from .files import choose_split, image_file, read_samples

SIZE = 224


class VqaV2:
    def __init__(self, source: Source, skip_unreadable: bool) -> None:
        if source.data is None or not source.data.is_dir():
            raise InputError("vqa-v2 needs --data FOLDER, a folder in the official VQA v2 layout.")
        self._folder, self._seed, self._skip = source.data, source.seed, skip_unreadable
        self.split = choose_split(source.data, source.split)
        if not (source.data / self.split).is_dir():
            raise InputError(f"{source.data / self.split}: the folder of photos is missing.")
        everything = read_samples(source.data, self.split)
        self._samples = [sample for sample in everything if not mentions_colour(sample.question)]
        self.notes = [
            f"Dropped {len(everything) - len(self._samples):,} colour questions of "
            f"{len(everything):,}, leaving {len(self._samples):,}.",
            "Many can be guessed from the question alone: compare with the sender `blank`.",
        ]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(b"skipping" if self._skip else b"")
        for each in self._samples:
            fields = each.id, each.image_id, each.question, each.answers, each.answer_type
            digest.update(json.dumps(fields).encode())
        files = map(self._file, sorted({sample.image_id for sample in self._samples}))
        with ThreadPoolExecutor() as pool:
            digest.update(b"".join(pool.map(_content, files)))
        return digest.hexdigest()

    def samples(self, limit: int | None) -> list[Sample]:
        """A seeded shuffle, since the files may be sorted by kind of question."""
        shuffled = sorted(
            self._samples,
            key=lambda each: hashlib.sha256(f"{self._seed}/{each.id}".encode()).digest(),
        )
        faults: dict[str, str | None] = {}
        chosen: list[Sample] = []
        skipped = 0
        for sample in shuffled:
            if len(chosen) == limit:
                break
            if sample.image_id not in faults:
                faults[sample.image_id] = self._fault(sample.image_id)
            if self._skip and faults[sample.image_id]:
                skipped += 1
            else:
                chosen.append(sample)
        unreadable = sorted(filter(None, faults.values()))
        if unreadable and not self._skip:
            raise InputError(
                f"{len(unreadable)} photo(s) cannot be read. Mend them, or leave their questions "
                f"out with --set suite.skip_unreadable=true. {' '.join(unreadable)}"
            )
        if unreadable:
            self.notes.append(
                f"Skipped {skipped} question(s) on {len(unreadable)} unreadable photo(s)."
            )
        return chosen

    def image(self, image_id: str) -> Image:
        return load_image(self._file(image_id), SIZE)

    def _file(self, image_id: str) -> Path:
        return image_file(self._folder, self.split, image_id)

    def _fault(self, image_id: str) -> str | None:
        try:
            load_image(self._file(image_id))
        except InputError as error:
            return str(error)
        return None


def _content(file: Path) -> bytes:
    try:
        return hashlib.sha256(file.read_bytes()).digest()
    except OSError:  # named by `samples` if it is to be played
        return b"unreadable"
