"""The files of a trained model: safetensors weights, a preset and a model card."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from isqa_bench_registry.component import CREDITS, Component, Weights
from isqa_bench_registry.presets import preset_text
from isqa_bench_registry.registries import registry
from isqa_bench_registry.weights import SCALE_SUFFIX

from .config import same_value
from .recipe import Recipe, Trained

_SMALLEST_INT8_MATRIX = 4096  # weights; a smaller one saves too little, and is kept in float16


@dataclass(frozen=True, kw_only=True)
class Origin:
    """How a model was trained, as its preset records it. `Weights` explains the fields."""

    recipe: str
    family: str
    seed: int
    settings: Mapping[str, object]
    used_data: bool
    photos: str | None


@dataclass(frozen=True)
class ModelFiles:
    """The contents of a model's three files."""

    weights: bytes
    preset: str
    card: str


def round_for_export(recipe: Recipe) -> None:
    """Round the weights as they will be stored, so that the card's metrics describe the file."""
    for tensor in recipe.network.state_dict().values():
        stored, scale = _as_stored(tensor, recipe.config.compact)
        tensor.copy_(stored if scale is None else stored * scale)


def export_model(
    recipe: Recipe,
    trained: Trained,
    origin: Origin,
    preset: Path,
    facts: Mapping[str, str],
    metrics: Mapping[str, float],
) -> ModelFiles:
    """Return the files of one of a recipe's models. `facts` and `metrics` are rows of its card."""
    network = recipe.network if trained.network is None else trained.network
    tensors = {}
    for key, tensor in network.state_dict().items():
        stored, scale = _as_stored(tensor, recipe.config.compact)
        tensors[key] = stored.cpu().contiguous().clone()  # safetensors refuses tied weights.
        if scale is not None:
            tensors[key + SCALE_SUFFIX] = scale.cpu().contiguous()
    content = save(tensors)
    sha256 = hashlib.sha256(content).hexdigest()
    weights = _declare_weights(recipe, trained, origin, preset.with_suffix(".safetensors"), sha256)
    component = _declare_component(recipe, trained, preset.stem)
    rows = {
        "Kind": trained.kind,
        "Parameters": f"{sum(parameter.numel() for parameter in network.parameters()):,}",
        "Trained on": trained.trained_on,
        **facts,
        "SHA-256": f"`{sha256}`",
        **{name: f"{value:.4g}" for name, value in metrics.items()},
    }
    table = "".join(f"| {name} | {value} |\n" for name, value in rows.items())
    card = f"# {preset.stem}\n\n{component.summary}\n\n| | |\n|---|---|\n{table}\n{trained.limits}"
    return ModelFiles(content, preset_text(component, weights), card.rstrip() + "\n")


def _as_stored(tensor: Tensor, compact: bool | str) -> tuple[Tensor, Tensor | None]:
    """Return a tensor as it is stored and, if that is in int8, the scale of each of its rows.

    `compact` shrinks only matrices: biases and norm statistics are few, and might overflow.
    """
    if not (compact and tensor.is_floating_point() and tensor.dim() > 1):
        return tensor, None
    if compact != "int8" or tensor.numel() < _SMALLEST_INT8_MATRIX:
        return tensor.half(), None
    largest = tensor.abs().amax(tuple(range(1, tensor.dim())), keepdim=True)
    # With a scale of few digits the products are exact, so rounding twice changes nothing.
    scale = (largest / 127).clamp_min(1e-20).bfloat16().float()
    return (tensor / scale).round().clamp(-127, 127).char(), scale


def _declare_component(recipe: Recipe, trained: Trained, name: str) -> Component:
    """Return the model's declaration, in which the config's descriptive keys take precedence."""
    config = recipe.config
    return Component(
        kind=trained.kind,
        name=name,
        target=trained.target,
        version=config.get("version") or trained.version,
        summary=config.get(f"{trained.kind}_summary") or config.get("summary") or trained.summary,
        **{key: config.get(key) or getattr(trained, key) for key in CREDITS},
        params=trained.params,
        uses=trained.uses,
        provides=(*trained.provides, *(config.get("provides") or ())),
        requires=trained.requires,
        downloads=trained.downloads,
    )


def _declare_weights(
    recipe: Recipe, trained: Trained, origin: Origin, path: Path, sha256: str
) -> Weights:
    trained_with = {}
    for key, kind in trained.uses.items():
        if used := registry(kind).component(str(trained.params[key])).weights:
            trained_with[key] = used.sha256
    free_params = {*trained_with, *trained.settable}
    keys = _setting_keys(trained, recipe.config)
    return Weights(
        path=path,
        sha256=sha256,
        recipe=origin.recipe,
        family=origin.family,
        seed=origin.seed,
        member=trained.member,
        training={"set": origin.settings, "data": origin.used_data, "keys": keys},
        photos=origin.photos,
        base=trained.base,
        trained_on=trained.trained_on,
        trained_for=tuple(param for param in trained.params if param not in free_params),
        trained_with=trained_with,
    )


def _setting_keys(trained: Trained, config: Mapping[str, object]) -> dict[str, str]:
    """Map each of a model's parameters to the key of `--set` that sets it, if there is one."""
    if trained.keys is not None:
        return dict(trained.keys)
    if trained.base:
        return {param: f"{trained.kind}.{param}" for param in trained.params}
    return {
        param: param
        for param, value in trained.params.items()
        if param in config and same_value(config[param], value)
    }
