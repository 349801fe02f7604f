"""What a training leaves behind: safetensors weights, a preset and a model card."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import save
from torch import Tensor

from isqa_bench_registry.component import CREDITS, Component, Weights
from isqa_bench_registry.presets import preset_text
from isqa_bench_registry.registries import registry

from .recipe import Recipe, Trained


def round_for_export(recipe: Recipe) -> None:
    """So that a card's figures are those of the weights as they are stored."""
    for each in recipe.network.state_dict().values():
        if _halved(recipe, each):
            each.copy_(each.half())


def _halved(recipe: Recipe, tensor: Tensor) -> bool:
    """Biases and norms' statistics are few, and may not fit float16's range."""
    return bool(recipe.config.compact) and tensor.is_floating_point() and tensor.dim() > 1


def settings_given(
    config: Mapping[str, object], defaults: Mapping[str, object], prefix: str = ""
) -> dict[str, object]:
    """The keys of `--set` that turn the defaults into this config."""
    given: dict[str, object] = {}
    for key, value in config.items():
        usual = defaults.get(key)
        if isinstance(value, Mapping) and isinstance(usual, Mapping):
            given |= settings_given(value, usual, f"{prefix}{key.removesuffix('_params')}.")
        elif key not in defaults or _plain(value) != _plain(usual):
            given[prefix + key] = value
    return given


def _keys(trained: Trained, config: Mapping[str, object]) -> dict[str, str]:
    """For each parameter, the key of `--set` that gives it, where one does."""
    if trained.keys is not None:
        return dict(trained.keys)
    if trained.base:
        return {param: f"{trained.kind}.{param}" for param in trained.params}
    shared = (param for param in trained.params if param in config)
    return {each: each for each in shared if _plain(config[each]) == _plain(trained.params[each])}


def _plain(value: object) -> object:
    """A tuple equals its list."""
    return json.loads(json.dumps(value, default=repr))


def model_files(
    recipe: Recipe,
    trained: Trained,
    origin: Mapping[str, Any],
    preset: Path,
    facts: Mapping[str, str],
    figures: Mapping[str, float],
) -> tuple[bytes, str, str]:
    """The weights, the preset and the card.

    `origin` holds the `recipe`, `family`, `seed`, `training` and `photos` of the weights.
    """
    network = recipe.network if trained.network is None else trained.network
    # Copies, since safetensors refuses tied weights.
    tensors = {
        key: (each.half() if _halved(recipe, each) else each).cpu().contiguous().clone()
        for key, each in network.state_dict().items()
    }
    content = save(tensors)
    training = {**origin["training"], "keys": _keys(trained, recipe.config)}
    used = {
        key: registry(kind).component(trained.params[key]).weights
        for key, kind in trained.uses.items()
    }
    weights = Weights(
        path=preset.with_suffix(".safetensors"),
        sha256=hashlib.sha256(content).hexdigest(),
        **{**origin, "training": training},
        base=trained.base,
        trained_on=trained.trained_on,
        trained_for=tuple(k for k in trained.params if not (used.get(k) or k in trained.settable)),
        trained_with={key: each.sha256 for key, each in used.items() if each},
    )
    config = recipe.config
    summary = config.get(f"{trained.kind}_summary") or config.get("summary") or trained.summary
    component = Component(
        kind=trained.kind,
        name=preset.stem,
        target=trained.target,
        version=config.get("version") or trained.version,
        summary=summary,
        **{key: config.get(key) or getattr(trained, key) for key in CREDITS},
        params=trained.params,
        uses=trained.uses,
        provides=(*trained.provides, *(config.get("provides") or ())),
        requires=trained.requires,
        downloads=trained.downloads,
    )
    rows = {
        "Kind": trained.kind,
        "Parameters": f"{sum(each.numel() for each in network.parameters()):,}",
        "Trained on": trained.trained_on,
        **facts,
        "SHA-256": f"`{weights.sha256}`",
        **{name: f"{value:.4g}" for name, value in figures.items()},
    }
    table = "".join(f"| {name} | {value} |\n" for name, value in rows.items())
    card = f"# {preset.stem}\n\n{summary}\n\n| | |\n|---|---|\n{table}\n{trained.limits}"
    return content, preset_text(component, weights), card.rstrip() + "\n"
