"""The mmengine registries: the only table of components, written by hooks and decorators alike."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from mmengine.registry import Registry

from .classes import from_class, root_module, target_name, target_of
from .component import Component
from .errors import InputError, unknown
from .parameters import arguments, typed
from .pretrained import local_copy
from .retraining import retraining
from .weights import load_weights
from .words import write_value


class ComponentRegistry(Registry):
    """A registry that imports targets only to build them, and refuses names it does not hold.

    The stock `get` imports any name it can: `get("random")` would return Python's module.
    """

    # What loads the installed plugins, before any registry is read. `discovery` sets it.
    discover: ClassVar[Callable[[], object]]

    def __init__(self, kind: str) -> None:
        super().__init__(kind, scope="isqa_bench")
        self._components: dict[str, Component] = {}

    def declare(self, component: Component, force: bool = False) -> None:
        ComponentRegistry.discover()
        taken = self._components.get(component.name)
        # A notebook's cell may be run again.
        redefined = taken and all(root_module(each) == "__main__" for each in (taken, component))
        if taken and not (force or redefined):
            raise InputError(
                f"the {self.name} name {component.name!r} is taken by {target_name(taken)}."
            )
        others = (each for each in self._components.values() if each is not taken)
        _check_seats(component, list(others))
        self._components[component.name] = component
        self._module_dict[component.name] = component.target

    def withdraw(self, name: str) -> None:
        """Remove a declaration, if there is one of this name."""
        self._components.pop(name, None)
        self._module_dict.pop(name, None)

    def names(self) -> list[str]:
        ComponentRegistry.discover()
        return sorted(self._components)

    def component(self, name: str) -> Component:
        """The declaration for a name."""
        if name not in self.names():
            error = unknown("suite" if self.name == "dataset" else self.name, name, self.names())
            raise InputError(f"{error} One in a file of your own needs --plugin FILE.")
        return self._components[name]

    def get(self, key: str) -> Any:
        """The class for a name, imported now."""
        return target_of(self.component(key))

    def build(self, cfg: Mapping[str, Any], **context: Any) -> Any:
        """Build `dict(type=name, **overrides)`, with its weights checked against their hash."""
        overrides = dict(cfg)
        return build_component(self.component(overrides.pop("type")), overrides, **context)

    def __contains__(self, key: str) -> bool:
        return key in self.names()

    def __len__(self) -> int:
        return len(self.names())

    def _register_module(
        self,
        module: Callable[..., Any],
        module_name: str | list[str] | None = None,
        force: bool = False,
    ) -> None:
        """What `register_module` calls: derive a declaration from the class."""
        names = module_name or module.__name__
        for name in [names] if isinstance(names, str) else names:
            self.declare(from_class(self.name, name, module), force)


def _check_seats(game: Component, others: list[Component]) -> None:
    """Games may share a seat or a flag, but a name means one thing on the command line."""

    def meanings(each: Component) -> dict[str, str]:
        seats = {seat.kind: f"a seat with the method {seat.method}" for seat in each.seats}
        return seats | {flag.name: f"a flag of {flag.type.__name__}s" for flag in each.flags}

    for name, meaning in meanings(game).items():
        for other in (each for each in others if meanings(each).get(name, meaning) != meaning):
            raise InputError(
                f"the game {game.name} has {name} as {meaning}, and {other.name} has it as "
                f"{meanings(other)[name]}: choose another name."
            )


def build_component(component: Component, overrides: Mapping[str, Any], **context: Any) -> Any:
    """An instance, with its weights checked against their hash."""
    resolve_params(component, overrides)
    target, params = target_of(component), arguments(component, overrides)
    for source in filter(None, map(params.get, component.downloads)):
        local_copy(source)  # a mistyped path is named now, though a judge loads only after play
    if not component.weights:
        return target(**params, **context)
    component.weights.verify()
    if "weights" in inspect.signature(target).parameters and "weights" not in params:
        return target(**params, weights=component.weights.path, **context)
    built = target(**params, **context)
    load_weights(built, component.weights.path)
    return built


def resolve_params(component: Component, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The declared parameters with typed overrides, refusing any that the weights do not allow."""
    weights, overrides = component.weights, typed(component, overrides)
    params = {**component.params, **overrides}
    used = {key: registry(kind).component(params[key]) for key, kind in component.uses.items()}
    if not weights:
        return params
    fixed = [
        key
        for key, value in overrides.items()
        if key in weights.trained_for and value != component.params[key]
    ]
    stale = [
        key
        for key, each in used.items()
        if weights.trained_with.get(key) not in (None, each.weights and each.weights.sha256)
    ]
    changes = {key: params[key] for key in (*fixed, *stale)}
    if fixed:
        trained = " ".join(f"{key}={write_value(component.params[key])}" for key in fixed)
        advice = retraining(component, changes, "Train others with")
        raise InputError(f"the weights of {component.name} were trained for {trained}. {advice}")
    if stale:
        other = used[stale[0]]
        raise InputError(
            f"{component.name} was trained on another {other.kind}'s features than {other.name}'s. "
            + retraining(component, changes, "Refit it with")
        )
    return params


REGISTRIES: dict[str, ComponentRegistry] = {}


def registry(kind: str) -> ComponentRegistry:
    """The registry of a kind of component, such as a game's seat.

    Register a class with `@registry("artist").register_module("mine")`.
    """
    if kind not in REGISTRIES:
        REGISTRIES[kind] = ComponentRegistry(kind)
    return REGISTRIES[kind]


GAMES, METRICS, DATASETS, RECIPES = map(registry, ("game", "metric", "dataset", "recipe"))
