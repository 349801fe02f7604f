"""The readable drawing of each class, as points of which every prefix is spread evenly."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import torch
from PIL import Image, ImageDraw
from torch import Tensor

from isqa_bench import InputError
from isqa_bench.kit import line_drawing, load_image, stack_images
from isqa_bench_plugins.common.tensors import padded
from isqa_bench_plugins.isqa.datasets.scenes.clip_art import KINDS, picture

COCO_ICONS = Path(__file__).with_name("coco_icons.json")  # polylines, mostly from OpenMoji

_SCENE_SIDE, _MARGIN = 34, 4  # the typical size of an object in `scenes`, and the paper around it
_ICON_SIDE = 128  # the longer side at which an icon's pixels are sampled
_VISIBLE = 0.15


def outline_points(source: str, classes: Sequence[str], count: int) -> tuple[Tensor, Tensor]:
    """Return `count` points [C,count,2] in the unit box for each class, and which [C] have any.

    The `source` is "scenes", "coco", or a folder with a line drawing CLASS.png for each class.
    """
    tracers = {"scenes": _clip_art, "coco": _coco_icon}
    folder = Path(source).expanduser()
    if source not in tracers and not folder.is_dir():
        raise InputError(f"sender.outlines={source}: give scenes, coco or a folder of drawings.")
    inks = list(map(tracers.get(source, partial(_drawing_in, folder)), classes))
    has_outline = torch.tensor([ink is not None for ink in inks])
    if not has_outline.any():
        raise InputError(
            f"sender.outlines={source} has a drawing of none of the detector's classes, such as "
            f"{classes[0]}."
        )
    marks = [_inked_pixels(torch.ones(1, 1) if ink is None else ink) for ink in inks]
    return _spread(padded(marks, max(map(len, marks))), count), has_outline


@cache
def _coco_icons() -> Mapping[str, list[list[int]]]:
    icons: dict[str, list[list[int]]] = json.loads(COCO_ICONS.read_bytes())
    return icons


def _coco_icon(name: str) -> Tensor | None:
    """Return the ink [H,W] of one of COCO's classes."""
    if name not in _coco_icons():
        return None
    paper = Image.new("RGB", (_ICON_SIDE, _ICON_SIDE), "white")
    for line in _coco_icons()[name]:
        ImageDraw.Draw(paper).line([value * _ICON_SIDE // 256 for value in line], "black")
    return _cropped_ink(paper)


def _drawing_in(folder: Path, name: str) -> Tensor | None:
    """Return the ink [H,W] of a user's drawing of a class, which is dark on light."""
    if not (file := folder / f"{name}.png").is_file():
        return None
    if (ink := _cropped_ink(load_image(file, _ICON_SIDE))) is None:
        raise InputError(f"{file}: the drawing is blank.")
    return ink


def _cropped_ink(paper: Image.Image) -> Tensor | None:
    ink = 1 - stack_images([paper])[0].mean(0)
    y, x = (ink > _VISIBLE).nonzero().unbind(1)
    return ink[y.min() : y.max() + 1, x.min() : x.max() + 1] if len(x) else None


def _clip_art(name: str) -> Tensor | None:
    """Return the line drawing of a class of `scenes`."""
    if name not in KINDS:
        return None
    art = picture(name, 0).copy()
    art.thumbnail((_SCENE_SIDE, _SCENE_SIDE), Image.Resampling.HAMMING)
    paper = Image.new("RGB", (art.width + 2 * _MARGIN, art.height + 2 * _MARGIN), "white")
    paper.paste(art, (_MARGIN, _MARGIN), art)
    return line_drawing(stack_images([paper]))[0, 0, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def _inked_pixels(ink: Tensor) -> Tensor:
    """Return rows [N,3] of x and y in the unit box, and ink, for the visible pixels of ink[H,W]."""
    y, x = (ink > _VISIBLE).nonzero().unbind(1)
    return torch.stack([(x + 0.5) / ink.shape[1], (y + 0.5) / ink.shape[0], ink[y, x]], 1)


def _spread(marks: Tensor, count: int) -> Tensor:
    """Order marks[C,N,3] by farthest-point sampling that prefers dark ink, and keep `count`."""
    xy, ink = marks[..., :2], marks[..., 2]
    gap = (xy - 0.5).square().sum(2) + 1  # the first point is a dark one far from the centre
    points = []
    for _ in range(count):
        best = (gap * ink**3).argmax(1)
        points.append(xy.take_along_dim(best[:, None, None], 1))
        gap = gap.minimum((xy - points[-1]).square().sum(2))
    return torch.cat(points, 1)
