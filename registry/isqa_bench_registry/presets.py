"""Presets: the JSON file beside trained weights that declares them as a component."""

import json
from pathlib import Path

from .component import Component, Weights
from .errors import InputError, describe

FORMAT = 1


def load_preset(path: str | Path) -> Component:
    """Read the declaration that `isqa-bench train` wrote beside a weight file."""
    path = Path(path)
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(f"{path}: preset format {fields['format']} needs a newer isqa-bench.")
        weights = fields["weights"]
        return Component(
            **{key: fields[key] for key in ("kind", "name", "target", "version", "summary")},
            params=fields["params"],
            uses=fields["uses"],
            provides=tuple(fields["provides"]),
            requires=tuple(fields["requires"]),
            weights=Weights(
                path=path.resolve().parent / weights["file"],
                sha256=weights["sha256"],
                recipe=weights["recipe"],
                trained_on=weights["trained_on"],
                trained_for=tuple(weights["trained_for"]),
                trained_with=weights["trained_with"],
            ),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: not a preset from `isqa-bench train` ({describe(error)})."
        ) from error


def preset_text(component: Component, weights: Weights) -> str:
    """What `load_preset` reads, for a preset kept in the same folder as its weights."""
    shared = "kind name target version summary params uses provides requires".split()
    trained = "sha256 recipe trained_on trained_for trained_with".split()
    fields = {
        "format": FORMAT,
        **{key: getattr(component, key) for key in shared},
        "weights": {"file": weights.path.name, **{key: getattr(weights, key) for key in trained}},
    }
    return json.dumps(fields, indent=1) + "\n"
