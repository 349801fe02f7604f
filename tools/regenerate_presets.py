"""Write a shipped model's preset and card again from its recipe, around the same weights.

    python tools/regenerate_presets.py PRESET [--command COMMAND] [--cache DIR]

It builds the recipe as the card's command does, loads the shipped weights in place of training,
and measures the card's figures. Run it in the folder to which the command's --data is relative.
For a team, give either seat's preset.
"""

import argparse
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file

from isqa_bench.cli.main import build_parser
from isqa_bench.cli.train import job_of
from isqa_bench.training.job import build_recipe, claim_of, exported
from isqa_bench.training.provenance import Provenance
from isqa_bench.training.recipe import Trained
from isqa_bench_registry.discovery import load_plugins


def regenerate(preset: Path, command: str | None, cache: Path) -> None:
    card = preset.with_suffix(".md").read_text(encoding="utf-8")
    command = command or re.findall(r"\| Command \| `(.*)` \|", card)[0]
    args = build_parser().parse_args(shlex.split(command)[1:])
    args.command_line = command
    load_plugins(args.plugin)
    job = replace(job_of(args), out=cache)
    provenance = Provenance(job.recipe, job.config, job.data)
    with provenance.training():
        claim = claim_of(job, provenance)
        recipe = build_recipe(job, claim, provenance, torch.device("cpu"))
        described = recipe.describe()
        for seat, model in (
            {"": described} if isinstance(described, Trained) else described
        ).items():
            network = recipe.network if model.network is None else model.network
            network.load_state_dict(load_file(preset.with_name(f"{job.stem(seat)}.safetensors")))
        recipe.network.eval()
        with torch.no_grad():
            figures = recipe.evaluate()
    recipe.config.bfloat16 = "mixed bfloat16" in card  # as it was trained, whatever this CPU has
    for path, (weights, text, card) in exported(job, recipe, claim, provenance, figures).items():
        shipped = preset.with_name(path.name)
        if weights != shipped.with_suffix(".safetensors").read_bytes():
            raise SystemExit(f"{shipped}: the recipe does not save these weights as they are.")
        shipped.write_text(_as_released(text, shipped), encoding="utf-8")
        shipped.with_suffix(".md").write_text(card, encoding="utf-8")
        print(f"Wrote {shipped}, and its card.")


def _as_released(text: str, shipped: Path) -> str:
    """Keep the fields to which users' runs and checkpoints refer, wherever they mean the same."""
    new, old = json.loads(text), json.loads(shipped.read_bytes())
    new["weights"]["family"] = old["weights"].get("family")
    if old["params"].items() <= new["params"].items():  # the others are at their defaults
        new["params"], new["weights"]["trained_for"] = old["params"], old["weights"]["trained_for"]
    return json.dumps(new, indent=1) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", type=Path)
    parser.add_argument("--command", help="the training's command, in place of the card's")
    parser.add_argument("--cache", type=Path, default=Path("models"), help="default: models")
    given = parser.parse_args()
    regenerate(given.preset, given.command, given.cache)
