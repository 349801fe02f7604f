"""`isqa_bench.save_preset`, which turns an agent from any training loop into a preset."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.classes import class_name, target_name
from isqa_bench_registry.component import REUSABLE, Component, Weights, check_name
from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.games import agent_kinds
from isqa_bench_registry.presets import preset_text
from isqa_bench_registry.registries import build_component, registry, resolve_params

from ..interfaces.learning import UNTRAINED
from ..store.outputs import Outputs

if TYPE_CHECKING:
    from torch import nn


def save_preset(
    module: "nn.Module",
    name: str,
    *,
    seed: int | None = None,
    family: str | None = None,
    params: Mapping[str, object] | None = None,
    base: str | None = None,
    summary: str = "",
    trained_on: str = "",
    out: str | Path = "models",
) -> Path:
    """Save an agent's weights with a preset that `--plugin` loads, and return the preset's path.

        for seed in range(3):
            isqa_bench.save_preset(train_my_way(seed), f"mine-{seed}", seed=seed)

    Args:
        module: An instance of a registered class, such as one under `@SENDERS.register_module`.
        name: The name by which runs choose the trained agent.
        seed: The seed of the training.
        family: A name for the models that differ only in their seed, which `report` pools into one
            row. Agents of one family and seed count as a team that trained together. The default
            is `name` without its seed.
        params: The arguments of its constructor that differ from their defaults.
        base: The name under which its class is registered, if there are several.
        summary: One line that describes the agent. The default is that of its class.
        trained_on: A description of the training data.
        out: The folder in which to write NAME.json and NAME.safetensors.
    """
    from safetensors.torch import save

    check_name(name)
    untrained = _declaration_of(module, base)
    arguments = resolve_params(untrained, params or {})
    try:
        json.dumps(arguments)
    except TypeError as error:
        raise InputError(f"a parameter of {name} cannot be stored in a preset: {error}.") from error
    _require_rebuilding(module, untrained, params or {})

    tensors = module.state_dict().items()
    content = save({key: tensor.detach().cpu().contiguous().clone() for key, tensor in tensors})
    preset, settable = Path(out).expanduser() / f"{name}.json", getattr(module, "settable", ())
    if family is None and seed is not None:
        family = name.replace(f"-{seed}", "", 1)
    weights = Weights(
        path=preset.with_suffix(".safetensors"),
        sha256=hashlib.sha256(content).hexdigest(),
        trained_on=trained_on,
        trained_for=tuple(key for key in arguments if key not in settable),
        base=untrained.name,
        family=family,
        seed=seed,
        training={"set": {}, "data": False, "keys": {}},
    )
    trained = replace(
        untrained,
        name=name,
        summary=summary or untrained.summary,
        params=arguments,
        provides=tuple(ability for ability in untrained.provides if ability != REUSABLE),
        requires=tuple(need for need in untrained.requires if need != UNTRAINED),
    )
    files = {weights.path.name: content, preset.name: preset_text(trained, weights).encode()}
    outputs = Outputs(preset.parent, f"save-{name}", "Give another name, or move that file.")
    outputs.write(files)
    return preset


def _declaration_of(module: "nn.Module", base: str | None) -> Component:
    """Return the declaration, without weights, under which a module's class is registered."""
    target = class_name(type(module))
    matches = [
        component
        for kind in agent_kinds()
        for component in registry(kind).components()
        if target_name(component) == target and not component.weights
        if base in (None, component.name)
    ]
    if not matches:
        raise InputError(
            f"{type(module).__name__} is not registered{f' as {base}' if base else ''}. Put a "
            'decorator such as @SENDERS.register_module("mine") on its class.'
        )
    if len(matches) > 1:
        names = " or ".join(component.name for component in matches)
        raise InputError(f"{type(module).__name__} has several names: give base={names}.")
    return matches[0]


def _require_rebuilding(
    module: "nn.Module", untrained: Component, params: Mapping[str, object]
) -> None:
    """Refuse a module that its preset would not rebuild. torch's generator is left as it was."""
    import torch

    if not isinstance(module, torch.nn.Module):
        raise InputError(f"{type(module).__name__} is not a torch.nn.Module, so it has no weights.")
    with torch.random.fork_rng(devices=[]):
        rebuilt = build_component(untrained, params)
    advice = "Give the arguments that it was built with, as params={...}."
    try:
        rebuilt.load_state_dict(module.state_dict())
    except RuntimeError as error:
        cause = " ".join(describe(error).split())[:200]
        raise InputError(
            f"{untrained.name} does not fit these weights ({cause}). {advice}"
        ) from error
    for key in untrained.params:
        own, default = getattr(module, key, None), getattr(rebuilt, key, None)
        if isinstance(own, str | int | float) and own != default:
            raise InputError(f"this {untrained.name} has {key}={own}, and not {default}. {advice}")
