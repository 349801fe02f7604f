"""What a training depends on beyond its config: weights, plugins' code, and named files."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.games import player_kinds
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry

from ..runner.choices import Choice
from ..runner.keys import by_content, identity, make_key
from ..runner.reusable import declares_reusable, is_reusable, keyed_imports, used_by
from ..runner.sources import code_digest, files_digest, source_digest
from ..runner.tensors import tensors_digest
from ..store.files import data_files
from .config import default_config, used_components

current_training: ContextVar["Provenance | None"] = ContextVar("current_training", default=None)


def named_players(recipe: Component, config: Mapping[str, Any]) -> dict[str, Component]:
    """Those that a recipe `uses`, and any other under a key such as `receiver` or `senders`."""
    found = used_components(recipe, config)
    for role in player_kinds():
        for key in (each for each in (role, f"{role}s") if each not in recipe.uses):
            names = config.get(key)
            for name in names if isinstance(names, list | tuple) else [names]:
                if isinstance(name, str) and name in registry(role):
                    found[f"{role} {name}"] = registry(role).component(name)
    return found


class Provenance:
    """The code of built-in plugins counts for caches alone: checkpoints outlive an upgrade.

    `partner_tensors` collects the tensor digests of the frozen partners that are not reusable.
    With `resume`, those are trusted to do what they did.
    """

    def __init__(
        self, recipe: Component, config: Mapping[str, Any], data: Path | None, resume: bool = False
    ) -> None:
        self._recipe, self._config, self.data, self.resume = recipe, config, data, resume
        self.players = named_players(recipe, config)
        self._choices = {"recipe": Choice(replace(recipe, uses={}), {}, {})}
        for key, each in self.players.items():
            overrides = config.get(f"{key}_params", {})
            self._choices[key] = Choice(each, overrides, {**each.params, **overrides})
        self.partner_tensors: list[str] = []

    @cached_property
    def folder_digest(self) -> str | None:
        """The digest of all the data under `--data`, by content alone, so that it may move."""
        return _content_digest(self.data) if self.data else None

    def contents(self) -> dict[str, object]:
        """Describe what the names and paths in the config stand for."""
        trainee = self.players.get(self._recipe.defaults.get("trains", ""))
        found: dict[str, object] = {"source code": source_digest(trainee)} if trainee else {}
        for key, each in used_components(self._recipe, self._config).items():
            params = by_content(self._config.get(f"{key}_params", {}))
            found[f"{key}'s weights or files"] = [each.weights and each.weights.sha256, params]
        if not is_built_in(self._recipe):
            found["recipe's source code"] = source_digest(self._recipe)
        return found

    def depends(self) -> dict[str, object]:
        """Describe the partners' code, presets and files, and the settings that are paths."""
        found: dict[str, object] = {}
        if declares_reusable(self._recipe):
            usual = default_config(self._recipe)
            given = {key: each for key, each in self._config.items() if each != usual.get(key)}
            flat = {key: each for key, each in given.items() if not key.endswith("_params")}
            found["file among its settings"] = _files(flat, *self._recipe.uses, *player_kinds())
        for key in self.players:
            parts = _with_parts(choice := self._choices[key])
            found[f"{key}'s code"] = [code_digest(each) for each in parts if not is_built_in(each)]
            found[f"{key}'s preset"] = [make_key(each.params) for each in parts if each.weights]
            if declares_reusable(choice.component):
                found[f"{key}'s files"] = _files(choice.params, *choice.component.uses)
            if key not in self._recipe.uses:
                found[f"{key}'s weights"] = [each.weights.sha256 for each in parts if each.weights]
        for key, choice in self._choices.items():
            imports = {file for each in _with_parts(choice) for file in keyed_imports(each)}
            found[f"{key}'s imports"] = imports and files_digest(imports)
        return {name: value for name, value in found.items() if value}

    def not_reusable(self, keys: Sequence[str] | None = None) -> list[str]:
        """Name the recipe, and the agents under these keys of the config, if not reusable."""
        choices = (self._choices[key] for key in ("recipe", *self._keys(keys)))
        plugins = (each.component for each in choices if not is_reusable(each))
        return [f"{each.kind} {each.name}" for each in plugins if each.kind != "dataset"]

    def cache_key(self, keys: Sequence[str] | None) -> object:
        """Describe what a cached file depends on, if the agents under these keys make it."""
        found: list[object] = [make_key(identity(self._choices[key])) for key in self._keys(keys)]
        if not is_built_in(self._recipe):
            found += [make_key(identity(self._choices["recipe"])), self.folder_digest]
        return [*found, *self.partner_tensors] if self.not_reusable(keys) else found

    def note_partner(self, component: Component, agent: object) -> None:
        if not is_reusable(Choice(component, {}, component.params)):
            self.partner_tensors.append(tensors_digest(agent))

    @contextmanager
    def training(self) -> Iterator[None]:
        """Make this the `current_training`, for the helpers that a recipe calls."""
        token = current_training.set(self)
        try:
            yield
        finally:
            current_training.reset(token)

    def _keys(self, keys: Sequence[str] | None) -> Sequence[str]:
        return [*self.players] if keys is None else keys


def _with_parts(choice: Choice) -> list[Component]:
    return [choice.component, *used_by(choice)]


def _files(params: Mapping[str, object], *names: str) -> dict[str, object]:
    """Hash those that name a file or folder, which words and components' `names` do not."""
    found: dict[str, object] = {}
    for key, value in params.items():
        if isinstance(value, Mapping):
            found[key] = _files(value)
        elif isinstance(value, str | Path) and key not in names and str(value).strip("./\\~"):
            found[key] = os.path.exists(path := os.path.expanduser(value)) and _content_digest(
                Path(path)
            )
    return {key: digest for key, digest in found.items() if digest}


def _content_digest(path: Path) -> str:
    if path.is_file():
        return file_sha256(path)
    return files_digest(filter(Path.is_file, data_files(path)), path)
