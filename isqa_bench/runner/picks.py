"""The ways to say which component: a name, an mmengine dictionary, a class or a live object."""

import inspect
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import update_wrapper
from typing import Any

from isqa_bench_registry.classes import class_name, declared_fields, from_class, target_name
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import registry

from .choices import Choice
from .reusable import is_stale

log = logging.getLogger(__name__)


def pick(kind: str, wanted: Sequence[Any], long_lived: bool = False) -> list[Choice]:
    """A mapping without the key "type" gives names to live objects."""
    picked: list[Choice] = []
    for item in wanted:
        for choice in _choices(kind, item, {each.name for each in picked}):
            place = next((n for n, each in enumerate(picked) if _same(choice, each)), len(picked))
            if place == len(picked) or not choice.optional:
                picked[place : place + 1] = [choice]
    return [_live_if_edited(each) for each in picked] if long_lived else picked


def pick_one(kind: str, wanted: Any, long_lived: bool = False) -> Choice:
    first, *others = pick(kind, [wanted], long_lived)
    if others:
        raise InputError(f"give one {'suite' if kind == 'dataset' else kind}, not {wanted}.")
    return first


def _choices(kind: str, item: Any, taken: set[str]) -> Iterator[Choice]:
    installed = registry(kind)
    if isinstance(item, str):
        for name in installed.names() if item == "all" else [item]:
            yield replace(_plain(installed.component(name)), optional=item == "all")
    elif isinstance(item, Mapping) and "type" in item:
        settings = {key: value for key, value in item.items() if key != "type"}
        yield from (each.with_settings(settings) for each in _choices(kind, item["type"], taken))
    elif isinstance(item, Mapping):
        yield from (_live(kind, name, each) for name, each in item.items())
    else:
        stem = re.sub(r"[^A-Za-z0-9]", "", getattr(item, "__name__", type(item).__name__)) or kind
        names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
        yield _live(kind, next(name for name in names if name not in taken), item)


def _plain(component: Component, live: bool = False) -> Choice:
    return Choice(component, {}, component.params, live)


def _same(first: Choice, second: Choice) -> bool:
    return first.component is second.component and repr(first.params) == repr(second.params)


def _live(kind: str, name: str, thing: Any) -> Choice:
    if isinstance(thing, str | int | float | list | tuple | Mapping | None):
        raise InputError(
            f"{thing!r} is no {kind}: give a name, dict(type=NAME, ...), a class or an object."
        )
    if inspect.isclass(thing):
        return _plain(from_class(kind, name, thing), live=True)

    def existing(**context: Any) -> Any:
        return thing

    target: Any = update_wrapper(existing, type(thing), updated=())
    component = Component(kind=kind, name=name, target=target, **declared_fields(thing))
    # An instance of an installed class can do what every declaration of that class can.
    kindred = map(registry(kind).component, registry(kind).names())
    kin = [each for each in kindred if target_name(each) == class_name(type(thing))]
    shared: dict[str, Any] = {
        field: (
            *getattr(component, field),
            *sorted(set.intersection(*(set(getattr(each, field)) for each in kin))),
        )
        for field in ("provides", "requires")
        if kin
    }
    return Choice(
        replace(component, must_set=(), downloads={}, **shared), {}, {}, live=True, thing=thing
    )


def _live_if_edited(choice: Choice) -> Choice:
    if choice.live or not is_stale(choice):
        return choice
    log.warning(
        "The files of %s have changed since this process began. It plays the code in memory, and "
        "its results are not reused until Python is restarted.",
        choice.name,
    )
    return replace(choice, live=True)
