"""Declarations that are read off a class, and the places of a component's code."""

import inspect
import pkgutil
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .component import CREDITS, REUSABLE, Component
from .errors import IsqaError, describe

FILE_MODULE = "_isqa_plugin_"  # how the module of a plugin file is named

_LISTS = ("provides", "requires", "must_set", "incidental")


def from_class(kind: str, name: str, target: Callable[..., Any]) -> Component:
    parameters = inspect.signature(target).parameters.values()
    return Component(
        kind=kind,
        name=name,
        target=target,
        params={
            each.name: None if each.default is each.empty else each.default
            for each in parameters
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            and not (kind == "dataset" and each.name == "source")
        },
        seats=tuple(getattr(target, "seats", ())) if kind == "game" else (),
        flags=tuple(getattr(target, "flags", ())) if kind == "game" else (),
        **attributes(target),
    )


def attributes(owner: object) -> dict[str, Any]:
    """The fields of a declaration that a class or an object may carry itself."""
    lists = {name: tuple(getattr(owner, name, ())) for name in _LISTS}
    if "provides" not in getattr(owner, "__dict__", {}):  # a subclass may read other things
        lists["provides"] = tuple(each for each in lists["provides"] if each != REUSABLE)
    authors = getattr(owner, "authors", None)
    if hasattr(owner, "rescore"):
        lists["provides"] += ("regions", "rescore")
    return {
        "version": str(getattr(owner, "version", "1")),
        "summary": inspect.cleandoc(owner.__doc__ or "").partition("\n")[0],
        **{key: e for key in CREDITS if isinstance(e := getattr(owner, key, None), str)},
        **({"authors": authors} if isinstance(authors, list | tuple) else {}),
        "defaults": getattr(owner, "defaults", {}),
        "downloads": getattr(owner, "downloads", {}),
        **lists,
    }


def target_of(component: Component) -> Any:
    """Its class, imported now."""
    target = component.target
    return pkgutil.resolve_name(target) if isinstance(target, str) else target


def class_name(target: Callable[..., Any]) -> str:
    return f"{target.__module__}:{target.__qualname__}"


def target_name(component: Component) -> str:
    target = component.target
    return target if isinstance(target, str) else class_name(target)


def root_module(component: Component) -> str:
    return target_name(component).partition(":")[0].partition(".")[0]


def describe_at(error: BaseException, component: Component) -> str:
    """An exception as one line, with the last line of the component's own code that it passed."""
    own = [
        f", at {Path(frame.f_code.co_filename).name}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == root_module(component)
    ]
    place = own[-1] if own and not isinstance(error, IsqaError) else ""
    return describe(error).rstrip(".") + place
