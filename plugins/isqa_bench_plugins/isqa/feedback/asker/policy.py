"""A feedback policy that learns which regions to request, and each box's margins and weight.

Margins and weights depend on the question, so a sender trained with it can read a code in them.
"""

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Normal
from torch.nn import functional

from isqa_bench import FeedbackView, Request
from isqa_bench_plugins.isqa.tokens import bag_of_words

from ..base import answer_probability, attention_of, positive_int, regions_of

_HIDDEN = 48
_NOISE_STD = 0.3  # of the sampled margins and log-weights
_MARGIN_PIXELS = 4  # for an output of 1
_OUTPUT_SCALE = 5  # since a policy gradient moves the outputs little
_ATTENTION_THRESHOLD = 0.15  # untrained, it requests the regions with more attention than this


class Asker(nn.Module):
    """Requests up to `boxes` of the receiver's regions. `words` is the questions' vocabulary.

    It samples its actions in training mode, and takes the likeliest ones otherwise.
    """

    def __init__(self, words: list[str], boxes: int) -> None:
        super().__init__()
        self.words = words
        self.boxes = positive_int("boxes", boxes)
        self.situate = nn.Sequential(nn.Linear(len(words) + 4, _HIDDEN), nn.GELU())  # the context
        self.look = nn.Linear(6, _HIDDEN)  # a region's attention, confidence and box
        self.judge = nn.Linear(_HIDDEN, 6)  # a region's score, four margins and a log-weight
        self.decline = nn.Linear(_HIDDEN, self.boxes)  # the logit of stopping before each box
        for parameter in (*self.judge.parameters(), *self.decline.parameters()):
            nn.init.zeros_(parameter)

    def request(self, view: FeedbackView) -> Request:
        regions, attention = regions_of(view), attention_of(view).detach().clamp_min(1e-4)
        size = regions.xyxy.new_tensor(view.canvas.shape[:1:-1]).repeat(2)
        context = self._context(view, attention)
        inputs = torch.stack([attention, regions.confidence.detach()], -1)
        inputs = torch.cat([3 * inputs, 2 * regions.xyxy.detach() / size - 1], -1)
        outputs = _OUTPUT_SCALE * self.judge(functional.gelu(self.look(inputs) + context[:, None]))
        scores = (attention / _ATTENTION_THRESHOLD).log() + outputs[..., 0]
        chosen, used, log_prob = self._choose(scores, context, regions.valid, view.max_boxes)
        actions = outputs[..., 1:].take_along_dim(chosen[..., None], 1) / _OUTPUT_SCALE
        if self.training:
            policy = Normal(actions, _NOISE_STD)
            actions = policy.sample()
            log_prob = log_prob + (policy.log_prob(actions).sum(-1) * used).sum(1)
        xyxy = regions.xyxy.take_along_dim(chosen[..., None], 1) + _MARGIN_PIXELS * actions[..., :4]
        low = xyxy[..., :2].clamp_min(0).minimum(size[:2] - 1)
        xyxy = torch.cat([low, xyxy[..., 2:].maximum(low + 1).minimum(size[2:])], -1)
        weight = attention.gather(1, chosen) * actions[..., 4].clamp(-5, 5).exp() * used
        return Request(xyxy=xyxy, weight=weight, log_prob=log_prob if self.training else None)

    def _context(self, view: FeedbackView, attention: Tensor) -> Tensor:
        """Embed the question, the next round's budget, and how certain the receiver is."""
        words = attention.new_tensor(bag_of_words(view.question, self.words))
        with torch.no_grad():
            terms = [view.max_boxes.clamp_min(1).log() - 3, 4 * answer_probability(view) - 2]
        terms += [4 * attention.amax(1) - 2, -(attention * attention.log()).sum(1) - 1]
        return self.situate(torch.cat([words, torch.stack(terms, 1)], 1))

    def _choose(
        self, scores: Tensor, context: Tensor, available: Tensor, max_boxes: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Pick regions one at a time, until the policy picks "stop".

        Return their indices [B,K], which of those came before the stop, and the log-probability.
        """
        stop_logits = _OUTPUT_SCALE * self.decline(context)
        active = torch.ones_like(max_boxes, dtype=torch.bool)
        indices = torch.arange(available.shape[1], device=available.device)
        log_prob = scores.new_zeros(len(scores))
        chosen, used = [], []
        for slot in range(self.boxes):
            allowed = available & (active & (slot < max_boxes))[:, None]
            logits = torch.cat([scores.masked_fill(~allowed, -1e4), stop_logits[:, [slot]]], 1)
            policy = Categorical(logits=logits)
            choice = policy.sample() if self.training else logits.argmax(1)
            log_prob = log_prob + policy.log_prob(choice)
            active = choice < len(indices)
            available = available & (indices != choice[:, None])
            chosen.append(choice * active)
            used.append(active)
        return torch.stack(chosen, 1), torch.stack(used, 1), log_prob
