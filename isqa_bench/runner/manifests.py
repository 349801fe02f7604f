"""What a run's folder says about it: its name, its manifest and its row of results."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any, cast

from isqa_bench_registry.hub_data import data_name
from isqa_bench_registry.loaded import is_built_in, package_of

from ..interfaces.dataset import Dataset
from ..interfaces.suite import Item
from ..results.rows import ResultRow
from ..store.manifest import Invocation, Manifest
from .about import about
from .combination import Combination
from .keys import identity, make_key, referee_digest
from .plan import Plan
from .spec import Spec

_LIBRARIES = "isqa-bench torch numpy pillow mmengine mmdet open_clip_torch transformers".split()
_UNKEYED_FIELDS = ("key", "about", "package", "packages")


def description_of(
    spec: Spec, plan: Plan, data: Dataset[Item], combination: Combination
) -> Manifest:
    """Return the part of a run's manifest that its key is the hash of."""
    description = {
        "game": combination.game.declaration.name,
        "rules": combination.stored_rules,
        "referee": referee_digest(combination.game),
        "suite": identity(plan.suite),
        "data": {"digest": data.suite.digest, "split": _split(spec, data), "seed": spec.seed},
        "play_seed": spec.seed,
        **{place: identity(choice) for place, choice in combination.players.items()},
    }
    return cast(Manifest, description)


def manifest_of(spec: Spec, plan: Plan, data: Dataset[Item], combination: Combination) -> Manifest:
    """Return a run's manifest as it is before play."""
    description = description_of(spec, plan, data, combination)
    manifest: Manifest = {"key": make_key(description), **description}
    manifest["about"] = {place: about(choice) for place, choice in combination.players.items()}
    if not is_built_in(plan.game.declaration):
        manifest["package"] = package_of(plan.game.declaration)
    packages = {
        place: package
        for place, choice in {"suite": plan.suite, **combination.players}.items()
        if not is_built_in(choice.component) and (package := package_of(choice.component))
    }
    if packages:
        manifest["packages"] = packages
    return manifest


def key_with_rule(manifest: Manifest, rule: str, value: object) -> str:
    """Return the key that a run from `manifest_of` would have with another value of one rule."""
    description = {name: part for name, part in manifest.items() if name not in _UNKEYED_FIELDS}
    return make_key({**description, "rules": {**manifest["rules"], rule: value}})


def folder_name(names: Sequence[str], label: Sequence[str], key: str) -> str:
    """Name a run's folder. Parameters count only through the key, so any file system allows it."""
    return "_".join([*(name[:24] for name in names), *label, key[:12]])


def invocation_of(spec: Spec, limit: int, device: object) -> Invocation:
    """Describe the command that is about to play, and the machine that it runs on."""
    import torch

    invocation: Invocation = {
        "command": spec.command,
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "data": data_name(spec.data) if spec.data else None,
        "limit": limit,
        "batch_size": spec.batch_size,
        "device": f"{spec.device or 'that'} of each worker" if spec.scheduler else str(device),
        "threads": torch.get_num_threads(),
        "versions": dict(_versions()),
    }
    if spec.workers:
        invocation["workers"] = spec.workers
    return invocation


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions


def row_of(spec: Spec, plan: Plan, data: Dataset[Item], combination: Combination) -> dict[str, Any]:
    """Return a run's row of results in its JSON form, as yet without scores."""
    row = ResultRow(
        game=combination.game.declaration.name,
        suite=plan.suite.name,
        split=_split(spec, data),
        n=len(data.samples),
        agents={place: choice.name for place, choice in combination.players.items()},
        flags=combination.flags,
        traits=combination.traits,
        params=combination.params,
        oracle=combination.oracle,
        marks=combination.marks(data),
    )
    return row.to_json()


def _split(spec: Spec, data: Dataset[Item]) -> str | None:
    return getattr(data.suite, "split", spec.split)
