"""A suite, opened for one command."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from isqa_bench_registry.errors import InputError

from .. import kit
from ..games.isqa.episode import Episode
from ..games.isqa.records import from_record
from ..games.isqa.samples import Sample, Source, Suite
from ..store.chunks import Record
from .plan import Plan
from .spec import Spec

if TYPE_CHECKING:
    from torch import Tensor


class Data:
    def __init__(self, spec: Spec, plan: Plan) -> None:
        if spec.data is not None and not spec.data.exists():
            raise InputError(f"{spec.data}: no such file or folder.")
        source = Source(data=spec.data, split=spec.split, seed=spec.seed)
        self.choice = plan.suite
        self.suite: Suite = plan.suite.build(source=source)
        self.samples = list(self.suite.samples(plan.limit))
        if not self.samples:
            raise InputError(f"{spec.data or spec.suite}: there is no question to play.")
        if len({sample.id for sample in self.samples}) < len(self.samples):
            raise InputError(f"the suite {spec.suite} gives two questions the same id.")
        self.notes = list(getattr(self.suite, "notes", ()))
        self.description = {
            "digest": self.suite.digest,
            "split": getattr(self.suite, "split", spec.split),
            "seed": source.seed,
        }
        self.pixels = math.prod(self.suite.image(self.samples[0].image_id).size)
        self._reference = lru_cache(maxsize=256)(self._draw_reference)

    def images(self, image_ids: Sequence[str]) -> "Tensor":
        import torch

        pixels = np.stack([np.asarray(self.suite.image(each)) for each in image_ids])
        return torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous() / 255

    def episode(self, record: Record) -> Episode:
        return replace(from_record(record), _image=self.suite.image, _reference=self._reference)

    def _draw_reference(self, image_id: str) -> NDArray[np.float32]:
        draw = getattr(self.suite, "reference", kit.line_drawing)
        return (1 - draw(self.images([image_id])))[0, 0].numpy()


def batches(samples: Sequence[Sample], size: int) -> Iterator[list[Sample]]:
    """Batches in which the questions about one image stand together."""
    by_image: dict[str, list[Sample]] = {}
    for sample in samples:
        by_image.setdefault(sample.image_id, []).append(sample)
    ordered = [sample for group in by_image.values() for sample in group]
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
