"""Asking a picker about games that are over."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from isqa_bench import Member
from isqa_bench.kit import seeds_of
from isqa_bench.referential import Episode, PickerView, check_pick, laid_out


def picks_right(picker: Member, episodes: Sequence[Episode], canvas: Tensor, rounds: int) -> Tensor:
    """1 where, shown this canvas in the last round, it picks the game's right candidate."""
    shown = {picture: each for each in episodes for picture in each.candidates}
    pixels = {picture: np.asarray(each.image(picture)) for picture, each in shown.items()}
    pictures, candidates = laid_out(episodes, pixels, canvas.device)
    view = PickerView(
        canvas=canvas,
        pictures=pictures,
        candidates=candidates,
        round=rounds,
        rounds=rounds,
        seed=seeds_of([each.sample.id for each in episodes], canvas.device),
    )
    with picker.answering_for(f"the batch from episode {episodes[0].sample.id}"):
        scores, wait = check_pick(picker.player.pick(view), candidates)
    answers = candidates.new_tensor([each.answer for each in episodes])
    return ((scores.argmax(1) == answers) & ~wait).double()
