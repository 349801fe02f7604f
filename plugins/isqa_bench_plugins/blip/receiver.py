"""BLIP-VQA as a receiver.

Its cross-attention ignores masks. So nothing it attends to is ever padded: games are grouped by
the length of their question and their number of patches.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import Reading, ReceiverView, Regions
from isqa_bench.kit import pretrained

from .._shared.answers import clean
from .._shared.loading import load_transformer
from .._shared.models import BLIP_FILES
from .._shared.tensors import distinct, model_input

_SIZE = 224
_MEAN, _STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_MAX_ANSWER_TOKENS = 10
_VISION_BATCH = 8


class BlipReceiver(nn.Module):
    """`weights` is a hub name or a folder."""

    def __init__(self, weights: str, setting: str = "receiver.weights") -> None:
        super().__init__()
        folder = pretrained(weights, BLIP_FILES, setting)

        from transformers import AutoTokenizer, BlipForQuestionAnswering

        self.model = load_transformer(BlipForQuestionAnswering, folder)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.text = self.model.config.text_config

    def read(self, view: ReceiverView) -> Reading:
        canvases, index = distinct(view.canvas)
        seen = torch.cat([self.see(part) for part in canvases.split(_VISION_BATCH)])[index]
        summary, regions = seen[:, :1], self._patches(seen[:, 1:], view.canvas)
        tokens: list[list[int]] = [[] for _ in view.question]
        for rows, asked in self._encode(view.question, summary, regions):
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
            state={"summary": summary, "tokens": tokens},
        )

    def rescore(self, view: ReceiverView, reading: Reading, regions: Regions) -> Tensor:
        """The log-probability [B,1] of the answer that was read, by teacher forcing."""
        scores = regions.features.new_zeros(len(view.question))
        for rows, asked in self._encode(view.question, reading.state["summary"], regions):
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

    def _patches(self, features: Tensor, canvas: Tensor) -> Regions:
        side = _SIZE // self.model.config.vision_config.patch_size
        cell = torch.arange(side**2, device=canvas.device)
        column, row = cell % side, cell // side
        height, width = canvas.shape[-2:]
        corners = torch.stack([column, row, column + 1, row + 1], -1)
        xyxy = corners * corners.new_tensor([width, height, width, height]) / side
        # There is no detector to be confident: a patch with more ink more likely shows something.
        ink = functional.adaptive_avg_pool2d(1 - canvas, side).flatten(1)
        return Regions(
            xyxy=xyxy.expand(len(canvas), -1, -1),
            features=features,
            valid=torch.ones_like(ink, dtype=torch.bool),
            confidence=ink,
        )

    def _encode(
        self, questions: Sequence[str], summary: Tensor, regions: Regions
    ) -> Iterator[tuple[list[int], Tensor]]:
        """Each group's rows, with the states of its questions after attending to the patches."""
        ids = self.tokenizer(list(questions), truncation=True)["input_ids"]
        groups: dict[tuple[int, int], list[int]] = {}
        for row, patches in enumerate(regions.valid.sum(1).tolist()):
            groups.setdefault((len(ids[row]), patches), []).append(row)
        for (_, patches), rows in groups.items():
            kept = regions.features[rows][regions.valid[rows]]
            kept = kept.view(len(rows), patches, summary.shape[-1])
            states = self.model.text_encoder(
                input_ids=torch.tensor([ids[row] for row in rows], device=kept.device),
                encoder_hidden_states=torch.cat([summary[rows], kept], 1),
            )
            yield rows, states[0]
