"""What the photo recipes compute once and cache on disk: line drawings, and sketches' features."""

import io
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import Recipe, load_image, stack_images
from isqa_bench_plugins.common.tensors import fingerprint

from ..datasets.reference import Reference
from .photos import Photo, PhotoDataset


class DrawingCache:
    """A model's input for each photo: the `reference` sender's drawing, or with `rgb` the photo.

    `identity` holds what the inputs depend on, for the keys of caches that are derived from them.
    """

    def __init__(self, recipe: Recipe, dataset: PhotoDataset, rgb: bool) -> None:
        config, photos = recipe.config, [*dataset.dev, *dataset.train]
        self.rgb, self._dataset = rgb, dataset
        self.identity: list[object] = [dataset.size]
        if rgb:
            return
        draw = Reference(config.reference, config.reference_params.to_dict())
        self.identity += [config.reference, fingerprint(draw.sender)]

        def make(rows: list[int]) -> list[bytes]:
            with ThreadPoolExecutor() as threads:
                images = threads.map(lambda row: load_image(photos[row].file, dataset.size), rows)
                ink = draw(stack_images(images).to(recipe.device))
                return list(threads.map(_png, (255 * (1 - ink[:, 0])).round().byte().cpu()))

        names = [f"{photo.id}.png" for photo in photos]
        files = recipe.cached("sketches", self.identity, names, make, uses=["reference"])
        self._files = dict(zip(photos, files, strict=True))

    def load(self, photos: Sequence[Photo]) -> Tensor:
        """Return canvases [B,1,H,W], or with `rgb` images [B,3,H,W]."""
        if self.rgb:
            return self._dataset.images(photos)
        return stack_images(load_image(self._files[photo]) for photo in photos)[:, :1]


@contextmanager
def seeded_by(name: str) -> Iterator[random.Random]:
    """Seed torch and a new generator by a name, and restore torch's state afterwards.

    A cached sketch is then the same whichever others are made with it, so a cache resumes exactly.
    """
    rng = random.Random(name)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(rng.getrandbits(32))
        yield rng


def read_tensors(file: Path) -> dict[str, Tensor]:
    """Read a cached safetensors file."""
    try:
        return load(file.read_bytes())
    except (OSError, SafetensorError) as error:
        raise InputError(f"{file} is damaged ({error}). Delete it to have it rebuilt.") from error


def _png(grey: Tensor) -> bytes:
    content = io.BytesIO()
    Image.fromarray(grey.numpy()).save(content, "PNG")
    return content.getvalue()
