"""The feedback itself."""

from pathlib import Path

import torch
from torch import Tensor, nn

from isqa_bench import FeedbackView, Request
from isqa_bench.kit import Trained, load_weights

from ..pointer import Stopping, regions_of
from .network import Chooser, Map
from .plans import lay_plans


class Scout(nn.Module):
    """Maps where the answer lies, lays each plan over the map, and takes the one worth most."""

    def __init__(
        self, words: list[str], width: int, weights: Path | None, stop_above: float | None = None
    ) -> None:
        super().__init__()
        self.words, self.width = words, width
        self.map, self.chooser = Map(words, width), Chooser(len(words))
        self.stopping = Stopping(stop_above)
        if weights:
            load_weights(self, weights)

    def options(self, view: FeedbackView) -> tuple[Request, Tensor]:
        """Every plan's request, and what the chooser knows."""
        logits, summary = self.map(view)
        plans, facts = lay_plans(logits.sigmoid(), regions_of(view), view.max_boxes)
        return plans, torch.cat([summary, facts], 1)

    def request(self, view: FeedbackView) -> Request:
        plans, known = self.options(view)
        best = torch.arange(len(known), device=known.device), self.chooser(known).argmax(1)
        return Request(xyxy=plans.xyxy[best], weight=plans.weight[best], stop=self.stopping(view))

    def describe(self, summary: str, senders: list[str], receiver: str) -> Trained:
        return Trained(
            kind="feedback",
            target=f"{__name__}:Scout",
            summary=summary,
            trained_on=f"scenes version 1, train split, in games of {', '.join(senders)} with "
            + receiver,
            params={"words": self.words, "width": self.width},
            requires=("scene-questions", "regions", "rescore", "attention"),
            limits="It knows only the questions of `scenes`. It learned from true boxes and "
            "answers, and sees neither in play. The senders that it was trained with flatter it.",
        )
