"""The plain loop: each question of each combination alone, with no work shared.

The runner is tested against it, and timed against it.
"""

from itertools import product

import torch

from isqa_bench import DATASETS, FEEDBACKS, RECEIVERS, SENDERS, Game, Rules, Source
from isqa_bench.kit import feedback_view, stack_images


def plain_sweep(senders, receiver, feedbacks, budgets, limit, **rules):
    """The episodes of each sender, feedback and budget, on the first questions of `scenes`."""
    suite = DATASETS.build({"type": "scenes"}, source=Source())
    samples, reader = suite.samples(limit), RECEIVERS.build({"type": receiver})
    drawers = {name: SENDERS.build({"type": name}) for name in senders}
    askers = {name: FEEDBACKS.build({"type": name}) for name in feedbacks}
    found = {}
    for sender, feedback, budget in product(senders, feedbacks, budgets):
        terms = Rules(budget=budget, **{**rules, **({"rounds": 1} if feedback == "none" else {})})
        players = drawers[sender], reader, askers[feedback]
        found[sender, feedback, budget] = [
            _play(terms, each, suite.image(each.image_id), *players, feedback == "oracle")
            for each in samples
        ]
    return found


@torch.no_grad()
def _play(rules, sample, image, sender, receiver, feedback, oracle):
    game = Game.start(rules, [sample], stack_images([image]))
    while True:
        game.step(sender.draw(game.view()))
        game.step(receiver.read(seen := game.view()))
        if game.turn:
            game.step(
                feedback.request(feedback_view(game.view(), receiver, seen, [sample] * oracle))
            )
        if not game.turn:
            return game.episodes()[0]
