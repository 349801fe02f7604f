"""A folder from `isqa-bench export`, with the sketches that came back."""

import hashlib
import re
import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from PIL.Image import Image
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import load_image, rasterize

_BUDGET = re.compile(r"\d*\.?\d+(e-\d+)?")
_ROUNDING = 1e-6  # levels come in float32
_FAINT = 0.125  # ink that cannot be told from the paper

Paper = Literal["white", "black"]


class SketchFolder:
    """With no `paper`, it is white, and a sketch whose paper looks otherwise is refused."""

    def __init__(self, path: Path, paper: Paper | None) -> None:
        self._paper = paper
        self._levels = cache(self._compressed)  # an SVG takes a tenth of a second to draw
        self.path, self._general = path, path / "sketches"
        images = sorted(path.glob("images/[!.]*.png"), reverse=True)
        if not images or not self._general.is_dir():
            raise InputError(
                f"{path} is not from `isqa-bench export`: it lacks images or sketches."
            )
        # A sender is told no ids, so it knows an image by its pixels.
        self._names = {_digest(load_image(file)): file.stem for file in images}
        inside = (each for each in self._general.iterdir() if _BUDGET.fullmatch(each.name))
        self._sketches = {each: _sketches_in(each) for each in (self._general, *inside)}
        self._budgets = sorted(
            (float(each.name), each)
            for each, found in self._sketches.items()
            if found and each != self._general
        )

    def name(self, pixels: ArrayLike | Image) -> str | None:
        """Of the exported image with these 8-bit pixels [H,W,3]."""
        return self._names.get(_digest(pixels))

    def serving(self, level: float) -> Path:
        """The folder of the smallest budget from this level up that has sketches, if one has."""
        fitting = (folder for budget, folder in self._budgets if budget >= level * (1 - _ROUNDING))
        return next(fitting, self._general)

    def ink(self, folder: Path, name: str, size: tuple[int, int]) -> Tensor:
        files = self._sketches[folder].get(name)
        if not files:
            raise InputError(f"{folder / name}.png (or .svg) is missing.")
        file, *others = files
        if others:
            raise InputError(f"{file} and {others[0].name} are sketches of one image: keep one.")
        levels = np.frombuffer(zlib.decompress(self._levels(file, size)), np.uint8)
        return 1 - torch.tensor(levels).view(1, *size) / 255

    def _compressed(self, file: Path, size: tuple[int, int]) -> bytes:
        ink = _ink(file, size, self._paper or "white")
        if not self._paper:
            ink = _without_paper(file, ink)
        return zlib.compress((255 * (1 - ink)).round().byte().numpy().tobytes())


def _ink(file: Path, size: tuple[int, int], paper: Paper) -> Tensor:
    if file.suffix.lower() == ".svg":
        try:
            return rasterize(file.read_bytes(), size, version=2, paper=paper)
        except (InputError, OSError) as error:
            raise InputError(f"{file}: {error}") from error
    grey = load_image(file, paper=paper).convert("L")
    if (grey.height, grey.width) != size:  # resizing would multiply the pixels charged
        raise InputError(
            f"{file} is {grey.width} x {grey.height} pixels, not {size[1]} x {size[0]}."
        )
    light = torch.tensor(np.asarray(grey))[None] / 255
    return 1 - light if paper == "white" else light


def _without_paper(file: Path, ink: Tensor) -> Tensor:
    """Tinted paper is taken as white, or it would be charged as ink."""
    if _is_light_on_dark(file, ink):
        raise InputError(
            f"{file} seems to be light lines on black or on transparency: say which paper the "
            "sketches have, with --set files.paper=black or white."
        )
    tint = ink.median()
    if 0 < tint < ink.max() - _FAINT and (ink == tint).float().mean() > 0.5:
        return ((ink - tint) / (1 - tint)).clamp_min(0)
    return ink


def _is_light_on_dark(file: Path, ink: Tensor) -> bool:
    """`ink` is what it gives on white: then mostly dark, or blank though black shows lines."""
    if ink.max() > _FAINT and ink.median() <= 0.5:
        return False
    light = _ink(file, (ink.shape[1], ink.shape[2]), "black")
    return bool(light.median() < 0.5 and light.max() > light.median() + _FAINT)


def _sketches_in(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for file in sorted(folder.glob("[!.]*")):
        if file.suffix.lower() in (".png", ".svg"):
            found[file.stem].append(file)
    return found


def _digest(pixels: ArrayLike | Image) -> bytes:
    return hashlib.sha256(np.asarray(pixels).tobytes()).digest()
