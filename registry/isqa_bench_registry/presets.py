"""Presets: the JSON file beside trained weights that declares them as a component."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .classes import FILE_MODULE, root_module, target_name
from .component import CREDITS, Component, Weights
from .errors import InputError, describe
from .moved import current_target
from .photos import unpack_fingerprints
from .registries import registry

FORMAT = 1
_OPTIONAL = ("base", "family", "seed", "training", "photos")


def load_preset(path: str | Path) -> Component:
    """Read the declaration that `isqa-bench train` wrote beside a weight file."""
    path = Path(path)
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(f"{path}: preset format {fields['format']} needs a newer isqa-bench.")
        weights = fields["weights"]
        return Component(
            **{key: fields[key] for key in ("kind", "name", "version", "summary")},
            **{key: fields.get(key, "") for key in CREDITS},
            target=current_target(fields["target"])
            if fields["target"]
            else _base_target(path, fields["kind"], weights["base"]),
            params=fields["params"],
            uses=fields["uses"],
            provides=tuple(fields["provides"]),
            requires=tuple(fields["requires"]),
            downloads=fields.get("downloads", {}),
            weights=Weights(
                path=path.resolve().parent / weights["file"],
                sha256=weights["sha256"],
                recipe=weights["recipe"],
                trained_on=weights["trained_on"],
                trained_for=tuple(weights["trained_for"]),
                trained_with=weights["trained_with"],
                **{key: weights.get(key) for key in _OPTIONAL},
            ),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: not a preset from `isqa-bench train` ({describe(error)})."
        ) from error


def photos_seen_by(preset: str | Path | None) -> frozenset[bytes]:
    """Return the fingerprints of the photos that a preset's model was trained on."""
    if preset is None:
        return frozenset()
    try:
        return unpack_fingerprints(json.loads(Path(preset).read_bytes())["weights"]["photos"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{preset}: not a preset that lists its training photos ({describe(error)})."
        ) from error


def _base_target(path: Path, kind: str, base: str) -> str | Callable[..., Any]:
    """A class in a plugin file has no name by which to import it."""
    if base not in registry(kind):
        raise InputError(
            f"{path}: it holds weights for the {kind} {base}. Give that one's file with --plugin "
            "too."
        )
    return registry(kind).component(base).target


def preset_text(component: Component, weights: Weights) -> str:
    """What `load_preset` reads, for a preset kept in the same folder as its weights."""
    shared = "kind name target version summary params uses provides requires downloads".split()
    trained = [*"sha256 recipe trained_on trained_for trained_with".split(), *_OPTIONAL]
    fields = {
        "format": FORMAT,
        **{key: getattr(component, key) for key in shared},
        **{key: each for key in CREDITS if (each := getattr(component, key))},
        "target": None
        if root_module(component).startswith(FILE_MODULE)
        else target_name(component),
        "weights": {"file": weights.path.name, **{key: getattr(weights, key) for key in trained}},
    }
    return json.dumps(fields, indent=1) + "\n"
