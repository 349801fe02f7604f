"""The loop that calls the referential game's agents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from isqa_bench.channel.batches import seeds_of
from isqa_bench.channel.rules import reads_of
from isqa_bench.channel.transmission import draw_within_bits
from isqa_bench.interfaces.team import Member, Team
from isqa_bench.interfaces.transcripts import making_move

from .dataset import TrialBatch
from .episode import Episode
from .galleries import Picture
from .referee import Referee, check_pick, stack_candidates
from .roles import PickerView, StrokeView
from .rules import Rules

View = StrokeView | PickerView


@dataclass(frozen=True)
class ReferentialTable:
    """A batch of trials, which any number of teams can play under a class of referee."""

    referee_class: type[Referee]
    batch: TrialBatch
    device: str
    seed: int

    @torch.no_grad()
    def play(self, rules: Rules, team: Team, targets: Sequence[Picture], /) -> list[Episode]:
        """Play an episode for each target."""
        trials = [self.batch.trials[rules][target.id] for target in targets]
        reads = reads_of(team["picker"].component.provides)
        referee = self.referee_class(
            rules, trials, self.batch.pixels, self.device, self.seed, reads
        )
        play_trials(referee, team, [target.id for target in targets])
        return referee.episodes()


def play_trials(
    referee: Referee,
    team: Team,
    ids: Sequence[str],
    when: str = "",
    complete: Callable[[View], View] = lambda view: view,
) -> None:
    """Play a referee's trials to their end, as a part of the episodes with these ids.

    `when` begins the name of each point of play, and `complete` may add to each view.
    """
    while role := referee.turn:
        playing = set(referee.playing)
        rows = [id if row in playing else "" for row, id in enumerate(ids)]
        with making_move(role, f"{when}round {referee.round}", rows):
            take_turn(referee, team[role], complete(referee.view()))


def take_turn(referee: Referee, member: Member, view: View | None = None) -> None:
    """Show the agent a view, by default the referee's own, and give its move to the referee."""
    view = view or referee.view()
    with member.answering_for(referee.where()):
        if isinstance(view, PickerView):
            move = member.player.pick(view)
        else:
            move = draw_within_bits(member.player.draw, view, referee.rules.binary)
    referee.step(move, member.name)


@torch.no_grad()
def score_picker(
    picker: Member, episodes: Sequence[Episode], canvas: Tensor, rounds: int
) -> Tensor:
    """Show a picker each episode's candidates with canvas[B,1,H,W], as in the last of `rounds`.

    Return a score [B], which is 1 where it picks the right candidate and 0 elsewhere.
    """
    shown = {picture: episode for episode in episodes for picture in episode.candidates}
    pixels = {picture: np.asarray(episode.image(picture)) for picture, episode in shown.items()}
    pictures, candidates = stack_candidates(episodes, pixels, canvas.device)
    view = PickerView(
        canvas=canvas,
        pictures=pictures,
        candidates=candidates,
        text=[""] * len(episodes),
        round=rounds,
        rounds=rounds,
        seed=seeds_of([episode.sample.id for episode in episodes], canvas.device),
    )
    with picker.answering_for(f"the batch from episode {episodes[0].sample.id}"):
        scores, wait = check_pick(picker.player.pick(view), candidates)
    answers = candidates.new_tensor([episode.answer for episode in episodes])
    return ((scores.argmax(1) == answers) & ~wait).double()
