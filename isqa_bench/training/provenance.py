"""What a training depends on beyond its config: weights, plugins' code, and the files they read."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from isqa_bench_registry import reads
from isqa_bench_registry.component import Component
from isqa_bench_registry.games import player_kinds
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry

from ..compat.safetensors import announce_opens
from ..runner.choices import Choice
from ..runner.inputs import Inputs, Tracker, changed
from ..runner.keys import by_content, identity, make_key, used_by
from ..runner.sources import code_digest, source_digest
from .config import default_config, used_components
from .recipe import cache_provenance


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
    """The code of built-in plugins counts for caches alone: checkpoints outlive an upgrade."""

    def __init__(self, recipe: Component, config: Mapping[str, Any], data: Path | None) -> None:
        self._recipe, self._config, self._folder = recipe, config, data
        # By content alone, so that the folder may move.
        self._data = data and by_content(data.resolve())["sha256"]
        self.players = named_players(recipe, config)
        self._choices = {"recipe": Choice(replace(recipe, uses={}), {}, {})}
        for key, each in self.players.items():
            overrides = config.get(f"{key}_params", {})
            self._choices[key] = Choice(each, overrides, {**each.params, **overrides})
        self._trackers = {
            key: Tracker(choice)
            for key, choice in self._choices.items()
            if not all(map(is_built_in, _with_parts(choice)))
        }

    def contents(self) -> dict[str, object]:
        """What the names and paths in the config stand for."""
        trainee = self.players.get(self._recipe.defaults.get("trains", ""))
        found: dict[str, object] = {"source code": source_digest(trainee)} if trainee else {}
        for key, each in used_components(self._recipe, self._config).items():
            params = by_content(self._config.get(f"{key}_params", {}))
            found[f"{key}'s weights or files"] = [each.weights and each.weights.sha256, params]
        found["data"] = self._data
        if not is_built_in(self._recipe):
            found["recipe's source code"] = source_digest(self._recipe)
        return found

    def depends(self) -> dict[str, object]:
        """The same, of the partners' code, presets and files, and of settings that are paths."""
        found: dict[str, object] = {}
        if is_built_in(self._recipe):
            usual = default_config(self._recipe)
            given = {key: each for key, each in self._config.items() if each != usual.get(key)}
            flat = {key: each for key, each in given.items() if not key.endswith("_params")}
            found["file among its settings"] = _files(flat, *self._recipe.uses, *player_kinds())
        for key in self.players:
            parts = _with_parts(choice := self._choices[key])
            found[f"{key}'s code"] = [code_digest(each) for each in parts if not is_built_in(each)]
            found[f"{key}'s preset"] = [make_key(each.params) for each in parts if each.weights]
            found[f"{key}'s files"] = _unwatched_files(choice)
            if key not in self._recipe.uses:
                found[f"{key}'s weights"] = [each.weights.sha256 for each in parts if each.weights]
        return {name: value for name, value in found.items() if value}

    def read(self) -> dict[str, Inputs]:
        """What the code of each plugin has opened or imported so far."""
        return {key: found for key, each in self._trackers.items() if (found := each.inputs())}

    def changed(self, read: Mapping[str, Inputs]) -> list[str]:
        """The places in an earlier `read()` that hold something else now."""
        keys = (key for key in read if key in self._choices)
        return [each for key in keys for each in changed(read[key], self._choices[key].component)]

    @contextmanager
    def watching(self, *own: Path) -> Iterator[None]:
        """Around a training, whose `own` folders hold no input."""
        announce_opens()
        given = (value for each in self._choices.values() for value in each.overrides.values())
        known = [each for each in given if isinstance(each, str) and each.strip("./~")]
        token = cache_provenance.set(self._of_cache)
        try:
            with reads.watching([*own, *known, *filter(None, [self._folder])]):
                yield
        finally:
            cache_provenance.reset(token)

    def _of_cache(self, keys: Sequence[str] | None) -> object:
        found, read = [], self.read()
        if not is_built_in(self._recipe):
            found.append([code_digest(self._recipe), read.get("recipe"), self._data])
        for key in self.players if keys is None else keys:
            found.append([make_key(identity(self._choices[key])), read.get(key)])
        return found


def _with_parts(choice: Choice) -> list[Component]:
    return [choice.component, *used_by(choice)]


def _unwatched_files(choice: Choice) -> dict[str, object]:
    """What a built-in class reads is not watched, so its parameters must say."""
    built_in = is_built_in(choice.component)
    return _files(choice.params, *choice.component.uses) if built_in else {}


def _files(params: Mapping[str, object], *names: str) -> dict[str, object]:
    """Those that name a file or folder. A vocabulary's words and components' `names` do not."""
    flat = {k: v for k, v in params.items() if isinstance(v, str | Path) and k not in names}
    nested = {k: _files(v) for k, v in params.items() if isinstance(v, Mapping)}
    found = {key: by_content(value) for key, value in flat.items()}
    digests = {key: each["sha256"] for key, each in found.items() if isinstance(each, Mapping)}
    return digests | {key: each for key, each in nested.items() if each}
