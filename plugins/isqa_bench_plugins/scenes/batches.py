"""Scenes and sketches of them, for training."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench import Request
from isqa_bench.kit import line_drawing, select_pixels

from .._shared.tensors import log_uniform, stack_images
from .clip_art import KINDS
from .world import SIZE, Scene, lay_out, render, scene_id

_BOXES = 3


def train_scenes(rng: random.Random, count: int) -> list[Scene]:
    return [lay_out(scene_id("train", 0, rng.getrandbits(40))) for _ in range(count)]


def dev_scenes(count: int) -> list[Scene]:
    return [lay_out(scene_id("dev", 0, index)) for index in range(count)]


def pictures(scenes: Sequence[Scene]) -> Tensor:
    return stack_images(render(scene) for scene in scenes)


def true_boxes(scene: Scene) -> tuple[Tensor, Tensor]:
    """xyxy[N,4] and the index of each kind."""
    boxes = torch.tensor([thing.box for thing in scene.things], dtype=torch.float32)
    return boxes, torch.tensor([KINDS.index(thing.kind) for thing in scene.things])


def stray_boxes(
    scenes: Sequence[Scene], rng: random.Random, limit: Tensor | None = None
) -> Request:
    """Boxes that favour no question and no feedback method: about some objects, or anywhere."""

    def one(scene: Scene) -> list[float]:
        if rng.random() < 0.75:
            return [corner + rng.uniform(-3, 3) for corner in rng.choice(scene.things).box]
        left, top = rng.uniform(0, SIZE - 24), rng.uniform(0, SIZE - 24)
        return [left, top, left + rng.uniform(16, 44), top + rng.uniform(16, 44)]

    xyxy = torch.tensor([[one(scene) for _ in range(_BOXES)] for scene in scenes])
    weight = torch.empty(len(scenes), _BOXES).uniform_(0.3, 1)
    if limit is not None:
        weight *= torch.arange(_BOXES) < limit[:, None]
    return Request(xyxy=xyxy.clamp(0, SIZE).round(), weight=weight)


def plain_sketches(images: Tensor, budget: float) -> Tensor:
    """Canvases with the darkest pixels of the line drawing."""
    allowance = torch.full((len(images),), int(budget * SIZE**2))
    return 1 - select_pixels(line_drawing(images), allowance)


def varied_sketches(
    scenes: Sequence[Scene], rng: random.Random, budgets: tuple[float, float]
) -> Tensor:
    """Canvases of mixed budgets and styles, so that a reader of them is at home with no one sender.

    Lines are thinned evenly or in dots or patches, are lighter or darker, and in a third of the
    sketches half of the ink goes to stray boxes.
    """
    count = len(scenes)

    def per_sketch(values: Tensor) -> Tensor:
        return values.view(count, 1, 1, 1)

    lines = line_drawing(pictures(scenes))
    patches = functional.interpolate(torch.rand(count, 1, 6, 6), size=SIZE, mode="bilinear")
    dotted = per_sketch(torch.rand(count) * (torch.rand(count) < 0.6))
    patchy = per_sketch(0.6 * torch.rand(count) * (torch.rand(count) < 0.4))
    order = lines * (1 - dotted * torch.rand_like(lines)) * (1 - patchy * patches)
    total = (log_uniform(count, *budgets) * SIZE**2).long()
    later = total // 2 * (torch.rand(count) < 1 / 3)
    first = select_pixels(order, total - later)
    chosen = first + select_pixels(order, later, first, stray_boxes(scenes, rng)) > 0
    return 1 - lines ** per_sketch(log_uniform(count, 0.4, 1.4)) * chosen
