"""A plugin file of players that need no network."""

# Players with no network, whose games are exact and quick.
TOYS = """
import torch
from isqa_bench import FEEDBACKS, RECEIVERS, Reading, Request

@RECEIVERS.register_module("parity")
class Parity:
    provides = ("reusable",)

    def read(self, view):
        inked = (view.canvas < 1).flatten(1).sum(1)
        return Reading(answers=["yes" if count % 2 else "no" for count in inked.tolist()])

@FEEDBACKS.register_module("corner")
class Corner:
    provides = ("reusable",)

    def __init__(self, side=40):
        self.side = side

    def request(self, view):
        games = len(view.canvas)
        xyxy = torch.tensor([0, 0, self.side, self.side]).expand(games, 1, 4)
        return Request(xyxy=xyxy, weight=torch.ones(games, 1))
"""
