"""Measure how often CLIP names a photo's main object from a sender's sketch.

    python tools/clip_naming.py COCO_FOLDER edges:0.03 pictograms-coco:0.01

The main object is the largest. A photo counts if that object covers over a fifth of the frame and
is not a person or a table. CLIP chooses among the 80 prompts "a line drawing of a CLASS".
"""

import argparse
from pathlib import Path

import open_clip
import torch
from scipy.stats import binomtest
from torch import Tensor

from isqa_bench import SENDERS, kit
from isqa_bench_plugins.common.encoders import Clip
from isqa_bench_plugins.common.tensors import model_input
from isqa_bench_plugins.isqa.datasets.formats.coco import BoxOptions, find_instances, read_instances

_SIDE, _BATCH, _MIN_AREA = 224, 16, 0.2
_EXCLUDED = ("person", "dining table")


def main_objects(data: Path) -> tuple[dict[Path, str], list[str]]:
    """Return the main object of each photo that counts, and the names of all classes."""
    photos, _ = read_instances(find_instances(data, None)[0], BoxOptions(None, "skip"))
    named = {}
    for photo in photos:
        areas = [
            ((thing.box[2] - thing.box[0]) * (thing.box[3] - thing.box[1]), thing.kind)
            for thing in photo.on_canvas(1)
        ]
        area, kind = max(areas, default=(0, ""))
        if area > _MIN_AREA and kind not in _EXCLUDED:
            named[photo.file] = kind
    return named, sorted({thing.kind for photo in photos for thing in photo.things})


def sketches(name: str, budget: float, files: list[Path]) -> Tensor:
    """Return the canvases that a sender draws of these photos in one round."""
    sender, canvases = SENDERS.build({"type": name}), []
    for start in range(0, len(files), _BATCH):
        images = (kit.load_image(file, _SIDE) for file in files[start : start + _BATCH])
        view = kit.sender_view(kit.stack_images(images), int(budget * _SIDE**2))
        canvases.append(1 - sender.draw(view).ink)
    return torch.cat(canvases)


@torch.no_grad()
def main(data: Path, senders: list[str]) -> None:
    named, classes = main_objects(data)
    truth = torch.tensor([classes.index(kind) for kind in named.values()])
    weights = str(Clip.locate(Clip.hub_name, "weights"))
    clip = open_clip.create_model(Clip.architecture, pretrained=weights).eval()
    prompts = open_clip.tokenize([f"a line drawing of a {name}" for name in classes])
    texts = clip.encode_text(prompts, normalize=True)
    statistics = open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD
    for sender in senders:
        name, budget = sender.split(":")
        batches = sketches(name, float(budget), list(named)).split(_BATCH)
        images = torch.cat([clip.encode_image(model_input(b, *statistics, _SIDE)) for b in batches])
        right = int(((images @ texts.T).argmax(1) == truth).sum())
        low, high = binomtest(right, len(truth)).proportion_ci()
        share = f"{100 * right / len(truth):.1f}% [{100 * low:.1f}, {100 * high:.1f}]"
        print(f"{name} at {budget}: {share} of {len(truth)} photos")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="photos with boxes in COCO's format")
    parser.add_argument("senders", nargs="+", metavar="SENDER:BUDGET")
    main(**vars(parser.parse_args()))
