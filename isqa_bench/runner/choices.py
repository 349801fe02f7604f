"""Components with the parameters that `--set` gives them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, IsqaError, describe, unknown
from isqa_bench_registry.registries import REGISTRIES, resolve_params


@dataclass(frozen=True, eq=False)
class Choice:
    component: Component
    overrides: Mapping[str, Any]
    params: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.component.name

    def build(self, **context: Any) -> Any:
        kind = self.component.kind
        try:
            return REGISTRIES[kind].build({**self.overrides, "type": self.name}, **context)
        except IsqaError:
            raise
        except Exception as error:
            raise IsqaError(f"{kind} {self.name} could not be built: {describe(error)}") from error


class Settings:
    """Routes each `OWNER.KEY` to the components that have that key, and notices any left over."""

    def __init__(self, values: Mapping[str, Sequence[Any]]) -> None:
        self._values = values
        self._known: set[str] = set()

    def grid(self, owners: Sequence[str], keys: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Every combination of the values set for these keys, under any of the owner's names."""
        names = {f"{owner}.{key}": key for owner in owners for key in keys}
        self._known.update(names)
        swept = {key: self._values[name] for name, key in names.items() if name in self._values}
        return (dict(zip(swept, values, strict=True)) for values in product(*swept.values()))

    def choices(self, component: Component, role: str) -> list[Choice]:
        return [
            Choice(component, overrides, resolve_params(component, overrides))
            for overrides in self.grid([role, component.name], list(component.params))
        ]

    def single(self, component: Component, role: str) -> Choice:
        first, *others = self.choices(component, role)
        if others:
            raise InputError(f"--set: a {role}'s settings take one value each, and are not swept.")
        return first

    def refuse_leftovers(self) -> None:
        for name in self._values:
            if name not in self._known:
                raise unknown("setting for this run", name, self._known)
