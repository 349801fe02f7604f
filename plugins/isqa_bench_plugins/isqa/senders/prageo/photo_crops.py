"""Crops of real photos, mixed into training so that a sender draws more than clip art."""

import hashlib
import random
from pathlib import Path

import torch
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import (
    TrainingData,
    content_digests,
    load_image,
    photo_files,
    photo_fingerprints,
    stack_images,
)
from isqa_bench_plugins.isqa.datasets.scenes.generator import Generator
from isqa_bench_plugins.isqa.datasets.scenes.world import SIZE

_PLAYED_SIZE = 224


class Photos:
    """The photos under `--data`, of which each batch gets `count`; none without `--data`."""

    def __init__(self, folder: str | None, count: int, generator: Generator) -> None:
        self.count = count if folder else 0
        self.files = photo_files(Path(folder)) if folder else []
        if folder and not self.files:
            raise InputError(f"{folder}: holds no photos.")
        contents = content_digests(self.files) if count else {}
        seen = (photo_fingerprints(content, file.name) for file, content in contents.items())
        digest = hashlib.sha256(b"".join(contents.values())).hexdigest()
        self.training_data = TrainingData(digest, set().union(*seen))
        self.trained_on = generator.trained_on
        if folder and count:
            name = "/".join(Path(folder).parts[-2:])
            self.trained_on += f", and {len(self.files):,} photos of {name}"

    def crops(self, rng: random.Random) -> Tensor:
        """Scene-sized crops, at the scale at which photos are played."""
        crops = []
        for file in rng.choices(self.files, k=self.count) if self.count else ():
            left, top = (rng.randint(0, _PLAYED_SIZE - SIZE) for _ in range(2))
            crops.append(load_image(file, _PLAYED_SIZE).crop((left, top, left + SIZE, top + SIZE)))
        return stack_images(crops) if crops else torch.empty(0, 3, SIZE, SIZE)
