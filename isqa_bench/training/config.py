"""A training's config: the recipe's defaults, then the user's config file, then `--set`.

Nothing here imports torch or an agent, so a mistake in a setting is reported at once.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from mmengine import Config
from pydantic import Field

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import agent_kinds
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.parameters import convert_overrides
from isqa_bench_registry.registries import DATASETS, registry
from isqa_bench_registry.values import convert, to_python, type_like

from ..compat.configs import read_config
from ..interfaces.capabilities import supports
from ..interfaces.game import AnyGame
from ..interfaces.learning import TrainableGame
from ..interfaces.loading import game_of
from ..runner.choices import Settings
from ..runner.options import Spec
from ..runner.plan import all_rules
from ..runner.teams import suite_default

# The keys that the trainer itself reads. A recipe's config may override them, and adds its own.
_TRAINER_DEFAULTS = {
    "steps": 1000,
    "lr": 1e-3,
    "weight_decay": 0.01,
    "warmup": 0.05,
    "clip_grad": 5.0,
    "checkpoint_every": 100,
    "eval_every": None,
    "bfloat16": "auto",
    "float16": False,
    "compact": False,
    "optimizer": "AdamW",
    "lr_steps": None,
    "version": None,
    **dict.fromkeys(("summary", "authors", "paper", "code", "provides")),
}
_COUNTS = (
    "steps",
    "checkpoint_every",
    "batch_size",
    "repeats",
    "population",
    "dev_scenes",
    "dev_photos",
    "dev_games",
)
# The types of the keys whose defaults do not show them.
_TYPES: dict[str, object] = {
    **dict.fromkeys(_COUNTS, Annotated[int, Field(ge=1)]),
    **dict.fromkeys(("lr", "weight_decay", "warmup", "clip_grad"), float),
    **dict.fromkeys(("version", "summary", "authors", "paper", "code"), str | None),
    "provides": list[str] | None,
    "bfloat16": bool | Literal["auto"],
    "eval_every": Annotated[int, Field(ge=0)] | None,
    "compact": bool | Literal["int8"],
    "lr_steps": list[tuple[float, float]] | None,
}


def default_config(recipe: Component) -> dict[str, Any]:
    """Return a recipe's config before the user changes anything."""
    from_file = to_python(read_config(recipe.defaults["config"]))
    return {**_TRAINER_DEFAULTS, **from_file, **deepcopy(recipe.defaults.get("settings", {}))}


def recipe_config(
    recipe: Component, settings: Mapping[str, object], file: Path | None = None
) -> dict[str, Any]:
    """Return the recipe's defaults, overridden by the file, and then by the settings.

    `KEY.PARAM` sets a parameter of the component that KEY names, where the recipe allows it.
    """
    config = Config(default_config(recipe))
    defaults = dict(_flatten(config.to_dict()))
    param_sources: dict[tuple[str, str], Path | None] = {}
    for overrides, source in (_file_settings(file), file), (settings, None):
        for key, value in overrides.items():
            owner, _, param = key.partition(".")
            owner = owner.removesuffix("_params")
            if owner == "rules" and param and "rules" in config:
                config.merge_from_dict({key: to_python(value)})  # The game validates its rules.
            elif owner in recipe.uses and param == "type":
                config.merge_from_dict({owner: _converted(recipe, defaults, owner, value, source)})
            elif owner in recipe.uses and param and f"{owner}_params" in config:
                config.merge_from_dict({f"{owner}_params.{param}": value})
                param_sources[owner, param.partition(".")[0]] = source
            else:
                config.merge_from_dict({key: _converted(recipe, defaults, key, value, source)})

    # Only now is it known which component each parameter is for, and so what type it has.
    merged = config.to_dict()
    for owner, component in used_components(recipe, merged).items():
        params = merged.get(f"{owner}_params", {})
        for param, value in params.items():
            with _naming_source(param_sources.get((owner, param))):
                params[param] = convert_overrides(component, {param: value})[param]
    return merged


def adapt_to_suite(
    recipe: Component, settings: Mapping[str, object], file: Path | None
) -> Component:
    """Return the recipe with defaults that fit the requested suite, ready for `recipe_config`."""
    defaults = default_config(recipe)
    if "suite" not in defaults:
        return recipe
    layers = (settings, _file_settings(file), defaults)
    names = (layer.get(key) for layer in layers for key in ("suite", "suite.type"))
    suite = DATASETS.component(convert("suite", next(filter(None, names)), str))
    if recipe.defaults.get("any_game"):
        return _with_seats_of(suite, recipe, {**layers[1], **settings})
    return _with_partners_of(suite, recipe, defaults)


def used_components(recipe: Component, config: Mapping[str, object]) -> dict[str, Component]:
    """Return the components that a config names, by the keys that the recipe `uses`."""
    for key in recipe.uses:
        if config.get(f"{key}_params") and config[key] is None:
            raise InputError(f"give the {key} that these parameters are for: --set {key}=NAME.")
    return {
        key: registry(kind).component(str(config[key]))
        for key, kind in recipe.uses.items()
        if config[key] is not None
    }


