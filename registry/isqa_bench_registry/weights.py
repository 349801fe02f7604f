"""Strict loading of safetensors weights."""

from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from .errors import InputError, describe

if TYPE_CHECKING:
    from torch import nn


# For each filled module: its file, and the parameters that its class had left free to learn.
_filled = WeakKeyDictionary["nn.Module", tuple[Path, list[str]]]()


def load_weights(module: "nn.Module", path: str | Path) -> None:
    """Fill every tensor of `module` from a safetensors file, and freeze it for play."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        module.load_state_dict(load_file(path), strict=True)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(
            f"{path}: not weights for {type(module).__name__} ({describe(error)[:300]})."
        ) from error
    _filled[module] = Path(path), [k for k, each in module.named_parameters() if each.requires_grad]
    module.eval().requires_grad_(False)


def thaw(player: "nn.Module", path: str | Path) -> "nn.Module | None":
    """The part of a player that `load_weights` filled from this file, free to learn again."""
    for module in player.modules():
        if module in _filled and _filled[module][0] == Path(path):
            for name in _filled[module][1]:
                module.get_parameter(name).requires_grad_()
            return module
    return None
