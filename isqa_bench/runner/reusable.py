"""Which components' stored results may be reused without computing them again."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from isqa_bench_registry.classes import target_name
from isqa_bench_registry.component import REUSABLE, Component
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry, used_components

from .choices import Choice
from .sources import edited_since_import, external_files


def used_by(choice: Choice) -> list[Component]:
    """Return the components that a choice's parameters name, and those that theirs name."""

    def walk(component: Component, params: Mapping[str, object]) -> Iterator[Component]:
        for part in used_components(component, params).values():
            yield part
            yield from walk(part, part.params)

    return list(walk(choice.component, choice.params))


def is_reusable(choice: Choice) -> bool:
    """Return whether a run's key covers everything that a choice and its parts read."""
    return not choice.live and all(map(declares_reusable, [choice.component, *used_by(choice)]))


def declares_reusable(component: Component) -> bool:
    """Return whether a component is built in or declared reusable. A preset follows its base."""
    if is_built_in(component) or REUSABLE in component.provides:
        return True
    installed, base = registry(component.kind), component.weights and component.weights.base
    if not base or base not in installed:
        return False
    untrained = installed.component(base)
    return REUSABLE in untrained.provides and target_name(untrained) == target_name(component)


def keyed_imports(component: Component) -> set[Path]:
    """Return the code outside a plugin that its key covers. Only a reusable one needs any."""
    is_keyed = declares_reusable(component) and not is_built_in(component)
    return external_files(component) if is_keyed else set()


def is_stale(choice: Choice) -> bool:
    """Return whether any code in a choice's key was edited after this process could import it."""
    parts = choice.component, *used_by(choice)
    return any(edited_since_import(part, keyed_imports(part)) for part in parts)
