"""The loop of repeated reference. Each trial has its own referee, and the agents' memory stays."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from isqa_bench.channel.rules import reads_of
from isqa_bench.interfaces.seeds import derive_seed
from isqa_bench.interfaces.team import Team

from .episode import Episode
from .galleries import Picture
from .referee import Referee, Role
from .roles import Outcome, PickerView, StrokeView
from .rules import Rules
from .series import RECORDINGS, Series, SeriesBatch, Step
from .table import play_trials


@dataclass(frozen=True)
class SeriesTable:
    """A batch of series, which any number of teams can play under a class of referee."""

    referee_class: type[Referee]
    batch: SeriesBatch
    device: str
    seed: int

    @torch.no_grad()
    def play(self, rules: Rules, team: Team, pairs: Sequence[Picture], /) -> list[Series]:
        """Play every pair's series, one trial at a time."""
        series = [self.batch.steps[rules][pair.id] for pair in pairs]
        memory = _Memory(series, self.device, RECORDINGS in team["sender"].component.requires)
        reads, ids = reads_of(team["picker"].component.provides), [pair.id for pair in pairs]
        played, is_swap_due = [], rules.swap
        for number, steps in enumerate(zip(*series, strict=True), start=1):
            if is_swap_due and steps[0].repetition == rules.repetitions:
                memory.forget("picker")
                is_swap_due = False
            trials, seed = [step.trial for step in steps], derive_seed(self.seed, number)
            referee = self.referee_class(rules, trials, self.batch.pixels, self.device, seed, reads)
            memory.begin(referee, steps)
            play_trials(referee, team, ids, f"trial {number}, ", memory.complete)
            named = zip(referee.episodes(), steps, strict=True)
            played.append([replace(episode, repetition=step.name) for episode, step in named])
            memory.end(referee, played[-1])
        return list(map(Series.of, pairs, zip(*played, strict=True)))


class _Memory:
    """Each seat's state and history, and the numbers by which a pair knows its pictures."""

    def __init__(self, series: Sequence[Sequence[Step]], device: str, has_recordings: bool) -> None:
        self._numbers = [_number_pictures(steps) for steps in series]
        self._device, self._has_recordings = device, has_recordings
        self._states: dict[Role, object] = {"sender": None, "picker": None}
        self._history: dict[Role, tuple[Outcome, ...]] = {"sender": (), "picker": ()}
        self._steps: Sequence[Step] = ()

    def forget(self, role: Role) -> None:
        self._states[role], self._history[role] = None, ()

    def begin(self, referee: Referee, steps: Sequence[Step]) -> None:
        referee.states, self._steps = self._states, steps

    def complete(self, view: StrokeView | PickerView) -> StrokeView | PickerView:
        """Add to a referee's view what only a series has."""
        trials = [step.trial for step in self._steps]
        if isinstance(view, PickerView):
            ids = self._ids([trial.candidates for trial in trials])
            return replace(view, history=self._history["picker"], candidate_ids=ids)
        wrong = [[each for each in trial.candidates if each != trial.sample] for trial in trials]
        return replace(
            view,
            history=self._history["sender"],
            target_id=self._ids([[trial.sample] for trial in trials])[:, 0],
            distractor_ids=self._ids(wrong),
            recorded=[step.recorded for step in self._steps] if self._has_recordings else (),
        )

    def end(self, referee: Referee, episodes: Sequence[Episode]) -> None:
        """Tell both seats the outcome. Each gets its own tensors, so they cannot signal by them."""
        picked = [[None if each.pick is None else each.candidates[each.pick]] for each in episodes]
        canvases: dict[Role, Tensor] = {"sender": 1 - referee.sent, "picker": referee.canvas}
        for role, canvas in canvases.items():
            target_id = self._ids([[episode.sample] for episode in episodes])[:, 0]
            outcome = Outcome(canvas=canvas, target_id=target_id, picked_id=self._ids(picked)[:, 0])
            self._history[role] += (outcome,)

    def _ids(self, pictures: Sequence[Sequence[Picture | None]]) -> Tensor:
        rows = zip(self._numbers, pictures, strict=True)
        numbers = [[number[each] if each else -1 for each in row] for number, row in rows]
        return torch.tensor(numbers, device=self._device)


def _number_pictures(steps: Sequence[Step]) -> dict[Picture, int]:
    """Number a series' pictures by a hash, so that the numbers say nothing about the targets."""
    pictures = {picture for step in steps for picture in step.trial.candidates}
    ordered = sorted(pictures, key=lambda each: hashlib.sha256(ascii(each.id).encode()).digest())
    return {picture: number for number, picture in enumerate(ordered)}