def changed_settings(
    config: Mapping[str, object], defaults: Mapping[str, object], prefix: str = ""
) -> dict[str, object]:
    """Return the settings of `--set` that turn the defaults into this config."""
    changed: dict[str, object] = {}
    for key, value in config.items():
        default = defaults.get(key)
        if isinstance(value, Mapping) and isinstance(default, Mapping):
            changed |= changed_settings(value, default, f"{prefix}{key.removesuffix('_params')}.")
        elif key not in defaults or not same_value(value, default):
            changed[prefix + key] = value
    return changed


def same_value(first: object, second: object) -> bool:
    """Return whether two settings are equal as JSON, in which a tuple equals its list."""
    first, second = json.loads(json.dumps([first, second], default=repr))
    return first == second


def is_descriptive(key: str) -> bool:
    """Return whether a key only describes the trained model, and so changes no weight."""
    return key.endswith("summary") or key in ("authors", "paper", "code", "provides")


def seats_of(game: AnyGame) -> list[str]:
    """Return the seats that make up a game's team."""
    return [seat.kind for seat in game.declaration.seats if seat.plays]


def unfrozen_seats(config: Mapping[str, Any]) -> list[str]:
    """Return the seats that a team's config does not freeze."""
    seats = seats_of(game_of(DATASETS.component(config["suite"])))
    frozen = [config["freeze"]] if isinstance(config["freeze"], str) else config["freeze"]
    for seat in frozen:
        if seat not in seats:
            raise unknown("seat to freeze", seat, seats)
    return [seat for seat in seats if seat not in frozen]


def team_rules(config: Mapping[str, Any]) -> object:
    """Return a team's rules. If the suite has several values for a flag, take the middle one."""
    suite = DATASETS.component(config["suite"])
    game = game_of(suite)
    names = [flag.name for flag in game.declaration.flags if flag.name in config]
    spec = Spec(flags={name: [config[name]] for name in names})
    settings = Settings({f"rules.{key}": [value] for key, value in config.get("rules", {}).items()})
    candidates = list(all_rules(spec, suite, game, settings))
    settings.refuse_unknown_keys()
    return candidates[len(candidates) // 2]


def _with_seats_of(suite: Component, recipe: Component, given: Mapping[str, object]) -> Component:
    """Give a team's recipe a key for each seat of the suite's game, and that game's defaults."""
    game = game_of(suite)
    declaration, seats = game.declaration, seats_of(game)
    if not supports(game, TrainableGame):
        raise InputError(
            f"the game {declaration.name} has no gradients with which to train a team: see "
            "help(isqa_bench.TrainableGame)."
        )
    for key in given:
        if key in agent_kinds() and key not in seats:
            raise InputError(
                f"--{key} is not for the suite {suite.name}, whose game is {declaration.name}. "
                "Choose another with --suite."
            )
    settings: dict[str, object] = {}
    for seat in seats:
        agent = suite_default(suite, seat)[0] if seat in suite.defaults else None
        settings |= {seat: agent, f"{seat}_params": {}, f"{seat}_summary": None}
    settings |= declaration.defaults.get("training", {})
    for key, overrides in declaration.known_defaults.get("training_if", {}).items():
        if convert(key, given.get(key, False), bool):
            settings |= overrides
    return replace(
        recipe,
        uses={**recipe.uses, **{seat: seat for seat in seats}},
        types={
            **recipe.types,
            **{f"{seat}_summary": str | None for seat in seats},
            **declaration.defaults.get("training_types", {}),
        },
        defaults={**recipe.defaults, "settings": settings, "seats": seats},
    )


def _with_partners_of(
    suite: Component, recipe: Component, defaults: Mapping[str, object]
) -> Component:
    """Replace each default partner that needs the recipe's default suite with this suite's own."""
    settings = dict(recipe.defaults.get("settings", {}))
    for key, kind in recipe.uses.items():
        if key in suite.defaults and defaults[key] and suite.name != defaults["suite"]:
            unmet = registry(kind).component(str(defaults[key])).unmet_requirements([suite])
            if set(unmet) & set(DATASETS.component(str(defaults["suite"])).provides):
                settings[key] = suite_default(suite, key)[0]
    return replace(recipe, defaults={**recipe.defaults, "settings": settings})


def _converted(
    recipe: Component, defaults: Mapping[str, object], key: str, value: object, source: Path | None
) -> object:
    """Return a setting's value with the type of its key, or refuse an unknown key."""
    with _naming_source(source):
        if key not in defaults:
            raise unknown(f"{recipe.name} setting", key, defaults)
        return convert(key, value, _type_of(recipe, key, defaults[key]))


def _type_of(recipe: Component, key: str, default: object) -> object:
    if key in _TYPES or key in recipe.types:
        return {**_TYPES, **recipe.types}[key]
    if key in recipe.uses:
        return str | None
    if type(default) is int and "." not in key and is_built_in(recipe):
        return int  # The built-in configs write every float with a decimal point.
    kind = type_like(default)
    return kind if kind is object or isinstance(default, int | float) else kind | None


@contextmanager
def _naming_source(file: Path | None) -> Iterator[None]:
    """Prefix an InputError with the file that gave the setting, or else with `--set`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file or '--set'}: {error}") from error


def _file_settings(file: Path | None) -> dict[str, object]:
    return dict(_flatten(read_config(file))) if file else {}


def _flatten(tree: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield the leaves of nested mappings under dotted keys."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
