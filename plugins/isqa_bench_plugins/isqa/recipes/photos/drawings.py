"""Photos as line drawings, made once and kept as PNG files."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from PIL import Image
from torch import Tensor

from isqa_bench.kit import Recipe, load_image, stack_images
from isqa_bench_plugins.common.tensors import fingerprint
from isqa_bench_plugins.isqa.datasets.reference import Reference

from .album import Album, Photo


class Drawings:
    """What a recipe's model sees of each photo: the `reference` sender's drawing, or the photo."""

    def __init__(self, recipe: Recipe, album: Album, rgb: bool) -> None:
        config, photos = recipe.config, [*album.dev, *album.train]
        self.rgb, self._album = rgb, album
        self.identity: list[object] = [album.size]
        if self.rgb:
            return
        draw = Reference(config.reference, config.reference_params.to_dict())
        self.identity += [config.reference, fingerprint(draw.sender)]

        def make(rows: list[int]) -> list[bytes]:
            with ThreadPoolExecutor() as threads:
                images = threads.map(lambda row: load_image(photos[row].file, album.size), rows)
                ink = draw(stack_images(images).to(recipe.device))
                return list(threads.map(_png, (255 * (1 - ink[:, 0])).round().byte().cpu()))

        names = [f"{photo.id}.png" for photo in photos]
        files = recipe.cached("sketches", self.identity, names, make, uses=["reference"])
        self._files = dict(zip(photos, files, strict=True))

    def of(self, photos: Sequence[Photo]) -> Tensor:
        """Canvases [B,1,H,W], or images [B,3,H,W]."""
        if self.rgb:
            return self._album.pictures(photos)
        return stack_images(load_image(self._files[each]) for each in photos)[:, :1]


def _png(grey: torch.Tensor) -> bytes:
    content = io.BytesIO()
    Image.fromarray(grey.numpy()).save(content, "PNG")
    return content.getvalue()
