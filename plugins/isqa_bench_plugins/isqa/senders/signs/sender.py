"""A sender that redraws: it detects objects, and stamps each one's sign into its box.

A sign is an ordered list of points in a unit box, of which every prefix is a usable drawing. The
objects take turns to add their next point until the budget is spent.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchvision.ops import box_area, box_iou

from isqa_bench import DETECTORS, Drawing, InputError, NamingDetector, Request, SenderView
from isqa_bench.kit import line_drawing, request_map, select_pixels
from isqa_bench_plugins.common.frozen import WithFrozenPart
from isqa_bench_plugins.common.tensors import padded

from .outlines import outline_points
from .stamping import pixel_indices, stamp

_MAX_OBJECTS = 12
# Two detections are taken for one object from this IoU or, if they are of one class, once this
# share of the smaller lies in the larger.
_SAME_BOX, _NESTED = 0.6, 0.55
_SMALL_OBJECT = 1 / 7  # as a share of the image's side. A sign up to this size is never shrunk.
_BALANCE = 10  # the ISQA paper's f_balance(a) = 10 a
_UNIT_DISTANCE = 0.1  # the share of a box's side that counts as a distance of 1 from the outline
# A step of the optimiser moves a sign this much further than it moves a network's weight, so that
# one learning rate suits both the sender and its receiver.
_POINT_GAIN, _INK_GAIN = 4, 20
# The mean and the standard deviation of an untrained code's points, and of the logits of their ink.
_CODE_POINTS, _CODE_INK = (0.5, 0.15), (1.0, 1.5)
_OUTLINE_INK, _LIGHTEST = 2.45, 0.1  # a logit, and the ink that the lowest logit gives
# Factors on a pixel's priority: contours go after all signs, and requested pixels before others.
_CONTOUR, _REQUESTED = 1e-5, 1e10


class Objects(NamedTuple):
    """The objects that were recognised: xyxy[B,R,4], label[B,R], and score[B,R], 0 for padding."""

    xyxy: Tensor
    label: Tensor
    score: Tensor


class SignSender(WithFrozenPart):
    """Draws a sign for each object that a frozen detector finds in the colour image.

    Args:
        detector: A detector that reads colour images and names its classes.
        outlines: The readable drawing of each class. See `outline_points`.
        a: From 0, where the signs start at random and are free to become a private code, to 1,
            where they start as the outlines and stay close. It is the outlines' share of the
            initial signs, and weights the penalty for leaving them.
        points: The most points in one sign.
        threshold: The lowest score of a detection that is drawn.
        by_size: An object's share of the ink grows with this power of its sign's side.
        shrink: At 0 a sign fills its object's box, and at 1 no sign is larger than a small object.
            Smaller signs overlap less, and their lines have fewer gaps.
    """

    base: NamingDetector
    outline: Tensor
    has_outline: Tensor
    settable = ("threshold", "by_size", "shrink")

    def __init__(
        self,
        detector: str,
        outlines: str,
        a: float,
        points: int,
        threshold: float,
        by_size: float,
        shrink: float,
    ) -> None:
        shares = {"a": a, "threshold": threshold, "by_size": by_size, "shrink": shrink}
        for name, value in shares.items():
            if not 0 <= value <= 1:
                raise InputError(f"sender.{name}={value} is outside [0, 1].")
        if type(points) is not int or points < 1:
            raise InputError(f"sender.points must be a whole number from 1, not {points}.")
        if "rgb" not in DETECTORS.component(detector).provides:
            raise InputError(f"sender.detector={detector}: give one that was trained on colour.")
        super().__init__(DETECTORS.build({"type": detector}))
        self.a, self.threshold, self.by_size, self.shrink = a, threshold, by_size, shrink
        outline, has_outline = outline_points(outlines, self.base.classes, points)
        self.register_buffer("outline", outline)
        self.register_buffer("has_outline", has_outline)
        start = torch.empty_like(outline).normal_(*_CODE_POINTS).lerp(outline, a)
        logits = (1 - a) * torch.empty(outline.shape[:2]).normal_(*_CODE_INK) + a * _OUTLINE_INK
        self.position = nn.Parameter(start / _POINT_GAIN)
        self.shade = nn.Parameter(logits / _INK_GAIN)

    def signs(self) -> tuple[Tensor, Tensor]:
        """Return each class's points [C,K,2] in the unit box, and their ink [C,K]."""
        darkness = (_INK_GAIN * self.shade).sigmoid()
        return _POINT_GAIN * self.position, _LIGHTEST + (1 - _LIGHTEST) * darkness

    @torch.no_grad()
    def encode_image(self, image: Tensor) -> Objects:
        rows = []
        for xyxy, label, score in self.base.detections(image):
            confident = (score >= self.threshold) & self.has_outline[label]
            xyxy, label, score = xyxy[confident], label[confident], score[confident]
            kept = _distinct_objects(xyxy, label, score)[:_MAX_OBJECTS]
            rows.append((xyxy[kept], label[kept], score[kept]))
        return Objects(*(padded(column, _MAX_OBJECTS) for column in zip(*rows, strict=True)))

    def prepare(self, image: Tensor, level: Tensor, objects: Objects | None = None) -> Objects:
        return self.encode_image(image) if objects is None else objects

    def draw(self, view: SenderView) -> Drawing:
        objects = self.encode_image(view.image) if view.prepared is None else view.prepared
        height, width = view.sent.shape[-2:]
        xy, ink, priority = self._place(objects, min(height, width))
        pixels = pixel_indices(xy, height, width)
        wanted = view.sent.new_zeros(len(xy), height * width)
        wanted.scatter_reduce_(1, pixels, priority, "amax")
        requested = request_map(view.requests, height, width)
        contours = _contours(view.image, objects, requested > 0) * (wanted.view_as(view.sent) == 0)
        chosen = _choose(wanted.view_as(view.sent) + _CONTOUR * contours, requested, view)
        # Of the points that share a pixel, the first in order is the one that is drawn.
        is_drawn = chosen.flatten(1).gather(1, pixels) & (priority > 0)
        is_drawn &= priority == wanted.gather(1, pixels)
        return Drawing(ink=stamp(xy, ink, is_drawn, height, width) + contours * chosen)

    def extra_losses(self, view: SenderView, drawing: Drawing) -> dict[str, Tensor]:
        """Return the penalty for leaving the outlines, in which a sign's first points count most.

        A point may slide along its outline for free.
        """
        if not self.a:
            return {}
        points, ink = self.signs()
        nearest = torch.cdist(points.detach(), self.outline).argmin(2, keepdim=True)
        distance = (points - self.outline.take_along_dim(nearest, 1)) / _UNIT_DISTANCE
        error = distance.square().sum(2) + (1 - ink).square()
        weight = _turn_order(error)
        return {"outline": _BALANCE * self.a * (error * weight).sum(1).mean() / weight.sum()}

    def _place(self, objects: Objects, image_side: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return every object's points [B,N,2] in pixels, with their ink and priority [B,N]."""
        points, ink = self.signs()
        low, high = objects.xyxy[..., :2], objects.xyxy[..., 2:]
        side = (high - low).mean(2).clamp_min(1)
        scale = (_SMALL_OBJECT * image_side / side).clamp_max(1) ** self.shrink
        centre, extent = (low + high) / 2, (high - low) * scale[..., None]
        xy = centre[:, :, None] + extent[:, :, None] * (points[objects.label] - 0.5)
        share = objects.score**2 * (side * scale) ** self.by_size
        priority = share[..., None] * _turn_order(ink)
        return xy.flatten(1, 2), ink[objects.label].flatten(1), priority.flatten(1)


def _distinct_objects(xyxy: Tensor, label: Tensor, score: Tensor) -> list[int]:
    """Return the rows of the detections that repeat no surer one, the surest first."""
    iou, area = box_iou(xyxy, xyxy), box_area(xyxy)
    shared = iou * (area + area[:, None]) / (1 + iou)
    is_nested = (shared > _NESTED * area.minimum(area[:, None])) & (label == label[:, None])
    repeats = (is_nested | (iou > _SAME_BOX)).tolist()
    kept: list[int] = []
    for row in score.argsort(descending=True, stable=True).tolist():
        if not any(repeats[row][other] for other in kept):
            kept.append(row)
    return kept


def _turn_order(values: Tensor) -> Tensor:
    """Return 1, 1/2, 1/3 and so on, for the K points of values[C,K]."""
    return 1 / torch.arange(1, values.shape[1] + 1).to(values)


def _contours(image: Tensor, objects: Objects, requested: Tensor) -> Tensor:
    """Return the line drawing of an image with no known object, and of requested empty places."""
    recognised = request_map(Request(xyxy=objects.xyxy, weight=objects.score), *image.shape[-2:])
    is_empty = objects.score.sum(1)[:, None, None, None] == 0
    needed = is_empty | (requested & (recognised == 0))
    return line_drawing(image) * needed if needed.any() else torch.zeros_like(recognised)


def _choose(priority: Tensor, requested: Tensor, view: SenderView) -> Tensor:
    """Return the mask of the best unsent pixels. Boxes share the ink in proportion to their map."""
    requested = requested / requested.amax((1, 2, 3), keepdim=True).clamp_min(1e-12)
    priority = priority * (_REQUESTED * requested).clamp_min(1)
    # This root keeps the order, and brings every priority within the range of visible ink.
    return select_pixels(priority ** (1 / 32) / 3, view.allowance, view.sent.detach()) > 0
