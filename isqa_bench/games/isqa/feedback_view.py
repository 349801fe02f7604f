"""What a loop that calls players adds to the referee's view for the feedback."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from isqa_bench.channel.messages import Request
from isqa_bench.interfaces.capabilities import able

from .batching import take
from .moves import Reading
from .roles import Receiver, RescoringReceiver
from .samples import Sample
from .views import FeedbackView, ReceiverView


def feedback_view(
    view: FeedbackView, receiver: Receiver, seen: ReceiverView, truth: Sequence[Sample] = ()
) -> FeedbackView:
    """The view with `reread` and `rescore` from the receiver that read `seen`.

    For an oracle, `truth` holds the samples whose true boxes it gets.
    """

    def reread(canvas: Tensor) -> Reading:
        copied = take(seen, range(len(seen.seed)), len(seen.seed))
        return receiver.read(replace(copied, canvas=canvas))

    view = replace(view, reread=reread)
    if able(rescorer := receiver, RescoringReceiver):
        view = replace(view, rescore=partial(rescorer.rescore, seen, view.reading))
    return replace(view, truth=_true_boxes(truth, view.canvas.device)) if truth else view


def _true_boxes(samples: Sequence[Sample], device: torch.device) -> Request:
    most = max(len(sample.relevant) for sample in samples)
    boxes = [[*each.relevant, *[(0, 0, 0, 0)] * (most - len(each.relevant))] for each in samples]
    xyxy = torch.tensor(boxes, dtype=torch.float32, device=device).view(len(samples), most, 4)
    return Request(xyxy=xyxy, weight=(xyxy[..., 2] > xyxy[..., 0]).float())
