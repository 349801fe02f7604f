"""Sending one round's messages: checking them, fitting them to the budget, and charging for them.

Every game's referee calls `transmit`, so no sender counts its own bits or renders its own message.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from .fouls import Foul, Overspent, refuse_excess
from .ink import send_ink, to_levels
from .messages import Drawing, Message, Strokes, Svg
from .noise import noisy_ink, noisy_points
from .rules import MAX_STROKES, READS_TEXT, ChannelRules, bits_per_pixel
from .selection import scattered_order
from .strokes import quantise_strokes, stroke_ink
from .transcript import LEVELS, SentStrokes, SparseInk, Transmission, sparse_ink
from .views import SenderView

SenderMove = Drawing | Strokes | Svg | Message[Any]
MESSAGE_TYPES = (Drawing, Strokes, Svg, Message)

_ATTEMPTS = 5  # The most times that a sender of pixels is asked for one round's drawing.
_WRITABLE = ("image", "sent", "prepared", "state")  # what a sender may have changed in its view
_NEARLY_FULL, _FAR_OVER, _MARGIN = 0.97, 1.12, 1.05  # as shares of the bits allowed


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What one round's messages are sent under.

    Attributes:
        rules: Each episode's rules. All have a budget in bits, or none.
        allowance: What each may cost [B], in bits or in pixels.
        seeds: Returns each episode's seed for the noise.
        reads: Which of `reads-colour` and `reads-text` the receiver provides.
        max_strokes: A limit on the number of strokes, which then cost no pixels.
    """

    rules: Sequence[ChannelRules]
    allowance: Tensor
    seeds: Callable[[], Sequence[int]]
    reads: Collection[str] = ()
    max_strokes: int | None = None

    @property
    def in_bits(self) -> bool:
        return self.rules[0].max_bits is not None

    @property
    def noise(self) -> list[float]:
        return [rules.noise for rules in self.rules]


@dataclass(frozen=True)
class Delivery:
    """One round's messages, once they are accepted.

    Attributes:
        ink: The ink [B,1,H,W] that was sent, at 8 bits and with its gradient.
        noisy: That ink after the noise. Without noise, it is the same tensor.
        cost: What each message costs [B], in the budget's unit.
        messages: Each message as it is stored. Plain pixels under a budget in pixels need none.
    """

    ink: Tensor
    noisy: Tensor
    cost: Tensor
    messages: Sequence[Transmission | None]


def transmit(move: object, like: Tensor, terms: Terms) -> Delivery:
    """Send a sender's move onto canvases of the shape of like[B,1,H,W], or raise a `Foul`."""
    if isinstance(move, Drawing):
        return _send_pixels(move, like, terms)
    if isinstance(move, Strokes):
        return _send_strokes(move, like, terms)
    if isinstance(move, Svg):
        return _send_svg(move, like, terms)
    if isinstance(move, Message):
        return _send_encoded(move, like, terms)
    raise Foul(f"returned {type(move).__name__}, not Drawing, Strokes, Svg or a Message")


