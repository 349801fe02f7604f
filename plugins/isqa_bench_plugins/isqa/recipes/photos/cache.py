"""Reading what a training has cached."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor

from isqa_bench import InputError


def read_tensors(file: Path) -> dict[str, Tensor]:
    try:
        return load(file.read_bytes())
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"{file} is damaged ({error}). Delete it, and it is made again."
        ) from error
