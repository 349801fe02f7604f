"""The guessers `blip` and `blip-deaf`: a belief over the word list."""

import random
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.special import expit, softmax
from torch import nn

from isqa_bench.pictionary import Guess, View, normalise

from .eye import eye_of
from .similarity import SIMILAR, similarity_of

# These were chosen on the dev half.
_TRUST = 0.7  # the power to which one picture's evidence is raised
_SCRIBBLES = (1, 3, 5, 7)  # shapes in each of the pictures that show BLIP's own leanings

_BLUR, _SLIPS = 0.05, 0.05  # of where a drawer's thumb turns, and how often it is wrong

Floats = NDArray[np.float64]


class Ranker(nn.Module):
    """Its evidence is its last look at each picture and highlight, and the thumbs."""

    listens = True

    def __init__(self, weights: str, similarity: str) -> None:
        super().__init__()
        self.eye, self._similarity = eye_of(weights), similarity_of(similarity, "guesser")
        self._answers = lru_cache(maxsize=4)(self._answers_for)

    def confidence(self, view: View) -> float:
        return float(self._belief(view).max())

    def guess(self, view: View) -> Guess | None:
        belief = self._belief(view)
        return Guess([*view.words][belief.argmax()]) if belief.any() else None

    def _belief(self, view: View) -> Floats:
        words, seen = tuple(view.words), view.memory
        for name, picture in self._pictures(view):
            if picture.getextrema()[0] < 128:  # type: ignore[operator]
                seen[name] = self._evidence(picture, words)
        belief = _TRUST * sum(seen.values(), np.zeros(len(words))) / max(len(seen), 1) ** 0.5
        for guess, thumb in view.thumbs if self.listens else ():
            embedded = self._similarity.embeddings([guess.text or "", *words])
            up = _SLIPS + (1 - 2 * _SLIPS) * expit((embedded[1:] @ embedded[0] - SIMILAR) / _BLUR)
            belief += np.log(up if thumb.kind == "up" else 1 - up)
        left = ~np.isin(words, [each.text or "" for each in view.guesses])
        return np.asarray(softmax(np.where(left, belief, -1e9)) * left)

    def _pictures(self, view: View) -> Iterator[tuple[str, Image.Image]]:
        marks, canvas = view.marks, view.canvas()
        yield f"picture {sum(each.kind == 'erase' for each in marks)}", canvas
        if self.listens and marks and marks[-1].kind == "highlight" and marks[-1].box:
            left, top, right, bottom = marks[-1].box
            corners = int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))
            yield f"highlight {len(marks)}", canvas.crop(corners)

    def _evidence(self, picture: Image.Image, words: tuple[str, ...]) -> Floats:
        """How much likelier each word is here than for a scribble."""
        scribbles = [self._chances(_scribble(each), words) for each in _SCRIBBLES]
        return np.asarray(self._chances(picture, words) - np.mean(scribbles, 0))

    def _chances(self, picture: Image.Image, words: tuple[str, ...]) -> Floats:
        answers, starts = self._answers(words)
        return np.logaddexp.reduceat(self.eye(picture, answers).astype(float), starts)

    def _answers_for(self, words: tuple[str, ...]) -> tuple[tuple[str, ...], list[int]]:
        """Each word with the plurals and -ing forms that BLIP has, and where each starts."""
        answers: list[str] = []
        starts = []
        for word in map(normalise, words):
            stems = (word, word[:-1], word + word[-1])
            forms = [f"{word}s", f"{word}es", f"{word[:-1]}ies", *(f"{each}ing" for each in stems)]
            starts.append(len(answers))
            answers += [word, *(each for each in forms if each in self.eye.vocabulary)]
        return tuple(answers), starts


class DeafRanker(Ranker):
    listens = False


@lru_cache
def _scribble(shapes: int) -> Image.Image:
    rng, picture = random.Random(shapes), Image.new("L", (256, 256), "white")
    pen = ImageDraw.Draw(picture)
    for _ in range(shapes):
        left, top = rng.randint(20, 150), rng.randint(20, 150)
        box = left, top, left + rng.randint(20, 100), top + rng.randint(20, 100)
        rng.choice([pen.ellipse, pen.rectangle])(box, outline="black", width=3)
        pen.line([rng.randint(20, 236) for _ in range(6)], "black", 3)
    return picture
