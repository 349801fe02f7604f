"""Exporting a suite's images and budgets to a folder, for a sender that runs elsewhere."""

import io
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import cast

from PIL import Image

from isqa_bench.interfaces.loading import game_of
from isqa_bench.interfaces.suite import unit_of
from isqa_bench.runner.choices import Settings, pick_one
from isqa_bench.runner.options import Spec
from isqa_bench.runner.plan import flag_values
from isqa_bench.runner.suites import open_dataset
from isqa_bench.store.files import file_names, write_atomically
from isqa_bench.store.outputs import Outputs
from isqa_bench_registry.errors import InputError

FORMAT = 1

ImageLoader = Callable[[str], Image.Image]


def export_images(spec: Spec) -> int:
    """Write the images, `export.json` and a folder for each budget's sketches to `spec.out`.

    Return the number of images. No question is written, since a sender must not see one.
    """
    settings = Settings(spec.settings)
    choice = settings.single(pick_one("dataset", spec.suite), "suite")
    settings.refuse_unknown_keys()
    game = game_of(choice.component)
    if not any(seat.kind == "sender" for seat in game.declaration.seats):
        raise InputError(f"{choice.name}: export is for a game with a sender of pixels.")
    budgets = sorted(set(flag_values(spec, choice.component, game, "budget")))
    rules = [game.rules(budget=budget, rounds=1) for budget in budgets]
    data = open_dataset(spec, choice)
    samples = {unit_of(sample): sample for sample in data.samples}  # one for each image
    _require_same_data(spec.out, data.suite.digest)
    names = file_names(samples, only_ascii=True)  # these names are part of the export's format
    files = {image_id: spec.out / "images" / f"{name}.png" for image_id, name in names.items()}

    def load(image_id: str) -> Image.Image:
        """Return an image as a sender's `preflight` gets it."""
        [image] = cast(Iterable[Image.Image], data.preview([samples[image_id]], rules)[0])
        return image

    width, height = load(next(iter(samples))).size
    manifest = {
        "format": FORMAT,
        "suite": choice.name,
        "split": getattr(data.suite, "split", spec.split),
        "seed": spec.seed,
        "digest": data.suite.digest,
        "questions": len(data.samples),
        "width": width,
        "height": height,
        "budgets": [
            {
                "budget": run_rules.budget,
                "pixels": run_rules.ceiling(1, width * height),
                "folder": f"sketches/{run_rules.budget}",
            }
            for run_rules in rules
        ],
        "images": [f"images/{file.name}" for file in files.values()],
    }
    _require_unedited(files, load)
    content = f"{json.dumps(manifest, indent=1)}\n".encode()
    Outputs(spec.out, "export").write({"export.json": content})
    _write_missing(files, load)
    for run_rules in rules:
        (spec.out / "sketches" / str(run_rules.budget)).mkdir(parents=True, exist_ok=True)
    return len(files)


def _require_same_data(out: Path, digest: str) -> None:
    """Refuse a folder in use for anything else, so that sketches never meet the wrong images."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    try:
        exported_digest = json.loads((out / "export.json").read_bytes())["digest"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"--out {out} is not an export: give a new or empty folder.") from None
    if exported_digest != digest:
        raise InputError(f"--out {out} holds an export of other data: give another folder.")


def _require_unedited(files: Mapping[str, Path], load: ImageLoader) -> None:
    for image_id, file in files.items():
        if os.path.lexists(file) and not _holds_image(file, load(image_id)):
            raise InputError(
                f"{file} is not the image that was exported, so it is not replaced. Move it, or "
                "give another --out."
            )


def _holds_image(file: Path, image: Image.Image) -> bool:
    try:
        with Image.open(file) as stored:
            return (stored.size, stored.tobytes()) == (image.size, image.tobytes())
    except OSError:
        return False


def _write_missing(files: Mapping[str, Path], load: ImageLoader) -> None:
    for image_id, file in files.items():
        if not file.exists():
            content = io.BytesIO()
            load(image_id).save(content, "PNG")
            write_atomically(file, content.getvalue())
