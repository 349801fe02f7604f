"""Frozen pretrained image encoders, and the perceptual distance between two drawings (Eq. 3)."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import torch
from cachetools import LRUCache
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import InputError
from isqa_bench.kit import load_transformer, load_weights, pretrained

from .cache import cached_map
from .models import CLIP, CLIP_FILE, CLIP_LARGE, DINOV2, DINOV2_FILES, RESNET18, RESNET18_FILES
from .tensors import IMAGENET, model_input

_BLOCKS = [2, 5, 8, 11]  # the transformer blocks whose features are compared
_VIT_SIZE = 224


class Encoding(NamedTuple):
    """The features of a batch at several layers of an encoder, and its final embeddings."""

    layers: list[Tensor]
    embedding: Tensor


def distance(sketch: Encoding, reference: Encoding) -> Tensor:
    """Return Eq. 3 [B]: the layers' summed mean squared errors, plus 1 - the embeddings' cosine."""
    pairs = zip(sketch.layers, reference.layers, strict=True)
    errors = [(a - b).square().mean(tuple(range(1, a.dim()))).float() for a, b in pairs]
    cosine = functional.cosine_similarity(sketch.embedding.float(), reference.embedding.float())
    return torch.stack(errors).sum(0) + (1 - cosine)


class Encoder(nn.Module, ABC):
    """A pretrained image encoder.

    `weights` is a hub name or a local copy, and `setting` is the `--set` key that errors tell the
    user to change. `loss_scale` brings its distances to the order of CLIP's, for use as a loss.
    """

    hub_name: str
    files: tuple[str, ...]  # the weights are the last
    loss_scale = 1.0

    @classmethod
    def locate(cls, weights: str, setting: str) -> Path:
        """Return the file of the weights, downloading it if need be."""
        return pretrained(weights, cls.files, setting) / cls.files[-1]

    @abstractmethod
    def __init__(self, weights: str, setting: str) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, canvas: Tensor) -> Encoding:
        """Encode canvas[B,1,H,W]."""


class Clip(Encoder):
    """OpenAI's ViT-B/32 through open_clip. The local copy may be a folder or a checkpoint."""

    hub_name, files = CLIP, (CLIP_FILE,)
    # Without "quickgelu" these weights would load too, with the wrong activation.
    architecture, title, size = "ViT-B-32-quickgelu", "ViT-B/32", _VIT_SIZE

    @classmethod
    def locate(cls, weights: str, setting: str) -> Path:
        file = Path(weights).expanduser()
        return file if file.is_file() else super().locate(weights, setting)

    def __init__(self, weights: str, setting: str) -> None:
        super().__init__(weights, setting)
        file = self.locate(weights, setting)

        import open_clip

        try:
            model = open_clip.create_model(
                self.architecture, pretrained=str(file), require_pretrained=True
            )
        except Exception as error:  # a bad file surfaces as any of several libraries' errors
            cause = str(error)[:200]
            raise InputError(f"{file}: not CLIP {self.title} weights ({cause}).") from error
        self.visual = model.visual.eval().requires_grad_(False)
        self.statistics = open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD

    def forward(self, canvas: Tensor) -> Encoding:
        output = self.visual.forward_intermediates(
            model_input(canvas, *self.statistics, self.size),
            indices=_BLOCKS,
            output_fmt="NLC",
            output_extra_tokens=True,
        )
        class_tokens, patches = output["image_intermediates_prefix"], output["image_intermediates"]
        layers = [torch.cat(pair, 1) for pair in zip(class_tokens, patches, strict=True)]
        return Encoding(layers, output["image_features"])


class ClipLarge(Clip):
    """OpenAI's ViT-L/14 at 336 px."""

    hub_name = CLIP_LARGE
    architecture, title, size = "ViT-L-14-336-quickgelu", "ViT-L/14 at 336 px", 336


class Dinov2(Encoder):
    """DINOv2-small, through transformers."""

    hub_name, files, size = DINOV2, DINOV2_FILES, _VIT_SIZE

    def __init__(self, weights: str, setting: str) -> None:
        super().__init__(weights, setting)
        folder = self.locate(weights, setting).parent

        from transformers import Dinov2Model

        self.model = load_transformer(Dinov2Model, folder)

    def forward(self, canvas: Tensor) -> Encoding:
        output = self.model(model_input(canvas, *IMAGENET, self.size), output_hidden_states=True)
        layers = [output.hidden_states[block + 1] for block in _BLOCKS]
        return Encoding(layers, output.pooler_output)


class HalfSizeDinov2(Dinov2):
    """DINOv2-small at 112 px, which has a quarter of the patches."""

    size = _VIT_SIZE // 2


class ResNet18(Encoder):
    """ResNet-18's stages 1 to 3 at the canvas's size: cheap enough to train through on a CPU."""

    hub_name, files = RESNET18, RESNET18_FILES
    loss_scale = 0.05

    def __init__(self, weights: str, setting: str) -> None:
        super().__init__(weights, setting)
        file = self.locate(weights, setting)

        from torchvision.models import resnet18

        model = resnet18()
        load_weights(model, file)
        self.stem = nn.Sequential(model.conv1, model.bn1, model.relu, model.maxpool)
        self.stages = nn.ModuleList([model.layer1, model.layer2, model.layer3])

    def forward(self, canvas: Tensor, stages: int = 3) -> Encoding:
        pixels = model_input(canvas, *IMAGENET, None)
        layers = [self.stem(pixels.contiguous(memory_format=torch.channels_last))]
        for stage in [*self.stages][:stages]:
            layers.append(stage(layers[-1]))
        return Encoding(layers[1:], layers[-1].mean((2, 3)))


ENCODERS: dict[str, type[Encoder]] = {"clip": Clip, "dinov2": Dinov2, "resnet18": ResNet18}


_CACHED_CANVASES = 128  # the runs of a sweep share their references, and often their sketches


class CachedEncoder:
    """Encodes canvas[B,1,H,W] on the canvas's device, and caches the latest results."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._cache: LRUCache[Hashable, tuple[Tensor, ...]] = LRUCache(_CACHED_CANVASES)

    def __call__(self, canvas: Tensor) -> Encoding:
        self._encoder.to(canvas.device)
        if canvas.requires_grad:
            return self._encoder.forward(canvas)
        rows = cached_map(self._encode_rows, canvas, self._cache)
        *layers, embedding = map(torch.stack, zip(*rows, strict=True))
        return Encoding(layers, embedding)

    def _encode_rows(self, canvas: Tensor) -> Iterable[tuple[Tensor, ...]]:
        layers, embedding = self._encoder.forward(canvas)
        return zip(*layers, embedding, strict=True)


def shared_encoder(encoder: type[Encoder], weights: str, setting: str) -> CachedEncoder:
    """Return the one copy of an encoder that all callers share, until its weights file changes."""
    file = encoder.locate(weights, setting).stat()
    return _load_encoder(encoder, weights, (file.st_ino, file.st_size, file.st_ctime_ns))


@lru_cache(maxsize=3)
def _load_encoder(encoder: type[Encoder], weights: str, _file_stamp: Hashable) -> CachedEncoder:
    return CachedEncoder(encoder(weights, "weights"))
