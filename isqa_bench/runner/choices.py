"""Choosing components: from a name, a dictionary, a class or an object to a `Choice`.

A choice is a component together with its parameters, after `--set` has been applied. This module
also says whether a choice's stored results may be reused.
"""

import inspect
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import update_wrapper
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints
from weakref import WeakKeyDictionary

import cachetools

from isqa_bench_registry.classes import (
    class_name,
    declared_fields,
    describe_at,
    from_class,
    target_name,
)
from isqa_bench_registry.component import REUSABLE, Component
from isqa_bench_registry.errors import InputError, IsqaError, unknown
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.parameters import convert_overrides
from isqa_bench_registry.registries import (
    build_component,
    registry,
    resolve_params,
    used_components,
)
from isqa_bench_registry.values import convert

from .code_hashes import edited_since_import, external_files
from .options import ConfigValue

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

log = logging.getLogger(__name__)


T = TypeVar("T")
RulesT = TypeVar("RulesT", bound="DataclassInstance")


@dataclass(frozen=True, eq=False)
class Choice:
    """A component, with the parameters that it is to be built with.

    Attributes:
        overrides: The parameters that the user set.
        params: All the parameters, including the overrides.
        live: Whether it is a class or an object in memory. No file says what such a component does,
            so its results are never reused.
        instance: The object, if the user passed one.
        optional: Whether only the name `all` asked for it.
    """

    component: Component
    overrides: Mapping[str, object]
    params: Mapping[str, Any]
    live: bool = False
    instance: object = None
    optional: bool = False

    @classmethod
    def of(cls, component: Component) -> "Choice":
        """Return a component with its default parameters."""
        return cls(component, {}, component.params)

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def unset(self) -> str | None:
        """A message that names the required parameters that have no value yet, if any."""
        keys = [key for key in self.component.must_set if self.params[key] is None]
        settings = " ".join(f"{self.name}.{key}=..." for key in keys)
        return f"{self.component.kind} {self.name} needs --set {settings}" if keys else None

    @property
    def as_set(self) -> Component:
        """The component, plus the requirements that its `requires_if` adds for these values."""
        settings = {
            f"{key}={value}" for key, value in self.params.items() if isinstance(value, str)
        }
        conditions = self.component.known_defaults.get("requires_if", {}).items()
        added = [word for setting, words in conditions if setting in settings for word in words]
        return (
            replace(self.component, requires=(*self.component.requires, *added))
            if added
            else self.component
        )

    def with_settings(self, settings: Mapping[str, object], owner: str = "") -> "Choice":
        """Return a copy with more overrides. Errors call the component `owner`, if given."""
        overrides = dict(self.overrides)
        for key, setting in settings.items():
            with _unwrapped(setting) as value:
                overrides.update(convert_overrides(self.component, {key: value}, owner))
        return replace(self, overrides=overrides, params=resolve_params(self.component, overrides))

    def with_params(self, params: Mapping[str, object]) -> "Choice":
        """Return a copy with these parameters, of which only those that differ are overrides."""
        changed = {key: value for key, value in params.items() if value != self.params.get(key)}
        return self.with_settings(changed)

    def build(self, **context: object) -> Any:
        """Return an instance. `context` holds further arguments, such as a suite's `source`."""
        if self.unset:
            raise InputError(self.unset)
        try:
            return build_component(self.component, self.overrides, **context)
        except IsqaError:
            raise
        except (Exception, SystemExit) as error:
            who, cause = f"{self.component.kind} {self.name}", describe_at(error, self.component)
            raise IsqaError(f"{who} could not be built: {cause}.") from error


def cached_per_choice(function: Callable[[Choice], T]) -> Callable[[Choice], T]:
    """Cache a function's result for each choice, without keeping a user's network alive."""
    return cachetools.cached(WeakKeyDictionary(), key=lambda choice: choice)(function)


