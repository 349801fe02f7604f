"""The mmengine registries, one for each kind of component, and building a component from one."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from mmengine.registry import Registry

from .classes import from_class, root_module, target_module, target_name, target_of
from .component import Component, Weights
from .errors import InputError, IsqaError, unknown
from .loaded import package_of
from .parameters import arguments, convert_overrides
from .pretrained import local_copy
from .retraining import retraining_advice
from .values import write_value
from .weights import load_weights


class ComponentRegistry(Registry):
    """A registry of declarations. It imports a component's class only to build it.

    Unlike mmengine's, it refuses names that it does not hold. There, `get("random")` would import
    and return Python's module.
    """

    # Loads the installed plugins before any registry is read. `discovery` sets it.
    discover: ClassVar[Callable[[], object]]

    def __init__(self, kind: str) -> None:
        super().__init__(kind, scope="isqa_bench")
        self._components: dict[str, Component] = {}

    def declare(self, component: Component, force: bool = False) -> None:
        """Add a declaration. A name that is taken is an error, unless `force` is set."""
        ComponentRegistry.discover()
        taken = self._components.get(component.name)
        # A notebook's cell may be run again.
        redefined = taken and root_module(taken) == root_module(component) == "__main__"
        if taken and not (force or redefined):
            raise InputError(
                f"the {self.name} name {component.name!r} is taken by {target_name(taken)}."
            )
        if component.seats or component.flags:
            for other in self._components.values():
                if other is not taken:
                    _check_shared_options(component, other)
        self._components[component.name] = component
        self._module_dict[component.name] = component.target

    def withdraw(self, name: str) -> None:
        """Remove a declaration, if there is one of this name."""
        self._components.pop(name, None)
        self._module_dict.pop(name, None)

    def names(self) -> list[str]:
        """Return the declared names, sorted."""
        ComponentRegistry.discover()
        return sorted(self._components)

    def components(self) -> list[Component]:
        """Return the declarations, sorted by name."""
        return [self._components[name] for name in self.names()]

    def component(self, name: str) -> Component:
        """Return the declaration of this name."""
        if name not in self:
            error = unknown("suite" if self.name == "dataset" else self.name, name, self.names())
            raise InputError(f"{error} One in a file of your own needs --plugin FILE.")
        return self._components[name]

    def get(self, key: str) -> Any:
        """Import and return the class of this name."""
        return target_of(self.component(key))

    def build(self, cfg: Mapping[str, Any], **context: object) -> Any:
        """Build `dict(type=name, **overrides)`, with its weights checked against their hash."""
        overrides = dict(cfg)
        return build_component(self.component(overrides.pop("type")), overrides, **context)

    def __contains__(self, key: object) -> bool:
        ComponentRegistry.discover()
        return isinstance(key, str) and key in self._components

    def __len__(self) -> int:
        return len(self.names())

    def _register_module(
        self,
        module: Callable[..., object],
        module_name: str | list[str] | None = None,
        force: bool = False,
    ) -> None:
        """Derive a declaration from a class. mmengine's `register_module` calls this."""
        names = module_name or module.__name__
        for name in [names] if isinstance(names, str) else names:
            self.declare(from_class(self.name, name, module), force)


REGISTRIES: dict[str, ComponentRegistry] = {}


def registry(kind: str) -> ComponentRegistry:
    """Return the registry of a kind of component, such as a game's seat.

    Register a class with `@registry("artist").register_module("mine")`.
    """
    if kind not in REGISTRIES:
        REGISTRIES[kind] = ComponentRegistry(kind)
    return REGISTRIES[kind]


GAMES = registry("game")
"""The registry of games. Add one with `@GAMES.register_module()`."""
METRICS = registry("metric")
"""The registry of metrics. Add one with `@METRICS.register_module()`."""
DATASETS = registry("dataset")
"""The registry of suites. Add one with `@DATASETS.register_module()`."""
RECIPES = registry("recipe")
"""The registry of training recipes. Add one with `@RECIPES.register_module()`."""


