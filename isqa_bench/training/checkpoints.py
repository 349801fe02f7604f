"""A training's checkpoint folder: whether it may resume, and which model files it may replace."""

import json
import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from isqa_bench_registry.component import file_sha256
from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.retraining import paths_file

from ..runner.manifests import make_key, with_file_digests
from ..runner.tolerance import amounts_differ
from ..store.files import write_json
from ..store.outputs import Outputs
from .config import is_descriptive
from .export import ModelFiles
from .provenance import Provenance

log = logging.getLogger(__name__)

FORMAT = 1
_METADATA_KEYS = ("format", "depends", "read", "data read", "first step")
_MODEL_SUFFIXES = (".safetensors", ".json", ".md")


def checkpoints_in(folder: Path) -> list[Path]:
    """Return the checkpoints in the order of their steps. A user's renamed copy is not one."""
    matches = (re.fullmatch(r"iter_(\d+)\.pth", path.name) for path in folder.glob("iter_*.pth"))
    by_step = sorted(filter(None, matches), key=lambda match: int(match[1]))
    return [folder / match[0] for match in by_step]


@dataclass(frozen=True)
class FirstStep:
    """A record of a training's first step, which shows whether its plugins still behave the same.

    Attributes:
        tensors: The digest of the recipe's tensors before training.
        losses: The step's losses.
        gradient: A sample of the step's gradient, normalised.
    """

    tensors: str
    losses: dict[str, float]
    gradient: list[float]

    def difference_from(self, recorded: "FirstStep") -> str | None:
        """Say how this step differs from the recorded one, if by more than the replay tolerance."""
        if self.tensors != recorded.tensors:
            return "their tensors have changed"
        for name, loss in recorded.losses.items():
            if amounts_differ(loss, now := self.losses.get(name, 0)):
                return f"the first step's {name} is {now:.4g}, and was {loss:.4g}"
        same_length = len(self.gradient) == len(recorded.gradient)
        if not same_length or amounts_differ(recorded.gradient, self.gradient):
            return "the first step's gradient has changed"
        return None


