"""How well the task went: the picker's success and reward, the sketch's cost, and iconicity."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter
from statistics import fmean
from typing import Any

from isqa_bench import InputError, Member, build, kit, referential, registry
from isqa_bench.kit import require_sketches
from isqa_bench.referential import Episode

_BATCH_SIZE = 32
_MOST_STROKES = 1000  # in one message

Row = float | dict[str, object]


def _over_trials(episodes: Sequence[Episode], value: Callable[[Episode], float]) -> list[Row]:
    """Return each episode's value or, for a series of trials, its mean and that by repetition."""
    rows: list[Row] = []
    for episode in episodes:
        if len(episode.trials) == 1:
            rows.append(value(episode))
            continue
        values = defaultdict(list)
        for trial in episode.trials:
            values[trial.repetition].append(value(trial))
        by = {repetition: fmean(group) for repetition, group in values.items()}
        rows.append({"value": fmean(chain(*values.values())), "by": by})
    return rows


class Success:
    """The share of picks that were right, in percent."""

    bounds = (0, 100)

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        return _over_trials(episodes, lambda trial: 100 if trial.right else 0)


class AboveChance:
    """The success a, rescaled to (a - 1/K) / (1 - 1/K), which compares across K candidates."""

    bounds = (-1, 1)

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        return _over_trials(
            episodes, lambda each: 1 if each.right else -1 / (len(each.candidates) - 1)
        )


class Return:
    """The mean discounted reward, less the cost of the strokes."""

    bounds = (-1.0, 1.0)

    def applies(self, rules: Mapping[str, Any]) -> bool:
        """Apply to every run, and take the lowest reward from its rules."""
        most = (rules["strokes"] or _MOST_STROKES) * rules["rounds"]
        self.bounds = (-1 - most * (rules.get("stroke_cost") or 0), 1)
        return True

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        return _over_trials(episodes, attrgetter("reward"))


class Pixels:
    """The number of pixels that a sketch inks."""

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        require_sketches(episodes)
        return _over_trials(episodes, attrgetter("spent"))


class StrokesUsed:
    """The number of strokes in a sketch."""

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        return _over_trials(episodes, attrgetter("strokes_used"))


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
