"""What a run's folder says of it: its name, its manifest and its row of results."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from isqa_bench_registry.hub_data import data_name
from isqa_bench_registry.loaded import is_built_in, package_of

from ..interfaces.dataset import Dataset
from .about import about
from .combination import Combination
from .keys import describe_run, make_key
from .plan import Plan
from .spec import Spec

_LIBRARIES = "isqa-bench torch numpy pillow mmengine mmdet open_clip_torch transformers".split()


def folder_name(names: Sequence[str], label: Sequence[str], key: str) -> str:
    """Parameters count only through the key, so the name is valid on every file system."""
    return "_".join([*(name[:24] for name in names), *label, key[:12]])


def description_of(
    spec: Spec, plan: Plan, data: Dataset[Any], combination: Combination
) -> dict[str, Any]:
    played = {"digest": data.suite.digest, "split": _split(spec, data), "seed": spec.seed}
    return describe_run(combination, plan.suite, played, spec.seed)


def manifest_of(
    spec: Spec, plan: Plan, data: Dataset[Any], combination: Combination
) -> dict[str, Any]:
    description, game = description_of(spec, plan, data, combination), plan.game.declaration
    return {
        "key": make_key(description),
        **description,
        "about": {place: about(each) for place, each in combination.players.items()},
        **({} if is_built_in(game) else {"package": package_of(game)}),
    }


def key_with_rule(manifest: Mapping[str, Any], rule: str, value: object) -> str:
    """Return the key that a run from `manifest_of` would have with another value of one rule."""
    description = {k: each for k, each in manifest.items() if k not in ("key", "about", "package")}
    return make_key({**description, "rules": {**description["rules"], rule: value}})


def invocation_of(spec: Spec, limit: int, device: object) -> dict[str, Any]:
    import torch

    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return {
        "command": spec.command,
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "data": spec.data and data_name(spec.data),
        "limit": limit,
        "batch_size": spec.batch_size,
        "device": f"{spec.device or 'that'} of each worker" if spec.scheduler else str(device),
        "threads": torch.get_num_threads(),
        **({"workers": spec.workers} if spec.workers else {}),
        "versions": versions,
    }


def row_of(spec: Spec, plan: Plan, data: Dataset[Any], combination: Combination) -> dict[str, Any]:
    return {
        "suite": plan.suite.name,
        "split": _split(spec, data),
        **{role: choice.name for role, choice in combination.players.items()},
        **combination.flags,
        **combination.traits,
        "n": len(data.samples),
        "game": combination.terms["game"],
        "params": combination.params,
        "oracle": combination.oracle,
        "marks": combination.marks(data),
    }


def _split(spec: Spec, data: Dataset[Any]) -> str | None:
    return getattr(data.suite, "split", spec.split)
