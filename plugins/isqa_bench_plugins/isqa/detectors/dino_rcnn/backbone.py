"""DINOv2, frozen."""

import torch
from torch import Tensor, nn

from isqa_bench import Unavailable
from isqa_bench.kit import pretrained
from isqa_bench_plugins.common.cache import Remembered
from isqa_bench_plugins.common.loading import load_transformer
from isqa_bench_plugins.common.models import DINOV2_FILES
from isqa_bench_plugins.common.tensors import IMAGENET, model_input


class Backbone(nn.Module):
    """Its first `blocks` blocks, on canvases scaled to `side`. `source` may be a folder."""

    def __init__(self, source: str, side: int, blocks: int) -> None:
        super().__init__()
        try:
            folder = pretrained(source, DINOV2_FILES, "backbone")
        except Unavailable as error:
            in_a_run = "\"receiver.detector_params={'backbone':'PATH'}\""
            raise Unavailable(str(error).replace("backbone=PATH", in_a_run)) from error

        from transformers import Dinov2Model

        self.model = load_transformer(Dinov2Model, folder)
        del self.model.encoder.layer[blocks:]
        self.side, self._recent = side, Remembered(self._tokens, megabytes=128)

    def forward(self, canvas: Tensor) -> Tensor:
        """The tokens [B,1+N,D]: the whole picture's, and then each patch's."""
        if torch.is_autocast_enabled(canvas.device.type):
            return self._tokens(canvas)
        return self._recent(canvas)  # feedbacks that ask for the same boxes get the same sketch

    def _tokens(self, canvas: Tensor) -> Tensor:
        tokens: Tensor = self.model(model_input(canvas, *IMAGENET, self.side)).last_hidden_state
        return tokens.float()
