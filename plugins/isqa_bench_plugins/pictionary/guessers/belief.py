"""A guesser that keeps a belief over the word list, from what it sees and from the thumbs."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.special import softmax
from torch import nn

from isqa_bench.pictionary import Guess, View

Floats = NDArray[np.float64]


class Believer(nn.Module, ABC):
    """One that does not listen ignores the thumbs and the highlights."""

    listens = True

    @abstractmethod
    def sight(self, view: View) -> Floats:
        """Each word's log-likelihood, up to a constant, from the drawings of this game."""

    @abstractmethod
    def approval(self, guess: str, view: View) -> Floats:
        """For each word, the chance that its drawer gives this wrong guess a thumb up."""

    def confidence(self, view: View) -> float:
        return float(self.belief(view).max())

    def guess(self, view: View) -> Guess | None:
        belief = self.belief(view)
        return Guess([*view.words][belief.argmax()]) if belief.any() else None

    def belief(self, view: View) -> Floats:
        belief = self.sight(view)
        for guess, thumb in view.thumbs if self.listens else ():
            up = self.approval(guess.text or "", view)
            belief = belief + np.log(up if thumb.kind == "up" else 1 - up)
        tried = {each.text for each in view.guesses}
        left = np.array([each not in tried for each in view.words])
        return np.asarray(softmax(np.where(left, belief, -1e9)) * left)

    def pictures(self, view: View) -> Iterator[tuple[str, Image.Image]]:
        """The canvas and any highlight of it, unless blank. An erasure renames the canvas."""
        marks, canvas = view.marks, view.canvas()
        shown = {f"picture {sum(each.kind == 'erase' for each in marks)}": canvas}
        if self.listens and marks and marks[-1].kind == "highlight" and marks[-1].box:
            left, top, right, bottom = marks[-1].box
            corners = int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))
            shown[f"highlight {len(marks)}"] = canvas.crop(corners)
        return ((name, each) for name, each in shown.items() if np.asarray(each).min() < 128)


@lru_cache
def scribble(shapes: int) -> Image.Image:
    """A drawing of nothing, which shows a model's own leanings."""
    rng, picture = random.Random(shapes), Image.new("L", (256, 256), "white")
    pen = ImageDraw.Draw(picture)
    for _ in range(shapes):
        left, top = rng.randint(20, 150), rng.randint(20, 150)
        box = left, top, left + rng.randint(20, 100), top + rng.randint(20, 100)
        rng.choice([pen.ellipse, pen.rectangle])(box, outline="black", width=3)
        pen.line([rng.randint(20, 236) for _ in range(6)], "black", 3)
    return picture
