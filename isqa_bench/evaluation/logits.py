"""The loss of a receiver's logits over its list of answers."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench_registry.errors import InputError

_CROWD = 10  # answers to a question of VQA


def answer_loss(logits: Tensor, known: Sequence[str], given: Sequence[Sequence[str]]) -> Tensor:
    """The paper's L1: binary cross-entropy, summed over the `known` answers.

    The target is what each would score against a question's `given` answers.
    """
    places = {answer: place for place, answer in enumerate(known)}
    target = np.zeros(logits.shape, np.float32)
    for row, answers in enumerate(given):
        for answer in places.keys() & answers:
            crowd = len(answers) >= _CROWD
            target[row, places[answer]] = min(1, 0.3 * answers.count(answer)) if crowd else 1
    soft = torch.from_numpy(target).to(logits.device)
    return functional.binary_cross_entropy_with_logits(logits, soft, reduction="sum") / len(logits)


def known_answers(
    name: str, receiver: object, logits: Tensor | None, needed: Iterable[str] = ()
) -> list[str]:
    """What a receiver's logits are over. It is refused if it has none, or lacks a `needed` one."""
    known = list(getattr(receiver, "answers", None) or ())
    if logits is None or logits.shape[1:] != (len(known),):
        raise InputError(
            f"the receiver {name} needs a list `answers`, and readings with logits over it."
        )
    if lacking := sorted({*needed} - {*known}):
        raise InputError(f"the receiver {name} lacks the suite's answer {lacking[0]!r}.")
    return known
