"""The pretrained models that a plan needs, from declarations alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import Unavailable
from isqa_bench_registry.pretrained import cached, local_copy, pretrained, size_on_hub
from isqa_bench_registry.registries import REGISTRIES

from .plan import Plan


@dataclass(frozen=True, kw_only=True)
class Model:
    """`state` is "cached", "downloaded", "needed" in a dry run, or "unavailable"."""

    name: str
    needed_by: str
    state: str
    bytes: int | None = None
    reason: str | None = None
    replaced_by: str | None = None


def fetch_models(plan: Plan, download: bool) -> list[Model]:
    """A metric's fallback is fetched where the metric's own model cannot be had, as in a run."""
    players = (choice for each in plan.combinations for choice in each.players.values())
    models: dict[tuple[str, Sequence[str]], Model] = {}
    queue = list(dict.fromkeys([plan.suite, *players, *plan.metrics]))
    for choice in queue:
        fallback = plan.fallbacks.get(choice.name) if choice in plan.metrics else None
        for component, key, name in _hub_models(choice.component, choice.params):
            files, who = tuple(component.downloads[key]), f"{component.kind} {component.name}"
            if (name, files) in models:
                continue
            try:
                found = _fetch(name, files, f"{component.name}.{key}", download)
            except Unavailable as error:
                found = {"state": "unavailable", "reason": str(error)}
                if fallback:
                    found["replaced_by"] = fallback.name
                    queue.append(fallback)
            models[name, files] = Model(name=name, needed_by=who, **found)
    return list(models.values())


def _hub_models(
    component: Component, params: Mapping[str, Any]
) -> Iterator[tuple[Component, str, str]]:
    for key in component.downloads:
        if params[key] is not None and not local_copy(params[key]):
            yield component, key, params[key]
    for key, kind in component.uses.items():
        used = REGISTRIES[kind].component(params[key])
        yield from _hub_models(used, {**used.params, **(params.get(f"{key}_params") or {})})


def _fetch(name: str, files: Sequence[str], setting: str, download: bool) -> dict[str, Any]:
    state = "cached" if cached(name, files) else "downloaded" if download else "needed"
    if state == "needed":
        return {"state": state, "bytes": size_on_hub(name, files, setting)}
    folder = pretrained(name, files, setting)
    return {"state": state, "bytes": sum((folder / file).stat().st_size for file in files)}
