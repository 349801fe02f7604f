"""A stored run with its players, for the metrics that call one."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from isqa_bench_registry.errors import IsqaError, Unavailable
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import kind_at

from ..interfaces.game import AnyGame, Played
from ..interfaces.seeds import derive_seed
from ..interfaces.team import Member
from ..store.chunks import Record
from ..store.run import RunFolder
from .choices import Choice
from .loading import load_player
from .suites import as_given
from .tensors import tensors_digest

_TRIES = 100  # to find an episode of another unit


@dataclass(frozen=True)
class Attended:
    """`players` are those of the command that plays it. Without them, it names its own."""

    game: AnyGame
    run: RunFolder
    ids: Sequence[str]
    decode: Callable[[Record], Played]
    device: str
    players: Mapping[str, Choice]
    _members: dict[str, Member] = field(default_factory=dict)

    @property
    def rules(self) -> Mapping[str, Any]:
        return dict(self.run.manifest["rules"])

    def member(self, place: str, /) -> Member:
        if place not in self._members:
            choice = self.players.get(place) or _installed(place, self.run.manifest[place])
            player = load_player(choice, torch.device(self.device))
            played_with = self.run.manifest.get("tensors", {}).get(place)
            if played_with and place not in self.players and played_with != tensors_digest(player):
                raise Unavailable(f"the installed {choice.name} has other tensors than in this run")
            self._members[place] = Member(choice.component, choice.params, player)
        return self._members[place]

    def others(self, episodes: Sequence[Played], /) -> list[Played]:
        chosen = [self._other(each.sample.id) for each in episodes]
        found = {e.id: self.decode(e) for chunk in self.run.records(chosen) for e in chunk}
        return [found[id] for id in chosen]

    def _other(self, id: str) -> str:
        index, rng = self.run.index, random.Random(derive_seed("other", id))
        others = [each for each in rng.sample(self.ids, min(len(self.ids), _TRIES)) if each != id]
        if not others:
            raise IsqaError("it needs a run of at least two games")
        return next((each for each in others if index[each].unit != index[id].unit), others[0])


def _installed(place: str, played: Mapping[str, Any]) -> Choice:
    installed, name = registry(kind_at(place)), played["name"]
    if name not in installed or played.get("live"):
        raise Unavailable(f"the {place} {name} is not installed (--plugin FILE loads a player)")
    component = installed.component(name)
    build = component.version, component.weights and component.weights.sha256
    if build != (played["version"], played["weights"]):
        raise Unavailable(f"the installed {name} has another version or other weights")
    given = {key: as_given(value) for key, value in played["params"].items()}
    changed = {key: each for key, each in given.items() if each != component.params.get(key)}
    return Choice(component, {}, component.params).with_settings(changed)
