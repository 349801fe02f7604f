"""Which components' stored results may be reused without computing them again."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from isqa_bench_registry.classes import target_name
from isqa_bench_registry.component import REUSABLE, Component
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry

from .choices import Choice
from .sources import edited_since_import, external_files


def is_reusable(choice: Choice) -> bool:
    """Return whether its key covers everything that it, and each component it uses, reads."""
    return not choice.live and all(map(declares_reusable, [choice.component, *used_by(choice)]))


def declares_reusable(component: Component) -> bool:
    """Built-in classes are reusable, and a preset is if the component that it trained is."""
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
    """Return whether any code in its key was edited after this process may have imported it."""
    parts = choice.component, *used_by(choice)
    return any(edited_since_import(each, keyed_imports(each)) for each in parts)


def used_by(choice: Choice) -> list[Component]:
    """Return the components that its parameters name, and those that theirs name."""
    return list(_used(choice.component, choice.params))


def _used(component: Component, params: Mapping[str, object]) -> Iterator[Component]:
    for key, kind in component.uses.items():
        yield (used := registry(kind).component(str(params[key])))
        yield from _used(used, used.params)
