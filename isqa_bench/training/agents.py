"""The agents in a training: learners, whose weights are updated, and frozen partners."""

import inspect
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from isqa_bench_registry.component import CREDITS, REUSABLE, Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import kinds
from isqa_bench_registry.registries import registry
from isqa_bench_registry.weights import unfreeze

from ..interfaces.learning import UNTRAINED
from .provenance import current_training
from .recipe import Trained


def partner(
    kind: str,
    name: str | None,
    device: torch.device | str,
    params: Mapping[str, object] | None = None,
) -> Any:
    """Build a frozen agent on the device. Return None if there is no name."""
    if name is None:
        return None
    component = registry(kind).component(name)
    if UNTRAINED in component.requires:
        raise InputError(f"the {kind} {name} is untrained, so it cannot be a frozen partner.")
    agent = _build_agent(component, params or {})
    if isinstance(agent, nn.Module):
        agent.to(device).eval().requires_grad_(False)
    if training := current_training.get():
        training.record_partner(component, agent)
    return agent


class Learner:
    """The agent to train, which a config names under the key `kind`.

    An agent that has weights starts from them. In one that has none, each parameter that is None
    takes the value of the keyword argument of that name, if there is one.

    Attributes:
        agent: The agent itself.
        offered: The parameters that took their values from the keyword arguments.
    """

    def __init__(self, kind: str, config: Mapping[str, Any], **offers: object) -> None:
        name = config[kind]
        self.component = component = registry(kind).component(name)
        self.params = {**component.params, **config.get(f"{kind}_params", {})}
        unset = [key for key in offers if key in self.params and self.params[key] is None]
        self.offered = [] if component.weights else unset
        self.params.update({key: offers[key] for key in self.offered})
        self.agent = _build_agent(component, self.params)
        self._network = _trainable_part(self.agent, component)
        if isinstance(self.agent, nn.Module):
            self.agent.to(config["device"]).eval()
        # A constructor may have its own argument `weights`. With its default in the preset, it is
        # not later passed the path of the trained file.
        argument = inspect.signature(registry(kind).get(name)).parameters.get("weights")
        if argument and not component.weights:
            self.params.setdefault("weights", argument.default)
        if self.can_learn:
            try:
                json.dumps(self.params)
            except TypeError as error:
                message = f"a parameter of {name} cannot be stored in a preset: {error}."
                raise InputError(message) from error

    def include_detector(self) -> None:
        """Train the agent's detector too. Its weights are then saved with the agent's own."""
        if not hasattr(self.agent, "tune_detector"):
            raise InputError(
                f"train_detector=true: the {self.component.kind} {self.component.name} has no "
                "detector to train, which its method tune_detector would return."
            )
        self._network = self.agent.tune_detector()
        self.params["tuned_detector"] = True

    @property
    def can_learn(self) -> bool:
        """Whether the agent has any weights to train."""
        return self._network is not None

    @property
    def network(self) -> nn.Module:
        """The part of the agent that is trained."""
        if self._network is None:
            who = f"the {self.component.kind} {self.component.name}"
            raise InputError(f"{who} is not a torch.nn.Module with trainable parameters.")
        return self._network

    def move(self, losses: dict[str, Tensor], *view: object) -> Any:
        """Return the agent's move, and add the terms of its `extra_losses` to `losses`."""
        move = getattr(self.agent, kinds()[self.component.kind])(*view)
        if hasattr(self.agent, "extra_losses"):
            for name, loss in self.agent.extra_losses(*view, move).items():
                losses[f"own_{name}"] = losses.get(f"own_{name}", 0) + loss
        return move

    def describe(self, trained_on: str, limits: str, requires: tuple[str, ...] = ()) -> Trained:
        """Return the trained agent's declaration. `requires` adds to what it already requires."""
        component, initial = self.component, self.component.weights
        if initial:
            trained_on += f", from the weights of {component.name} ({initial.trained_on})"
            settable = tuple(key for key in component.params if key not in initial.trained_for)
            keys = {}
        else:
            trained_on += "".join(f", over the {key} {self.params[key]}" for key in component.uses)
            settable = tuple(getattr(self.agent, "settable", ()))
            keys = {key: f"{component.kind}.{key}" for key in self.params}
        needs = dict.fromkeys((*component.requires, *requires))
        return Trained(
            kind=component.kind,
            target=component.target,
            base=initial.base if initial else component.name,
            version=component.version,
            summary=component.summary or f"{component.name}, trained.",
            **{key: getattr(component, key) for key in CREDITS},
            trained_on=trained_on,
            params=self.params,
            settable=settable,
            uses=component.uses,
            provides=tuple(ability for ability in component.provides if ability != REUSABLE),
            requires=tuple(need for need in needs if need != UNTRAINED),
            downloads=component.downloads,
            limits=limits,
            network=self.network,
            keys=keys,
        )


@contextmanager
def restoring_modes(network: nn.Module) -> Iterator[None]:
    """Afterwards, put each of a network's modules back in the mode that it had."""
    modes = [(module, module.training) for module in network.modules()]
    try:
        yield
    finally:
        for module, was_training in modes:
            module.training = was_training


@contextmanager
def trial_step(network: nn.Module) -> Iterator[None]:
    """Put a network in training mode, and then restore its mode, gradients and statistics."""
    buffers = [(buffer, buffer.clone()) for buffer in network.buffers()]
    try:
        with restoring_modes(network), torch.random.fork_rng(devices=[]), torch.enable_grad():
            network.train()
            yield
    finally:
        network.zero_grad()
        for buffer, before in buffers:
            buffer.detach().copy_(before)


def _build_agent(component: Component, params: Mapping[str, object]) -> object:
    kind, name = component.kind, component.name
    if "held-out" in component.provides:
        raise InputError(f"{kind}={name} is held out for cross-play: nothing may train with it.")
    agent = registry(kind).build({**params, "type": name})
    if not hasattr(agent, kinds()[kind]):
        raise InputError(f"{kind} {name} has no method {kinds()[kind]}.")
    return agent


def _trainable_part(agent: object, component: Component) -> nn.Module | None:
    """Return the module to train, with its loaded weights unfrozen, or None if there is none."""
    if not isinstance(agent, nn.Module):
        return None
    if not component.weights:
        return agent if any(weight.requires_grad for weight in agent.parameters()) else None
    if (part := unfreeze(agent, component.weights.path)) is None:
        raise InputError(
            f"the {component.kind} {component.name} cannot be fine-tuned, since it does not load "
            "its weights with kit.load_weights. Freeze it, or load them that way."
        )
    return part
