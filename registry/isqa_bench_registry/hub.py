"""Presets on the Hugging Face hub."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from .component import Component
from .errors import InputError, Unavailable
from .hub_requests import cause_of, download
from .presets import load_preset

PREFIX = "hf://"


def load_hub_preset(name: str) -> Component:
    """Download a preset and its weights, or take them from the hub's cache."""
    from huggingface_hub import parse_hf_uri

    try:
        uri = parse_hf_uri(name)
    except ValueError:
        uri = None
    if not (uri and uri.type == "model" and uri.path_in_repo.endswith(".json")):
        raise InputError("write it as hf://OWNER/REPO/NAME.json, or with REPO@REVISION.")
    repository, revision, preset = uri.id, uri.revision, uri.path_in_repo

    def fetch(file: PurePosixPath, revision: str | None) -> Path:
        try:
            return download(repository, str(file), revision)
        except Exception as error:  # the client's errors, its transport's and the system's
            raise Unavailable(
                f"cannot download {file} of {repository} ({cause_of(error)}). Check the "
                "name, or copy the preset and its weights here and give the preset's path."
            ) from error

    own = PurePosixPath(preset)
    cached = fetch(own, revision)
    component = load_preset(cached)
    assert component.weights
    commit = cached.parents[len(own.parts) - 1].name  # the branch may have moved meanwhile
    path = fetch(own.with_name(component.weights.path.name), commit)
    return replace(component, weights=replace(component.weights, path=path))
