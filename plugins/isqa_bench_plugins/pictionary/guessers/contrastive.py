"""The guessers `siglip`, `siglip-deaf` and `clip`: zero-shot classifiers over the word list."""

from functools import cache, lru_cache, partial

import numpy as np
import torch
from PIL import Image, ImageOps
from scipy.special import expit
from torch import nn

from isqa_bench import InputError
from isqa_bench.kit import pretrained
from isqa_bench.pictionary import View
from isqa_bench_plugins.common.cache import cached_on_disk
from isqa_bench_plugins.common.models import OPEN_CLIP_FILES

from .belief import BeliefGuesser, Floats, scribble

# These were tuned on the dev half.
_PROMPT = "a doodle of a {}."  # separate prompts for verbs and adjectives did no better
_BIAS_WEIGHT = 0.5  # how much of the scribbles' mean embedding is subtracted from a picture's
_THUMB_SLOPE, _THUMB_INTERCEPT = 1.2, -1.6  # from two words' similarity to a thumb up's log-odds

_FULL_INK = 2000  # a picture with fewer dark pixels than this counts for proportionally less
_SCRIBBLES = range(1, 9)  # the number of shapes in each picture that measures the model's bias
_THUMB_ERROR_RATE = 0.02
_TEXT_BATCH_SIZE = 16
_MANY_TEXTS = 1000  # so many take minutes to embed on a CPU, so their embeddings are kept on disk


class DualEncoder(nn.Module):
    """A frozen open_clip model that returns unit embeddings.

    Pictures are embedded one at a time, so that no embedding depends on what shared its batch.
    """

    def __init__(self, weights: str) -> None:
        super().__init__()
        folder = pretrained(weights, OPEN_CLIP_FILES, "guesser.weights")

        import open_clip

        try:
            self.model, _, self._preprocess = open_clip.create_model_and_transforms(
                f"local-dir:{folder}", require_pretrained=True
            )
            self._tokenizer = open_clip.get_tokenizer(f"local-dir:{folder}")
        except Exception as error:  # a bad file surfaces as any of several libraries' errors
            raise InputError(f"{folder}: not a model of open_clip ({str(error)[:200]}).") from error
        self.model.eval().requires_grad_(False)
        files = [(folder / name).resolve() for name in OPEN_CLIP_FILES if (folder / name).exists()]
        self._identity = [(str(file), file.stat().st_mtime_ns) for file in files]
        # The episodes of a sweep show many of the same pictures.
        self._cached_embed_pixels = lru_cache(maxsize=1024)(self._embed_pixels)
        self.embed_texts = lru_cache(maxsize=8)(self._embed_texts)

    def embed_image(self, picture: Image.Image) -> Floats:
        """Return the embedding of a greyscale picture."""
        return self._cached_embed_pixels(picture.tobytes(), picture.size)

    @torch.no_grad()
    def _embed_pixels(self, pixels: bytes, size: tuple[int, int]) -> Floats:
        square = ImageOps.pad(Image.frombytes("L", size, pixels), (max(size),) * 2, color="white")
        batch = self._preprocess(square)[None].to(self.model.logit_scale.device)
        return np.asarray(self.model.encode_image(batch, normalize=True)[0].double().cpu())

    def _embed_texts(self, texts: tuple[str, ...]) -> Floats:
        if len(texts) < _MANY_TEXTS:
            return self._encode_texts(texts)
        key = self._identity, self.model.logit_scale.device.type, texts
        return cached_on_disk(key, partial(self._encode_texts, texts))

    @torch.no_grad()
    def _encode_texts(self, texts: tuple[str, ...]) -> Floats:
        tokens = self._tokenizer(list(texts)).to(self.model.logit_scale.device)
        batches = tokens.split(_TEXT_BATCH_SIZE)
        embeddings = [self.model.encode_text(batch, normalize=True) for batch in batches]
        return np.asarray(torch.cat(embeddings).double().cpu())


_shared_encoder = cache(DualEncoder)


class ContrastiveGuesser(BeliefGuesser):
    """Matches pictures with a prompt for each word. Its text encoder also interprets thumbs."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.encoder = _shared_encoder(weights)
        self._cached_similarities = lru_cache(maxsize=8)(self._similarities)

    def log_likelihoods(self, view: View) -> Floats:
        """Sum the last state of each picture. They are not independent, so the sum is damped."""
        evidence = view.memory
        for key, picture in self.pictures(view):
            weight = min(1, (np.asarray(picture) < 128).sum() / _FULL_INK)
            evidence[key] = weight, self.encoder.embed_image(picture) - _BIAS_WEIGHT * self._bias()
        if not evidence:
            return np.zeros(len(view.words))
        weights, embeddings = map(np.array, zip(*evidence.values(), strict=True))
        scale = float(self.encoder.model.logit_scale.exp()) / max(1, weights.sum()) ** 0.5
        return np.asarray(scale * self.encoder.embed_texts(_prompts(view)) @ (weights @ embeddings))

    def thumb_up_probabilities(self, guess: str, view: View) -> Floats:
        if guess not in view.words:
            return np.full(len(view.words), 0.5)
        similarities = self._cached_similarities(_prompts(view))[list(view.words).index(guess)]
        up = expit(_THUMB_SLOPE * similarities + _THUMB_INTERCEPT)
        return np.asarray(_THUMB_ERROR_RATE + (1 - 2 * _THUMB_ERROR_RATE) * up)

    def _bias(self) -> Floats:
        """Return the mean embedding of drawings of nothing."""
        embeddings = [self.encoder.embed_image(scribble(shapes)) for shapes in _SCRIBBLES]
        return np.asarray(np.mean(embeddings, 0))

    def _similarities(self, prompts: tuple[str, ...]) -> Floats:
        """Return the cosines between all prompts, as z-scores among the pairs of distinct ones."""
        embeddings = self.encoder.embed_texts(prompts)
        cosines = embeddings @ embeddings.T
        pairs = cosines[np.triu_indices(len(prompts), 1 if len(prompts) > 1 else 0)]
        return np.asarray((cosines - pairs.mean()) / max(pairs.std(), 0.01))


class DeafContrastiveGuesser(ContrastiveGuesser):
    """The ablation of `ContrastiveGuesser` that ignores the drawer's thumbs and highlights."""

    uses_feedback = False


def _prompts(view: View) -> tuple[str, ...]:
    return tuple(map(_PROMPT.format, view.words))
