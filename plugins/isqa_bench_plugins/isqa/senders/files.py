"""`files`: a sender that plays sketches made elsewhere, from a folder of `isqa-bench export`."""

import hashlib
import logging
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from PIL.Image import Image
from torch import Tensor

from isqa_bench import Drawing, InputError, SenderView, Strokes
from isqa_bench.kit import (
    Foul,
    load_image,
    rasterize,
    select_pixels,
    select_strokes,
    svg_strokes,
    with_points,
)
from isqa_bench_plugins.common.tensors import padded, seeded_uniform

log = logging.getLogger(__name__)

Paper = Literal["white", "black"]

_BUDGET_NAME = re.compile(r"\d*\.?\d+(e-\d+)?")
_BUDGET_TOLERANCE = 1e-6  # levels come in float32
_FAINT = 0.125  # ink that cannot be told from the paper
_TIE_BREAK = 1e-3  # less than one of ink's 255 levels
_MAX_ERRORS_SHOWN = 10


class FileSender:
    """Sends each image's sketch file, thinned by pixel selection if it is over the budget.

    Under a budget in bits, SVG files are sent as strokes, of which the first that fit are kept.
    """

    def __init__(self, folder: str, paper: Paper | None = None) -> None:
        self.export = SketchFolder(Path(str(folder)).expanduser(), paper)

    def preflight(self, images: Iterable[Image], levels: Sequence[float]) -> None:
        """Refuse the run if a sketch is missing or bad, and log those blank or over budget."""
        folders = {level: self.export.folder_for(level) for level in levels}
        errors: list[str] = []
        over_budget: Counter[float] = Counter()
        blank: list[Path] = []
        for image in images:
            name, size = self.export.image_name(image), (image.height, image.width)
            inked = {}
            for folder in dict.fromkeys(folders.values()):
                try:
                    inked[folder] = int(self.export.ink(folder, name, size).count_nonzero())
                except InputError as error:
                    errors.append(str(error))
            blank += [folder / name for folder, count in inked.items() if not count]
            for level in levels:
                if inked.get(folders[level], 0) > level * image.height * image.width:
                    over_budget[level] += 1
        if errors:
            raise _unplayable([*dict.fromkeys(errors)])
        if blank:
            log.warning("%d sketch(es) have no ink, such as %s.", len(blank), blank[0])
        for level, count in sorted(over_budget.items()):
            log.info("%d sketch(es) have more ink than %g allows, and are thinned.", count, level)

    def prepare(self, image: Tensor, level: Tensor) -> Tensor:
        batch = (image * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        inks = []
        for pixels, budget in zip(batch, level.tolist(), strict=True):
            folder, name = self.export.folder_for(budget), self.export.image_name(pixels)
            inks.append(self.export.ink(folder, name, pixels.shape[:2]))
        return torch.stack(inks).to(image.device)

    def draw(self, view: SenderView) -> Drawing | Strokes:
        if view.bits is not None and self.export.holds_svg():
            return select_strokes(self._strokes(view), view)
        ink = self.prepare(view.image, view.level) if view.prepared is None else view.prepared
        # Black strokes all tie, so each episode's seed decides which of their pixels are sent.
        priority = ink * (1 - _TIE_BREAK * seeded_uniform(view.seed, ink.shape[1:]))
        chosen = select_pixels(priority, view.allowance, view.sent, view.requests) > 0
        return Drawing(ink=ink * chosen)

    def _strokes(self, view: SenderView) -> Strokes:
        batch = (view.image * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        sketches = []
        for pixels, level in zip(batch, view.level.tolist(), strict=True):
            folder, name = self.export.folder_for(level), self.export.image_name(pixels)
            sketches.append(self.export.strokes(folder, name, pixels.shape[:2]))
        used = padded([torch.ones(len(points)) for points in sketches], max(map(len, sketches)))
        return Strokes(points=padded(sketches, used.shape[1]), used=used > 0)


def _unplayable(errors: list[str]) -> InputError:
    shown, hidden = " ".join(errors[:_MAX_ERRORS_SHOWN]), len(errors) - _MAX_ERRORS_SHOWN
    more = f" And {hidden} more." if hidden > 0 else ""
    return InputError(f"{len(errors)} sketch file(s) cannot be played. {shown}{more}")


class SketchFolder:
    """An exported folder: `images/`, and their sketches in `sketches/` or `sketches/BUDGET/`.

    `paper` is the sketches' background. With None it is white, and one that looks dark is refused.
    """

    def __init__(self, path: Path, paper: Paper | None) -> None:
        self._path, self._any_budget, self._paper = path, path / "sketches", paper
        self._cached_grey = cache(self._compressed_grey)  # an SVG takes a tenth of a second to draw
        images = sorted(path.glob("images/[!.]*.png"), reverse=True)
        if not images or not self._any_budget.is_dir():
            raise InputError(
                f"{path} is not from `isqa-bench export`: it lacks images or sketches."
            )
        # A sender is told no ids, so it recognises an image by its pixels.
        self._names = {_digest(load_image(file)): file.stem for file in images}
        by_budget = [sub for sub in self._any_budget.iterdir() if _BUDGET_NAME.fullmatch(sub.name)]
        self._sketches = {folder: _sketches_in(folder) for folder in (self._any_budget, *by_budget)}
        self._cached_points, self._points_per_stroke = cache(_read_points), cache(self._most_points)
        self._all_files = [
            file
            for by_name in self._sketches.values()
            for files in by_name.values()
            for file in files
        ]
        self._budgets = sorted(
            (float(folder.name), folder) for folder in by_budget if self._sketches[folder]
        )

    def image_name(self, pixels: ArrayLike | Image) -> str:
        """Return the name of the exported image that has these 8-bit pixels [H,W,3]."""
        if name := self._names.get(_digest(pixels)):
            return name
        raise InputError(
            f"{self._path / 'images'} lacks an image of this run. Export with the run's own "
            "--suite, --data, --split, --seed and --limit, and leave the images as they are."
        )

    def folder_for(self, level: float) -> Path:
        """Return the non-empty folder of the least budget from `level` up, or else `sketches/`."""
        least = level * (1 - _BUDGET_TOLERANCE)
        return next(
            (folder for budget, folder in self._budgets if budget >= least), self._any_budget
        )

    def ink(self, folder: Path, name: str, size: tuple[int, int]) -> Tensor:
        """Return the ink [1,H,W] of an image's sketch in a folder."""
        file = self._file(folder, name)
        grey = np.frombuffer(zlib.decompress(self._cached_grey(file, size)), np.uint8)
        return 1 - torch.tensor(grey).view(1, *size) / 255

    def holds_svg(self) -> bool:
        """Return whether its sketches are SVG files. They and PNG files cost bits differently."""
        suffixes = {file.suffix.lower() for file in self._all_files}
        if len(suffixes) > 1:
            raise InputError(
                f"{self._any_budget} has both PNG and SVG sketches. Under --max-bits the first are "
                "sent as pixels and the second as strokes, so keep one kind in each export."
            )
        return suffixes == {".svg"}

    def strokes(self, folder: Path, name: str, size: tuple[int, int]) -> Tensor:
        """Return the points [S,P,2] of an image's SVG sketch. All sketches have the same P."""
        points = self._cached_points(self._file(folder, name), size)
        return torch.from_numpy(with_points(points, self._points_per_stroke(size))).float()

    def _most_points(self, size: tuple[int, int]) -> int:
        most = 2
        for file in self._all_files:
            if (most := max(most, self._cached_points(file, size).shape[1])) == 4:
                break
        return most

    def _file(self, folder: Path, name: str) -> Path:
        files = self._sketches[folder].get(name)
        if not files:
            raise InputError(f"{folder / name}.png (or .svg) is missing.")
        file, *others = files
        if others:
            raise InputError(f"{file} and {others[0].name} are sketches of one image: keep one.")
        return file

    def _compressed_grey(self, file: Path, size: tuple[int, int]) -> bytes:
        ink = _read_ink(file, size, self._paper or "white")
        if not self._paper:
            ink = _remove_background(file, ink)
        return zlib.compress((255 * (1 - ink)).round().byte().numpy().tobytes())


def _read_points(file: Path, size: tuple[int, int]) -> NDArray[np.float32]:
    try:
        return svg_strokes(file.read_bytes(), size)
    except Foul as foul:
        raise InputError(f"{file}: it is {str(foul).removeprefix('sent ')}.") from foul


def _read_ink(file: Path, size: tuple[int, int], paper: Paper) -> Tensor:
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


def _remove_background(file: Path, ink: Tensor) -> Tensor:
    """Make a tinted background white, or it would be charged as ink. Refuse a dark one."""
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
    """Return whether a sketch is dark or blank as `ink` on white, but shows lines on black."""
    if ink.max() > _FAINT and ink.median() <= 0.5:
        return False
    light = _read_ink(file, (ink.shape[1], ink.shape[2]), "black")
    return bool(light.median() < 0.5 and light.max() > light.median() + _FAINT)


def _sketches_in(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for file in sorted(folder.glob("[!.]*")):
        if file.suffix.lower() in (".png", ".svg"):
            files[file.stem].append(file)
    return files


def _digest(pixels: ArrayLike | Image) -> bytes:
    return hashlib.sha256(np.asarray(pixels).tobytes()).digest()
