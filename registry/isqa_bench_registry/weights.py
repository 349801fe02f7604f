"""Strict loading of safetensors weights."""

from pathlib import Path
from typing import TYPE_CHECKING

from .errors import InputError, describe

if TYPE_CHECKING:
    from torch import nn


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
    module.eval().requires_grad_(False)
