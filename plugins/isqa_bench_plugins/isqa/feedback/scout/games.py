"""Two-round games of trained players, stopped where the feedback is to move."""

import copy
import random
from collections.abc import Iterator
from dataclasses import replace

import torch
from mmengine import ConfigDict
from torch import Tensor, nn

from isqa_bench import RECEIVERS, Game, InputError, Request, Rules, Sample
from isqa_bench.kit import feedback_view, partner
from isqa_bench_plugins.common.tensors import log_uniform
from isqa_bench_plugins.isqa.datasets.scenes.batches import pictures
from isqa_bench_plugins.isqa.datasets.scenes.generator import SCENES
from isqa_bench_plugins.isqa.datasets.scenes.questions import ask
from isqa_bench_plugins.isqa.datasets.scenes.world import Scene


class Opening:
    """The first round about some scenes. `view` is the feedback's, and `truth` the true boxes."""

    def __init__(self, players: "Players", scenes: list[Scene], rng: random.Random) -> None:
        config, self._receiver = players.config, players.receiver
        self._sender, self._repeats = rng.choice(players.senders), config.questions
        asked = [(scene.id, ask(scene, rng)) for scene in scenes for _ in range(self._repeats)]
        samples = [
            Sample(id=str(row), image_id=scene, question=each.text, answers=(each.answer,))
            for row, (scene, each) in enumerate(asked)
        ]
        budgets = log_uniform(len(scenes), *config.budgets).repeat_interleave(self._repeats)
        images = pictures(SCENES, scenes).to(config.device).repeat_interleave(self._repeats, 0)
        self._game = Game.start([Rules(budget=each) for each in budgets.tolist()], samples, images)
        self._prepared: dict[int, Tensor] = {}
        self._draw(self._game)
        seen = self._game.view()
        self._game.step(self._receiver.read(seen))
        self.view = feedback_view(self._game.view(), self._receiver, seen)
        boxes = [torch.tensor([one.box for one in each.relevant]).view(-1, 4) for _, each in asked]
        self.truth = nn.utils.rnn.pad_sequence(boxes, batch_first=True).to(images)
        self._answers = [self._receiver.answers.index(each.answer) for _, each in asked]

    def outcome(self, request: Request) -> Tensor:
        """The probability [B] that the receiver gives the right answer after this request."""
        game = copy.deepcopy(self._game)
        game.step(request)
        self._draw(game)
        beliefs = self._receiver.read(game.view()).logits.softmax(1)
        return beliefs[range(len(beliefs)), self._answers]

    def _draw(self, game: Game) -> None:
        view, step = game.view(), self._repeats
        if view.round not in self._prepared:
            ink = self._sender.prepare(view.image[::step], view.level[::step])
            self._prepared[view.round] = ink.repeat_interleave(step, 0)
        game.step(self._sender.draw(replace(view, prepared=self._prepared[view.round])))


class Players:
    def __init__(self, config: ConfigDict) -> None:
        if config.data:
            raise InputError("this recipe trains on generated scenes, and takes no --data.")
        provided = set(RECEIVERS.component(config.receiver).provides)
        if not provided >= {"attention", "rescore", "losses"}:
            raise InputError(f"receiver={config.receiver}: give an MCAN that is not held out.")
        self.config = config
        self.senders = [partner("sender", name, config.device) for name in config.senders]
        self.receiver = partner("receiver", config.receiver, config.device)

    @torch.no_grad()
    def open(self, scenes: list[Scene], rng: random.Random) -> Opening:
        return Opening(self, scenes, rng)

    def dev(self) -> Iterator[Opening]:
        rng, size = random.Random(0), self.config.batch_size
        torch.manual_seed(0)
        scenes = SCENES.dev_scenes(self.config.dev_batches * size)
        return (self.open(scenes[at : at + size], rng) for at in range(0, len(scenes), size))
