"""The guessers `blip` and `blip-deaf`: BLIP-VQA as a ranker of the word list."""

from functools import lru_cache

import numpy as np
from PIL import Image
from scipy.special import expit

from isqa_bench.pictionary import View, normalise
from isqa_bench_plugins.common.similarity import SIMILAR, similarity_of

from .belief import Believer, Floats, scribble
from .blip_scorer import eye_of

# These were chosen on the dev half.
_TRUST = 0.7  # the power to which one picture's evidence is raised
_SCRIBBLES = (1, 3, 5, 7)  # shapes in each of the pictures that show BLIP's own leanings

_BLUR, _SLIPS = 0.05, 0.05  # of where a drawer's thumb turns, and how often it is wrong


class Ranker(Believer):
    """Its evidence is its last look at each picture and highlight, and the thumbs."""

    def __init__(self, weights: str, similarity: str) -> None:
        super().__init__()
        self.eye, self._similarity = eye_of(weights), similarity_of(similarity, "guesser")
        self._answers = lru_cache(maxsize=4)(self._answers_for)

    def sight(self, view: View) -> Floats:
        words, seen = tuple(view.words), view.memory
        seen.update((name, self._evidence(each, words)) for name, each in self.pictures(view))
        total = sum(seen.values(), np.zeros(len(words)))
        return np.asarray(_TRUST * total / max(len(seen), 1) ** 0.5)

    def approval(self, guess: str, view: View) -> Floats:
        embedded = self._similarity.embeddings([guess, *view.words])
        up = expit((embedded[1:] @ embedded[0] - SIMILAR) / _BLUR)
        return np.asarray(_SLIPS + (1 - 2 * _SLIPS) * up)

    def _evidence(self, picture: Image.Image, words: tuple[str, ...]) -> Floats:
        """How much likelier each word is here than for a scribble."""
        scribbles = [self._chances(scribble(each), words) for each in _SCRIBBLES]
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
