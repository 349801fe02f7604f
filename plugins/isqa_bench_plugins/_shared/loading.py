"""Loading a transformers model strictly."""

from pathlib import Path
from typing import Any

from isqa_bench import InputError


def load_transformer(model_class: Any, folder: Path | str) -> Any:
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
