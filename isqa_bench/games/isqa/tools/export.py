"""A suite's images and budgets as a folder, for senders that run elsewhere."""

import io
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from PIL import Image

from isqa_bench.interfaces.loading import game_of
from isqa_bench.interfaces.suite import unit_of
from isqa_bench.runner.choices import Settings
from isqa_bench.runner.picks import pick_one
from isqa_bench.runner.rules import flag_values
from isqa_bench.runner.spec import Spec
from isqa_bench.runner.suites import open_dataset
from isqa_bench.store.files import file_names, write_atomically
from isqa_bench.store.outputs import Outputs
from isqa_bench_registry.errors import InputError

FORMAT = 1


def export(spec: Spec) -> int:
    """Return the number of images. No question is written, since a sender must not see one."""
    settings = Settings(spec.settings)
    choice = settings.single(pick_one("dataset", spec.suite), "suite")
    settings.refuse_leftovers()
    game = game_of(choice.component)
    if "sender" not in (each.kind for each in game.declaration.seats):
        raise InputError(f"{choice.name}: export is for a game with a sender of pixels.")
    budgets = flag_values(spec, choice.component, game, "budget")
    rules = [game.rules(budget=budget, rounds=1) for budget in sorted(set(budgets))]
    data = open_dataset(spec, choice)
    suite, samples = data.suite, {unit_of(each): each for each in data.samples}
    _claim(spec.out, suite.digest)
    names = file_names(samples, only_ascii=True)  # which is part of the export's format

    def image(image_id: str) -> Image.Image:
        """As a sender is shown it."""
        [shown] = cast(Iterable[Image.Image], data.preview([samples[image_id]], rules)[0])
        return shown

    width, height = image(next(iter(samples))).size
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
                "pixels": each.ceiling(1, width * height),
                "folder": f"sketches/{each.budget}",
            }
            for each in rules
        ],
        "images": [f"images/{name}.png" for name in names.values()],
    }
    files = {image_id: spec.out / "images" / f"{name}.png" for image_id, name in names.items()}
    for image_id, file in files.items():
        if os.path.lexists(file) and not _shows(file, image(image_id)):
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
            image(image_id).save(content, "PNG")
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
