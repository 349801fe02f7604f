"""The sender that plays sketch files."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from PIL.Image import Image
from torch import Tensor

from isqa_bench import Drawing, InputError, SenderView
from isqa_bench.kit import select_pixels
from isqa_bench_plugins.common.tensors import seeded_uniform

from .folder import Paper, SketchFolder

log = logging.getLogger(__name__)

_NAMED = 10
_TIE_BREAK = 1e-3  # less than one of ink's 255 levels


class FileSender:
    """A sketch with more ink than is allowed goes through the paper's pixel selection."""

    def __init__(self, folder: str, paper: Paper | None = None) -> None:
        self.folder = SketchFolder(Path(str(folder)).expanduser(), paper)

    def preflight(self, images: Iterable[Image], levels: Sequence[float]) -> None:
        faults: dict[str, None] = {}
        thinned: Counter[float] = Counter()
        blank: list[Path] = []
        for image in images:
            name, size = self._name(image), (image.height, image.width)
            pixels = {}
            for folder in dict.fromkeys(map(self.folder.serving, levels)):
                try:
                    pixels[folder] = int(self.folder.ink(folder, name, size).count_nonzero())
                except InputError as error:
                    faults[str(error)] = None
            blank += [folder / name for folder, count in pixels.items() if not count]
            for level in levels:
                used = pixels.get(self.folder.serving(level), 0)
                thinned[level] += used > level * size[0] * size[1]
        if faults:
            more = f" And {len(faults) - _NAMED} more." * (len(faults) > _NAMED)
            named = " ".join([*faults][:_NAMED])
            raise InputError(f"{len(faults)} sketch file(s) cannot be played. {named}{more}")
        if blank:
            log.warning("%d sketch(es) have no ink, such as %s.", len(blank), blank[0])
        for level, count in (+thinned).items():
            log.info("%d sketch(es) have more ink than %g allows, and are thinned.", count, level)

    def prepare(self, image: Tensor, level: Tensor) -> Tensor:
        pixels = (image * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        inks = [
            self.folder.ink(self.folder.serving(own), self._name(each), each.shape[:2])
            for each, own in zip(pixels, level.tolist(), strict=True)
        ]
        return torch.stack(inks).to(image.device)

    def draw(self, view: SenderView) -> Drawing:
        ink = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        # Black strokes all tie. Each episode's seed decides which of their pixels are sent.
        order = ink * (1 - _TIE_BREAK * seeded_uniform(view.seed, ink.shape[1:]))
        chosen = select_pixels(order, view.allowance, view.sent, view.requests) > 0
        return Drawing(ink=ink * chosen)

    def _name(self, pixels: Image) -> str:
        if name := self.folder.name(pixels):
            return name
        raise InputError(
            f"{self.folder.path / 'images'} lacks an image of this run. Export with the run's own "
            "--suite, --data, --split, --seed and --limit, and leave the images as they are."
        )
