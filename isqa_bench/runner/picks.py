"""Resolving a name, an mmengine dictionary, a class or an object to a `Choice`."""

import inspect
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import update_wrapper

from isqa_bench_registry.classes import class_name, declared_fields, from_class, target_name
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import registry

from .choices import Choice
from .reusable import is_stale

log = logging.getLogger(__name__)


def pick(kind: str, requested: Sequence[object], long_lived: bool = False) -> list[Choice]:
    """Return the distinct choices that a user's list of components stands for.

    An item is a name, "all", `dict(type=name, **params)`, a class, an object or `{name: object}`.
    With `long_lived`, a component whose files were edited since they were imported becomes live.
    """
    picked: list[Choice] = []
    for item in requested:
        for choice in _resolve_item(kind, item, {earlier.name for earlier in picked}):
            twins = [index for index, earlier in enumerate(picked) if _same(choice, earlier)]
            if not twins:
                picked.append(choice)
            elif not choice.optional:
                picked[twins[0]] = choice
    return [_live_if_edited(choice) for choice in picked] if long_lived else picked


def pick_one(kind: str, requested: object, long_lived: bool = False) -> Choice:
    """Return the choice for an item that must stand for exactly one component."""
    first, *others = pick(kind, [requested], long_lived)
    if others:
        raise InputError(f"give one {'suite' if kind == 'dataset' else kind}, not {requested}.")
    return first


def _resolve_item(kind: str, item: object, taken_names: set[str]) -> Iterator[Choice]:
    if isinstance(item, str):
        installed = registry(kind)
        for name in installed.names() if item == "all" else [item]:
            yield replace(Choice.of(installed.component(name)), optional=item == "all")
    elif isinstance(item, Mapping) and "type" in item:
        settings = {key: value for key, value in item.items() if key != "type"}
        for choice in _resolve_item(kind, item["type"], taken_names):
            yield choice.with_settings(settings)
    elif isinstance(item, Mapping):
        for name, instance in item.items():
            yield _live_choice(kind, name, instance)
    else:
        yield _live_choice(kind, _free_name(kind, item, taken_names), item)


def _free_name(kind: str, item: object, taken: set[str]) -> str:
    """Name a class or an object after its class, with a number if that name is taken."""
    stem = re.sub(r"[^A-Za-z0-9]", "", getattr(item, "__name__", type(item).__name__)) or kind
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def _same(first: Choice, second: Choice) -> bool:
    return first.component is second.component and repr(first.params) == repr(second.params)


def _live_choice(kind: str, name: str, item: object) -> Choice:
    """Declare a class or an object that was passed from Python."""
    if isinstance(item, str | int | float | list | tuple | Mapping | None):
        raise InputError(
            f"{item!r} is no {kind}: give a name, dict(type=NAME, ...), a class or an object."
        )
    if inspect.isclass(item):
        return replace(Choice.of(from_class(kind, name, item)), live=True)

    def build(**context: object) -> object:
        return item

    update_wrapper(build, type(item), updated=())  # so that its code is found where the class's is
    component = Component(kind=kind, name=name, target=build, **declared_fields(item))
    # An instance of an installed class has the capabilities common to that class's declarations.
    target = class_name(type(item))
    declarations = [other for other in registry(kind).components() if target_name(other) == target]
    if declarations:
        provides = set.intersection(*(set(other.provides) for other in declarations))
        requires = set.intersection(*(set(other.requires) for other in declarations))
        component = replace(
            component,
            provides=(*component.provides, *sorted(provides)),
            requires=(*component.requires, *sorted(requires)),
        )
    return Choice(replace(component, must_set=(), downloads={}), {}, {}, live=True, instance=item)


def _live_if_edited(choice: Choice) -> Choice:
    if choice.live or not is_stale(choice):
        return choice
    log.warning(
        "The files of %s have changed since this process began. It plays the code in memory, and "
        "its results are not reused until Python is restarted.",
        choice.name,
    )
    return replace(choice, live=True)
