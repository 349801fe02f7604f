"""Loading safetensors weights into a network strictly, and unfreezing them for more training."""

from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from .errors import InputError, describe

if TYPE_CHECKING:
    from torch import Tensor, nn

SCALE_SUFFIX = ":scale"  # ends the key of the factors by which a matrix in int8 is multiplied

# For each loaded module: its file, and the parameters that were trainable before it was frozen.
_loaded = WeakKeyDictionary["nn.Module", tuple[Path, list[str]]]()


def read_weights(path: str | Path) -> "dict[str, Tensor]":
    """Return the tensors of a safetensors file. Those stored in int8 come back as floats."""
    from safetensors.torch import load_file

    tensors = load_file(path)
    for key in [key for key in tensors if key.endswith(SCALE_SUFFIX)]:
        name = key.removesuffix(SCALE_SUFFIX)
        tensors[name] = tensors[name] * tensors.pop(key)
    return tensors


def load_weights(module: "nn.Module", path: str | Path) -> None:
    """Fill every tensor of a module from a safetensors file, and freeze the module."""
    from safetensors import SafetensorError

    try:
        module.load_state_dict(read_weights(path), strict=True)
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
