"""How alike two words are: the cosine of their MiniLM embeddings."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from isqa_bench.kit import pretrained
from isqa_bench.pictionary import normalise

from .loading import load_transformer
from .models import MINILM_FILES

SIMILAR = 0.5


class Similarity:
    """Each text is embedded alone, so that its digits depend on nothing else."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._model = load_transformer(AutoModel, folder)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._embed = lru_cache(maxsize=50_000)(self._embed_once)

    def __call__(self, first: str, second: str) -> float:
        return float(self._embed(first) @ self._embed(second))

    def embeddings(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.stack([self._embed(each) for each in texts])

    @torch.no_grad()
    def _embed_once(self, text: str) -> NDArray[np.float32]:
        tokens = self._tokenizer(normalise(text), return_tensors="pt", truncation=True)
        return functional.normalize(self._model(**tokens)[0][0].mean(0), dim=0).numpy()


_loaded = cache(Similarity)


def similarity_of(weights: str, owner: str) -> Similarity:
    """One model serves every player and metric that names it."""
    return _loaded(pretrained(weights, MINILM_FILES, f"{owner}.similarity"))