def estimated_pixels(bits: Tensor, rules: Sequence[ChannelRules], like: Tensor) -> Tensor:
    """Return a first estimate [B] of how many pixels fit in bits[B]."""
    costs = bits.new_tensor([bits_per_pixel(episode_rules.binary) for episode_rules in rules])
    return (bits * 5 // (costs * 4)).clamp_max(like[0].numel())


def draw_within_bits(
    draw: Callable[[SenderView], SenderMove], view: SenderView, binary: bool
) -> SenderMove:
    """Call a sender, and under a budget in bits find the allowance of pixels that fills it.

    What a pixel costs depends on the drawing. A sender of pixels is therefore asked again, with a
    corrected allowance, so that it and not the referee chooses nearly all of the pixels to keep.
    """
    if view.bits is None:
        return draw(view)
    limits, most = view.bits.tolist(), view.sent[0].numel()
    allowances = view.allowance.tolist()
    for _ in range(_ATTEMPTS):
        copies = {name: deepcopy(getattr(view, name)) for name in _WRITABLE}
        move = draw(replace(view, allowance=view.allowance.new_tensor(allowances), **copies))
        if not (isinstance(move, Drawing) and getattr(move.ink, "shape", 0) == view.sent.shape):
            break
        drawings = sparse_ink(to_levels(move.ink.clamp(0, 1)))
        corrected = [
            min(most, _corrected_allowance(_encoded_ink(drawing, binary), allowance, limit))
            for drawing, allowance, limit in zip(drawings, allowances, limits, strict=True)
        ]
        if corrected == allowances:
            break
        allowances = corrected
    return move


def _corrected_allowance(drawing: SparseInk, allowance: int, limit: int) -> int:
    count, bits = len(drawing.pixels), drawing.bits
    has_ink_to_spare = count == allowance and bits < _NEARLY_FULL * limit
    if 0 < count <= allowance and (has_ink_to_spare or bits > _FAR_OVER * limit):
        return math.ceil(count * _MARGIN * limit / bits)
    return allowance


def _encoded_ink(drawing: SparseInk, binary: bool) -> SparseInk:
    """Return a drawing as it is encoded. Binary ink has only one level to pay for."""
    return SparseInk(drawing.pixels, np.full_like(drawing.levels, LEVELS)) if binary else drawing


def _send_pixels(move: Drawing, like: Tensor, terms: Terms) -> Delivery:
    allowance = terms.allowance
    if terms.in_bits:
        allowance = torch.full_like(allowance, like[0].numel())
    ink, cost = send_ink(move.ink, like, allowance)
    if not (terms.in_bits or any(terms.noise)):
        return Delivery(ink, ink, cost, [None] * len(ink))

    drawings, binary = sparse_ink(to_levels(ink)), [rules.binary for rules in terms.rules]
    if terms.in_bits:
        _, scatter = scattered_order(*like.shape[-2:])
        limits = zip(drawings, binary, terms.allowance.tolist(), strict=True)
        drawings = [_darkest_that_fit(*row, scatter.numpy()) for row in limits]
        kept = np.zeros((len(ink), like[0].numel()), bool)
        for row, drawing in enumerate(drawings):
            kept[row, drawing.pixels] = True
        # Ink that was already white keeps its gradient, through which a sender learns to use it.
        ink = ink * (torch.from_numpy(kept).to(ink.device).view_as(ink) | (ink == 0))
    codes = (_encoded_ink(*row).encode() for row in zip(drawings, binary, strict=True))
    messages = [Transmission(kind="pixels", code=code) for code in codes]
    noisy = noisy_ink(ink, terms.noise, terms.seeds()) if any(terms.noise) else ink
    return Delivery(ink, noisy, _bits_of(messages, terms) if terms.in_bits else cost, messages)


def _darkest_that_fit(
    drawing: SparseInk, binary: bool, limit: int, scatter: NDArray[np.int64]
) -> SparseInk:
    """Keep the most pixels whose encoding fits, darkest first. Ties are thinned evenly."""
    order = np.lexsort((scatter[drawing.pixels], LEVELS - drawing.levels))

    def darkest(count: int) -> SparseInk:
        rows = np.sort(order[:count])
        return SparseInk(drawing.pixels[rows], drawing.levels[rows])

    def bits(count: int) -> int:
        return _encoded_ink(darkest(count), binary).bits

    if bits(len(order)) <= limit:
        return drawing
    # The size does not always grow with the count, but a bisection ends on a count that fits.
    return darkest(bisect_right(range(1, len(order)), limit, key=bits))


def _send_strokes(move: Strokes, like: Tensor, terms: Terms) -> Delivery:
    points, used = quantise_strokes(move, like)
    allowed = terms.max_strokes or MAX_STROKES
    if terms.in_bits:
        affordable = (terms.allowance // (16 * points.shape[2])).clamp_max(MAX_STROKES)
        used = used & (used.cumsum(1) <= affordable[:, None])
    elif (count := used.sum(1)).max() > allowed:
        row = int(count.argmax())
        raise Overspent(f"drew too many strokes: {int(count[row])}, with {allowed} allowed", row)
    ink = noisy = stroke_ink(points, used, like)
    messages = [
        Transmission(
            kind="strokes",
            code=SentStrokes(levels[is_used]).encode(),
            points_per_stroke=points.shape[2],
        )
        for levels, is_used in zip(to_levels(points), used.cpu().numpy(), strict=True)
    ]
    cost = _bits_of(messages, terms) if terms.in_bits else ink.detach().count_nonzero((1, 2, 3))
    if not (terms.in_bits or terms.max_strokes):
        refuse_excess(cost, terms.allowance, "pixels")
    if any(terms.noise):
        noisy = stroke_ink(noisy_points(points, used, terms.noise, terms.seeds()), used, like)
    return Delivery(ink, noisy, cost, messages)


def _send_svg(move: Svg, like: Tensor, terms: Terms) -> Delivery:
    """Send each document's strokes by themselves, since their degree differs between documents."""
    from .flatten import svg_strokes  # its parser is slow to import

    parts, messages, seeds = [], [], terms.seeds()
    for row, document in enumerate(_contents_of(move, like)):
        row_terms = replace(
            terms,
            rules=terms.rules[row : row + 1],
            allowance=terms.allowance[row : row + 1],
            seeds=lambda seed=seeds[row]: [seed],  # type: ignore[misc]
        )
        with _in_row(row), _advising_selection():
            points = svg_strokes(document or "<svg/>", (like.shape[2], like.shape[3]))
            strokes = Strokes(points=torch.from_numpy(points)[None])
            parts.append(_send_strokes(strokes, like[:1], row_terms))
        [sent] = parts[-1].messages
        assert sent is not None
        original = document.encode() if isinstance(document, str) else document or b""
        messages.append(replace(sent, kind="svg", suffix=".svg", original=original))
    ink, cost = torch.cat([part.ink for part in parts]), torch.cat([part.cost for part in parts])
    noisy = torch.cat([part.noisy for part in parts]) if any(terms.noise) else ink
    return Delivery(ink, noisy, cost, messages)


def _send_encoded(move: Message[Any], like: Tensor, terms: Terms) -> Delivery:
    kind = type(move).__name__
    if not terms.in_bits:
        raise Foul(f"sent {kind}, which has no cost in pixels: give --max-bits")
    if any(rules.noise or rules.shift or rules.binary for rules in terms.rules):
        raise Foul(f"sent {kind}, to which the rules noise, shift and binary do not apply")
    messages = []
    limits = terms.allowance.tolist()
    for row, (content, limit) in enumerate(zip(_contents_of(move, like), limits, strict=True)):
        with _in_row(row):
            messages.append(_encode(type(move), content, limit, like))
            if messages[-1].text is not None and READS_TEXT not in terms.reads:
                raise Foul(f"sent text to an agent that does not provide {READS_TEXT}")
    blank = torch.zeros_like(like)
    return Delivery(blank, blank, _bits_of(messages, terms), messages)


def _encode(kind: type[Message[Any]], content: object, limit: int, like: Tensor) -> Transmission:
    """Encode one content, and decode it from those bytes alone."""
    name = kind.__name__
    try:
        if content is None or (content := kind.shorten(content, limit)) is None:
            return Transmission(kind=name)
        code = bytes(memoryview(kind.encode(content)))
        if 8 * len(code) > limit:
            raise Overspent(f"overspent: {8 * len(code)} bits, with {limit} allowed")
        decoded, (suffix, original) = kind.decode(code), kind.original(content)
    except Foul:
        raise
    except Exception as error:  # a plugin's kind may raise anything
        raise Foul(f"sent {name} that cannot be encoded ({error!r})") from error
    if not (suffix.startswith(".") and suffix[1:].isalnum()):
        raise Foul(f"sent {name}, whose suffix {suffix!r} is not a dot and then letters or digits")
    sent = Transmission(kind=name, code=code, suffix=suffix, original=original)
    if isinstance(decoded, str):
        return replace(sent, text=decoded)
    if not isinstance(decoded, Image.Image):
        raise Foul(f"sent {name}, which decodes to {type(decoded).__name__}, not an image or text")
    size = min(decoded.width, like.shape[3]), min(decoded.height, like.shape[2])
    picture = decoded.convert("RGB").resize(size, Image.Resampling.BICUBIC)
    return replace(sent, picture=np.asarray(picture))


def _contents_of(move: Svg | Message[Any], like: Tensor) -> list[Any]:
    if not isinstance(move.contents, list) or len(move.contents) != len(like):
        raise Foul(f"did not give a list of {len(like)} contents, one for each episode")
    return move.contents


def _bits_of(messages: Sequence[Transmission], terms: Terms) -> Tensor:
    return terms.allowance.new_tensor([message.bits for message in messages])


@contextmanager
def _advising_selection() -> Iterator[None]:
    try:
        yield
    except Overspent as foul:
        raise Overspent(f"{foul}; `kit.select_strokes` fits an SVG to any budget") from foul


@contextmanager
def _in_row(row: int) -> Iterator[None]:
    """Put the blame for a foul on one episode of the batch."""
    try:
        yield
    except Foul as foul:
        foul.row = row
        raise
