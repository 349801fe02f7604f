"""The stroke channel, and the check of a pick."""

import torch
from torch import Tensor

from isqa_bench.channel.curves import draw_strokes
from isqa_bench.channel.ink import Foul, check_shape, from_levels, refuse, straight_through

from .episode import LEVELS
from .moves import Pick, Strokes


def send_strokes(move: Strokes, like: Tensor, allowed: int) -> tuple[Tensor, Tensor, Tensor]:
    """The points at 8 bits, which strokes are used, and their ink, in the shape of `like`."""
    check_shape("points", move.points, len(like), "S", "P", 2)
    if (each := move.points.shape[2]) not in (2, 3, 4):
        raise Foul(f"gave strokes of {each} points: a line has 2, and a curve 3 or 4")
    used = torch.ones(move.points.shape[:2]) if move.used is None else move.used
    check_shape("`used`", used, *move.points.shape[:2])
    refuse(~used.isfinite(), "returned a NaN in `used`")
    used = used.to(like.device, torch.bool)
    if (count := used.sum(1)).max() > allowed:
        row = int(count.argmax())
        raise Foul(f"drew too many strokes: {int(count[row])}, with {allowed} allowed", row)
    points = move.points.to(like).masked_fill(~used[..., None, None], 0)
    refuse(~points.isfinite(), "returned a NaN or infinite point")
    levels = (points.detach() * LEVELS).round()
    refuse((levels < 0) | (levels > LEVELS), "returned a point off the canvas, which is 0 to 1")
    points = straight_through(from_levels(levels), points)
    ink = draw_strokes(points, (like.shape[2], like.shape[3]), used)
    return points, used, straight_through(from_levels((ink.detach() * LEVELS).round()), ink)


def check_pick(move: Pick, candidates: Tensor) -> tuple[Tensor, Tensor]:
    """The scores, and who waits."""
    check_shape("scores", move.scores, *candidates.shape)
    refuse(move.scores.isnan(), "returned a NaN score")
    wait = torch.zeros(len(candidates)) if move.wait is None else move.wait
    check_shape("`wait`", wait, len(candidates))
    refuse(~wait.isfinite(), "returned a NaN in `wait`")
    return move.scores.to(candidates.device, torch.float32), wait.to(candidates.device, torch.bool)
