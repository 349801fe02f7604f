"""A person's round with the `scenes` models: over HTTP and onto the disk, against the bare game."""

import pytest
import torch

from helpers import scenes
from isqa_bench import SENDERS, Game, Reading, Request, Rules
from studies import participants

ROUNDS, BOX = 20, [20, 20, 80, 80]
pytestmark = pytest.mark.benchmark(group="a person's round")


def test_through_the_server(benchmark, play, write):
    write("s.yaml", f"task: receive\nparticipants: {ROUNDS}\nlimit: 1")
    with play("s.yaml"):
        waiting = participants("studies/s")

        def seat():
            waiting[-1].state()
            return [waiting.pop()], {}

        def ask(person):
            move = {"place": 0, "round": 1, "answer": "", "more": True, "boxes": [BOX]}
            return person.ask("move", move)

        assert benchmark.pedantic(ask, setup=seat, rounds=ROUNDS)["view"]["round"] == 2


@torch.no_grad()
def test_the_sender_and_the_referee_alone(benchmark):
    sender, (samples, images) = SENDERS.build({"type": "prageo"}), scenes(1)

    def seat():
        game = Game.start(Rules(budget=0.03, rounds=2), samples, images, 0)
        game.step(sender.draw(game.view()))
        return [game], {}

    def ask(game):
        game.step(Reading(answers=[""]))
        game.step(Request(xyxy=torch.tensor([[BOX]]), weight=torch.ones(1, 1)))
        game.step(sender.draw(game.view()))
        return game

    assert benchmark.pedantic(ask, setup=seat, rounds=ROUNDS).round == 2
