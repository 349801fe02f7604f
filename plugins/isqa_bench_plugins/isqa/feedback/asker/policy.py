"""A feedback whose every number is learnt: which regions, their margins and their weights.

Margins and weights follow the question, so a sender that learns with it can read a code in them.
"""

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Normal
from torch.nn import functional

from isqa_bench import FeedbackView, Request
from isqa_bench_plugins.isqa.tokens import tokenize

from ..pointer import attention_of, regions_of, sureness, whole

_HIDDEN = 48
_SPREAD = 0.3  # of the sampled margins and log-weights
_PIXELS = 4  # of margin, for an output of 1
_PACE = 5  # scales the outputs, since a policy gradient moves them little
_ENOUGH = 0.15  # untrained, it asks for the regions that have more of the attention than this


class Asker(nn.Module):
    def __init__(self, words: list[str], boxes: int) -> None:
        super().__init__()
        self.ids = {word: index for index, word in enumerate(words)}
        self.boxes = whole("boxes", boxes)
        self.situate = nn.Sequential(nn.Linear(len(words) + 4, _HIDDEN), nn.GELU())
        self.look = nn.Linear(6, _HIDDEN)
        self.judge = nn.Linear(_HIDDEN, 6)  # a region's score, four margins and a log-weight
        self.decline = nn.Linear(_HIDDEN, self.boxes)
        for each in (*self.judge.parameters(), *self.decline.parameters()):
            nn.init.zeros_(each)

    def request(self, view: FeedbackView) -> Request:
        regions, attention = regions_of(view), attention_of(view).detach().clamp_min(1e-4)
        size = regions.xyxy.new_tensor(view.canvas.shape[:1:-1]).repeat(2)
        situation = self._situation(view, attention)
        seen = torch.stack([attention, regions.confidence.detach()], -1)
        seen = torch.cat([3 * seen, 2 * regions.xyxy.detach() / size - 1], -1)
        judged = _PACE * self.judge(functional.gelu(self.look(seen) + situation[:, None]))
        scores = (attention / _ENOUGH).log() + judged[..., 0]
        chosen, used, log_prob = self._choose(scores, situation, regions.valid, view.max_boxes)
        numbers = judged[..., 1:].take_along_dim(chosen[..., None], 1) / _PACE
        if self.training:
            noise = Normal(numbers, _SPREAD)
            numbers = noise.sample()
            log_prob = log_prob + (noise.log_prob(numbers).sum(-1) * used).sum(1)
        xyxy = regions.xyxy.take_along_dim(chosen[..., None], 1) + _PIXELS * numbers[..., :4]
        low = xyxy[..., :2].clamp_min(0).minimum(size[:2] - 1)
        xyxy = torch.cat([low, xyxy[..., 2:].maximum(low + 1).minimum(size[2:])], -1)
        weight = attention.gather(1, chosen) * numbers[..., 4].clamp(-5, 5).exp() * used
        return Request(xyxy=xyxy, weight=weight, log_prob=log_prob if self.training else None)

    def _situation(self, view: FeedbackView, attention: Tensor) -> Tensor:
        """The question's words, the ink to come, and how sure the answer and the attention are."""
        asked = [set(tokenize(question)) for question in view.question]
        words = attention.new_tensor([[word in each for word in self.ids] for each in asked])
        with torch.no_grad():
            terms = [view.max_boxes.clamp_min(1).log() - 3, 4 * sureness(view) - 2]
        terms += [4 * attention.amax(1) - 2, -(attention * attention.log()).sum(1) - 1]
        return self.situate(torch.cat([words, torch.stack(terms, 1)], 1))

    def _choose(
        self, scores: Tensor, situation: Tensor, free: Tensor, most: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Regions [B,K] in turn until it declines, which of them count, and how likely that is."""
        declining, going = _PACE * self.decline(situation), torch.ones_like(most, dtype=torch.bool)
        places, chosen, used = torch.arange(free.shape[1], device=free.device), [], []
        log_prob = scores.new_zeros(len(scores))
        for slot in range(self.boxes):
            open_ = free & (going & (slot < most))[:, None]
            logits = torch.cat([scores.masked_fill(~open_, -1e4), declining[:, [slot]]], 1)
            options = Categorical(logits=logits)
            choice = options.sample() if self.training else logits.argmax(1)
            log_prob = log_prob + options.log_prob(choice)
            going, free = choice < len(places), free & (places != choice[:, None])
            chosen.append(choice * going)
            used.append(going)
        return torch.stack(chosen, 1), torch.stack(used, 1), log_prob
