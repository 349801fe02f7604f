"""The base class of guessers that keep a posterior over the word list."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.special import softmax
from torch import nn

from isqa_bench.pictionary import Guess, View

Floats = NDArray[np.float64]


class BeliefGuesser(nn.Module, ABC):
    """Combines the evidence of the drawings and the thumbs, and guesses the likeliest new word.

    Without `uses_feedback` it ignores the thumbs and the highlights.
    """

    uses_feedback = True

    @abstractmethod
    def log_likelihoods(self, view: View) -> Floats:
        """Return each word's log-likelihood, up to a constant, from this episode's drawings."""

    @abstractmethod
    def thumb_up_probabilities(self, guess: str, view: View) -> Floats:
        """Return for each word the probability that its drawer gives this guess a thumb up."""

    def confidence(self, view: View) -> float:
        return float(self.belief(view).max())

    def guess(self, view: View) -> Guess | None:
        belief = self.belief(view)
        return Guess(list(view.words)[belief.argmax()]) if belief.any() else None

    def belief(self, view: View) -> Floats:
        """Return each word's posterior probability, which is 0 for the words already guessed."""
        logits = self.log_likelihoods(view)
        if self.uses_feedback:
            for guess, thumb in view.thumbs:
                up = self.thumb_up_probabilities(guess.text or "", view)
                logits = logits + np.log(up if thumb.kind == "up" else 1 - up)
        tried = {guess.text for guess in view.guesses}
        untried = np.array([word not in tried for word in view.words])
        return np.asarray(softmax(np.where(untried, logits, -1e9)) * untried)

    def pictures(self, view: View) -> Iterator[tuple[str, Image.Image]]:
        """Yield the canvas and any highlighted crop of it, unless blank, each under a key.

        The canvas gets a new key after each erasure, so evidence from erased pictures is kept.
        """
        marks, canvas = view.marks, view.canvas()
        images = {f"picture {sum(mark.kind == 'erase' for mark in marks)}": canvas}
        if self.uses_feedback and marks and marks[-1].kind == "highlight" and marks[-1].box:
            left, top, right, bottom = marks[-1].box
            corners = int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))
            images[f"highlight {len(marks)}"] = canvas.crop(corners)
        return ((key, image) for key, image in images.items() if np.asarray(image).min() < 128)


@cache
def scribble(shapes: int) -> Image.Image:
    """Return a fixed drawing of random shapes, on which a model shows its bias towards words."""
    rng, image = random.Random(shapes), Image.new("L", (256, 256), "white")
    pen = ImageDraw.Draw(image)
    for _ in range(shapes):
        left, top = rng.randint(20, 150), rng.randint(20, 150)
        box = left, top, left + rng.randint(20, 100), top + rng.randint(20, 100)
        rng.choice([pen.ellipse, pen.rectangle])(box, outline="black", width=3)
        pen.line([rng.randint(20, 236) for _ in range(6)], "black", 3)
    return image