class CheckpointFolder:
    """The folder `OUT/checkpoints/NAME`, whose `settings.json` records what made its checkpoints.

    A training resumes only if that record matches it. A model's files are replaced only by the
    training that wrote them, and so only while its checkpoints are there to identify it.

    Attributes:
        path: The folder.
        data_digest: The digest of the training data, which is known once the recipe has read it.
    """

    def __init__(
        self,
        out: Path,
        name: str,
        presets: Sequence[Path],
        settings: Mapping[str, object],
        defaults: Mapping[str, object],
        provenance: Provenance,
    ) -> None:
        self.path = out / "checkpoints" / name
        self.data_digest: str | None = None
        self._model_files = [
            preset.with_suffix(suffix) for preset in presets for suffix in _MODEL_SUFFIXES
        ]
        # These are compared with a record that was read from JSON, so they make the same trip.
        self._settings, self._defaults, self._dependencies = json.loads(
            json.dumps([settings, defaults, provenance.dependency_hashes()])
        )
        self._provenance = provenance
        self._record_file = self.path / "settings.json"
        self._record: dict[str, Any] = {}  # This stays empty unless there are checkpoints.
        advice = "Give another --name, or move the model's files."
        self._outputs = Outputs(out, f"train-{name}", advice, self._was_written_here)

    @property
    def family(self) -> str:
        """A hash that is the same for trainings that differ only in their seed."""
        inputs = {**self._settings, "data": self.data_digest, **self._dependencies}
        if tensors := self._provenance.partner_tensors:
            inputs["partners' tensors"] = tensors
        return _family_of(inputs)

    def can_resume(self) -> bool:
        """Return whether there are checkpoints, or refuse a training that does not match them."""
        resumes = bool(checkpoints_in(self.path))
        record = self._read_record() if resumes or self._record_file.exists() else {}
        self._record = record if resumes else {}
        if not resumes:
            for file in filter(os.path.lexists, self._model_files):
                raise InputError(
                    f"{file} exists, and no checkpoint shows that this training wrote it, so it is "
                    f"not replaced. {self._outputs.advice}"
                )
        elif changes := self._changes():
            raise InputError(
                f"{self.path} holds a training with another {', '.join(changes)}. Change that "
                "back to resume it, or give another --name."
            )
        self._outputs.check(file.name for file in self._model_files)
        return resumes

    def begin(self, first_step: FirstStep | None) -> None:
        """Record what makes the coming checkpoints. The caller must hold the folder's lock.

        `first_step` is a replay of the first step, if one must match the record.
        """
        # Check again: the data is known by now, and another training may have started meanwhile.
        if self.can_resume():
            if first_step:
                self._require_same_first_step(first_step)
            log.info("Resuming from the last checkpoint in %s.", self.path)
        else:
            self._outputs.write({}, only=True)  # This forgets an earlier model of the same name.
        record = self._record or {"format": FORMAT, **self._settings, "data": self.data_digest}
        inputs = {"depends": self._dependencies, "data read": self.data_digest}
        write_json(self._record_file, {**record, **inputs})

    def save_first_step(self, step: FirstStep) -> None:
        """Add the first step to the record."""
        write_json(self._record_file, {**self._read_record(), "first step": asdict(step)})

    def save_models(self, models: Mapping[Path, ModelFiles], local_paths: str) -> None:
        """Write each model beside its preset's path. If its weights are unchanged, its files stay.

        `local_paths` is the text of the hidden file that locates the training's plugins and data.
        """
        to_write: dict[str, bytes] = {}
        for preset, model in models.items():
            weights = preset.with_suffix(".safetensors")
            unchanged = weights.is_file() and weights.read_bytes() == model.weights
            contents = {
                weights: model.weights,
                preset: model.preset.encode(),
                preset.with_suffix(".md"): model.card.encode(),
                paths_file(weights): local_paths.encode(),
            }
            for file, content in contents.items():
                if not (unchanged and file.exists()):
                    to_write[file.name] = content
        self._outputs.write(to_write)

    def _read_record(self) -> dict[str, object]:
        try:
            record = json.loads(self._record_file.read_bytes())
            is_newer = record["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self._record_file} cannot be read ({describe(error)}), so it is not known what "
                "made the files beside it. Give another --name, or delete that folder."
            ) from error
        if is_newer:
            raise InputError(f"{self.path} has format {record['format']}: upgrade isqa-bench.")
        return dict(record)

    def _changes(self) -> list[str]:
        """Name what differs from the record. A key that the record lacks had its default."""
        dependencies = self._record.get("depends", self._dependencies)
        before = {**self._defaults, **_settings_in(self._record), **dependencies}
        before.pop("data", None)
        now = {**self._settings, **self._dependencies}
        changes = []
        for key in {**before, **now}:
            if before.get(key) != now.get(key):
                is_number = key in self._defaults and type(before[key]) in (int, float)
                changes.append(f"{key} ({before[key]})" if is_number else key)
        if self._data_changed():
            changes.append("data")
        return changes

    def _data_changed(self) -> bool:
        folder, recorded = self._provenance.data, self._record.get("data")
        if not (folder and recorded):
            return bool(folder or recorded)
        if self.data_digest is None:
            return False
        if "data read" in self._record:
            return bool(self._record["data read"] != self.data_digest)
        # An older record holds the digest of the whole folder.
        whole_folder = with_file_digests(folder.resolve())["sha256"]
        return recorded not in (self._provenance.folder_digest, whole_folder)

    def _require_same_first_step(self, step: FirstStep) -> None:
        """Refuse to resume unless the plugins that are not reusable repeat the first step."""
        if "first step" in self._record:
            cause = step.difference_from(FirstStep(**self._record["first step"]))
        else:
            cause = self._record.get("read") and "nothing shows that they read the same files"
        if cause:
            plugins = " or the ".join(self._provenance.not_reusable())
            raise InputError(
                f"{self.path} holds a training in which the {plugins} may have differed: "
                f"{cause}. Give another --name to start again, or --resume to continue anyway."
            )

    def _was_written_here(self, file: Path) -> bool:
        """Recognise a model that an older release wrote, by the family and seed in its preset."""
        try:
            weights = json.loads(file.with_suffix(".json").read_bytes())["weights"]
            origin = _family_of(_settings_in(self._record)), self._record["seed"]
            if file.suffix == ".md" and weights["sha256"] not in file.read_text(encoding="utf-8"):
                return False
            if file.suffix == ".safetensors" and weights["sha256"] != file_sha256(file):
                return False
            return bool((weights["family"], weights["seed"]) == origin)
        except (OSError, ValueError, KeyError, TypeError):
            return False


def _settings_in(record: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in record.items() if key not in _METADATA_KEYS}


def _family_of(settings: Mapping[str, object]) -> str:
    keys = (key for key in settings if key != "seed" and not is_descriptive(key))
    return make_key({key: settings[key] for key in keys})[:16]
