"""Pretrained models, from a local folder, the hub's cache or the hub."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from isqa_bench import InputError, Unavailable

log = logging.getLogger(__name__)

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_CHECKPOINTS = {".safetensors", ".bin", ".pt", ".pth"}


def check_source(source: object) -> str:
    """A path that exists, or a hub name. A mistyped path must not pass for an absent hub."""
    path = Path(str(source)).expanduser()
    if path.exists():
        return str(path)
    if not _HUB_NAME.fullmatch(str(source)) or path.suffix in _CHECKPOINTS:
        raise InputError(f"{source}: no such file or folder, and not a name on the hub.")
    return str(source)


def fetch(repository: str, files: Sequence[str], setting: str) -> Path:
    """The folder holding `files`. `setting` is the key by which a user can give a local copy."""
    import huggingface_hub as hub

    repository = check_source(repository)
    if Path(repository).is_file():
        raise InputError(f"{repository}: give {setting} the folder with {', '.join(files)}.")
    if Path(repository).is_dir():
        missing = [file for file in files if not (Path(repository) / file).is_file()]
        if missing:
            raise InputError(f"{repository}: this model folder lacks {', '.join(missing)}.")
        return Path(repository)
    cached = [hub.try_to_load_from_cache(repository, file) for file in files]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    try:
        # One try, since a download goes on retrying for half a minute where there is no network.
        url = hub.hf_hub_url(repository, files[0])
        hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
        log.info("Downloading %s from huggingface.co.", repository)
        paths = [hub.hf_hub_download(repository, file) for file in files]
    except Exception as error:  # the client raises its own errors, its transport's and the system's
        raise Unavailable(
            f"cannot download {repository} from huggingface.co ({type(error).__name__}). Fetch "
            f"{', '.join(files)} from it on another machine, then add --set {setting}=PATH"
        ) from error
    return Path(paths[0]).parent


def load_transformer(model_class: Any, folder: Path) -> Any:
    """A frozen transformers model. Left alone, that library fills missing tensors at random."""
    from transformers.utils import logging as transformers_logging

    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    name = model_class.__name__
    try:
        model, report = model_class.from_pretrained(folder, output_loading_info=True)
    except Exception as error:  # a bad file surfaces as any of several libraries' errors
        raise InputError(f"{folder}: not weights for {name} ({str(error)[:200]}).") from error
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder}: lacks {len(missing)} tensors of {name}, such as {missing[0]}.")
    return model.eval().requires_grad_(False)
