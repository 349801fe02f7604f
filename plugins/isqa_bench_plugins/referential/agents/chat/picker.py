"""A language model as the picker."""

from functools import partial

import torch

from isqa_bench.kit import as_image, read_choice, read_phrase
from isqa_bench.referential import Pick, PickerView
from isqa_bench_plugins.common.chat.agent import (
    ANSWER_LINE,
    REMEMBERED,
    ChatAgent,
    Parts,
    message_parts,
    numbered,
)

_WAIT = -1


class ChatPicker(ChatAgent):
    """Asks for a candidate's number. An invalid reply is a wait, which in the last round loses."""

    default_prompt = (
        "Your partner saw one of these {count} pictures, and sent you the message at the start. "
        f"Which one was it? {ANSWER_LINE} the picture's number."
    )

    def pick(self, view: PickerView) -> Pick:
        count, may_wait = view.candidates.shape[1], view.round < view.rounds
        question = self.prompt(count=count)
        if may_wait:
            question += ' To see more before you choose, reply "Answer: wait".'
        texts = view.text or [""] * len(view.canvas)
        pictures = list(map(as_image, view.pictures))
        prompts = [
            [
                *message_parts(view.canvas[row], texts[row]),
                *numbered([pictures[index] for index in candidates]),
                *_earlier_sketches(view, row),
                question,
            ]
            for row, candidates in enumerate(view.candidates.tolist())
        ]
        replies = self.model.ask(prompts, partial(_read_pick, count=count, may_wait=may_wait))
        picks = view.candidates.new_tensor(
            [_WAIT if reply.value is None else reply.value for reply in replies]
        )
        scores = torch.arange(count, device=picks.device) == picks[:, None]
        return Pick(scores=scores.float(), wait=picks == _WAIT)


def _earlier_sketches(view: PickerView, row: int) -> Parts:
    """Return the latest sketches of each candidate in repeated reference, as parts of a prompt."""
    parts: Parts = []
    ids = [] if view.candidate_ids is None else view.candidate_ids[row].tolist()
    for number, id in enumerate(ids, start=1):
        earlier = [outcome for outcome in view.history if outcome.target_id[row] == id]
        for outcome in earlier[-REMEMBERED:]:
            parts += [f"Earlier, your partner drew this for picture {number}:", outcome.canvas[row]]
    return parts


def _read_pick(reply: str, count: int, may_wait: bool) -> int | None:
    return _WAIT if may_wait and read_phrase(reply) == "wait" else read_choice(reply, count)
