"""The mmengine registries: the only table of components, written by hooks and decorators alike."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

from mmengine.registry import Registry

from .component import Component
from .errors import InputError, unknown


def _discover() -> None:
    from .discovery import discover  # which imports this module

    discover()


class ComponentRegistry(Registry):
    """A registry that imports targets only to build them, and refuses names it does not hold.

    The stock `get` imports any name it can: `get("random")` would return Python's module.
    """

    def __init__(self, kind: str) -> None:
        super().__init__(kind, scope="isqa_bench")
        self._components: dict[str, Component] = {}

    def declare(self, component: Component, force: bool = False) -> None:
        _discover()
        taken = self._components.get(component.name)
        if taken and not force:
            raise InputError(
                f"the {self.name} name {component.name!r} is taken by {target_name(taken)}."
            )
        self._components[component.name] = component
        self._module_dict[component.name] = component.target

    def names(self) -> list[str]:
        _discover()
        return sorted(self._components)

    def component(self, name: str) -> Component:
        """The declaration for a name."""
        if name not in self.names():
            raise unknown("suite" if self.name == "dataset" else self.name, name, self.names())
        return self._components[name]

    def get(self, key: str) -> Any:
        """The class for a name, imported now."""
        target = self.component(key).target
        return pkgutil.resolve_name(target) if isinstance(target, str) else target

    def build(self, cfg: Mapping[str, Any], **context: Any) -> Any:
        """Build `dict(type=name, **overrides)`, with its weights checked against their hash."""
        overrides = dict(cfg)
        component = self.component(overrides.pop("type"))
        params = resolve_params(component, overrides)
        if component.weights:
            component.weights.verify()
            params["weights"] = component.weights.path
        return self.get(component.name)(**params, **context)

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
            self.declare(_from_class(self.name, name, module), force)


def _from_class(kind: str, name: str, target: Callable[..., Any]) -> Component:
    parameters = inspect.signature(target).parameters.values()
    provides = tuple(getattr(target, "provides", ()))
    if hasattr(target, "rescore"):
        provides += ("regions", "rescore")
    return Component(
        kind=kind,
        name=name,
        target=target,
        version=str(getattr(target, "version", "1")),
        summary=inspect.cleandoc(target.__doc__ or "").partition("\n")[0],
        params={
            each.name: None if each.default is each.empty else each.default
            for each in parameters
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            and not (kind == "dataset" and each.name == "source")
        },
        provides=provides,
        requires=tuple(getattr(target, "requires", ())),
        defaults=getattr(target, "defaults", {}),
    )


def target_name(component: Component) -> str:
    target = component.target
    return target if isinstance(target, str) else f"{target.__module__}:{target.__qualname__}"


def resolve_params(component: Component, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The declared parameters with overrides, refusing any that the weights do not allow."""
    weights = component.weights
    for key, value in overrides.items():
        if key not in component.params:
            raise unknown(f"{component.name} parameter", key, component.params)
        if weights and key in weights.trained_for and value != component.params[key]:
            raise InputError(
                f"the weights of {component.name} were trained for {key}={component.params[key]}. "
                f"Train others with: isqa-bench train {weights.recipe} --set {key}={value} "
                "--name NAME"
            )
    params = {**component.params, **overrides}
    for key, kind in component.uses.items():
        used = REGISTRIES[kind].component(params[key])
        expected = weights.trained_with.get(key) if weights else None
        if weights and expected and expected != (used.weights and used.weights.sha256):
            raise InputError(
                f"{component.name} was trained on another {kind}'s features than {used.name}'s. "
                f"Refit it with: isqa-bench train {weights.recipe} --set {key}={used.name} "
                "--name NAME"
            )
    return params


SENDERS = ComponentRegistry("sender")
RECEIVERS = ComponentRegistry("receiver")
DETECTORS = ComponentRegistry("detector")
FEEDBACKS = ComponentRegistry("feedback")
METRICS = ComponentRegistry("metric")
DATASETS = ComponentRegistry("dataset")
RECIPES = ComponentRegistry("recipe")

REGISTRIES: dict[str, ComponentRegistry] = {
    each.name: each
    for each in (SENDERS, RECEIVERS, DETECTORS, FEEDBACKS, METRICS, DATASETS, RECIPES)
}
