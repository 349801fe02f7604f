"""All that the drawer learns, as one file of weights."""

import torch
from torch import Tensor, nn

from .critic import Critic
from .hand import Hand
from .tempo import Tempo


class Skills(nn.Module):
    """`seen` is the word and the fingerprint of each training drawing that a reference may hold."""

    seen: Tensor

    def __init__(self, words: int, width: int, layers: int, seen: int) -> None:
        super().__init__()
        self.hand, self.critic, self.tempo = Hand(words, width, layers), Critic(words), Tempo()
        self.register_buffer("seen", torch.zeros(seen, 2, dtype=torch.int64))
