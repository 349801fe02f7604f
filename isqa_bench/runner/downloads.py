"""Finding the pretrained models that a plan needs, from declarations alone, and fetching them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import Unavailable
from isqa_bench_registry.pretrained import cached, commit_of, local_copy, pretrained, size_on_hub
from isqa_bench_registry.registries import used_components

from .plan import Plan


@dataclass(frozen=True, kw_only=True)
class Model:
    """A hub model that a component needs. Its state is "needed" only in a dry run."""

    name: str
    needed_by: str
    state: Literal["cached", "downloaded", "needed", "unavailable"]
    commit: str | None = None
    bytes: int | None = None
    reason: str | None = None  # why it is unavailable
    replaced_by: str | None = None  # the fallback of a metric whose model is unavailable


def fetch_models(plan: Plan, download: bool) -> list[Model]:
    """List a plan's models, and download them. As in a run, a metric may need its fallback's."""
    agents = (agent for combination in plan.combinations for agent in combination.agents.values())
    queue = list(dict.fromkeys([plan.suite, *agents, *plan.metrics.wanted]))
    fallbacks = {metric: plan.metrics.fallbacks.get(metric.name) for metric in plan.metrics.wanted}
    models: dict[tuple[str, str], Model] = {}
    for choice in queue:
        for model in _models_of(choice.component, choice.params, download):
            if model.reason and (fallback := fallbacks.get(choice)):
                model = replace(model, replaced_by=fallback.name)
                if fallback not in queue:
                    queue.append(fallback)
            models.setdefault((model.name, model.needed_by), model)
    return list(models.values())


def _models_of(component: Component, params: Mapping[str, Any], download: bool) -> Iterator[Model]:
    from huggingface_hub.constants import HF_HUB_CACHE

    who, weights = f"{component.kind} {component.name}", component.weights
    if weights and (path := Path(weights.path)).is_relative_to(HF_HUB_CACHE):
        # This is a preset from the hub, which was downloaded when --plugin was read.
        yield Model(name=path.name, needed_by=who, state="cached", bytes=path.stat().st_size)
    for key, files in component.downloads.items():
        if params[key] is not None and not local_copy(params[key]):
            try:
                yield _fetch(params[key], who, files, f"{component.name}.{key}", download)
            except Unavailable as error:
                yield Model(name=params[key], needed_by=who, state="unavailable", reason=str(error))
    for key, part in used_components(component, params).items():
        yield from _models_of(part, {**part.params, **params.get(f"{key}_params", {})}, download)


def _fetch(name: str, who: str, files: Sequence[str], setting: str, download: bool) -> Model:
    commit = commit_of(name, files)
    model = Model(name=name, needed_by=who, state="needed", commit=commit)
    is_cached = commit and cached(f"{name.partition('@')[0]}@{commit}", files)
    if not (is_cached or download):
        return replace(model, bytes=size_on_hub(name, files, setting))
    folder = pretrained(name, files, setting)
    size = sum((folder / file).stat().st_size for file in files)
    return replace(model, state="cached" if is_cached else "downloaded", bytes=size)
