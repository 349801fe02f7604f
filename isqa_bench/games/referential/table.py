"""The loop that calls the players."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch

from isqa_bench.interfaces.team import Member

from .dataset import Hand
from .episode import Episode
from .pictures import Picture
from .referee import Referee
from .rules import Rules


@dataclass(frozen=True)
class Batch:
    hand: Hand
    device: str
    seed: int

    @torch.no_grad()
    def play(
        self, rules: Rules, team: Mapping[str, Member], items: Sequence[Picture], /
    ) -> list[Episode]:
        deals = [self.hand.deals[rules][each.id] for each in items]
        referee = Referee(rules, deals, self.hand.pixels, self.device, self.seed)
        while seat := referee.turn:
            take_turn(referee, team[seat])
        return referee.episodes()


def take_turn(referee: Referee, member: Member) -> None:
    with member.answering_for(referee.where()):
        play = member.player.draw if referee.turn == "sender" else member.player.pick
        move = play(referee.view())
    referee.step(move, member.name)
