"""What a training leaves behind: safetensors weights, a preset and a model card."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import save
from torch import Tensor

from isqa_bench_registry.component import Component, Weights, file_sha256
from isqa_bench_registry.presets import preset_text
from isqa_bench_registry.registries import REGISTRIES

from ..kit.recipe import Recipe
from ..store.files import write_atomically


def round_for_export(recipe: Recipe) -> None:
    """So that a card's figures are those of the weights as they are stored."""
    for each in recipe.network.state_dict().values():
        if _halved(recipe, each):
            each.copy_(each.half())


def _halved(recipe: Recipe, tensor: Tensor) -> bool:
    """Biases and norms' statistics are few, and may not fit float16's range."""
    return bool(recipe.config.compact) and tensor.is_floating_point() and tensor.dim() > 1


def export(
    recipe: Recipe,
    origin: Mapping[str, Any],
    preset: Path,
    facts: Mapping[str, str],
    figures: Mapping[str, float],
) -> None:
    """`origin` holds the `recipe`, `family` and `seed` of the weights."""
    trained = recipe.describe()
    # Copies, since safetensors refuses tied weights.
    tensors = {
        key: (each.half() if _halved(recipe, each) else each).cpu().contiguous().clone()
        for key, each in recipe.network.state_dict().items()
    }
    path = preset.with_suffix(".safetensors")
    write_atomically(path, save(tensors))
    used = {
        key: REGISTRIES[kind].component(trained.params[key]).weights
        for key, kind in trained.uses.items()
    }
    weights = Weights(
        path=path,
        sha256=file_sha256(path),
        **origin,
        base=trained.base,
        trained_on=trained.trained_on,
        trained_for=tuple(k for k in trained.params if not (used.get(k) or k in trained.settable)),
        trained_with={key: each.sha256 for key, each in used.items() if each},
    )
    component = Component(
        kind=trained.kind,
        name=preset.stem,
        target=trained.target,
        version=trained.version,
        summary=trained.summary,
        params=trained.params,
        uses=trained.uses,
        provides=trained.provides,
        requires=trained.requires,
        downloads=trained.downloads,
    )
    write_atomically(preset, preset_text(component, weights).encode())
    rows = {
        "Kind": trained.kind,
        "Parameters": f"{sum(each.numel() for each in recipe.network.parameters()):,}",
        "Trained on": trained.trained_on,
        **facts,
        "SHA-256": f"`{weights.sha256}`",
        **{name: f"{value:.4g}" for name, value in figures.items()},
    }
    table = "".join(f"| {name} | {value} |\n" for name, value in rows.items())
    card = f"# {preset.stem}\n\n{trained.summary}\n\n| | |\n|---|---|\n{table}\n{trained.limits}"
    write_atomically(preset.with_suffix(".md"), (card.rstrip() + "\n").encode())
