"""The link between a declaration and its class, in both directions."""

import inspect
import pkgutil
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .component import CREDITS, REUSABLE, Component
from .errors import IsqaError, describe

FILE_MODULE = "_isqa_plugin_"  # the prefix of the module name of a file loaded with --plugin

_TUPLE_FIELDS = ("provides", "requires", "must_set", "incidental")


def from_class(kind: str, name: str, target: Callable[..., object]) -> Component:
    """Derive a declaration from a class's constructor, docstring and attributes."""
    params = {
        parameter.name: None if parameter.default is parameter.empty else parameter.default
        for parameter in inspect.signature(target).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    if kind == "dataset":
        params.pop("source", None)  # the runner passes it
    return Component(
        kind=kind,
        name=name,
        target=target,
        params=params,
        seats=tuple(getattr(target, "seats", ())) if kind == "game" else (),
        flags=tuple(getattr(target, "flags", ())) if kind == "game" else (),
        **declared_fields(target),
    )


def declared_fields(owner: object) -> dict[str, Any]:
    """Return the fields of a declaration that a class or an object gives as its attributes."""
    tuples = {name: tuple(getattr(owner, name, ())) for name in _TUPLE_FIELDS}
    if "provides" not in getattr(owner, "__dict__", {}):
        # Being reusable is not inherited, since a subclass may read other files.
        tuples["provides"] = tuple(word for word in tuples["provides"] if word != REUSABLE)
    if hasattr(owner, "rescore"):
        tuples["provides"] += ("regions", "rescore")
    credits: dict[str, object] = {
        key: text for key in CREDITS if isinstance(text := getattr(owner, key, None), str)
    }
    if isinstance(authors := getattr(owner, "authors", None), list | tuple):
        credits["authors"] = authors
    return {
        "version": str(getattr(owner, "version", "1")),
        "summary": inspect.cleandoc(owner.__doc__ or "").partition("\n")[0],
        "defaults": getattr(owner, "defaults", {}),
        "downloads": getattr(owner, "downloads", {}),
        **credits,
        **tuples,
    }


def target_of(component: Component) -> Any:
    """Import and return a component's class."""
    target = component.target
    return pkgutil.resolve_name(target) if isinstance(target, str) else target


def class_name(target: Callable[..., object]) -> str:
    """Return a class's name as "package.module:Class"."""
    return f"{target.__module__}:{target.__qualname__}"


def target_name(component: Component) -> str:
    """Return the name of a component's class as "package.module:Class", without importing it."""
    target = component.target
    return target if isinstance(target, str) else class_name(target)


def target_module(component: Component) -> str:
    """Return the name of the module that defines a component's class."""
    return target_name(component).partition(":")[0]


def root_module(component: Component) -> str:
    """Return the name of the top-level package that defines a component's class."""
    return target_module(component).partition(".")[0]


def describe_at(error: BaseException, component: Component) -> str:
    """Describe an exception in one line, with the innermost line of the component's code."""
    locations = [
        f", at {Path(frame.f_code.co_filename).name}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == root_module(component)
    ]
    location = locations[-1] if locations and not isinstance(error, IsqaError) else ""
    return describe(error).rstrip(".") + location
