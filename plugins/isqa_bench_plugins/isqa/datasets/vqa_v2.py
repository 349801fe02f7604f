"""The suite `vqa-v2`: the VQA v2 dataset, in its official layout or as Parquet."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench import InputError, Sample, Source
from isqa_bench.kit import photo_fingerprints

from .formats import require_download
from .formats.boxes import AnnotatedPhoto, Box
from .formats.coco import instances_file, read_coco
from .formats.genome import read_genome
from .formats.parquet import parquet_files
from .formats.vqa import choose_split, has_split, image_file, read_parquet_samples, read_samples
from .photo_base import SIZE, PhotoSuite

if TYPE_CHECKING:
    from torch import Tensor

    from .reference import Reference

_EXAMPLE_SHARD = "hf://datasets/lmms-lab-encoder/VQAv2/data/validation-00000-of-00068.parquet"


class VqaV2(PhotoSuite):
    """People's questions about COCO photos.

    `reference` names the sender whose unlimited drawings the judges compare sketches with.
    """

    def __init__(
        self,
        source: Source,
        skip_unreadable: bool,
        colour_questions: bool,
        reference: str,
        reference_params: Mapping[str, object],
        unseen_by: str | None,
    ) -> None:
        samples = self._read(source)
        super().__init__(samples, source.seed, skip_unreadable)
        if not colour_questions:
            self._drop_colour_questions()
        self._note_colour_questions_dropped(len(samples))
        self._drop_training_photos(unseen_by)
        self._reference_name, self._reference_params = reference, reference_params
        self.notes.append(
            "Many can be guessed from the question alone: compare with the sender `blank`."
        )

    def _read(self, source: Source) -> list[Sample]:
        """Choose the split, and return all its samples."""
        if (data := source.data) and not has_split(data, "*"):
            files, split = parquet_files(data, source.split, default_split="validation")
            if files:
                self._folder, self.split = data, split or ""
                samples, self._embedded = read_parquet_samples(files)
                return samples
        if data is None or not data.is_dir():
            raise InputError(
                "vqa-v2 needs --data: a folder in the official VQA v2 layout, or Parquet files "
                f"such as {_EXAMPLE_SHARD}. For a table of your own, give --suite custom."
            )
        self._folder, self.split = data, choose_split(data, source.split)
        require_download(data / self.split)
        return read_samples(data, self.split)

    @cached_property
    def digest(self) -> str:
        """A hash of the data and the reference, since distances from two references differ."""
        digest = super().digest
        if self._reference_name == "edges":
            return digest
        return hashlib.sha256(f"{digest}/{self._reference_name}".encode()).hexdigest()

    def fingerprints(self, sample: Sample) -> set[bytes]:
        return photo_fingerprints(self._photo_digests[sample.image_id], coco_id=sample.image_id)

    def reference(self, image: "Tensor") -> "Tensor":
        return self._reference(image)

    @cached_property
    def _reference(self) -> "Reference":
        from .reference import Reference

        setting = "\"suite.reference_params={'weights':'PATH'}\""
        return Reference(self._reference_name, self._reference_params, setting)

    def objects(
        self, image_ids: Sequence[str], path: Path | None
    ) -> dict[str, list[tuple[str, Box]]]:
        """Return the labelled boxes of those photos that have any.

        They are Visual Genome's if `path` names its folder, and otherwise COCO's if `--data` has
        them. Visual Genome shares only some of VQA's photos.
        """
        if self._embedded and path:
            raise InputError("--boxes needs VQA v2 in its official layout, not as Parquet.")
        photos: list[AnnotatedPhoto] = []
        if path:
            photos, _ = read_genome(path, attributes=False)
        elif instances_file(self._folder, self.split).is_file():
            photos, _ = read_coco(self._folder, self.split)
        by_id = {photo.coco_id: photo for photo in photos}
        return {
            id: replace(by_id[id], file=self._file(id)).labelled_boxes(SIZE)
            for id in image_ids
            if id in by_id
        }

    def _file(self, image_id: str) -> Path:
        return image_file(self._folder, self.split, image_id)
