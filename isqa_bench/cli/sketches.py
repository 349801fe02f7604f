"""Write each episode's final message as a file: the sender's own, SVG for strokes, or PNG."""

import argparse
import io

from isqa_bench_registry.errors import InputError

from . import options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=options.path, metavar="RUN", help="Read this run, or this folder of runs.")
    add(
        "--out",
        type=options.path,
        metavar="DIR",
        help="Write to this folder, and replace the sketches that were written there "
        "before. The default is the folder sketches in each run.",
    )
    add("--limit", type=options.positive, metavar="N", help="Write only the first N episodes.")
    options.add_plugin(parser)


def execute(args: argparse.Namespace) -> int:
    from ..interfaces.loading import load_game
    from ..reports.viewer import message_files
    from ..store.files import file_names
    from ..store.finished import FinishedRun, run_folders
    from ..store.outputs import Outputs

    runs = [*map(FinishedRun, run_folders([args.run]))]
    for run in runs:
        game, files = load_game(run.game), dict[str, bytes]()
        for id, name in file_names(run.ids[: args.limit]).items():
            episode = game.decode(run.records[id])
            if sent := message_files(game, episode):
                files |= {f"{name}{suffix}": content for suffix, content in sent.items()}
            elif frame := game.glance(episode)[1]:
                frame.image.save(content := io.BytesIO(), "PNG")
                files[f"{name}.png"] = content.getvalue()
        if not files:
            raise InputError(f"{run.folder}: its game has no picture of a sketch.")
        folder = args.out or run.folder / "sketches"
        if args.out and len(runs) > 1:
            folder /= run.folder.name
        Outputs(folder, "sketches").write(files, only=True)
        print(f"Wrote {len(files)} sketches to {folder}.")
    return 0
