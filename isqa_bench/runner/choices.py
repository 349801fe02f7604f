"""Choosing components: from a name, a dictionary, a class or an object to a `Choice`.

A choice is a component together with its parameters, after `--set` has been applied.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints
from weakref import WeakKeyDictionary

import cachetools

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, IsqaError, unknown
from isqa_bench_registry.parameters import typed
from isqa_bench_registry.registries import build_component, resolve_params
from isqa_bench_registry.values import convert

from .spec import ConfigValue

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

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

    def with_settings(self, settings: Mapping[str, object], owner: str = "") -> "Choice":
        """Return a copy with more overrides. Errors call the component `owner`, if given."""
        overrides = dict(self.overrides)
        for key, setting in settings.items():
            with _unwrapped(setting) as value:
                overrides.update(typed(self.component, {key: value}, owner))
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
        """Return a choice for each combination of the values set for `ROLE.KEY` or `NAME.KEY`."""
        owner = role if any(f"{role}.{key}" in self._values for key in base.params) else base.name
        grid = self._grid([role, base.name], list(base.params))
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

    def refuse_leftovers(self) -> None:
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
