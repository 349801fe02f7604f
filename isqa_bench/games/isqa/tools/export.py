"""A suite's images and budgets as a folder, for senders that run elsewhere."""

import io
import json
import os
from pathlib import Path

from PIL import Image

from isqa_bench_registry.errors import InputError

from ....runner.choices import Settings
from ....runner.lineups import suite_default
from ....runner.picks import pick_one
from ....runner.spec import Spec
from ....runner.suites import open_suite
from ....store.files import file_names, write_atomically
from ....store.owning import Outputs
from ..dataset import Questions
from ..rules import Rules

FORMAT = 1


def export(spec: Spec) -> int:
    """Return the number of images. No question is written, since a sender must not see one."""
    settings = Settings(spec.settings)
    choice = settings.single(pick_one("dataset", spec.suite), "suite")
    settings.refuse_leftovers()
    budgets = spec.flags.get("budget") or suite_default(choice.component, "budgets", "budget")
    rules = [Rules(budget=budget, rounds=1) for budget in sorted(set(budgets))]
    limit = spec.limit or choice.component.defaults.get("limit")
    data = Questions(open_suite(choice, spec.source), limit, choice.name)
    suite = data.suite
    _claim(spec.out, suite.digest)
    names = file_names(sample.image_id for sample in data.samples)
    width, height = suite.image(data.samples[0].image_id).size
    manifest = {
        "format": FORMAT,
        "suite": choice.name,
        "split": getattr(suite, "split", spec.split),
        "seed": spec.seed,
        "digest": suite.digest,
        "questions": len(data.samples),
        "width": width,
        "height": height,
        "budgets": [
            {
                "budget": each.budget,
                "pixels": each.ceiling(1, data.pixels),
                "folder": f"sketches/{each.budget}",
            }
            for each in rules
        ],
        "images": [f"images/{name}.png" for name in names.values()],
    }
    files = {image_id: spec.out / "images" / f"{name}.png" for image_id, name in names.items()}
    for image_id, file in files.items():
        if os.path.lexists(file) and not _shows(file, suite.image(image_id)):
            raise InputError(
                f"{file} is not the image that was exported, so it is not replaced. Move it, or "
                "give another --out."
            )

    def is_an_export(file: Path) -> bool:
        earlier = json.loads(file.read_bytes())
        return earlier.keys() == manifest.keys() and file.read_bytes() == _text(earlier)

    Outputs(spec.out, "export", recognise=is_an_export).write({"export.json": _text(manifest)})
    for image_id, file in files.items():
        if not file.exists():
            content = io.BytesIO()
            suite.image(image_id).save(content, "PNG")
            write_atomically(file, content.getvalue())
    for each in rules:
        (spec.out / "sketches" / str(each.budget)).mkdir(parents=True, exist_ok=True)
    return len(names)


def _text(manifest: object) -> bytes:
    return f"{json.dumps(manifest, indent=1)}\n".encode()


def _shows(file: Path, image: Image.Image) -> bool:
    try:
        with Image.open(file) as found:
            return (found.size, found.tobytes()) == (image.size, image.tobytes())
    except OSError:
        return False


def _claim(out: Path, digest: str) -> None:
    """Other images must not come to stand beside the sketches of these."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    try:
        earlier = json.loads((out / "export.json").read_bytes())["digest"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"--out {out} is not an export: give a new or empty folder.") from None
    if earlier != digest:
        raise InputError(f"--out {out} holds an export of other data: give another folder.")
