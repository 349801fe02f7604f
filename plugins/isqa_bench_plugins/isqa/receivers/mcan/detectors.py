"""The detector under an MCAN, which must be the one that it was fitted on."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

from isqa_bench import DETECTORS, InputError


def build_detector(name: str, params: Mapping[str, Any]) -> Any:
    """Frozen. Whatever in it is left at random is the same each time."""
    component = DETECTORS.component(name)
    if unset := [key for key in component.must_set if params.get(key) is None]:
        settings = " ".join(f"detector.{key}=..." for key in unset)
        raise InputError(f"detector {name} needs --set {settings}")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        detector = DETECTORS.build({**params, "type": name})
    return detector.eval().requires_grad_(False) if isinstance(detector, nn.Module) else detector
