"""A suite, opened for one command."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.reads import unwatched
from isqa_bench_registry.registries import DATASETS

from .. import kit
from ..games import other_game
from ..games.isqa.episode import Episode
from ..games.isqa.records import from_record
from ..games.isqa.samples import Sample, Source, Suite
from ..store.chunks import Record
from ..store.finished import FinishedRun
from .choices import Choice

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor


Loaded = tuple[list[Sample], list[str], NDArray[np.uint8]]


class Data:
    def __init__(self, suite: Suite, limit: int | None, name: str) -> None:
        if not hasattr(suite, "image"):
            raise InputError(f"{name}: this is for ISQA, and the suite has no images.")
        self.suite = suite
        self.samples = list(suite.samples(limit))
        if not self.samples:
            raise InputError(f"{name}: there is no question to play.")
        if len({sample.id for sample in self.samples}) < len(self.samples):
            raise InputError(f"{name}: the suite gives two questions the same id.")
        self.notes = list(getattr(suite, "notes", ()))
        size = suite.image(self.samples[0].image_id).size
        self.pixels = math.prod(size)
        self.reference = lru_cache(maxsize=256)(self._reference_canvas)
        self._mend_boxes(size)

    def _mend_boxes(self, size: tuple[int, int]) -> None:
        """Annotations stray off their images. Left so, they would be the oracle's fouls."""
        clipped = dropped = 0
        for place, sample in enumerate(self.samples):
            kept = []
            for box in sample.relevant:
                left, top, right, bottom = (min(max(box[n], 0), size[n % 2]) for n in range(4))
                if left < right and top < bottom:
                    kept.append((left, top, right, bottom))
                    clipped += kept[-1] != tuple(box)
            dropped += len(sample.relevant) - len(kept)
            if tuple(kept) != sample.relevant:
                self.samples[place] = replace(sample, relevant=tuple(kept))
        if clipped or dropped:
            self.notes.append(
                f"Of the true boxes, {clipped:,} are clipped to their image, and {dropped:,} are "
                "dropped as empty or off it."
            )

    def _image(self, image_id: str) -> "Image":
        with unwatched():  # the suite's digest covers its files
            return self.suite.image(image_id)

    def images(self, image_ids: Sequence[str]) -> "Tensor":
        return as_images(self._pixels(image_ids), "cpu")

    def preview(self, image_ids: Iterable[str], combinations: Sequence[Any]) -> tuple[Any, ...]:
        """The arguments of a sender's `preflight`."""
        levels = {level for each in combinations for level in each.rules.levels()}
        return map(self._image, image_ids), sorted(levels)

    def loading(self, batches: Iterable[list[Sample]]) -> Iterator[Loaded]:
        """Each batch with its images. One thread loads the next while the caller plays this one."""

        def load(samples: list[Sample]) -> Loaded:
            image_ids = list(dict.fromkeys(sample.image_id for sample in samples))
            return samples, image_ids, self._pixels(image_ids)

        with ThreadPoolExecutor(1) as thread:
            coming = chain((thread.submit(load, each) for each in batches), [None])
            yield from (now.result() for now, _ in pairwise(coming) if now)

    def _pixels(self, image_ids: Sequence[str]) -> NDArray[np.uint8]:
        return np.stack([np.asarray(self._image(each)) for each in image_ids])

    def episode(self, record: Record) -> Episode:
        return self.complete(from_record(record))

    def complete(self, episode: Episode) -> Episode:
        """The episode, able to load its image and its reference drawing."""
        return replace(episode, _image=self._image, _reference=self.reference)

    def draw_reference(self, images: "Tensor") -> "Tensor":
        ink: Tensor = getattr(self.suite, "reference", kit.line_drawing)(images)
        return ink

    def _reference_canvas(self, image_id: str) -> NDArray[np.float32]:
        return (1 - self.draw_reference(self.images([image_id])))[0, 0].numpy()


def open_data(game: str, suite: Suite, limit: int | None, name: str) -> Data:
    """Another game's has the same `samples`, `notes`, `episode`, `preview` and `loading`."""
    other = other_game(game, "running")
    data: Data = (other.Data if other else Data)(suite, limit, name)
    return data


def as_images(pixels: NDArray[np.uint8], device: object) -> "Tensor":
    """From [N,H,W,3]. Bytes cross to the device, being a quarter of the size."""
    import torch

    return torch.from_numpy(pixels).to(str(device)).permute(0, 3, 1, 2).contiguous() / 255


def open_suite(choice: Choice, source: Source) -> Suite:
    if source.data is not None and not source.data.exists():
        raise InputError(f"{source.data}: no such file or folder.")
    suite: Suite = choice.build(source=source)
    return suite


def reopen_suite(
    recorded: Mapping[str, Any], params: Mapping[str, Any], path: Path | str | None
) -> Suite:
    """The suite that a run's or a board's `data` describes, unless its content has changed."""
    choice = Choice(DATASETS.component(recorded["suite"]), params, params)
    data = Path(path) if path else None
    suite = open_suite(choice, Source(data=data, split=recorded["split"], seed=recorded["seed"]))
    return _unchanged(suite, recorded, path or choice.name)


def suite_of(run: FinishedRun, data: Path | None = None, live: Suite | None = None) -> Suite:
    """The suite that a run played: from its files, which may have moved, or as a live object."""
    recorded = run.manifest["suite"]
    if live:
        return _unchanged(live, run.data, "the suite")
    params = {key: _as_given(value) for key, value in recorded["params"].items()}
    return reopen_suite(run.data, params, data or run.manifest["invocations"][-1].get("data"))


def _as_given(value: Any) -> Any:
    """Runs record a path together with the digest of what is there."""
    is_path = isinstance(value, dict) and "sha256" in value
    return value.get("file", value.get("folder")) if is_path else value


def _unchanged(suite: Suite, recorded: Mapping[str, Any], name: object) -> Suite:
    if suite.digest != recorded["digest"]:
        raise InputError(
            f"{name} is not the data that was played: its digest is {suite.digest[:12]}, not "
            f"{recorded['digest'][:12]}."
        )
    return suite


def batches(samples: Sequence[Sample], size: int) -> Iterator[list[Sample]]:
    """Batches in which the questions about one image stand together."""
    by_image: dict[str, list[Sample]] = {}
    for sample in samples:
        by_image.setdefault(sample.image_id, []).append(sample)
    ordered = [sample for group in by_image.values() for sample in group]
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
