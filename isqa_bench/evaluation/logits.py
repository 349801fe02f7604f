"""The training loss of a receiver that gives logits over a fixed list of answers."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench_registry.errors import InputError

from .accuracy import VQA_ANSWERS


def answer_loss(logits: Tensor, known: Sequence[str], given: Sequence[Sequence[str]]) -> Tensor:
    """Return the paper's L1: binary cross-entropy, summed over the `known` answers.

    `given` holds each question's true answers. The target of a known answer is the accuracy that
    it would score against those.
    """
    columns = {answer: column for column, answer in enumerate(known)}
    scores = np.zeros(logits.shape, np.float32)
    for row, answers in enumerate(given):
        is_vqa = len(answers) >= VQA_ANSWERS
        for answer in columns.keys() & answers:
            scores[row, columns[answer]] = min(1, 0.3 * answers.count(answer)) if is_vqa else 1
    target = torch.from_numpy(scores).to(logits.device)
    total = functional.binary_cross_entropy_with_logits(logits, target, reduction="sum")
    return total / len(logits)


def known_answers(
    name: str, receiver: object, logits: Tensor | None, needed: Iterable[str] = ()
) -> list[str]:
    """Return the answers that a receiver's logits score, which are its attribute `answers`.

    Raise an `InputError` if it has no such logits, or lacks one of the `needed` answers.
    """
    known = list(getattr(receiver, "answers", None) or ())
    if logits is None or logits.shape[1:] != (len(known),):
        raise InputError(
            f"the receiver {name} needs a list `answers`, and readings with logits over it."
        )
    if missing := set(needed) - set(known):
        raise InputError(f"the receiver {name} lacks the suite's answer {min(missing)!r}.")
    return known
