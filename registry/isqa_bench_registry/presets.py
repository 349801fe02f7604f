"""Presets: the JSON file beside trained weights that declares them as a component."""

import base64
import hashlib
import json
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from .classes import FILE_MODULE, root_module, target_name
from .component import CREDITS, Component, Weights
from .errors import InputError, Unavailable, describe
from .games import games_with_seat, kinds
from .hub import cause_of, download, snapshot_of
from .loaded import is_built_in, is_in_plugin_file, package_of
from .moved import current_provides, current_target
from .registries import registry

FORMAT = 1
HUB_PREFIX = "hf://"

_FIELDS = "kind name target version summary params uses provides requires downloads".split()
_WEIGHT_FIELDS = ("sha256", "recipe", "trained_on", "trained_for", "trained_with")
_OPTIONAL_WEIGHT_FIELDS = ("base", "family", "seed", "training", "photos")


def load_preset(path: str | Path) -> Component:
    """Read the declaration that `isqa-bench train` wrote beside a weight file."""
    path = Path(path)
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(f"{path}: preset format {fields['format']} needs a newer isqa-bench.")
        weights, target = fields["weights"], fields["target"]
        if target and not is_in_plugin_file(target, fields["kind"], weights.get("base")):
            target = current_target(target)
        else:
            target = _base_target(path, fields["kind"], weights["base"])
        return Component(
            **{key: fields[key] for key in ("kind", "name", "version", "summary")},
            **{key: fields.get(key, "") for key in CREDITS},
            target=target,
            params=fields["params"],
            uses=fields["uses"],
            provides=current_provides(fields["kind"], fields["provides"]),
            requires=tuple(fields["requires"]),
            downloads=fields.get("downloads", {}),
            weights=Weights(
                path=path.resolve().parent / weights["file"],
                sha256=weights["sha256"],
                recipe=weights["recipe"],
                trained_on=weights["trained_on"],
                trained_for=tuple(weights["trained_for"]),
                trained_with=weights["trained_with"],
                member=weights.get("member"),
                **{key: weights.get(key) for key in _OPTIONAL_WEIGHT_FIELDS},
            ),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: not a preset from `isqa-bench train` ({describe(error)})."
        ) from error


def _base_target(path: Path, kind: str, base: str) -> str | Callable[..., object]:
    """Return the class of the untrained component. A class in a plugin file has no import path."""
    if base not in registry(kind):
        raise InputError(
            f"{path}: it holds weights for the {kind} {base}. Give that one's file with --plugin "
            "too."
        )
    return registry(kind).component(base).target


def load_plugin_preset(source: str) -> Component:
    """Load a preset given with `--plugin`, and check that its game and its class are installed."""
    if source.startswith(HUB_PREFIX):
        path, component = _load_from_hub(source)
    else:
        path = Path(source).expanduser()
        component = load_preset(path)
    packages = json.loads(path.read_bytes()).get("packages", {})
    if component.kind not in kinds():
        package = packages.get("game")
        advice = f"Install the package {package}" if package else "Install its game's package"
        raise InputError(
            f"it is a preset for the seat {component.kind}, which no installed game has. {advice}, "
            "or give the game's file with --plugin."
        )
    if (root := root_module(component)) not in sys.modules and not find_spec(root):
        raise InputError(
            f"its class {target_name(component)} is not installed. Install the package "
            f"{packages.get('class') or f'that provides {root}'}."
        )
    return component


def _load_from_hub(name: str) -> tuple[Path, Component]:
    """Download a preset and its weights, or take them from the cache. Return its path too."""
    from huggingface_hub import parse_hf_uri

    try:
        uri = parse_hf_uri(name)
    except ValueError:
        uri = None
    if not (uri and uri.type == "model" and uri.path_in_repo.endswith(".json")):
        raise InputError("write it as hf://OWNER/REPO/NAME.json, or with REPO@REVISION.")
    path = _download(uri.id, uri.path_in_repo, uri.revision)
    component = load_preset(path)
    assert component.weights
    commit = snapshot_of(path, uri.path_in_repo).name  # the branch may have moved meanwhile
    file = PurePosixPath(uri.path_in_repo).with_name(component.weights.path.name)
    weights = replace(component.weights, path=_download(uri.id, str(file), commit))
    return path, replace(component, weights=weights)


def _download(repository: str, file: str, revision: str | None) -> Path:
    try:
        return download(repository, file, revision)
    except Exception as error:  # from huggingface_hub, its HTTP library or the system
        raise Unavailable(
            f"cannot download {file} of {repository} ({cause_of(error)}). Check the "
            "name, or copy the preset and its weights here and give the preset's path."
        ) from error


def preset_text(component: Component, weights: Weights) -> str:
    """Return the content of a preset, to be saved in the same folder as its weights."""
    # A class in a plugin file or a script has no import path, and is found through its base.
    root = root_module(component)
    in_plugin_file = root.startswith(FILE_MODULE) or (root == "__main__" and weights.base)
    trained = {key: getattr(weights, key) for key in (*_WEIGHT_FIELDS, *_OPTIONAL_WEIGHT_FIELDS)}
    if weights.member:
        trained["member"] = weights.member
    fields = {
        "format": FORMAT,
        **{key: getattr(component, key) for key in _FIELDS},
        **{key: credit for key in CREDITS if (credit := getattr(component, key))},
        "target": None if in_plugin_file else target_name(component),
        "weights": {"file": weights.path.name, **trained},
    }
    if packages := _outside_packages(component):
        fields["packages"] = packages
    return json.dumps(fields, indent=1) + "\n"


def _outside_packages(component: Component) -> dict[str, str]:
    """Return the packages of a component's "class" and "game", where those are not built in."""
    parts = {"class": component}
    games = games_with_seat(component.kind)
    if games and not any(map(is_built_in, games)):
        parts["game"] = games[0]
    return {
        role: package
        for role, part in parts.items()
        if not is_built_in(part) and (package := package_of(part))
    }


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


_FINGERPRINT_BYTES = 6
_COCO_NAME = re.compile(r"(?:COCO_[a-z]+20\d\d_)?(\d{12})\.jpg")


def photo_fingerprints(sha256: bytes, name: str = "", coco_id: str | None = None) -> set[bytes]:
    """Return the fingerprints of a photo, from the SHA-256 of its file and the file's name.

    A preset lists those of its training photos. One fingerprint is of the content. A COCO photo has
    a second, of its id, since copies of COCO hold one photo under several names and encodings.
    """
    if match := _COCO_NAME.fullmatch(name):
        coco_id = coco_id or str(int(match[1]))
    by_id = [hashlib.sha256(f"coco/{coco_id}".encode()).digest()] if coco_id else []
    return {digest[:_FINGERPRINT_BYTES] for digest in (sha256, *by_id)}


def pack_fingerprints(fingerprints: Iterable[bytes]) -> str:
    """Encode fingerprints as the text that a preset stores."""
    return base64.b64encode(b"".join(sorted(set(fingerprints)))).decode()


@lru_cache(maxsize=32)
def unpack_fingerprints(text: str) -> frozenset[bytes]:
    """Decode the text from `pack_fingerprints`."""
    joined = base64.b64decode(text)
    return frozenset(
        joined[start : start + _FINGERPRINT_BYTES]
        for start in range(0, len(joined), _FINGERPRINT_BYTES)
    )
