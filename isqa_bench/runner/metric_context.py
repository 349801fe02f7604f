"""The `ScoredRun` that a `RunMetric` gets: a stored run's rules, agents and other episodes."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from isqa_bench_registry.errors import IsqaError, Unavailable
from isqa_bench_registry.games import install_advice
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import kind_at

from ..interfaces.game import AnyEpisode, AnyGame
from ..interfaces.seeds import derive_seed
from ..interfaces.team import Member
from ..interfaces.transcripts import Prices, TranscriptEntry, transcript_of
from ..store.chunks import Record
from ..store.manifest import Manifest, identity_at, original_params
from ..store.run import RunFolder
from .choices import Choice
from .loading import load_agent, tensors_digest

_CANDIDATES = 100  # how many episodes are tried to find one of another cluster


@dataclass(frozen=True)
class MetricContext:
    """A stored run as a metric sees it.

    `agents` are those of the command that played it. Without them, as in `isqa-bench score`, the
    installed agents that the manifest names are loaded.
    """

    game: AnyGame
    run: RunFolder
    ids: Sequence[str]
    decode: Callable[[Record], AnyEpisode]
    device: str
    agents: Mapping[str, Choice]
    _members: dict[str, Member] = field(default_factory=dict)

    @property
    def rules(self) -> Mapping[str, Any]:
        return dict(self.run.manifest["rules"])

    @property
    def prices(self) -> Prices:
        return self.run.manifest.get("prices", {})

    def transcripts(self, episodes: Sequence[AnyEpisode], /) -> list[list[TranscriptEntry]]:
        ids = [episode.sample.id for episode in episodes]
        records = self.run.read_records(ids)
        return [transcript_of(records[id]) for id in ids]

    def member(self, place: str, /) -> Member:
        """Load the agent at a place, or raise `Unavailable`."""
        if place not in self._members:
            choice = self.agents.get(place) or _installed_agent(self.run.manifest, place)
            agent = load_agent(choice, torch.device(self.device))
            recorded = self.run.manifest.get("tensors", {}).get(place)
            if recorded and place not in self.agents and recorded != tensors_digest(agent):
                raise Unavailable(f"the installed {choice.name} has other tensors than in this run")
            self._members[place] = Member(choice.component, choice.params, agent)
        return self._members[place]

    def others(self, episodes: Sequence[AnyEpisode], /) -> list[AnyEpisode]:
        """Return a seeded random other episode for each, from another cluster if possible."""
        ids = [self._other_id(episode.sample.id) for episode in episodes]
        decoded = {id: self.decode(record) for id, record in self.run.read_records(ids).items()}
        return [decoded[id] for id in ids]

    def _other_id(self, id: str) -> str:
        index, rng = self.run.index, random.Random(derive_seed("other", id))
        sampled = rng.sample(self.ids, min(len(self.ids), _CANDIDATES))
        others = [other for other in sampled if other != id]
        if not others:
            raise IsqaError("it needs a run of at least two episodes")
        return next((other for other in others if index[other].unit != index[id].unit), others[0])


def _installed_agent(manifest: Manifest, place: str) -> Choice:
    """Return the installed agent that a manifest names, with the parameters that it recorded."""
    recorded, installed = identity_at(manifest, place), registry(kind_at(place))
    name = recorded["name"]
    if name not in installed or recorded.get("live"):
        advice = install_advice(manifest.get("packages", {}).get(place))
        raise Unavailable(f"the {place} {name} is not installed. {advice}")
    component = installed.component(name)
    weights = component.weights and component.weights.sha256
    if (component.version, weights) != (recorded["version"], recorded["weights"]):
        raise Unavailable(f"the installed {name} has another version or other weights")
    return Choice.of(component).with_params(original_params(recorded))
