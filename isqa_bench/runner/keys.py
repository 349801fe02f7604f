"""Keys: a stored result is reused only when all that could change it is the same.

A key holds what the components declare. Batch size, device and limit are left out, and recorded in
`run.json`. `reusable.py` says for which components that is enough.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from isqa_bench_registry.classes import target_name
from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.pretrained import commit_of
from isqa_bench_registry.registries import registry

from ..compat.configs import read_model_config
from ..interfaces.game import AnyGame
from ..store.files import files_under
from .choices import Choice
from .combination import Combination
from .reusable import keyed_imports
from .sources import code_digest, files_digest, kit_digest


def make_key(description: Mapping[str, Any]) -> str:
    return hashlib.sha256(
        json.dumps(description, sort_keys=True, default=repr).encode()
    ).hexdigest()


@cache
def identity(choice: Choice) -> dict[str, Any]:
    """All that makes a component what it is. A live one is like no other."""
    found = _identity(choice.component, choice.params)
    return {**found, "source": uuid.uuid4().hex, "live": True} if choice.live else found


@cache
def referee_digest(game: AnyGame) -> str:
    """Of the code that decides a game, and of the kit."""
    own = files_digest(files) if (files := [*game.sources()]) else code_digest(game.declaration)
    description = {"game": own, "kit": kit_digest()}
    if "variant_of" in game.declaration.defaults:
        description["variant"] = code_digest(game.declaration)
    return make_key(description)


def describe_run(
    combination: Combination, suite: Choice, data: Mapping[str, Any], play_seed: int
) -> dict[str, Any]:
    return {
        **combination.terms,
        "referee": referee_digest(combination.game),
        "suite": identity(suite),
        "data": data,
        "play_seed": play_seed,
        **{role: identity(choice) for role, choice in combination.players.items()},
    }


def _identity(
    component: Component, params: Mapping[str, Any], overrides: Mapping[str, object] | None = None
) -> dict[str, Any]:
    """`overrides` are the parameters that the component which uses this one gives it."""
    weights = component.weights
    if weights:
        weights.verify()  # here too, since a finished run builds no player
    used = {key: registry(kind).component(params[key]) for key, kind in component.uses.items()}
    # A vocabulary's words and a component's name are no paths, whatever lies in this folder.
    lists = (key for key, value in params.items() if isinstance(value, list))
    names = {*used, *(key for key in lists if weights and key in weights.trained_for)}
    return {
        "name": component.name,
        "version": component.version,
        "class": target_name(component).partition(":")[2],
        "params": {
            key: value if key in names else by_content(value)
            for key, value in params.items()
            if key not in component.incidental
        },
        "weights": weights and weights.sha256,
        **({"family": weights.family, "seed": weights.seed} if weights and weights.family else {}),
        **_indirect_inputs(component, {**params, **(overrides or {})}),
        "source": code_digest(component),
        "uses": {
            key: _identity(each, each.params, params.get(f"{key}_params"))
            for key, each in used.items()
        },
    }


def _indirect_inputs(component: Component, params: Mapping[str, Any]) -> dict[str, object]:
    """Describe the hub models, the base configs and the outside code that a component loads."""
    models = {key: params[key] for key in component.downloads if params[key]}
    commits = {key: commit_of(name, component.downloads[key]) for key, name in models.items()}
    copied = (key for key, name in models.items() if os.path.exists(os.path.expanduser(name)))
    configs = (
        os.path.expanduser(params[key] or "") for key in component.defaults.get("configs", ())
    )
    imports = keyed_imports(component)
    found: dict[str, object] = {
        "commits": {key: commit for key, commit in commits.items() if commit},
        "copies_of": [component.params[key] for key in copied if component.params[key]],
        "configs": [make_key(read_model_config(e).to_dict()) for e in configs if os.path.isfile(e)],
        "imports": imports and files_digest(imports),
    }
    return {name: value for name, value in found.items() if value}


def by_content(value: Any) -> Any:
    """A value with every path in it that exists joined by the digest of what is there."""
    if isinstance(value, Mapping):
        return {str(key): by_content(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [by_content(each) for each in value]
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
