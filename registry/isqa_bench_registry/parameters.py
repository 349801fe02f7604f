"""Finding the type of a component's parameter, and converting a user's value to it."""

import inspect
from collections.abc import Callable, Mapping
from typing import Optional, get_type_hints

from .classes import target_of
from .component import Component
from .errors import unknown
from .values import convert, instantiate, is_checkable, is_data, to_python, type_like


def convert_overrides(
    component: Component, overrides: Mapping[str, object], owner: str = ""
) -> dict[str, object]:
    """Convert overrides to JSON-like data of their parameters' types.

    Other Python objects, such as tensors, pass unchanged. `owner` is what the user called the
    component, such as "sender", if not by its name.
    """
    converted = dict(overrides)
    for key, value in overrides.items():
        if key not in component.params:
            raise unknown(f"{component.name} parameter", str(key), component.params)
        if _needs_conversion(value, component.params[key]):
            kind = _type_for_planning(component, key, value)
            converted[key] = convert(f"{owner or component.name}.{key}", value, kind)
    return converted


def arguments(component: Component, overrides: Mapping[str, object]) -> dict[str, object]:
    """Return the constructor's arguments, with each override as an instance of its type."""
    values = dict(component.params)
    for key, value in convert_overrides(component, overrides).items():
        if _needs_conversion(value, component.params[key]):
            kind = _parameter_type(component, key)
            value = instantiate(convert(f"{component.name}.{key}", value, kind), kind)
        values[key] = value
    return values


def _needs_conversion(value: object, default: object) -> bool:
    """The default is never converted, so it is accepted even where its annotation is wrong."""
    return is_data(value) and not (type(value) is type(default) and value == default)


def _type_for_planning(component: Component, key: str, value: object) -> object:
    """Return a parameter's type, without importing the class if the value is like the default."""
    if key not in component.types and isinstance(component.target, str):
        default_type, value_type = type(component.params[key]), type(to_python(value))
        if value_type is default_type and default_type in (bool, int, float, str):
            return default_type
        if value_type is int and default_type is float:
            return float
    return _parameter_type(component, key)


def _parameter_type(component: Component, key: str) -> object:
    """Return the type in the declaration, or else in the annotation, or else of the default."""
    default = component.params[key]
    kind = component.types[key] if key in component.types else _annotation(component, key)
    if is_checkable(kind):
        return Optional[kind] if default is None else kind  # noqa: UP045
    kind = type_like(default)
    return kind if kind in (object, bool) else kind | None


def _annotation(component: Component, key: str) -> object:
    """Evaluate one annotation alone, since another may name a type imported only for mypy."""
    try:
        owner, annotation = _find_parameter(target_of(component), key)
        holder = type("Holder", (), {"__annotations__": {key: annotation}})
        return get_type_hints(holder, vars(inspect.getmodule(owner)), include_extras=True)[key]
    except (Exception, SystemExit):  # a class that does not import is reported when it is built
        return object


def _find_parameter(target: Callable[..., object], key: str) -> tuple[object, object]:
    """Return the class that takes a parameter, and its annotation. It may be a base class."""
    for owner in getattr(target, "__mro__", [target]):
        if inspect.isclass(owner) and "__init__" not in vars(owner):
            continue
        if parameter := inspect.signature(owner).parameters.get(key):
            is_annotated = parameter.annotation is not parameter.empty
            return owner, parameter.annotation if is_annotated else object
    raise LookupError(key)
