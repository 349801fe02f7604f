"""Presets on the Hugging Face hub."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from .component import Component
from .errors import InputError, Unavailable
from .presets import load_preset

PREFIX = "hf://"
_NAME = re.compile(r"hf://([\w.-]+/[\w.-]+)(?:@([\w.-]+))?/(.+\.json)")


def load_hub_preset(name: str) -> Component:
    """Download a preset and its weights, or take them from the hub's cache."""
    import huggingface_hub

    if not (match := _NAME.fullmatch(name)):
        raise InputError("write it as hf://OWNER/REPO/NAME.json, or with REPO@REVISION.")
    repository, revision, preset = match.groups()

    def download(file: PurePosixPath) -> Path:
        try:
            return Path(huggingface_hub.hf_hub_download(repository, str(file), revision=revision))
        except Exception as error:  # the client's errors, its transport's and the system's
            raise Unavailable(
                f"cannot download {file} of {repository} ({type(error).__name__}). Check the "
                "name, or copy the preset and its weights here and give the preset's path."
            ) from error

    component = load_preset(download(PurePosixPath(preset)))
    assert component.weights
    path = download(PurePosixPath(preset).with_name(component.weights.path.name))
    return replace(component, weights=replace(component.weights, path=path))
