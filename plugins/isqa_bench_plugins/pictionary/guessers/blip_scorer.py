"""BLIP-VQA as an eye: how likely each word is as its answer about a picture."""

from functools import cache, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from isqa_bench.kit import stack_images
from isqa_bench_plugins.common.blip.receiver import BlipReceiver

_QUESTION = "what is this a drawing of?"
_FOLLOWED = 3  # how many likely first tokens are followed by a second
_UNFOLLOWED = -2.0  # the log-probability taken for the second token of any other


class Eye(nn.Module):
    """Decoding every word would take seconds, so only an answer's first two tokens are scored."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.blip = BlipReceiver(weights, "guesser.weights")
        self.vocabulary = self.blip.tokenizer.get_vocab()
        self._looks = lru_cache(maxsize=512)(self._look)  # the games of a sweep share many
        self._tokens = lru_cache(maxsize=4)(self._first_tokens)

    def forward(self, picture: Image.Image, answers: tuple[str, ...]) -> NDArray[np.float32]:
        """Each answer's log-probability, for a grey picture."""
        return self._looks(picture.tobytes(), picture.size, answers)

    @torch.no_grad()
    def _look(
        self, grey: bytes, size: tuple[int, int], answers: tuple[str, ...]
    ) -> NDArray[np.float32]:
        model, text = self.blip.model, self.blip.text
        canvas = stack_images([Image.frombytes("L", size, grey).convert("RGB")]).to(model.device)
        ids = self.blip.tokenizer([_QUESTION], return_tensors="pt")["input_ids"].to(model.device)
        asked = model.text_encoder(input_ids=ids, encoder_hidden_states=self.blip.see(canvas))[0]
        first, second = self._tokens(answers).to(model.device)
        [opening] = self._next(ids.new_tensor([[text.bos_token_id]]), asked)
        longer = second != text.sep_token_id
        starts, endings = first[longer].unique(), _UNFOLLOWED * longer
        likely = starts[opening[starts].argsort(descending=True)[:_FOLLOWED]].tolist()
        if likely:
            begun = ids.new_tensor([[text.bos_token_id, each] for each in likely])
            for token, following in zip(likely, self._next(begun, asked), strict=True):
                endings = torch.where(first == token, following[second], endings)
        return (opening[first] + endings).cpu().numpy()

    def _next(self, tokens: Tensor, asked: Tensor) -> Tensor:
        asked = asked.expand(len(tokens), -1, -1)
        decoded = self.blip.model.text_decoder(tokens, encoder_hidden_states=asked, use_cache=False)
        return decoded.logits[:, -1].log_softmax(-1)

    def _first_tokens(self, answers: tuple[str, ...]) -> Tensor:
        """[2,A]. The second of a word of one token ends the answer."""
        ids = self.blip.tokenizer(list(answers))["input_ids"]
        return torch.tensor([[*each, each[-1]][1:3] for each in ids]).T


@cache
def eye_of(weights: str) -> Eye:
    return Eye(weights)
