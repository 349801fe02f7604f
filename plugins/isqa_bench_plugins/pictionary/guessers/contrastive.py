"""The guessers `siglip`, `siglip-deaf` and `clip`: a contrastive model, prompted with the list."""

from functools import cache, lru_cache

import numpy as np
import torch
from PIL import Image, ImageOps
from scipy.special import expit
from torch import nn

from isqa_bench import InputError
from isqa_bench.kit import pretrained
from isqa_bench.pictionary import View
from isqa_bench_plugins.common.models import OPEN_CLIP_FILES

from .belief import Believer, Floats, scribble

# These were chosen on the dev half.
_PROMPT = "a doodle of a {}."  # prompts of their own did no better for verbs and adjectives
_LEANING = 0.5  # how much of the scribbles' embedding is taken from a picture's
_THUMB = 1.2, -1.6  # the log-odds of a thumb up, from two words' likeness in standard deviations

_WHOLE = 2000  # dark pixels, below which a picture counts for less
_SCRIBBLES, _SLIPS, _AT_ONCE = range(1, 9), 0.02, 16


class Towers(nn.Module):
    """A model of open_clip. Each picture is embedded alone, so its digits depend on no other."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        folder = pretrained(weights, OPEN_CLIP_FILES, "guesser.weights")

        import open_clip

        try:
            self.model, _, self._prepare = open_clip.create_model_and_transforms(
                f"local-dir:{folder}", require_pretrained=True
            )
            self._tokenizer = open_clip.get_tokenizer(f"local-dir:{folder}")
        except Exception as error:  # a bad file surfaces as any of several libraries' errors
            raise InputError(f"{folder}: not a model of open_clip ({str(error)[:200]}).") from error
        self.model.eval().requires_grad_(False)
        self._looks = lru_cache(maxsize=1024)(self._look)  # the games of a sweep share many
        self.read = lru_cache(maxsize=8)(self._read)

    def see(self, picture: Image.Image) -> Floats:
        return self._looks(picture.tobytes(), picture.size)

    @torch.no_grad()
    def _look(self, grey: bytes, size: tuple[int, int]) -> Floats:
        square = ImageOps.pad(Image.frombytes("L", size, grey), (max(size),) * 2, color="white")
        pixels = self._prepare(square)[None].to(self.model.logit_scale.device)
        return np.asarray(self.model.encode_image(pixels, normalize=True)[0].double().cpu())

    @torch.no_grad()
    def _read(self, texts: tuple[str, ...]) -> Floats:
        tokens = self._tokenizer([*texts]).to(self.model.logit_scale.device)
        parts = [self.model.encode_text(each, normalize=True) for each in tokens.split(_AT_ONCE)]
        return np.asarray(torch.cat(parts).double().cpu())


_towers = cache(Towers)


class Contraster(Believer):
    """It is not trained, and judges how alike two words are by its own text tower."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.towers = _towers(weights)
        self._likeness = lru_cache(maxsize=8)(self._standardised)

    def sight(self, view: View) -> Floats:
        """Its last look at each picture counts. They are of one hand, so their sum is damped."""
        seen = view.memory
        for name, picture in self.pictures(view):
            share = min(1, (np.asarray(picture) < 128).sum() / _WHOLE)
            seen[name] = share, self.towers.see(picture) - _LEANING * self._scribbles()
        if not seen:
            return np.zeros(len(view.words))
        shares, looks = map(np.array, zip(*seen.values(), strict=True))
        scale = float(self.towers.model.logit_scale.exp()) / max(1, shares.sum()) ** 0.5
        return np.asarray(scale * self.towers.read(_prompts(view)) @ (shares @ looks))

    def approval(self, guess: str, view: View) -> Floats:
        if guess not in view.words:
            return np.full(len(view.words), 0.5)
        likeness = self._likeness(_prompts(view))[[*view.words].index(guess)]
        return np.asarray(_SLIPS + (1 - 2 * _SLIPS) * expit(_THUMB[0] * likeness + _THUMB[1]))

    def _scribbles(self) -> Floats:
        return np.asarray(np.mean([self.towers.see(scribble(each)) for each in _SCRIBBLES], 0))

    def _standardised(self, prompts: tuple[str, ...]) -> Floats:
        cosines = self.towers.read(prompts) @ self.towers.read(prompts).T
        others = cosines[np.triu_indices(len(prompts), len(prompts) > 1)]
        return np.asarray((cosines - others.mean()) / max(others.std(), 0.01))


class DeafContraster(Contraster):
    listens = False


def _prompts(view: View) -> tuple[str, ...]:
    return tuple(map(_PROMPT.format, view.words))
