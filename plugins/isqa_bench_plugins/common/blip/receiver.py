"""BLIP-VQA as a receiver, with the cells of a 4 x 4 grid as its regions.

A region's features are the mean of its cell's patch tokens, weighted by their ink, and a change to
those features moves each token in proportion to its ink. Blank patches get no weight: BLIP stores
its summary of the whole image in some of them, so they would attract every feedback box.

BLIP's cross-attention ignores masks, so nothing that it attends to may be padded. Episodes are
therefore grouped by the length of their question and their number of patches.
"""

import math
import re
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import Reading, ReceiverView, Regions
from isqa_bench.kit import load_transformer, pretrained

from ..models import BLIP_FILES
from ..tensors import distinct, grid_boxes, model_input

_SIZE = 224
_MEAN, _STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_MAX_ANSWER_TOKENS = 10
_VISION_BATCH = 8
_GRID = 4  # gradcam's five cells are under a third of the image
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS)}


class BlipReceiver(nn.Module):
    """Answers by greedy decoding with BLIP-VQA. `weights` is a hub name or a local folder."""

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
        image_tokens = torch.cat([self.see(part) for part in canvases.split(_VISION_BATCH)])[index]
        pooling = functional.normalize(self._patch_weights(view.canvas), 1, dim=1).mT
        regions = _grid_regions(pooling @ image_tokens[:, 1:], view.canvas)
        attention = torch.zeros_like(regions.confidence)
        answer_ids: list[list[int]] = [[] for _ in view.question]
        keep_all = torch.ones_like(image_tokens[..., 0], dtype=torch.bool)
        for rows, states, log_attention in self._encode(view.question, image_tokens, keep_all):
            attention[rows] = (pooling[rows] @ log_attention[:, 1:, None])[..., 0].softmax(1)
            generated = self.model.text_decoder.generate(
                input_ids=torch.full((len(rows), 1), self.text.bos_token_id, device=states.device),
                encoder_hidden_states=states,
                eos_token_id=self.text.sep_token_id,
                pad_token_id=self.text.pad_token_id,
                max_new_tokens=_MAX_ANSWER_TOKENS,
                do_sample=False,
            )
            for row, ids in zip(rows, generated.tolist(), strict=True):
                answer_ids[row] = [token for token in ids if token != self.text.pad_token_id]
        raw = [self.tokenizer.decode(ids[1:], skip_special_tokens=True) for ids in answer_ids]
        return Reading(
            answers=[clean_answer(text) for text in raw],
            raw_answers=raw,
            regions=regions,
            attention=attention,
            state={"image_tokens": image_tokens, "answer_ids": answer_ids},
        )

    def rescore(self, view: ReceiverView, reading: Reading, regions: Regions) -> Tensor:
        """Return the log-probability [B,1] of the reading's answer, by teacher forcing."""
        scores = regions.features.new_zeros(len(view.question))
        assert reading.regions is not None
        shift = self._patch_weights(view.canvas) @ (regions.features - reading.regions.features)
        # The first token, [CLS], is in no region.
        image_tokens = reading.state["image_tokens"] + functional.pad(shift, (0, 0, 1, 0))
        keep = functional.pad((~regions.valid).to(shift) @ self._cells.T, (1, 0)) == 0
        for rows, states, _ in self._encode(view.question, image_tokens, keep):
            answers = [torch.tensor(reading.state["answer_ids"][row]) for row in rows]
            ids = nn.utils.rnn.pad_sequence(answers, True, self.text.pad_token_id).to(states.device)
            logits = self.model.text_decoder(
                input_ids=ids[:, :-1], encoder_hidden_states=states, use_cache=False
            ).logits
            token_losses = functional.cross_entropy(
                logits.mT, ids[:, 1:], ignore_index=self.text.pad_token_id, reduction="none"
            )
            scores[rows] = -token_losses.sum(1)
        return scores[:, None]

    def see(self, canvas: Tensor) -> Tensor:
        """Return the vision model's tokens [B,1+patches,D] for canvas[B,1,H,W]."""
        pixels = model_input(canvas, _MEAN, _STD, _SIZE)
        # BLIP was trained at 384 px. Without interpolation its features are silently wrong.
        return self.model.vision_model(pixels, interpolate_pos_encoding=True)[0]

    def _patch_weights(self, canvas: Tensor) -> Tensor:
        """Return each patch's weight [B,patches,regions] in each region, with a maximum of 1."""
        ink = functional.adaptive_avg_pool2d(
            1 - canvas.amin(1, keepdim=True), math.isqrt(len(self._cells))
        )
        weights = self._cells * (ink.flatten(1)[..., None] + 1e-6)  # uniform in a blank cell
        return weights / weights.amax(1, keepdim=True)

    def _encode(
        self, questions: Sequence[str], image_tokens: Tensor, keep: Tensor
    ) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Yield each group's rows, its questions' states, and their attention to the kept tokens.

        The attention is the last layer's, averaged in log space because a few patches would
        dominate a plain mean.
        """
        ids = self.tokenizer(list(questions), truncation=True)["input_ids"]
        groups: dict[tuple[int, int], list[int]] = {}
        for row, count in enumerate(keep.sum(1).tolist()):
            groups.setdefault((len(ids[row]), count), []).append(row)
        for (_, count), rows in groups.items():
            kept_tokens = image_tokens[rows][keep[rows]].unflatten(0, (len(rows), count))
            output = self.model.text_encoder(
                input_ids=torch.tensor([ids[row] for row in rows], device=image_tokens.device),
                encoder_hidden_states=kept_tokens,
                output_attentions=True,
            )
            log_attention = output.cross_attentions[-1].clamp_min(1e-20).log().mean((1, 2))
            yield rows, output.last_hidden_state, log_attention


def clean_answer(raw: str) -> str:
    """Rewrite a decoded answer in the style of VQA's answers.

    VQA's evaluator normalises nothing if all ten annotators agree, so "two" would not match "2".
    """
    text = re.sub(r" ?([-'/]) ?", r"\1", raw.lower().strip(" ."))
    text = re.sub(r"(?<=\d) ?([:.,]) ?(?=\d)", r"\1", text)
    text = re.sub(r"^(a|an|the) (?=\S)", "", text)
    return _DIGITS.get(text, text)


def _grid_regions(features: Tensor, canvas: Tensor) -> Regions:
    # With no detector, a cell's amount of ink stands in for the confidence that it shows something.
    ink = functional.adaptive_avg_pool2d(1 - canvas.amin(1, keepdim=True), _GRID).flatten(1)
    return Regions(
        xyxy=grid_boxes(canvas, _GRID).float(),
        features=features,
        valid=torch.ones_like(ink, dtype=torch.bool),
        confidence=ink,
    )
