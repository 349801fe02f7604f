"""A third party's player, as a recipe trains it."""

import inspect
import json
from collections.abc import Callable
from typing import Any

from mmengine import ConfigDict
from torch import Tensor, nn

from isqa_bench import InputError
from isqa_bench.kit import Trained

from .games import METHODS, REGISTRIES


class Trainee:
    """The player that the config's key `role` names.

    Those of its parameters that are None, and are among `offers`, get the recipe's values.
    """

    def __init__(self, role: str, config: ConfigDict, **offers: Any) -> None:
        name, registry = config[role], REGISTRIES[role]
        if not name:
            raise InputError(f"name the {role} to train: --set {role}=NAME, with its --plugin.")
        self.role, self.component = role, registry.component(name)
        if self.component.weights:
            raise InputError(f"the {role} {name} is trained already: name one that has no weights.")
        self.params = {**self.component.params, **config[f"{role}_params"].to_dict()}
        self.params.update({k: v for k, v in offers.items() if self.params.get(k, "") is None})
        self.network = registry.build({**self.params, "type": name})
        weights = self.network.parameters() if isinstance(self.network, nn.Module) else ()
        if not any(each.requires_grad for each in weights):
            raise InputError(f"the {role} {name} is not a torch.nn.Module with something to train.")
        # Given its default, an argument of this name is never taken for the trained file's path.
        if own := inspect.signature(registry.get(name)).parameters.get("weights"):
            self.params.setdefault("weights", own.default)
        try:
            json.dumps(self.params)
        except TypeError as error:
            raise InputError(f"a parameter of {name} cannot go in a preset: {error}.") from error

    def mover(self, images: Tensor, losses: dict[str, Tensor]) -> Callable[[Any], Any]:
        """Moves in one batch of games, and adds the terms of its `extra_losses` to `losses`."""

        def move(view: Any) -> Any:
            made = getattr(self.network, METHODS[self.role])(view)
            if hasattr(self.network, "extra_losses"):
                for name, loss in self.network.extra_losses(view, made).items():
                    losses[f"own_{name}"] = losses.get(f"own_{name}", 0) + loss
            return made

        return move

    def describe(self, trained_on: str, limits: str, requires: tuple[str, ...] = ()) -> Trained:
        component = self.component
        return Trained(
            kind=self.role,
            target=component.target,
            base=component.name,
            version=component.version,
            summary=component.summary or f"{component.name}, trained.",
            trained_on=trained_on,
            params=self.params,
            settable=tuple(getattr(self.network, "settable", ())),
            uses=component.uses,
            provides=component.provides,
            requires=(*component.requires, *requires),
            downloads=component.downloads,
            limits=limits,
        )
