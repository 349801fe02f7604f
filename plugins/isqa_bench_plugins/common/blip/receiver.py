"""BLIP-VQA as a receiver.

A region is what is drawn in one cell of a grid: its features are the mean of the cell's patches,
weighted by their ink, and a change to them moves each patch by its ink. Blank patches count for
nothing, since BLIP keeps its summary of the whole picture in some, and they would draw every box.

Its cross-attention ignores masks. So nothing it attends to is ever padded: games are grouped by
the length of their question and their number of patches.
"""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import Reading, ReceiverView, Regions
from isqa_bench.kit import pretrained

from ..grid import grid_boxes
from ..loading import load_transformer
from ..models import BLIP_FILES
from ..tensors import distinct, model_input
from .answers import clean

_SIZE = 224
_MEAN, _STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_MAX_ANSWER_TOKENS = 10
_VISION_BATCH = 8
_GRID = 4  # gradcam's five cells are under a third of the image


class BlipReceiver(nn.Module):
    """`weights` is a hub name or a folder."""

    _cells: Tensor  # [patches,regions]: 1 where a patch is in a region

    def __init__(self, weights: str, setting: str = "receiver.weights") -> None:
        super().__init__()
        folder = pretrained(weights, BLIP_FILES, setting)

        from transformers import AutoTokenizer, BlipForQuestionAnswering

        self.model = load_transformer(BlipForQuestionAnswering, folder)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.text = self.model.config.text_config
        side = _SIZE // self.model.config.vision_config.patch_size
        line = (2 * torch.arange(side) + 1) * _GRID // (2 * side)  # by each patch's centre
        cells = functional.one_hot((line[:, None] * _GRID + line).flatten())
        self.register_buffer("_cells", cells.float(), persistent=False)

    def read(self, view: ReceiverView) -> Reading:
        canvases, index = distinct(view.canvas)
        seen = torch.cat([self.see(part) for part in canvases.split(_VISION_BATCH)])[index]
        means = functional.normalize(self._members(view.canvas), 1, dim=1).mT
        regions = _regions(means @ seen[:, 1:], view.canvas)
        attention = torch.zeros_like(regions.confidence)
        tokens: list[list[int]] = [[] for _ in view.question]
        every = torch.ones_like(seen[..., 0], dtype=torch.bool)
        for rows, asked, looks in self._encode(view.question, seen, every):
            attention[rows] = (means[rows] @ looks[:, 1:, None])[..., 0].softmax(1)
            generated = self.model.text_decoder.generate(
                input_ids=torch.full((len(rows), 1), self.text.bos_token_id, device=asked.device),
                encoder_hidden_states=asked,
                eos_token_id=self.text.sep_token_id,
                pad_token_id=self.text.pad_token_id,
                max_new_tokens=_MAX_ANSWER_TOKENS,
                do_sample=False,
            )
            for row, ids in zip(rows, generated.tolist(), strict=True):
                tokens[row] = [each for each in ids if each != self.text.pad_token_id]
        raw = [self.tokenizer.decode(ids[1:], skip_special_tokens=True) for ids in tokens]
        return Reading(
            answers=[clean(text) for text in raw],
            raw_answers=raw,
            regions=regions,
            attention=attention,
            state={"seen": seen, "tokens": tokens},
        )

    def rescore(self, view: ReceiverView, reading: Reading, regions: Regions) -> Tensor:
        """The log-probability [B,1] of the answer that was read, by teacher forcing."""
        scores = regions.features.new_zeros(len(view.question))
        assert reading.regions is not None
        moves = self._members(view.canvas) @ (regions.features - reading.regions.features)
        # The first token is in no region.
        seen = reading.state["seen"] + functional.pad(moves, (0, 0, 1, 0))
        kept = functional.pad((~regions.valid).to(moves) @ self._cells.T, (1, 0)) == 0
        for rows, asked, _ in self._encode(view.question, seen, kept):
            answers = [torch.tensor(reading.state["tokens"][row]) for row in rows]
            ids = nn.utils.rnn.pad_sequence(answers, True, self.text.pad_token_id).to(asked.device)
            logits = self.model.text_decoder(
                input_ids=ids[:, :-1], encoder_hidden_states=asked, use_cache=False
            ).logits
            surprise = functional.cross_entropy(
                logits.mT, ids[:, 1:], ignore_index=self.text.pad_token_id, reduction="none"
            )
            scores[rows] = -surprise.sum(1)
        return scores[:, None]

    def see(self, canvas: Tensor) -> Tensor:
        pixels = model_input(canvas, _MEAN, _STD, _SIZE)
        # Trained at 384 px: without interpolation the features are wrong, and nothing is raised.
        return self.model.vision_model(pixels, interpolate_pos_encoding=True)[0]

    def _members(self, canvas: Tensor) -> Tensor:
        """Each patch's weight [B,N,regions] in each region, of which the largest is 1."""
        ink = functional.adaptive_avg_pool2d(1 - canvas, math.isqrt(len(self._cells)))
        weights = self._cells * (ink.flatten(1)[..., None] + 1e-6)  # a blank cell's are equal
        return weights / weights.amax(1, keepdim=True)

    def _encode(
        self, questions: Sequence[str], seen: Tensor, kept: Tensor
    ) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Each group's rows, its questions' states, and their attention to the `kept` tokens.

        That is the last layer's, as a mean of logarithms: a few patches take most of the sum.
        """
        ids = self.tokenizer(list(questions), truncation=True)["input_ids"]
        groups: dict[tuple[int, int], list[int]] = {}
        for row, count in enumerate(kept.sum(1).tolist()):
            groups.setdefault((len(ids[row]), count), []).append(row)
        for (_, count), rows in groups.items():
            found = self.model.text_encoder(
                input_ids=torch.tensor([ids[row] for row in rows], device=seen.device),
                encoder_hidden_states=seen[rows][kept[rows]].unflatten(0, (len(rows), count)),
                output_attentions=True,
            )
            looks = found.cross_attentions[-1].clamp_min(1e-20).log().mean((1, 2))
            yield rows, found.last_hidden_state, looks


def _regions(features: Tensor, canvas: Tensor) -> Regions:
    # There is no detector to be confident: a cell with more ink more likely shows something.
    ink = functional.adaptive_avg_pool2d(1 - canvas, _GRID).flatten(1)
    return Regions(
        xyxy=grid_boxes(canvas, _GRID).float(),
        features=features,
        valid=torch.ones_like(ink, dtype=torch.bool),
        confidence=ink,
    )
