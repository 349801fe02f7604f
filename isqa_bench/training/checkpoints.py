"""A training's name: which checkpoints it may resume, and which model files it may replace."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from isqa_bench_registry.component import file_sha256
from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.retraining import paths_file

from ..runner.keys import by_content, make_key
from ..store.files import write_json
from ..store.outputs import Outputs
from .config import is_description
from .first_step import FirstStep
from .provenance import Provenance

FORMAT = 1
_NOT_SETTINGS = ("format", "depends", "read", "data read", "first step")
_SUFFIXES = (".safetensors", ".json", ".md")


def checkpoints_in(work_dir: Path) -> list[Path]:
    """Return the checkpoints in the order of their steps. A user's renamed copy is not one."""
    named = (re.fullmatch(r"iter_(\d+)\.pth", each.name) for each in work_dir.glob("iter_*.pth"))
    return [work_dir / each[0] for each in sorted(filter(None, named), key=lambda e: int(e[1]))]


class Claim:
    """`settings.json` says what made the checkpoints beside it.

    A model's files are replaced only by the training that wrote them, and so only while its
    checkpoints are there to say which that was.
    """

    def __init__(
        self,
        out: Path,
        name: str,
        stems: Sequence[str],
        settings: Mapping[str, object],
        defaults: Mapping[str, object],
        provenance: Provenance,
    ) -> None:
        self.work_dir = out / "checkpoints" / name
        self._files = [out / f"{stem}{suffix}" for stem in stems for suffix in _SUFFIXES]
        self._settings, self._defaults, self._depends = json.loads(
            json.dumps([settings, defaults, provenance.depends()])
        )
        self._provenance, self._file = provenance, self.work_dir / "settings.json"
        self._earlier: dict[str, Any] = {}
        self.data_digest: str | None = None  # known only once the recipe has read its data
        self._outputs = Outputs(
            out, f"train-{name}", "Give another --name, or move the model's files.", self._made_here
        )

    @property
    def family(self) -> str:
        """The same for trainings that differ in nothing but their seed."""
        tensors = self._provenance.partner_tensors
        partners = {"partners' tensors": tensors} if tensors else {}
        return _family({**self._settings, "data": self.data_digest, **self._depends, **partners})

    def check(self) -> bool:
        """Whether there are checkpoints to resume. Nothing is written."""
        resumes = bool(checkpoints_in(self.work_dir))
        earlier = self._read() if resumes or self._file.exists() else {}
        self._earlier = earlier if resumes else {}
        if resumes and (changed := self._changed()):
            raise InputError(
                f"{self.work_dir} holds a training with another {', '.join(changed)}. Change that "
                "back to resume it, or give another --name."
            )
        for file in self._files if not resumes else ():
            if os.path.lexists(file):
                raise InputError(
                    f"{file} exists, and no checkpoint says that this training wrote it, so it is "
                    f"not replaced. {self._outputs.advice}"
                )
        self._outputs.check(each.name for each in self._files)
        return resumes

    def require_same_plugins(self, step: FirstStep) -> None:
        """Refuse to resume unless the plugins that are not reusable repeat the first step."""
        if "first step" in self._earlier:
            cause = step.difference_from(FirstStep(**self._earlier["first step"]))
        else:
            cause = self._earlier.get("read") and "nothing shows that they read the same files"
        if cause:
            plugins = " or the ".join(self._provenance.not_reusable())
            raise InputError(
                f"{self.work_dir} holds a training in which the {plugins} may have differed: "
                f"{cause}. Give another --name to start again, or --resume to carry on anyway."
            )

    def begin(self) -> None:
        """Record what makes the checkpoints that are about to be written."""
        if not self._earlier:
            self._outputs.write({}, only=True)  # which forgets an earlier model of this name
        record = self._earlier or {"format": FORMAT, **self._settings, "data": self.data_digest}
        write_json(self._file, {**record, "depends": self._depends, "data read": self.data_digest})

    def keep_first_step(self, step: FirstStep) -> None:
        write_json(self._file, {**self._read(), "first step": asdict(step)})

    def save(self, models: Mapping[Path, tuple[bytes, str, str]], paths: str) -> None:
        """By preset, each model's weights, preset and card. One that is there already stays."""
        new: dict[str, bytes] = {}
        for preset, (tensors, *texts) in models.items():
            weights, *others = (preset.with_suffix(each) for each in _SUFFIXES)
            contents = [tensors, *(each.encode() for each in (*texts, paths))]
            files = zip([weights, *others, paths_file(weights)], contents, strict=True)
            same = weights.is_file() and weights.read_bytes() == tensors
            new |= {file.name: each for file, each in files if not (same and file.exists())}
        self._outputs.write(new)

    def _read(self) -> dict[str, Any]:
        try:
            earlier: dict[str, Any] = json.loads(self._file.read_bytes())
            newer = earlier["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self._file} cannot be read ({describe(error)}), so nothing says what made the "
                "files beside it. Give another --name, or delete that folder."
            ) from error
        if newer:
            raise InputError(f"{self.work_dir} has format {earlier['format']}: upgrade isqa-bench.")
        return earlier

    def _changed(self) -> list[str]:
        """A key that the record lacks had its default."""
        depends = self._earlier.get("depends", self._depends)
        then = {**self._defaults, **_own(self._earlier), **depends}
        then.pop("data", None)
        now = {**self._settings, **self._depends}
        changed = [key for key in {**then, **now} if then.get(key) != now.get(key)]
        had = {key: f" ({then[key]})" for key in self._defaults if type(then[key]) in (int, float)}
        return [*(key + had.get(key, "") for key in changed), *["data"] * self._data_changed()]

    def _data_changed(self) -> bool:
        folder, recorded = self._provenance.data, self._earlier.get("data")
        if not (folder and recorded):
            return bool(folder or recorded)
        if self.data_digest is None:
            return False
        if "data read" in self._earlier:
            return bool(self._earlier["data read"] != self.data_digest)
        # A record without that key holds the digest of the whole folder.
        whole = by_content(folder.resolve())["sha256"]
        return recorded not in (self._provenance.folder_digest, whole)

    def _made_here(self, file: Path) -> bool:
        """For a model with no record of its files: whether its preset names this training."""
        try:
            weights = json.loads(file.with_suffix(".json").read_bytes())["weights"]
            origin = _family(_own(self._earlier)), self._earlier["seed"]
            if file.suffix == ".md" and weights["sha256"] not in file.read_text(encoding="utf-8"):
                return False
            if file.suffix == ".safetensors" and weights["sha256"] != file_sha256(file):
                return False
            return bool((weights["family"], weights["seed"]) == origin)
        except (OSError, ValueError, KeyError, TypeError):
            return False


def _own(record: Mapping[str, object]) -> dict[str, object]:
    return {key: each for key, each in record.items() if key not in _NOT_SETTINGS}


def _family(settings: Mapping[str, object]) -> str:
    kept = (key for key in settings if key != "seed" and not is_description(key))
    return make_key({key: settings[key] for key in kept})[:16]
