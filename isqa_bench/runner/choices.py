"""Components with the parameters that `--set` gives them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, IsqaError, unknown
from isqa_bench_registry.parameters import typed
from isqa_bench_registry.registries import build_component, resolve_params
from isqa_bench_registry.values import convert

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T")
RulesT = TypeVar("RulesT", bound="DataclassInstance")


@dataclass(frozen=True)
class Filed:
    """A setting's value from a config file, which an error about the value names."""

    value: object
    file: Path


@contextmanager
def _unfiled(setting: object) -> Iterator[object]:
    if not isinstance(setting, Filed):
        yield setting
        return
    try:
        yield setting.value
    except InputError as error:
        raise InputError(f"{setting.file}: {error}") from error


@dataclass(frozen=True, eq=False)
class Choice:
    """A component with the parameters that it is to be built with.

    A `live` one is a class or object in memory. Nothing on disk says what it does, so its results
    are never reused.
    """

    component: Component
    overrides: Mapping[str, Any]
    params: Mapping[str, Any]
    live: bool = False
    thing: Any = None  # the object, if it was given as one
    optional: bool = False  # only `all` asked for it

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def unset(self) -> str | None:
        """What must still be set before it can be built, as a sentence."""
        component = self.component
        keys = [key for key in component.must_set if self.params[key] is None]
        settings = " ".join(f"{self.name}.{key}=..." for key in keys)
        return f"{component.kind} {self.name} needs --set {settings}" if keys else None

    def with_settings(self, settings: Mapping[str, Any], owner: str = "") -> "Choice":
        overrides = dict(self.overrides)
        for key, setting in settings.items():
            with _unfiled(setting) as value:
                overrides.update(typed(self.component, {key: value}, owner))
        return replace(self, overrides=overrides, params=resolve_params(self.component, overrides))

    def build(self, **context: Any) -> Any:
        if self.unset:
            raise InputError(self.unset)
        try:
            return build_component(self.component, self.overrides, **context)
        except IsqaError:
            raise
        except (Exception, SystemExit) as error:
            who, cause = f"{self.component.kind} {self.name}", describe_at(error, self.component)
            raise IsqaError(f"{who} could not be built: {cause}.") from error


class Settings:
    """Routes each `OWNER.KEY` to the components that have that key, and notices any left over."""

    def __init__(self, values: Mapping[str, Sequence[Any]]) -> None:
        self._values = values
        self._known: set[str] = set()

    def values(self, name: str, kind: type[T]) -> list[T]:
        """Those that are set for one key."""
        self._known.add(name)
        found = []
        for setting in self._values.get(name, ()):
            with _unfiled(setting) as value:
                found.append(convert(name, value, kind))
        return found

    def rules(self, base: RulesT, keys: Sequence[str]) -> Iterator[RulesT]:
        """The rules under every combination of the values that are set for `rules.KEY`."""
        types = get_type_hints(type(base))
        for settings in self._grid(["rules"], keys):
            rules = base
            for key, setting in settings.items():
                with _unfiled(setting) as value:
                    rules = replace(rules, **{key: convert(f"rules.{key}", value, types[key])})
            yield rules

    def _grid(self, owners: Sequence[str], keys: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Every combination of the values set for these keys, under any of the owner's names."""
        names = {f"{owner}.{key}": key for owner in owners for key in keys}
        self._known.update(names)
        swept = {key: self._values[name] for name, key in names.items() if name in self._values}
        return (dict(zip(swept, values, strict=True)) for values in product(*swept.values()))

    def choices(self, base: Choice, role: str) -> list[Choice]:
        owner = role if any(f"{role}.{key}" in self._values for key in base.params) else base.name
        return [
            base.with_settings(each, owner)
            for each in self._grid([role, base.name], [*base.params])
        ]

    def single(self, base: Choice, role: str) -> Choice:
        first, *others = self.choices(base, role)
        if others:
            raise InputError(f"--set: a {role}'s settings take one value each, and are not swept.")
        return first

    def refuse_leftovers(self) -> None:
        for name, values in self._values.items():
            if name not in self._known:
                with _unfiled(values[0]):
                    raise unknown("setting for this run", name, self._known)
