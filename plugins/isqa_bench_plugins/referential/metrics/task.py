"""How well the task went: the picker's success and reward, the sketch's cost, and iconicity."""

from collections.abc import Sequence
from functools import cached_property

from isqa_bench import InputError, Member, build, kit, referential, registry
from isqa_bench.kit import require_sketches
from isqa_bench.referential import Episode

_BATCH_SIZE = 32


class Success:
    """The share of episodes in which the pick was right, in percent."""

    bounds = (0, 100)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [100 if episode.right else 0 for episode in episodes]


class AboveChance:
    """The success a, rescaled to (a - 1/K) / (1 - 1/K), which compares across K candidates."""

    bounds = (-1, 1)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [1 if episode.right else -1 / (len(episode.candidates) - 1) for episode in episodes]


class Return:
    """The mean discounted reward."""

    bounds = (-1, 1)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        return [episode.reward for episode in episodes]


class Pixels:
    """The number of pixels that a sketch inks."""

    def measure(self, episodes: Sequence[Episode]) -> list[int]:
        require_sketches(episodes)
        return [episode.spent for episode in episodes]


class Iconicity:
    """The success, in percent, of a held-out picker that is shown the final sketches."""

    bounds = (0, 100)

    def __init__(self, picker: str) -> None:
        self._component, self._device = registry("picker").component(picker), "cpu"
        if "training" in self._component.requires:
            raise InputError(f"iconicity.picker={picker} is untrained.")

    def to(self, device: str) -> None:
        self._device = device

    @cached_property
    def _picker(self) -> Member:
        agent = build("picker", self._component.name, device=self._device)
        return Member(self._component, self._component.params, agent)

    def measure(self, episodes: Sequence[Episode]) -> list[float]:
        require_sketches(episodes)
        values: list[float] = []
        for start in range(0, len(episodes), _BATCH_SIZE):
            batch = episodes[start : start + _BATCH_SIZE]
            canvas = kit.stack_canvases(episode.canvas() for episode in batch).to(self._device)
            values += (100 * referential.score_picker(self._picker, batch, canvas, 1)).tolist()
        return values
