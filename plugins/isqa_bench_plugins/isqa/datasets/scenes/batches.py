"""Scenes and sketches of them, for training."""

import random
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import torch
from mmengine import ConfigDict
from torch import Tensor
from torch.nn import functional

from isqa_bench import Request
from isqa_bench.kit import line_drawing, select_pixels, stack_images
from isqa_bench_plugins.common.tensors import log_uniform

from .generator import Generator
from .world import SIZE, Scene

_BOXES = 3


def pictures(generator: Generator, scenes: Sequence[Scene]) -> Tensor:
    return stack_images(map(generator.render, scenes))


def true_boxes(generator: Generator, scene: Scene) -> tuple[Tensor, Tensor]:
    """xyxy[N,4] and the index of each kind."""
    boxes = torch.tensor([thing.box for thing in scene.things], dtype=torch.float32)
    return boxes, torch.tensor([generator.kinds.index(thing.kind) for thing in scene.things])


class Pictured(Protocol):
    """A scene, or a photo: its things each have a `box`."""

    @property
    def id(self) -> str: ...

    @property
    def things(self) -> Sequence[Any]: ...


def stray_boxes(
    scenes: Sequence[Pictured], side: int, rng: random.Random, limit: Tensor | None = None
) -> Request:
    """Boxes that favour no question and no feedback method: about some objects, or anywhere."""

    def one(scene: Pictured) -> list[float]:
        if rng.random() < 0.75 and scene.things:
            return [corner + rng.uniform(-3, 3) for corner in rng.choice(scene.things).box]
        left, top = rng.uniform(0, SIZE - 24), rng.uniform(0, SIZE - 24)
        box = left, top, left + rng.uniform(16, 44), top + rng.uniform(16, 44)
        return [corner * side / SIZE for corner in box]

    xyxy = torch.tensor([[one(scene) for _ in range(_BOXES)] for scene in scenes])
    xyxy = xyxy.clamp(0, side).round()
    weight = torch.empty(len(scenes), _BOXES).uniform_(0.3, 1)
    weight *= (xyxy[..., 2:] > xyxy[..., :2]).all(-1)
    if limit is not None:
        weight *= torch.arange(_BOXES) < limit[:, None]
    return Request(xyxy=xyxy, weight=weight)


def plain_sketches(images: Tensor, budget: float) -> Tensor:
    """Canvases with the darkest pixels of the line drawing."""
    allowance = torch.full((len(images),), int(budget * images[0, 0].numel()))
    return 1 - select_pixels(line_drawing(images), allowance)


def dev_views(images: Tensor, rgb: bool) -> Iterator[tuple[str, Tensor]]:
    """What a model card's figures are measured on, by name."""
    if rgb:
        yield "RGB images", images
    for budget in () if rgb else (0.01, 0.03, 0.1, 1):
        yield f"`edges` at budget {budget}", plain_sketches(images, budget)


def training_views(
    generator: Generator, scenes: Sequence[Scene], rng: random.Random, config: ConfigDict, rgb: bool
) -> Tensor:
    """What a reader of these scenes learns from. `config` has `budgets` and `boxed`."""
    images = pictures(generator, scenes)
    return (
        images if rgb else thinned(line_drawing(images), scenes, rng, config.budgets, config.boxed)
    )


def thinned(
    lines: Tensor,
    scenes: Sequence[Pictured],
    rng: random.Random,
    budgets: tuple[float, float],
    boxed: float = 1 / 3,
) -> Tensor:
    """Canvases of mixed budgets and styles, so that a reader of them is at home with no one sender.

    Lines are thinned evenly or in dots or patches, are lighter or darker, and in the share `boxed`
    of the sketches half of the ink goes to stray boxes.
    """
    count, side = len(scenes), lines.shape[-1]

    def per_sketch(values: Tensor) -> Tensor:
        return values.view(count, 1, 1, 1)

    patches = functional.interpolate(torch.rand(count, 1, 6, 6), size=side, mode="bilinear")
    dotted = per_sketch(torch.rand(count) * (torch.rand(count) < 0.6))
    patchy = per_sketch(0.6 * torch.rand(count) * (torch.rand(count) < 0.4))
    order = lines * (1 - dotted * torch.rand_like(lines)) * (1 - patchy * patches)
    total = (log_uniform(count, *budgets) * side**2).long()
    later = total // 2 * (torch.rand(count) < boxed)
    first = select_pixels(order, total - later)
    chosen = first + select_pixels(order, later, first, stray_boxes(scenes, side, rng)) > 0
    return 1 - lines ** per_sketch(log_uniform(count, 0.4, 1.4)) * chosen
