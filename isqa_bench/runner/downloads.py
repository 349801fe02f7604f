"""The pretrained models that a plan needs, from declarations alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import Unavailable
from isqa_bench_registry.pretrained import cached, commit_of, local_copy, pretrained, size_on_hub
from isqa_bench_registry.registries import registry

from .plan import Plan


@dataclass(frozen=True, kw_only=True)
class Model:
    """`state` is "cached", "downloaded", "needed" in a dry run, or "unavailable"."""

    name: str
    needed_by: str
    state: str
    commit: str | None = None
    bytes: int | None = None
    reason: str | None = None
    replaced_by: str | None = None


def fetch_models(plan: Plan, download: bool) -> list[Model]:
    """A metric's fallback is fetched where the metric's own model cannot be had, as in a run."""
    players = (choice for each in plan.combinations for choice in each.players.values())
    models: dict[tuple[str, str], Model] = {}
    queue = list(dict.fromkeys([plan.suite, *players, *plan.metrics.wanted]))
    for choice in queue:
        fallback = (
            plan.metrics.fallbacks.get(choice.name) if choice in plan.metrics.wanted else None
        )
        for model in _models_of(choice.component, choice.params, download):
            if model.reason and fallback:
                model = replace(model, replaced_by=fallback.name)
                queue += [fallback] * (fallback not in queue)
            models.setdefault((model.name, model.needed_by), model)
    return list(models.values())


def _models_of(component: Component, params: Mapping[str, Any], download: bool) -> Iterator[Model]:
    from huggingface_hub.constants import HF_HUB_CACHE

    who, weights = f"{component.kind} {component.name}", component.weights
    if weights and (path := Path(weights.path)).is_relative_to(HF_HUB_CACHE):
        # A preset from the hub, which came when --plugin was read.
        yield Model(name=path.name, needed_by=who, state="cached", bytes=path.stat().st_size)
    for key, files in component.downloads.items():
        if params[key] is not None and not local_copy(params[key]):
            try:
                found = _fetch(params[key], files, f"{component.name}.{key}", download)
            except Unavailable as error:
                found = {"state": "unavailable", "reason": str(error)}
            yield Model(name=params[key], needed_by=who, **found)
    for key, kind in component.uses.items():
        used = registry(kind).component(params[key])
        yield from _models_of(used, {**used.params, **params.get(f"{key}_params", {})}, download)


def _fetch(name: str, files: Sequence[str], setting: str, download: bool) -> dict[str, Any]:
    commit = commit_of(name, files)
    at_hand = commit and cached(f"{name.partition('@')[0]}@{commit}", files)
    state = "cached" if at_hand else "downloaded" if download else "needed"
    if state == "needed":
        return {"state": state, "commit": commit, "bytes": size_on_hub(name, files, setting)}
    folder = pretrained(name, files, setting)
    return {
        "state": state,
        "commit": commit,
        "bytes": sum((folder / file).stat().st_size for file in files),
    }
