"""Word similarity: the cosine between two words' MiniLM embeddings."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from isqa_bench.kit import load_transformer, normalise_word, pretrained

from .models import MINILM_FILES

SIMILAR = 0.5  # the cosine from which two words count as similar


class Similarity:
    """A MiniLM model that returns the cosine similarity of two texts when it is called.

    Texts are embedded one at a time, so that no embedding depends on what shared its batch.
    """

    def __init__(self, folder: Path) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._model = load_transformer(AutoModel, folder)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._embed = lru_cache(maxsize=50_000)(self._embed_uncached)

    def __call__(self, first: str, second: str) -> float:
        return float(self._embed(first) @ self._embed(second))

    def embeddings(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one unit vector for each text, as the rows of an array."""
        return np.stack([self._embed(text) for text in texts])

    @torch.no_grad()
    def _embed_uncached(self, text: str) -> NDArray[np.float32]:
        tokens = self._tokenizer(normalise_word(text), return_tensors="pt", truncation=True)
        return functional.normalize(self._model(**tokens)[0][0].mean(0), dim=0).numpy()


_shared_model = cache(Similarity)


def similarity_of(weights: str, owner: str) -> Similarity:
    """Return the model with these weights, which all agents and metrics share.

    `owner` is the component whose `similarity` parameter an error message should name.
    """
    return _shared_model(pretrained(weights, MINILM_FILES, f"{owner}.similarity"))
