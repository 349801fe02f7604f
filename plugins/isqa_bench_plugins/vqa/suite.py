"""The `vqa-v2` suite."""

from pathlib import Path

from isqa_bench import InputError, Source

from .colours import mentions_colour
from .files import choose_split, image_file, read_samples
from .photo_suite import PhotoSuite
from .sources import present


class VqaV2(PhotoSuite):
    def __init__(self, source: Source, skip_unreadable: bool) -> None:
        if source.data is None or not source.data.is_dir():
            raise InputError(
                "vqa-v2 needs --data FOLDER, a folder in the official VQA v2 layout. For a table "
                "of your own, give --suite custom."
            )
        self._folder, self.split = source.data, choose_split(source.data, source.split)
        present(source.data / self.split)
        everything = read_samples(source.data, self.split)
        kept = [sample for sample in everything if not mentions_colour(sample.question)]
        super().__init__(kept, source.seed, skip_unreadable)
        self.notes += [
            f"Dropped {len(everything) - len(kept):,} colour questions of {len(everything):,}, "
            f"leaving {len(kept):,}.",
            "Many can be guessed from the question alone: compare with the sender `blank`.",
        ]

    def _file(self, image_id: str) -> Path:
        return image_file(self._folder, self.split, image_id)
