"""Step 3: describing a run, in its manifest, its row of results and its key.

The key is a hash of everything that could change the run's results, so stored episodes are reused
only when all of that is the same. It covers what the components declare, which is enough only for
those that are reusable. The batch size, the device and the limit are left out of it, and are
recorded with each invocation.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, cast

from isqa_bench_registry.classes import target_name
from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.pretrained import commit_of
from isqa_bench_registry.registries import used_components

from ..compat.configs import read_model_config
from ..interfaces.game import AnyGame
from ..store.files import files_under
from ..store.manifest import Identity
from .choices import Choice, cached_per_choice
from .reusable import keyed_imports
from .sources import code_digest, files_digest, kit_digest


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


def by_content(value: object) -> Any:
    """Return a value in which each path that exists is paired with the digest of its content."""
    if isinstance(value, Mapping):
        return {str(key): by_content(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [by_content(item) for item in value]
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
            keyed[key] = value if is_name else by_content(value)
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
    imports = keyed_imports(component)
    inputs: dict[str, object] = {
        "commits": commits,
        "copies_of": copies_of,
        "configs": [make_key(read_model_config(path).to_dict()) for path in configs],
        "imports": imports and files_digest(imports),
    }
    return {name: value for name, value in inputs.items() if value}
