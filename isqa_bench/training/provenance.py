"""Hashes of what a training depends on beyond its config: weights, plugins' code and files.

The labels of the hashes are keys in a checkpoint folder's `settings.json`, so they cannot change.
"""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from isqa_bench_registry.component import Component, file_sha256
from isqa_bench_registry.games import agent_kinds
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry

from ..runner.choices import (
    Choice,
    declares_reusable,
    dependencies_of,
    hashed_external_files,
    is_reusable,
)
from ..runner.code_hashes import code_digest, files_digest, package_digest
from ..runner.loading import tensors_digest
from ..runner.manifests import identity, make_key, with_file_digests
from ..store.files import data_files
from .config import default_config, used_components

current_training: ContextVar["Provenance | None"] = ContextVar("current_training", default=None)


class Provenance:
    """The inputs of one training, hashed for its checkpoints and its cached files.

    The code of built-in plugins counts only for caches, so that checkpoints outlive an upgrade.

    Attributes:
        agents: The components that the config names, by key.
        data: The value of `--data`.
        resume: Whether plugins that are not reusable are trusted to behave as they did before.
        partner_tensors: The tensor digests of the frozen partners that are not reusable.
    """

    def __init__(
        self, recipe: Component, config: Mapping[str, Any], data: Path | None, resume: bool = False
    ) -> None:
        self._recipe, self._config = recipe, config
        self.agents = _named_agents(recipe, config)
        self.data, self.resume = data, resume
        self.partner_tensors: list[str] = []
        self._choices = {"recipe": Choice(replace(recipe, uses={}), {}, {})}
        for key, agent in self.agents.items():
            overrides = config.get(f"{key}_params", {})
            self._choices[key] = Choice(agent, overrides, {**agent.params, **overrides})

    @cached_property
    def folder_digest(self) -> str | None:
        """The digest of all that is under `--data`, by content alone, so that it may move."""
        return _content_digest(self.data) if self.data else None

    def config_hashes(self) -> dict[str, object]:
        """Hash what the names and paths in the config refer to."""
        hashes: dict[str, object] = {}
        if trainee := self.agents.get(self._recipe.defaults.get("trains", "")):
            hashes["source code"] = package_digest(trainee)
        for key, agent in used_components(self._recipe, self._config).items():
            params = with_file_digests(self._config.get(f"{key}_params", {}))
            hashes[f"{key}'s weights or files"] = [agent.weights and agent.weights.sha256, params]
        if not is_built_in(self._recipe):
            hashes["recipe's source code"] = package_digest(self._recipe)
        return hashes

    def dependency_hashes(self) -> dict[str, object]:
        """Hash the settings that are paths, and the agents' code, presets, files and imports."""
        hashes: dict[str, object] = {"file among its settings": self._setting_file_hashes()}
        for key in self.agents:
            hashes |= self._agent_hashes(key)
        for key, choice in self._choices.items():
            imports = {file for part in _with_parts(choice) for file in hashed_external_files(part)}
            hashes[f"{key}'s imports"] = imports and files_digest(imports)
        return {label: value for label, value in hashes.items() if value}

    def not_reusable(self, keys: Sequence[str] | None = None) -> list[str]:
        """Name any of the recipe and the agents under `keys` (None: all) that is not reusable."""
        choices = [self._choices["recipe"], *self._agent_choices(keys)]
        plugins = (choice.component for choice in choices if not is_reusable(choice))
        return [f"{plugin.kind} {plugin.name}" for plugin in plugins if plugin.kind != "dataset"]

    def cache_key(self, keys: Sequence[str] | None) -> list[object]:
        """Return what a cached file depends on, if the agents under `keys` (None: all) make it."""
        parts: list[object] = [make_key(identity(choice)) for choice in self._agent_choices(keys)]
        if not is_built_in(self._recipe):
            parts += [make_key(identity(self._choices["recipe"])), self.folder_digest]
        if self.not_reusable(keys):
            parts += self.partner_tensors
        return parts

    def record_partner(self, component: Component, agent: object) -> None:
        """Hash a frozen partner's tensors, unless its declaration already determines them."""
        if not is_reusable(Choice(component, {}, component.params)):
            self.partner_tensors.append(tensors_digest(agent))

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Make this the `current_training`, for the helpers that a recipe calls."""
        token = current_training.set(self)
        try:
            yield
        finally:
            current_training.reset(token)

    def _agent_choices(self, keys: Sequence[str] | None) -> list[Choice]:
        return [self._choices[key] for key in (self.agents if keys is None else keys)]

    def _setting_file_hashes(self) -> dict[str, object]:
        """Hash the files that the user's settings name, if the recipe is reusable."""
        if not declares_reusable(self._recipe):
            return {}
        defaults = default_config(self._recipe)
        changed = {
            key: value
            for key, value in self._config.items()
            if value != defaults.get(key) and not key.endswith("_params")
        }
        return _file_hashes(changed, [*self._recipe.uses, *agent_kinds()])

    def _agent_hashes(self, key: str) -> dict[str, object]:
        choice = self._choices[key]
        parts = _with_parts(choice)
        hashes: dict[str, object] = {
            f"{key}'s code": [code_digest(part) for part in parts if not is_built_in(part)],
            f"{key}'s preset": [make_key(part.params) for part in parts if part.weights],
        }
        if declares_reusable(choice.component):
            hashes[f"{key}'s files"] = _file_hashes(choice.params, choice.component.uses)
        if key not in self._recipe.uses:  # The others' weights are among the `config_hashes`.
            hashes[f"{key}'s weights"] = [part.weights.sha256 for part in parts if part.weights]
        return hashes


def installed_names(kind: str, value: object) -> list[str]:
    """Return the installed components of a kind that a setting names, singly or in a list."""
    names = value if isinstance(value, list | tuple) else [value]
    return [name for name in names if isinstance(name, str) and name in registry(kind)]


def _named_agents(recipe: Component, config: Mapping[str, object]) -> dict[str, Component]:
    """Return what a recipe `uses`, and any agent under a key such as `receiver` or `senders`."""
    agents = used_components(recipe, config)
    for kind in agent_kinds():
        for key in (kind, f"{kind}s"):
            if key not in recipe.uses:
                for name in installed_names(kind, config.get(key)):
                    agents[f"{kind} {name}"] = registry(kind).component(name)
    return agents


def _with_parts(choice: Choice) -> list[Component]:
    """Return a component, and those that it uses, such as a receiver's detector."""
    return [choice.component, *dependencies_of(choice)]


def _file_hashes(params: Mapping[str, object], skip: Collection[str] = ()) -> dict[str, object]:
    """Hash the values that name a file or a folder. The keys in `skip` name components instead."""
    hashes: dict[str, object] = {}
    for key, value in params.items():
        if isinstance(value, Mapping):
            hashes[key] = _file_hashes(value)
        elif isinstance(value, str | Path) and key not in skip and str(value).strip("./\\~"):
            path = os.path.expanduser(value)
            hashes[key] = os.path.exists(path) and _content_digest(Path(path))
    return {key: digest for key, digest in hashes.items() if digest}


def _content_digest(path: Path) -> str:
    if path.is_file():
        return file_sha256(path)
    return files_digest(filter(Path.is_file, data_files(path)), path)
