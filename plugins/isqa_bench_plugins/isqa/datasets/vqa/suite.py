"""The `vqa-v2` suite."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench import InputError, Sample, Source
from isqa_bench.kit import photo_fingerprints

from .coco import instances_file, read_coco
from .colours import dropping_note, mentions_colour
from .files import choose_split, has_split, image_file, read_samples
from .genome import read_genome
from .objects import Annotated, Box
from .parquet import parquet_files
from .photo_suite import SIZE, PhotoSuite
from .shards import read_shards
from .sources import SHARD, present

if TYPE_CHECKING:
    from torch import Tensor

    from ..reference import Reference


class VqaV2(PhotoSuite):
    def __init__(
        self,
        source: Source,
        skip_unreadable: bool,
        colour_questions: bool,
        reference: str,
        reference_params: Mapping[str, Any],
        unseen_by: str | None,
    ) -> None:
        everything = self._read(source)
        kept = [
            sample
            for sample in everything
            if colour_questions or not mentions_colour(sample.question)
        ]
        super().__init__(kept, source.seed, skip_unreadable)
        self._leave_out_seen(unseen_by)
        self._reference = reference, reference_params
        self.notes += [
            dropping_note(len(everything), len(kept)),
            "Many can be guessed from the question alone: compare with the sender `blank`.",
        ]

    def _read(self, source: Source) -> list[Sample]:
        if (data := source.data) and not has_split(data, "*"):
            files, split = parquet_files(data, source.split, usual="validation")
            if files:
                self._folder, self.split = data, split or ""
                samples, self._embedded = read_shards(files)
                return samples
        if data is None or not data.is_dir():
            raise InputError(
                "vqa-v2 needs --data: a folder in the official VQA v2 layout, or Parquet files "
                f"such as {SHARD}. For a table of your own, give --suite custom."
            )
        self._folder, self.split = data, choose_split(data, source.split)
        present(data / self.split)
        return read_samples(data, self.split)

    @cached_property
    def digest(self) -> str:
        """Distances from another reference drawing belong on another board."""
        digest, name = super().digest, self._reference[0]
        return (
            digest if name == "edges" else hashlib.sha256(f"{digest}/{name}".encode()).hexdigest()
        )

    def fingerprints(self, sample: Sample) -> set[bytes]:
        return photo_fingerprints(self._contents[sample.image_id], coco_id=sample.image_id)

    def reference(self, image: "Tensor") -> "Tensor":
        return self._drawer(image)

    @cached_property
    def _drawer(self) -> "Reference":
        from ..reference import Reference

        return Reference(*self._reference, "\"suite.reference_params={'weights':'PATH'}\"")

    def objects(
        self, image_ids: Sequence[str], path: Path | None
    ) -> dict[str, list[tuple[str, Box]]]:
        """COCO's, if they are in the folder. Visual Genome at `path` shares some of the photos."""
        photos: list[Annotated] = []
        if self._embedded and path:
            raise InputError("--boxes needs VQA v2 in its official layout, not as Parquet.")
        if path:
            photos, _ = read_genome(path, attributes=False)
        elif instances_file(self._folder, self.split).is_file():
            photos, _ = read_coco(self._folder, self.split)
        by_id = {each.coco_id: each for each in photos}
        return {
            id: [(t.kind, t.box) for t in replace(by_id[id], file=self._file(id)).on_canvas(SIZE)]
            for id in image_ids
            if id in by_id
        }

    def _file(self, image_id: str) -> Path:
        return image_file(self._folder, self.split, image_id)
