"""Finding a transformers model, and loading it strictly."""

from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.pretrained import pretrained

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def locate_model(source: str, setting: str) -> tuple[str, str | None]:
    """Return the name and revision for `from_pretrained` of a model whose files are not listed."""
    folder = pretrained(source, ["config.json"], setting)
    if folder == Path(source).expanduser():
        return str(folder), None
    return source.partition("@")[0], folder.name


def load_transformer(
    model_class: "type[PreTrainedModel]", folder: Path | str, revision: str | None = None
) -> "PreTrainedModel":
    """Load a frozen model. Refuse missing tensors, which transformers would fill at random."""
    from transformers.utils import logging as transformers_logging

    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    name = model_class.__name__
    try:
        model, report = model_class.from_pretrained(
            folder, revision=revision, dtype="float32", output_loading_info=True
        )
    except Exception as error:  # a bad file surfaces as any of several libraries' errors
        raise InputError(f"{folder}: not weights for {name} ({str(error)[:200]}).") from error
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder}: lacks {len(missing)} tensors of {name}, such as {missing[0]}.")
    return model.eval().requires_grad_(False)
