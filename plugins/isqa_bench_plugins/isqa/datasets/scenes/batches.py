"""Batches of images, boxes and augmented sketches, for the recipes that train on scenes."""

import random
from collections.abc import Iterator, Sequence
from typing import Protocol

import torch
from mmengine import ConfigDict
from torch import Tensor
from torch.nn import functional

from isqa_bench import Request
from isqa_bench.kit import line_drawing, select_pixels, stack_images
from isqa_bench_plugins.common.tensors import log_uniform

from .generator import Generator
from .world import SIZE, Scene

_BOXES_PER_REQUEST = 3


class _HasBox(Protocol):
    @property
    def box(self) -> tuple[float, float, float, float]: ...


class Pictured(Protocol):
    """A generated scene or an annotated photo: an image whose objects have boxes."""

    @property
    def id(self) -> str: ...

    @property
    def things(self) -> Sequence[_HasBox]: ...


class Messages(Protocol):
    """A source of other senders' messages about images, as canvases."""

    def sample(self, images: Tensor, rng: random.Random) -> Tensor: ...

    def dev_views(self, images: Tensor) -> Iterator[tuple[str, Tensor]]: ...


def pictures(generator: Generator, scenes: Sequence[Scene]) -> Tensor:
    """Render scenes as a batch of images [B,3,H,W]."""
    return stack_images(map(generator.render, scenes))


def true_boxes(generator: Generator, scene: Scene) -> tuple[Tensor, Tensor]:
    """Return a scene's boxes as xyxy [N,4], and their class indices [N]."""
    boxes = torch.tensor([thing.box for thing in scene.things], dtype=torch.float32)
    return boxes, torch.tensor([generator.kinds.index(thing.kind) for thing in scene.things])


def stray_boxes(
    scenes: Sequence[Pictured], side: int, rng: random.Random, limit: Tensor | None = None
) -> Request:
    """Return a random request that favours no question and no feedback method.

    Most boxes lie around an object, and the rest anywhere. `limit` [B] caps each request's boxes.
    """

    def random_box(scene: Pictured) -> list[float]:
        if rng.random() < 0.75 and scene.things:
            return [edge + rng.uniform(-3, 3) for edge in rng.choice(scene.things).box]
        left, top = rng.uniform(0, SIZE - 24), rng.uniform(0, SIZE - 24)
        box = left, top, left + rng.uniform(16, 44), top + rng.uniform(16, 44)
        return [edge * side / SIZE for edge in box]

    xyxy = torch.tensor(
        [[random_box(scene) for _ in range(_BOXES_PER_REQUEST)] for scene in scenes]
    )
    xyxy = xyxy.clamp(0, side).round()
    weight = torch.empty(len(scenes), _BOXES_PER_REQUEST).uniform_(0.3, 1)
    weight *= (xyxy[..., 2:] > xyxy[..., :2]).all(-1)
    if limit is not None:
        weight *= torch.arange(_BOXES_PER_REQUEST) < limit[:, None]
    return Request(xyxy=xyxy, weight=weight)


def plain_sketches(images: Tensor, budget: float) -> Tensor:
    """Return canvases with as many of each line drawing's darkest pixels as the budget allows."""
    allowance = torch.full((len(images),), int(budget * images[0, 0].numel()))
    return 1 - select_pixels(line_drawing(images), allowance)


def dev_views(
    images: Tensor, rgb: bool, messages: Messages | None = None
) -> Iterator[tuple[str, Tensor]]:
    """Yield the named inputs on which the figures of a model card are measured."""
    if messages:
        yield from messages.dev_views(images)
        return
    if rgb:
        yield "RGB images", images
        return
    for budget in (0.01, 0.03, 0.1, 1):
        yield f"`edges` at budget {budget}", plain_sketches(images, budget)


def training_views(
    generator: Generator,
    scenes: Sequence[Scene],
    rng: random.Random,
    config: ConfigDict,
    rgb: bool,
    messages: Messages | None = None,
) -> Tensor:
    """Return a receiver's training inputs: messages, images, or sketches of `config.budgets`."""
    images = pictures(generator, scenes)
    if messages:
        return messages.sample(images, rng)
    if rgb:
        return images
    return thinned(line_drawing(images), scenes, rng, config.budgets, config.boxed)


def thinned(
    lines: Tensor,
    scenes: Sequence[Pictured],
    rng: random.Random,
    budgets: tuple[float, float],
    boxed: float = 1 / 3,
) -> Tensor:
    """Return canvases of random budgets and styles, so that a receiver overfits no one sender.

    The line drawings are thinned evenly, in dots or in patches, and made lighter or darker. In the
    share `boxed` of the sketches, half of the ink goes to random boxes, as if after feedback.
    """
    count, side = len(scenes), lines.shape[-1]

    def per_sketch(values: Tensor) -> Tensor:
        return values.view(count, 1, 1, 1)

    patches = functional.interpolate(torch.rand(count, 1, 6, 6), size=side, mode="bilinear")
    dotted = per_sketch(torch.rand(count) * (torch.rand(count) < 0.6))
    patchy = per_sketch(0.6 * torch.rand(count) * (torch.rand(count) < 0.4))
    priority = lines * (1 - dotted * torch.rand_like(lines)) * (1 - patchy * patches)
    pixels = (log_uniform(count, *budgets) * side**2).long()
    pixels_in_boxes = pixels // 2 * (torch.rand(count) < boxed)
    first = select_pixels(priority, pixels - pixels_in_boxes)
    second = select_pixels(priority, pixels_in_boxes, first, stray_boxes(scenes, side, rng))
    return 1 - lines ** per_sketch(log_uniform(count, 0.4, 1.4)) * (first + second > 0)
