"""The type of each of a component's parameters, and the settings that have taken those types."""

import inspect
from collections.abc import Callable, Mapping
from typing import Optional, get_type_hints

from .classes import target_of
from .component import Component
from .errors import unknown
from .values import convert, instantiate, is_checkable, is_data, type_like
from .words import plain


def typed(
    component: Component, overrides: Mapping[str, object], owner: str = ""
) -> dict[str, object]:
    """The overrides as plain data of their parameters' types. Python's objects pass as they are.

    `owner` is what the user called the component, if not by its name.
    """
    found = dict(overrides)
    for key, value in overrides.items():
        if key not in component.params:
            raise unknown(f"{component.name} parameter", str(key), component.params)
        if _is_setting(value, component.params[key]):
            kind = _planned_type(component, key, value)
            found[key] = convert(f"{owner or component.name}.{key}", value, kind)
    return found


def arguments(component: Component, overrides: Mapping[str, object]) -> dict[str, object]:
    """What the class is called with: each override as an instance of its type."""
    found = {**component.params, **overrides}
    for key, value in typed(component, overrides).items():
        if _is_setting(value, component.params[key]):
            kind = _full_type(component, key)
            value = instantiate(convert(f"{component.name}.{key}", value, kind), kind)
        found[key] = value
    return found


def _is_setting(value: object, default: object) -> bool:
    """A default is never refused, even where its own annotation would not allow it."""
    return is_data(value) and not (type(value) is type(default) and value == default)


def _planned_type(component: Component, key: str, value: object) -> object:
    """A class is imported for its annotation only if its declaration leaves the value in doubt."""
    if key in component.types or not isinstance(component.target, str):
        return _full_type(component, key)
    shown, given = type(component.params[key]), type(plain(value))
    if (given is shown and shown in (bool, int, float, str)) or (given, shown) == (int, float):
        return shown
    return _full_type(component, key)


def _full_type(component: Component, key: str) -> object:
    """As declared, or else as annotated, or else as the default shows."""
    default = component.params[key]
    kind = component.types[key] if key in component.types else _annotation(component, key)
    if is_checkable(kind):
        return Optional[kind] if default is None else kind  # noqa: UP045
    kind = type_like(default)
    return kind if kind in (object, bool) else kind | None


def _annotation(component: Component, key: str) -> object:
    """Each is evaluated alone, since another may name what is imported only for type checkers."""
    try:
        target = target_of(component)
        function, annotation = _find(target, key)
        holder = type("Holder", (), {"__annotations__": {key: annotation}})
        return get_type_hints(holder, vars(inspect.getmodule(function)), include_extras=True)[key]
    except (Exception, SystemExit):  # a class that does not import is named when it is built
        return object


def _find(target: Callable[..., object], key: str) -> tuple[object, object]:
    """The annotation, and the class or function that has it. `**kwargs` may lead to a base's."""
    for owner in getattr(target, "__mro__", [target]):
        if inspect.isclass(owner) and "__init__" not in vars(owner):
            continue
        if parameter := inspect.signature(owner).parameters.get(key):
            return (
                owner,
                object if parameter.annotation is parameter.empty else parameter.annotation,
            )
    raise LookupError(key)
