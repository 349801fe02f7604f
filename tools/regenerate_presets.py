"""Write shipped presets again, without training.

    python tools/regenerate_presets.py PRESET [--command COMMAND] [--cache DIR] [--round]
    python tools/regenerate_presets.py --targets

The first form rewrites one model's preset and card. It builds the recipe as the card's command
does, loads the shipped weights in place of training, and measures the card's metrics. Run it in
the folder to which the command's --data is relative. For a team, give either seat's preset.
With --round it also stores the weights again, as the command's `compact` says. That makes a new
model, so it is only for one that has not been released.

The second form is for after classes have moved. It measures nothing, and changes only the `target`
of each shipped preset, to where the registry's table of moved classes says that it now is.
"""

import argparse
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

from isqa_bench_registry.discovery import load_plugins
from isqa_bench_registry.presets import load_preset, preset_text
from isqa_bench_registry.weights import read_weights

PLUGINS = Path(__file__).resolve().parents[1] / "plugins"


def update_targets(root: Path) -> None:
    """Rewrite the `target` of each preset in a `weights` folder under `root`."""
    for preset in sorted(root.glob("**/weights/*.json")):
        component = load_preset(preset)
        assert component.weights
        target = json.loads(preset_text(component, component.weights))["target"]
        # The other fields stay as they are. `preset_text` would add those that an old preset lacks.
        fields = json.loads(preset.read_bytes())
        if fields["target"] != target:
            _write_preset(preset, {**fields, "target": target})
            print(f"{preset.name}: {target}")


def regenerate(preset: Path, command: str | None, cache: Path, rounds: bool = False) -> None:
    """Rewrite the preset and card of each model that this preset's training made."""
    import torch

    from isqa_bench.cli.main import build_parser
    from isqa_bench.cli.train import job_of
    from isqa_bench.training import job as jobs
    from isqa_bench.training.export import round_for_export
    from isqa_bench.training.provenance import Provenance

    card = preset.with_suffix(".md").read_text(encoding="utf-8")
    command = command or re.findall(r"\| Command \| `(.*)` \|", card)[0]
    args = build_parser().parse_args(shlex.split(command)[1:])
    args.command_line = command
    shipped_names = {file.name for file in PLUGINS.glob("**/weights/*.json")}
    load_plugins([path for path in args.plugin or () if Path(path).name not in shipped_names])
    job = replace(job_of(args), out=cache)
    provenance = Provenance(job.recipe, job.config, job.data)
    with provenance.activate():
        folder = jobs.checkpoint_folder(job, provenance)
        recipe = jobs.build_recipe(job, folder, provenance, torch.device("cpu"))
        for seat, trained in jobs.trained_by_seat(recipe).items():
            network = recipe.network if trained.network is None else trained.network
            shipped = preset.with_name(job.preset_path(seat).name)
            network.load_state_dict(read_weights(shipped.with_suffix(".safetensors")))
        recipe.network.eval()
        with torch.no_grad():
            if rounds:
                round_for_export(recipe)
            metrics = recipe.evaluate()
    recipe.config.bfloat16 = "mixed bfloat16" in card  # As it was trained, whatever this CPU has.
    for path, model in jobs.export_models(job, recipe, folder.family, provenance, metrics).items():
        shipped = preset.with_name(path.name)
        if rounds:
            shipped.with_suffix(".safetensors").write_bytes(model.weights)
        elif model.weights != shipped.with_suffix(".safetensors").read_bytes():
            raise SystemExit(f"{shipped}: the recipe does not save these weights as they are.")
        _write_preset(shipped, _keep_released_fields(model.preset, shipped))
        shipped.with_suffix(".md").write_text(model.card, encoding="utf-8")
        print(f"Wrote {shipped}, and its card.")


def _keep_released_fields(text: str, shipped: Path) -> dict[str, object]:
    """Keep the fields to which users' runs and checkpoints refer, wherever they mean the same."""
    new, old = json.loads(text), json.loads(shipped.read_bytes())
    new["weights"]["family"] = old["weights"].get("family")
    if old["params"].items() <= new["params"].items():  # The others are at their defaults.
        new["params"], new["weights"]["trained_for"] = old["params"], old["weights"]["trained_for"]
    return dict(new)


def _write_preset(path: Path, fields: dict[str, object]) -> None:
    path.write_text(json.dumps(fields, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("preset", type=Path, nargs="?", help="the preset to rewrite, with its card")
    mode.add_argument("--targets", action="store_true", help="update every preset's target only")
    parser.add_argument("--command", help="the training's command, in place of the card's")
    parser.add_argument("--cache", type=Path, default=Path("models"), help="default: models")
    parser.add_argument("--round", action="store_true", help="store the weights again too")
    arguments = parser.parse_args()
    if arguments.targets:
        update_targets(PLUGINS)
    else:
        regenerate(arguments.preset, arguments.command, arguments.cache, arguments.round)
