"""The batch of episodes that an environment has in play, and the endless order of its items."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import NDArray

from isqa_bench_registry.errors import InputError, IsqaError

from ..channel.views import View
from ..interfaces.game import AnyEpisode
from ..interfaces.seeds import derive_seed
from ..interfaces.suite import Item
from ..interfaces.transcripts import recording
from ..runner.devices import choose_device, exact_float32
from ..runner.play import Executor
from ..runner.suites import group_by_cluster, loaded_batches
from .proxy import SteppedLoop, Turn
from .seats import Array, Observation
from .setup import Setup


class BatchInPlay:
    """Plays `size` episodes at a time, and stops at each turn of an open seat.

    The episodes of a batch end together. One that stops early has its further actions ignored.

    Attributes:
        turn: The turn that is waiting for actions, or None once the episodes have ended.
        episodes: The transcripts of the last batch that ended.
    """

    def __init__(self, setup: Setup, size: int) -> None:
        self._setup, self._size, spec = setup, size, setup.spec
        self._clusters = group_by_cluster(setup.data.samples)
        # One first drawing serves all the questions about an image, so a sender meets only one.
        self._one_per_image = "sender" in setup.spaces and hasattr(setup.data, "by_image")
        available = len(self._clusters if self._one_per_image else setup.data.samples)
        if type(size) is not int or not 1 <= size <= available:
            raise InputError(f"num_envs must be from 1 to {available} on this data, not {size!r}.")
        self._device = choose_device(spec.device)
        executor = Executor({0: setup.combination}, self._device, spec.seed)
        if executor.failures:
            raise executor.failures[0]
        self._team = {
            place: executor.members[choice] for place, choice in setup.combination.agents.items()
        }
        self._loop = SteppedLoop[Sequence[AnyEpisode]]()
        self._batches: Iterator[tuple[list[Item], object, int]] | None = None
        self._items: list[Item] = []
        self.turn: Turn | None = None
        self.episodes: Sequence[AnyEpisode] = ()

    @property
    def rewards(self) -> NDArray[np.float64]:
        """The reward of each episode in the last batch that ended."""
        return np.array([self._setup.reward(episode) for episode in self.episodes], float)

    def start(self, rng: np.random.Generator, restart: bool = False) -> None:
        """Begin the next batch. With `restart`, `rng` first shuffles the items anew."""
        if restart or self._batches is None:
            self._batches = self._endless_batches(np.random.default_rng(rng.integers(2**63)))
        self._items, content, seed = next(self._batches)
        with exact_float32():
            reply = self._loop.start(partial(self._play, self._items, content, seed))
        if not isinstance(reply, Turn):
            raise IsqaError(f"the episodes ended before the {', '.join(self._setup.spaces)} moved.")
        self.turn = reply

    def observe(self) -> Observation:
        """Return what the seat to move observes, with zeros for an episode that has stopped."""
        turn = self._waiting()
        spaces, rows = self._setup.spaces[turn.proxy.kind], self._rows(turn)
        observed = spaces.observe(turn.view)
        if rows == list(range(self._size)):
            return observed
        observation = spaces.blank(self._size)
        kept = [index for index, row in enumerate(rows) if row >= 0]
        for key, values in observed.items():
            observation[key][[rows[index] for index in kept]] = values[kept]
        return observation

    def act(self, actions: object) -> None:
        """Play an action for each episode. If any is outside the space, nothing changes."""
        turn = self._waiting()
        spaces = self._setup.spaces[turn.proxy.kind]
        batch = self._checked(actions, turn.proxy.kind)[self._rows(turn)]
        self.turn = None
        with exact_float32():
            reply = self._loop.resume(partial(spaces.move, batch))
        if isinstance(reply, Turn):
            self.turn = reply
        else:
            self.episodes = reply

    def canvas(self, row: int) -> NDArray[np.uint8]:
        """Return an episode's sketch so far or, once it has ended, its last picture, in RGB."""
        if self.turn is None and self.episodes:
            *_, frame = self._setup.combination.game.frames(self.episodes[row])
            return np.asarray(frame.image.convert("RGB"))
        return self.observe()["canvas"][row, 0, :, :, None].repeat(3, 2).astype(np.uint8)

    @property
    def view(self) -> View:
        """The view of the seat to move, as an agent would get it."""
        return self._waiting().view

    def close(self) -> None:
        self._loop.close()
        self._batches = self.turn = None

    def _waiting(self) -> Turn:
        if self.turn is None:
            raise IsqaError("no episode is in play: call reset().")
        return self.turn

    def _rows(self, turn: Turn) -> list[int]:
        """Return the episode of each row of a view, or -1 for one that has stopped."""
        rows = {getattr(item, "image_id", ""): row for row, item in enumerate(self._items)}
        if not self._one_per_image or not rows.keys() >= set(turn.rows):
            rows = {item.id: row for row, item in enumerate(self._items)}
        return [rows.get(name, -1) for name in turn.rows]

    def _checked(self, actions: object, kind: str) -> Array:
        space = self._setup.spaces[kind].action_space
        try:
            batch = np.asarray(actions)
            batch = batch.astype(space.dtype, casting="same_kind")
        except (TypeError, ValueError) as error:
            raise InputError(f"the {kind}'s action is not of its space, {space}.") from error
        if batch.shape != (self._size, *(space.shape or ())):
            shape = batch.shape[1:] if self._size == 1 else batch.shape
            raise InputError(
                f"the {kind}'s actions have the shape {shape}, and each of {self._size} must be "
                f"in {space}."
            )
        for action, item in zip(batch, self._items, strict=True):
            if action not in space:
                raise InputError(f"the {kind}'s action is outside {space} (episode {item.id}).")
        return batch

    def _play(self, items: Sequence[Item], content: object, seed: int) -> Sequence[AnyEpisode]:
        combination = self._setup.combination
        table = combination.game.table(content, str(self._device), seed)
        with recording(seed, [item.id for item in items]):
            return table.play(combination.rules, self._team, items)

    def _endless_batches(
        self, rng: np.random.Generator
    ) -> Iterator[tuple[list[Item], object, int]]:
        """Yield the items in shuffled passes, with their content and the seed of their play.

        The first pass has the seed that `run` has. A pass leaves out its last, incomplete batch.
        """
        data, rules, seed = self._setup.data, self._setup.combination.rules, self._setup.spec.seed
        for number in count():
            clusters = [self._clusters[index] for index in rng.permutation(len(self._clusters))]
            if self._one_per_image:
                clusters = [[cluster[rng.integers(len(cluster))]] for cluster in clusters]
            items = [item for cluster in clusters for item in cluster]
            whole = items[: len(items) - len(items) % self._size]
            for batch, content in loaded_batches(data, whole, self._size, [rules]):
                yield batch, content, derive_seed(seed, number) if number else seed
