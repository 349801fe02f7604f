"""Loading safetensors weights into a network strictly, and unfreezing them for more training."""

from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from .errors import InputError, describe

if TYPE_CHECKING:
    from torch import nn

# For each loaded module: its file, and the parameters that were trainable before it was frozen.
_loaded = WeakKeyDictionary["nn.Module", tuple[Path, list[str]]]()


def load_weights(module: "nn.Module", path: str | Path) -> None:
    """Fill every tensor of a module from a safetensors file, and freeze the module."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        module.load_state_dict(load_file(path), strict=True)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(
            f"{path}: not weights for {type(module).__name__} ({describe(error)[:300]})."
        ) from error
    trainable = [name for name, parameter in module.named_parameters() if parameter.requires_grad]
    _loaded[module] = Path(path), trainable
    module.eval().requires_grad_(False)


def unfreeze(agent: "nn.Module", path: str | Path) -> "nn.Module | None":
    """Unfreeze and return the part of an agent that `load_weights` filled from this file."""
    for module in agent.modules():
        file, trainable = _loaded.get(module, (None, []))
        if file == Path(path):
            for name in trainable:
                module.get_parameter(name).requires_grad_()
            return module
    return None