def _check_shared_options(game: Component, other: Component) -> None:
    """Games may share a seat or a flag, but its name must mean one thing on the command line."""
    ours, theirs = _option_meanings(game), _option_meanings(other)
    for name, meaning in ours.items():
        if theirs.get(name, meaning) != meaning:
            raise InputError(
                f"the game {game.name} has {name} as {meaning}, and {other.name} has it as "
                f"{theirs[name]}: choose another name."
            )


def _option_meanings(game: Component) -> dict[str, str]:
    seats = {seat.kind: f"a seat with the method {seat.method}" for seat in game.seats}
    return seats | {flag.name: f"a flag of {flag.type.__name__}s" for flag in game.flags}


def build_component(
    component: Component, overrides: Mapping[str, object], **context: object
) -> Any:
    """Return an instance of a component, with its weights verified and loaded.

    `context` holds further arguments that are not parameters, such as a suite's `source`.
    """
    resolve_params(component, overrides)
    target, params = _import_class(component), arguments(component, overrides)
    for source in filter(None, map(params.get, component.downloads)):
        local_copy(source)  # reports a mistyped path now, though a judge loads only after play
    if not component.weights:
        return target(**params, **context)
    component.weights.verify()
    if "weights" in inspect.signature(target).parameters and "weights" not in params:
        return target(**params, weights=component.weights.path, **context)
    instance = target(**params, **context)
    load_weights(instance, component.weights.path)
    return instance


def _import_class(component: Component) -> Callable[..., Any]:
    """Import a component's class. If a preset's class is gone, name the package that had it."""
    try:
        target: Callable[..., Any] = target_of(component)
    except (ModuleNotFoundError, AttributeError) as error:
        name = target_name(component)
        if isinstance(error, ModuleNotFoundError):
            is_gone = f"{target_module(component)}.".startswith(f"{error.name}.")
        else:
            is_gone = name.endswith(f":{error.name}")
        if not (is_gone and component.weights):
            raise
        raise IsqaError(
            f"the class of the {component.kind} {component.name}, {name}, cannot be found. Install "
            f"the version of the package {package_of(component) or root_module(component)} that "
            "trained it."
        ) from error
    return target


def used_components(component: Component, params: Mapping[str, Any]) -> dict[str, Component]:
    """Return the other components that these parameters name, by parameter."""
    return {key: registry(kind).component(params[key]) for key, kind in component.uses.items()}


def resolve_params(component: Component, overrides: Mapping[str, object]) -> dict[str, Any]:
    """Return the declared parameters with the overrides, refusing any that the weights forbid."""
    overrides = convert_overrides(component, overrides)
    params = {**component.params, **overrides}
    used = used_components(component, params)
    if component.weights:
        _check_weights_allow(component, component.weights, overrides, used)
    return params


def _check_weights_allow(
    component: Component,
    weights: Weights,
    overrides: Mapping[str, object],
    used: Mapping[str, Component],
) -> None:
    """Refuse a change to a parameter that the weights fix, or to a part that they depend on."""
    fixed = {
        key: value
        for key, value in overrides.items()
        if key in weights.trained_for and value != component.params[key]
    }
    swapped = {
        key: part.name
        for key, part in used.items()
        if weights.trained_with.get(key) not in (None, part.weights and part.weights.sha256)
    }
    if fixed:
        trained = " ".join(f"{key}={write_value(component.params[key])}" for key in fixed)
        advice = retraining_advice(component, {**fixed, **swapped}, "Train others with")
        raise InputError(f"the weights of {component.name} were trained for {trained}. {advice}")
    if swapped:
        part = used[next(iter(swapped))]
        raise InputError(
            f"{component.name} was trained on another {part.kind}'s features than {part.name}'s. "
            + retraining_advice(component, swapped, "Refit it with")
        )
