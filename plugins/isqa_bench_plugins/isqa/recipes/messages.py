"""Training a detector or a receiver on other senders' messages, in place of thinned edges."""

import math
import random
from collections.abc import Iterator, Sequence

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import SENDERS, InputError, IsqaError
from isqa_bench.kit import Foul, partner, received_canvases
from isqa_bench_plugins.common.tensors import fingerprint

_DEV_BITS, _DEV_BUDGETS = (500, 2000), (0.01, 0.03)
_DEV_BATCH = 32


class TrainingMessages:
    """What a receiver gets from the config's `senders`, at random budgets.

    The budgets are within `sender_budgets`, as shares of the pixels, or else within `bits`.
    With `colour`, canvases have three channels, and a quarter of the images are sent in grey.
    A quarter of the messages of ink are binary. It is false if the config names no sender.
    """

    def __init__(self, config: ConfigDict, colour: bool) -> None:
        names = config.get("senders", ())
        self.names = [names] if isinstance(names, str) else list(names)
        self._in_pixels, self._colour = bool(config.get("sender_budgets")), colour
        key, limits = ("sender_budgets", (1e-6, 1)) if self._in_pixels else ("bits", (1, math.inf))
        self._range = list(config.get(key, ()))
        in_order = [limits[0], *self._range, limits[1]]
        if self.names and not (len(self._range) == 2 and in_order == sorted(in_order)):
            raise InputError(f"{key}={self._range}: give the lowest and the highest budget.")
        self._senders = [partner("sender", name, "cpu") for name in self.names]

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def description(self) -> str:
        """What the model learns from, for its card."""
        low, high = self._range
        budgets = f"budgets {low} to {high}" if self._in_pixels else f"{low} to {high} bits"
        return f"the messages of {', '.join(self.names)} at {budgets}"

    @property
    def identity(self) -> list[object]:
        """What the messages depend on, for the key of a cache. It is empty without senders."""
        weights = [fingerprint(sender) for sender in self._senders]
        return [self.names, weights, self._range, self._colour] if self.names else []

    def sample(self, images: Tensor, rng: random.Random) -> Tensor:
        """Return a canvas for each of images[B,3,H,W], from a random sender and budget."""
        low, high = map(math.log, self._range)
        sampled = [math.exp(rng.uniform(low, high)) for _ in images]
        styles: dict[tuple[int, bool], list[int]] = {}
        for row in range(len(images)):
            styles.setdefault((rng.randrange(len(self.names)), rng.random() < 0.25), []).append(row)
        canvas = images.new_empty(len(images), 3 if self._colour else 1, *images.shape[2:])
        for (index, is_plain), rows in styles.items():
            budgets, seed = [sampled[row] for row in rows], rng.getrandbits(31)
            canvas[rows] = self._send(index, images[rows], budgets, is_plain, seed)
        return canvas

    def dev_views(self, images: Tensor) -> Iterator[tuple[str, Tensor]]:
        """Yield the named inputs on which the figures of a model card are measured."""
        for budget in _DEV_BUDGETS if self._in_pixels else _DEV_BITS:
            label = f"budget {budget}" if self._in_pixels else f"{budget} bits"
            for index, name in enumerate(self.names):
                parts = images.split(_DEV_BATCH)
                canvases = [self._send(index, part, [budget] * len(part)) for part in parts]
                yield f"`{name}` at {label}", torch.cat(canvases)

    def _send(
        self,
        index: int,
        images: Tensor,
        budgets: Sequence[float],
        is_plain: bool = False,
        seed: int = 0,
    ) -> Tensor:
        """Send one sender's messages. Plain ones are grey if images, and otherwise binary."""
        name, colour = self.names[index], self._colour and not is_plain
        binary = is_plain and "bit-budget" not in SENDERS.component(name).requires
        try:
            draw = self._senders[index].draw
            bits, shares = ((), budgets) if self._in_pixels else (list(map(round, budgets)), ())
            canvas = received_canvases(
                draw, images, bits, budgets=shares, binary=binary, colour=colour, seed=seed
            )
        except Foul as foul:
            raise IsqaError(f"sender {name} {foul}.") from foul
        return canvas.expand(-1, 3 if self._colour else 1, -1, -1)
