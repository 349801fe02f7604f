"""Which board a run belongs on, and starting one."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import DATASETS

from ..interfaces.loading import load_game
from ..store.finished import UNLIMITED, FinishedRun, data_mismatch, marked
from ..store.privacy import public, public_id
from .files import model_text, validate, write_model
from .folder import HOME
from .kinds import board_paths, kind_of, summary_of
from .schema import Data, Model, digest_of

# The project's boards are not in the wheel, so it knows them by their data's digests.
PUBLISHED = {
    "coco-objects-v1": "b3c7723f36925c6bd50489873ba593ce43620dffcd6f1db0c6402b8fa59505cc",
    "details-v1": "80d0d88fd5ac48b5b698dd8ec059ccbe608efcd37285a54ee7a4b165fb05d5fb",
    "group-v1": "b2ca45dd40e44f31c530c81d0ee2e24e9eb8eaa8d6637079c64973d067fde4c4",
    "pictionary-v1": "474d571a7cd12b4093bdd07e86f7173b37a1900113954bdecfb8a369ebaed76e",
    "referential-v1": "31e65858a8b9dd3c1a136629d9bb927c9c3efaa07036fb5c98b8d4daf1888480",
    "scenes-v1": "3e68176ad327753bacf604a1bffac828dac3447d66ac63a417596a0fadd1999b",
    "vqa-subset-v1": "49d54223afd5b65ba2549fc21587bb4e31027e345e8fcca6a43b12419ed1673d",
}
_OWN = "To start a board of your own, give a new folder with --board."


def board_for(run: FinishedRun) -> Path:
    """The board here with the run's data, or a name for a new one if no other is known to."""
    if len(here := _with_data(run, HOME)) > 1:
        raise InputError(f"{' and '.join(map(str, here))} both fit: choose with --board.")
    if here:
        return here[0]
    around = dict.fromkeys([Path.cwd(), *Path.cwd().parents, *run.folder.resolve().parents])
    for board in (each for folder in around for each in _with_data(run, folder / HOME)):
        raise InputError(f"{run.folder} belongs on the board {board}: give that with --board.")
    name = re.sub(r"[^\w+@-]", "-", f"{run.data['suite']}-v{run.data['version']}")
    for each in (each for each, digest in PUBLISHED.items() if digest == run.data["digest"]):
        raise InputError(
            f"{run.folder} belongs on the board {each}, which is {HOME / each} in a clone of "
            f"isqa-bench: submit it there. {_OWN}"
        )
    if name in PUBLISHED and not (HOME / name).exists():
        raise InputError(f"{run.folder} is not on the data of the project's board {name}. {_OWN}")
    return HOME / name


def _with_data(run: FinishedRun, home: Path) -> list[Path]:
    return [
        e for e in board_paths(home) if not data_mismatch(summary_of(e).data.model_dump(), run.data)
    ]


def start(path: Path, run: FinishedRun, results: Sequence[Mapping[str, Any]]) -> None:
    if run.result.get("among", len(run.ids)) != len(run.ids):
        raise InputError(
            f"{run.folder} has a study's choice of questions, and a board has a suite's first. "
            "Start the board with a run of `isqa-bench run`."
        )
    ids = [*map(public_id, run.ids)]
    images = [public_id(run.records[id].unit) for id in run.ids]
    game = load_game(run.game)
    folder, axis = kind_of(game).folder, game.ranking.axis
    models, (terms, more) = folder.models, folder.terms(game, run, _grid(axis, results))
    questions = validate(models[1], {"ids": ids, "images": images, **more}, run.folder)
    needs_files, suite = any(e.get("data") for e in run.manifest["invocations"]), run.data["suite"]
    ours = suite in DATASETS and is_built_in(DATASETS.component(suite))  # or it may be private
    board = models[0](
        format=1,
        title=path.resolve().name,
        data=Data(**run.data, questions=digest_of(questions.model_dump())),
        needs_files=needs_files,
        show_pictures=ours and not needs_files,
        suite_params=public(run.manifest["suite"]["params"]),
        rules_version=run.manifest["rules"]["version"],
        **terms,
    )
    if path.is_file() or not all(_is_leftover(each, questions) for each in path.glob("*")):
        raise InputError(f"{path} is not a board, and a new board needs a new or empty folder.")
    write_model(path / "questions.json", questions)
    write_model(path / "board.json", board)


def _is_leftover(file: Path, questions: Model) -> bool:
    """Return whether a file is one that a killed start of this same board leaves."""
    if file.name == "questions.json":
        return file.is_file() and file.read_bytes() == model_text(questions)
    return file.match(".*.tmp")


def _grid(axis: str | None, results: Sequence[Mapping[str, Any]]) -> list[float]:
    """A ceiling has no place on it, unless there is nothing else."""
    placed = [each for each in results if axis in each]
    limited = [each for each in placed if not marked(each, UNLIMITED)]
    return sorted({float(each[str(axis)]) for each in limited or placed})
