"""Step 3: describing a run, in its manifest, its row of results and its key.

The key is a hash of everything that could change the run's results, so stored episodes are reused
only when all of that is the same. It covers what the components declare, which is enough only for
those that are reusable. The batch size, the device and the limit are left out of it, and are
recorded with each invocation.
"""

import hashlib
import json
import math
import os
import platform
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, cast

from safetensors import SafetensorError, safe_open

from isqa_bench_registry.classes import target_name
from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.data import data_name
from isqa_bench_registry.loaded import is_built_in, package_of
from isqa_bench_registry.pretrained import commit_of
from isqa_bench_registry.registries import used_components

from ..compat.configs import read_model_config
from ..interfaces.game import AnyGame
from ..interfaces.suite import Dataset, Item
from ..results.rows import ResultRow
from ..store.files import files_under
from ..store.manifest import About, Identity, Invocation, Manifest
from ..store.privacy import public
from .choices import Choice, cached_per_choice, dependencies_of, hashed_external_files
from .code_hashes import code_digest, files_digest, kit_digest
from .options import Spec
from .plan import Plan
from .teams import Combination


def make_key(description: Mapping[str, object]) -> str:
    """Return the SHA-256 of a JSON-like description."""
    text = json.dumps(description, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()


@cached_per_choice
def identity(choice: Choice) -> Identity:
    """Return everything about a choice that can change its results. A live one is always new."""
    described = _identity(choice.component, choice.params)
    return {**described, "source": uuid.uuid4().hex, "live": True} if choice.live else described


@cache
def referee_digest(game: AnyGame) -> str:
    """Return the digest of the code that referees a game, and of the kit."""
    files = list(game.sources())
    digests = {
        "game": files_digest(files) if files else code_digest(game.declaration),
        "kit": kit_digest(),
    }
    if "variant_of" in game.declaration.defaults:  # it inherits `sources` from that game
        digests["variant"] = code_digest(game.declaration)
    return make_key(digests)


def with_file_digests(value: object) -> Any:
    """Return a value in which each path that exists is paired with the digest of its content."""
    if isinstance(value, Mapping):
        return {str(key): with_file_digests(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_file_digests(item) for item in value]
    if isinstance(value, str | Path) and str(value).strip("./\\~"):
        path = os.path.expanduser(value)
        if os.path.isfile(path):
            return {"file": str(value), "sha256": file_sha256(Path(path))}
        if os.path.isdir(path):
            files = (file for file in files_under(Path(path)) if file.is_file())
            return {"folder": str(value), "sha256": files_digest(files, Path(path))}
    if hasattr(value, "tolist"):  # an array's repr leaves most of it out
        return value.tolist()
    return value


def _identity(
    component: Component, params: Mapping[str, Any], overrides: Mapping[str, object] | None = None
) -> Identity:
    """`overrides` are the parameters that a part gets from the component that uses it."""
    weights = component.weights
    if weights:
        weights.verify()  # building would do this, but a finished run builds nothing
    identity = {
        "name": component.name,
        "version": component.version,
        "class": target_name(component).partition(":")[2],
        "params": _keyed_params(component, params),
        "weights": weights and weights.sha256,
        **({"family": weights.family, "seed": weights.seed} if weights and weights.family else {}),
        **({"member": weights.member} if weights and weights.member else {}),
        **_indirect_inputs(component, {**params, **(overrides or {})}),
        "source": code_digest(component),
        "uses": {
            key: _identity(part, part.params, params.get(f"{key}_params"))
            for key, part in used_components(component, params).items()
        },
    }
    return cast(Identity, identity)


def _keyed_params(component: Component, params: Mapping[str, object]) -> dict[str, object]:
    """Return the parameters that can change a result, with the digests of the files they name."""
    trained_for = component.weights.trained_for if component.weights else ()
    keyed = {}
    for key, value in params.items():
        # A component's name and a vocabulary's words are not paths, even if such files exist.
        is_name = key in component.uses or (key in trained_for and isinstance(value, list))
        if key not in component.incidental:
            keyed[key] = value if is_name else with_file_digests(value)
    return keyed


def _indirect_inputs(component: Component, params: Mapping[str, Any]) -> dict[str, object]:
    """Describe the hub models, the configs and the outside code that a component loads."""
    commits, copies_of = {}, []
    for key, files in component.downloads.items():
        if not params[key]:
            continue
        if commit := commit_of(params[key], files):
            commits[key] = commit
        if component.params[key] and os.path.exists(os.path.expanduser(params[key])):
            copies_of.append(component.params[key])
    config_keys = component.known_defaults.get("configs", ())
    configs = filter(os.path.isfile, (os.path.expanduser(params[key] or "") for key in config_keys))
    imports = hashed_external_files(component)
    inputs: dict[str, object] = {
        "commits": commits,
        "copies_of": copies_of,
        "configs": [make_key(read_model_config(path).to_dict()) for path in configs],
        "imports": imports and files_digest(imports),
    }
    return {name: value for name, value in inputs.items() if value}


@cached_per_choice
def about(choice: Choice) -> About:
    """Return what a leaderboard's page says about an agent, with no local path in it."""
    agent, parts = choice.component, dependencies_of(choice)
    models = [choice.params.get(key) for key in agent.downloads]
    models += [part.params.get(key) for part in parts for key in part.downloads]
    files = [part.weights.path for part in (agent, *parts) if part.weights]
    return {
        "summary": public(agent.summary),
        "authors": str(agent.authors),
        "paper": str(agent.paper),
        "code": str(agent.code),
        "parameters": sum(map(_count_parameters, files)),
        "trained_on": public(agent.weights.trained_on) if agent.weights else "",
        "pretrained": list(dict.fromkeys(public(str(model)) for model in models if model)),
    }


def _count_parameters(file: Path) -> int:
    """Return 0 for a damaged file, which is reported when its agent is built."""
    with suppress(OSError, SafetensorError), safe_open(file, "numpy") as tensors:
        return sum(math.prod(tensors.get_slice(key).get_shape()) for key in tensors.keys())
    return 0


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
        **{place: identity(choice) for place, choice in combination.agents.items()},
    }
    return cast(Manifest, description)


def manifest_of(spec: Spec, plan: Plan, data: Dataset[Item], combination: Combination) -> Manifest:
    """Return a run's manifest as it is before play."""
    description = description_of(spec, plan, data, combination)
    manifest: Manifest = {"key": make_key(description), **description}
    manifest["about"] = {place: about(choice) for place, choice in combination.agents.items()}
    if not is_built_in(plan.game.declaration):
        manifest["package"] = package_of(plan.game.declaration)
    packages = {
        place: package
        for place, choice in {"suite": plan.suite, **combination.agents}.items()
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
        agents={place: choice.name for place, choice in combination.agents.items()},
        flags=combination.flags,
        traits=combination.traits,
        params=combination.params,
        oracle=combination.oracle,
        marks=combination.marks(data),
    )
    return row.to_json()


def _split(spec: Spec, data: Dataset[Item]) -> str | None:
    return getattr(data.suite, "split", spec.split)