class Settings:
    """The values of `--set`. It hands each `OWNER.KEY` to its owner, and notices unused keys."""

    def __init__(self, values: Mapping[str, Sequence[object]]) -> None:
        self._values = values
        self._valid_names: set[str] = set()

    def choices(self, base: Choice, role: str) -> list[Choice]:
        """Return a choice for each combination of the values of `ROLE.KEY`, or else `NAME.KEY`."""
        owner = role if any(f"{role}.{key}" in self._values for key in base.params) else base.name
        grid = self._grid([base.name, role], list(base.params))
        return [base.with_settings(settings, owner) for settings in grid]

    def single(self, base: Choice, role: str) -> Choice:
        """Apply the settings of a component that cannot be swept, such as a suite or a metric."""
        first, *others = self.choices(base, role)
        if others:
            raise InputError(f"--set: a {role}'s settings take one value each, and are not swept.")
        return first

    def rules(self, base: RulesT, keys: Sequence[str]) -> Iterator[RulesT]:
        """Yield the rules under each combination of the values set for `rules.KEY`."""
        types = get_type_hints(type(base))
        for settings in self._grid(["rules"], keys):
            rules = base
            for key, setting in settings.items():
                with _unwrapped(setting) as value:
                    rules = replace(rules, **{key: convert(f"rules.{key}", value, types[key])})
            yield rules

    def values(self, name: str, kind: type[T]) -> list[T]:
        """Return the values that are set for one key, converted to a type."""
        self._valid_names.add(name)
        converted = []
        for setting in self._values.get(name, ()):
            with _unwrapped(setting) as value:
                converted.append(convert(name, value, kind))
        return converted

    def refuse_unknown_keys(self) -> None:
        """Raise an InputError for a key that nothing has asked for."""
        for name, values in self._values.items():
            if name not in self._valid_names:
                with _unwrapped(values[0]):
                    raise unknown("setting for this run", name, self._valid_names)

    def _grid(self, owners: Sequence[str], keys: Sequence[str]) -> Iterator[dict[str, object]]:
        """Yield every combination of the values set for these keys, under any owner's name."""
        names = {f"{owner}.{key}": key for owner in owners for key in keys}
        self._valid_names.update(names)
        axes = {key: self._values[name] for name, key in names.items() if name in self._values}
        return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


@contextmanager
def _unwrapped(setting: object) -> Iterator[object]:
    """Yield a setting's value. If it came from a config file, errors in the block name the file."""
    if not isinstance(setting, ConfigValue):
        yield setting
        return
    try:
        yield setting.value
    except InputError as error:
        raise InputError(f"{setting.file}: {error}") from error


def dependencies_of(choice: Choice) -> list[Component]:
    """Return the components that a choice's parameters name, and those that theirs name."""

    def walk(component: Component, params: Mapping[str, object]) -> Iterator[Component]:
        for part in used_components(component, params).values():
            yield part
            yield from walk(part, part.params)

    return list(walk(choice.component, choice.params))


def is_reusable(choice: Choice) -> bool:
    """Return whether a run's key covers everything that a choice and its parts read."""
    return not choice.live and all(
        map(declares_reusable, [choice.component, *dependencies_of(choice)])
    )


def declares_reusable(component: Component) -> bool:
    """Return whether a component is built in or declared reusable.

    A trained model is reusable if its untrained component is.
    """
    if is_built_in(component) or REUSABLE in component.provides:
        return True
    installed, base = registry(component.kind), component.weights and component.weights.base
    if not base or base not in installed:
        return False
    untrained = installed.component(base)
    return REUSABLE in untrained.provides and target_name(untrained) == target_name(component)


def hashed_external_files(component: Component) -> set[Path]:
    """Return the code outside a plugin that its key covers. Only a reusable one needs any."""
    is_keyed = declares_reusable(component) and not is_built_in(component)
    return external_files(component) if is_keyed else set()


def is_stale(choice: Choice) -> bool:
    """Return whether any code in a choice's key was edited after this process could import it."""
    parts = choice.component, *dependencies_of(choice)
    return any(edited_since_import(part, hashed_external_files(part)) for part in parts)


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


def pick_each(kind: str, requested: Sequence[object], long_lived: bool = False) -> list[Choice]:
    """Return one choice for each item, in order. An item that is repeated gets the same one."""
    picked: list[Choice] = []
    for item in requested:
        choice, *others = _resolve_item(kind, item, {earlier.name for earlier in picked})
        if others:
            raise InputError(f"--zip pairs single {kind}s, and {item} stands for several.")
        picked.append(next((earlier for earlier in picked if _same(choice, earlier)), choice))
    final = {choice: _live_if_edited(choice) if long_lived else choice for choice in picked}
    return [final[choice] for choice in picked]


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
