"""A player in a training, which learns or is frozen."""

import inspect
import json
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from isqa_bench_registry.component import CREDITS, REUSABLE, Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import kinds
from isqa_bench_registry.registries import registry
from isqa_bench_registry.weights import thaw

from ..interfaces.learning import UNTRAINED
from .provenance import current_training
from .recipe import Trained


def partner(
    kind: str,
    name: str | None,
    device: torch.device | str,
    params: Mapping[str, object] | None = None,
) -> Any:
    """A frozen player, or None for no name."""
    if name is None:
        return None
    if UNTRAINED in registry(kind).component(name).requires:
        raise InputError(f"the {kind} {name} is untrained, so it cannot be a frozen partner.")
    player = _built(kind, name, params or {})
    if isinstance(player, nn.Module):
        player.to(device).eval().requires_grad_(False)
    if training := current_training.get():
        training.note_partner(registry(kind).component(name), player)
    return player


class Learner:
    """The player that a config names under the key `kind`. One with weights starts from them.

    Those of its parameters that are None, and are among `offers`, get those values. `network` is
    the part of `player` that learns.
    """

    def __init__(self, kind: str, config: Mapping[str, Any], **offers: object) -> None:
        self.component = component = registry(kind).component(name := config[kind])
        self.params = {**component.params, **config.get(f"{kind}_params", {})}
        self.offered = [
            k for k in offers if self.params.get(k, "") is None and not component.weights
        ]
        self.params.update({key: offers[key] for key in self.offered})
        self.player = _built(kind, name, self.params)
        self._network = _learning_part(self.player, component)
        if isinstance(self.player, nn.Module):
            self.player.to(config["device"]).eval()
        # Given its default, an argument of this name is never taken for the trained file's path.
        own = inspect.signature(registry(kind).get(name)).parameters.get("weights")
        if own and not component.weights:
            self.params.setdefault("weights", own.default)
        try:
            json.dumps(self.params if self.can_learn else None)
        except TypeError as error:
            raise InputError(f"a parameter of {name} cannot go in a preset: {error}.") from error

    @property
    def can_learn(self) -> bool:
        return self._network is not None

    @property
    def network(self) -> nn.Module:
        if self._network is None:
            who = f"the {self.component.kind} {self.component.name}"
            raise InputError(f"{who} is not a torch.nn.Module with something to train.")
        return self._network

    def move(self, losses: dict[str, Tensor], *view: object) -> Any:
        """Its move. The terms of its `extra_losses` are added to `losses`."""
        made = getattr(self.player, kinds()[self.component.kind])(*view)
        if hasattr(self.player, "extra_losses"):
            for name, loss in self.player.extra_losses(*view, made).items():
                losses[f"own_{name}"] = losses.get(f"own_{name}", 0) + loss
        return made

    def describe(self, trained_on: str, limits: str, requires: tuple[str, ...] = ()) -> Trained:
        component, start = self.component, self.component.weights
        settable = getattr(self.player, "settable", ())
        if start:
            trained_on += f", from the weights of {component.name} ({start.trained_on})"
            settable = [key for key in self.params if key not in start.trained_for]
        else:
            trained_on += "".join(f", over the {key} {self.params[key]}" for key in component.uses)
        needs = dict.fromkeys((*component.requires, *requires))
        return Trained(
            kind=component.kind,
            target=component.target,
            base=start.base if start else component.name,
            version=component.version,
            summary=component.summary or f"{component.name}, trained.",
            **{key: getattr(component, key) for key in CREDITS},
            trained_on=trained_on,
            params=self.params,
            settable=tuple(settable),
            uses=component.uses,
            provides=tuple(each for each in component.provides if each != REUSABLE),
            requires=tuple(each for each in needs if each != UNTRAINED),
            downloads=component.downloads,
            limits=limits,
            network=self.network,
            keys={} if start else {key: f"{component.kind}.{key}" for key in self.params},
        )


def _built(kind: str, name: str, params: Mapping[str, object]) -> Any:
    if "held-out" in registry(kind).component(name).provides:
        raise InputError(f"{kind}={name} is held out for cross-play: nothing may train with it.")
    player = registry(kind).build({**params, "type": name})
    if not hasattr(player, kinds()[kind]):
        raise InputError(f"{kind} {name} has no method {kinds()[kind]}.")
    return player


def _learning_part(player: object, component: Component) -> nn.Module | None:
    if not isinstance(player, nn.Module):
        return None
    if not component.weights:
        return player if any(each.requires_grad for each in player.parameters()) else None
    if (part := thaw(player, component.weights.path)) is None:
        raise InputError(
            f"the {component.kind} {component.name} cannot learn from its weights, since it does "
            "not load them with kit.load_weights. Freeze it, or mend that."
        )
    return part
