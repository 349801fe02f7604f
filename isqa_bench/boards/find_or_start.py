"""Find the board on which a run belongs, or start a new one."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import is_built_in, package_of
from isqa_bench_registry.registries import DATASETS

from ..interfaces.loading import load_game
from ..store.finished import UNLIMITED, FinishedRun, data_mismatch, marked
from ..store.privacy import public, public_id
from .folder import BOARDS_FOLDER, board_paths
from .kinds import kind_of
from .schema import FORMAT, Board, Questions, digest_of, model_text, validate, write_model
from .upgrade import read_board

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
_ADVICE = "To start a board of your own, give a new folder with --board."


def board_for(run: FinishedRun) -> Path:
    """Return the local board with the run's data, or a new path if no board is known to have it."""
    if len(local := _boards_with_data(run, BOARDS_FOLDER)) > 1:
        raise InputError(f"{' and '.join(map(str, local))} both fit: choose with --board.")
    if local:
        return local[0]
    for parent in dict.fromkeys([Path.cwd(), *Path.cwd().parents, *run.folder.resolve().parents]):
        if boards := _boards_with_data(run, parent / BOARDS_FOLDER):
            raise InputError(
                f"{run.folder} belongs on the board {boards[0]}: give that with --board."
            )
    for name, digest in PUBLISHED.items():
        if digest == run.data["digest"]:
            raise InputError(
                f"{run.folder} belongs on the board {name}, which is {BOARDS_FOLDER / name} in a "
                f"clone of isqa-bench: submit it there. {_ADVICE}"
            )
    name = re.sub(r"[^\w+@-]", "-", f"{run.data['suite']}-v{run.data['version']}")
    if name in PUBLISHED and not (BOARDS_FOLDER / name).exists():
        raise InputError(
            f"{run.folder} is not on the data of the project's board {name}. {_ADVICE}"
        )
    return BOARDS_FOLDER / name


def start_board(path: Path, run: FinishedRun, results: Sequence[Mapping[str, Any]]) -> None:
    """Start a board on a run's items, with a grid made from the results of all submitted runs."""
    if run.result.get("among", len(run.ids)) != len(run.ids):
        raise InputError(
            f"{run.folder} covers only a study's choice of questions, but a board uses a suite's "
            "first ones. Start the board with a run of `isqa-bench run`."
        )
    require_position(run)
    game = load_game(run.game)
    adapter = kind_of(game).adapter
    clusters = [public_id(run.records[id].unit) for id in run.ids]
    # The stored key `images` holds each item's cluster, in any game.
    items = {"ids": [*map(public_id, run.ids)], "images": clusters, **adapter.item_labels(run)}
    questions = validate(Questions, items, run.folder)
    needs_files, suite = (
        any(call.get("data") for call in run.manifest["invocations"]),
        run.data["suite"],
    )
    is_public = suite in DATASETS and is_built_in(DATASETS.component(suite)) and not needs_files
    fields = {
        "format": FORMAT,
        "title": path.resolve().name,
        "show_pictures": is_public,
        "game": run.game,
        "package": package_of(game.declaration),
        "data": {**run.data, "questions": digest_of(questions.model_dump())},
        "needs_files": needs_files,
        "suite_params": public(run.manifest["suite"]["params"]),
        "rules_version": run.manifest["rules"]["version"],
        "grid": _grid(game.ranking.axis, results),
        **adapter.new_board_fields(game, run),
    }
    board = validate(Board, fields, run.folder)
    if path.is_file() or not all(_is_leftover(file, questions) for file in path.glob("*")):
        raise InputError(f"{path} is not a board, and a new board needs a new or empty folder.")
    write_model(path / "questions.json", questions)
    write_model(path / "board.json", board)


def _boards_with_data(run: FinishedRun, home: Path) -> list[Path]:
    data = {path: read_board(path).data.model_dump() for path in board_paths(home)}
    return [path for path in data if not data_mismatch(data[path], run.data)]


def _is_leftover(file: Path, questions: Questions) -> bool:
    """Return whether a file was left by an interrupted attempt to start this board."""
    if file.name == "questions.json":
        return file.is_file() and file.read_bytes() == model_text(questions)
    return file.match(".*.tmp")


def _grid(axis: str | None, results: Sequence[Mapping[str, Any]]) -> list[float]:
    """Return the runs' distinct budgets. An unlimited run counts only if there is no other."""
    placed = [result for result in results if result.get(axis or "") is not None]
    limited = [result for result in placed if not marked(result, UNLIMITED)]
    return sorted({float(result[str(axis)]) for result in limited or placed})


def require_position(run: FinishedRun) -> None:
    """Refuse a run that has no value of the flag over which its game's boards rank."""
    axis = load_game(run.game).ranking.axis
    if axis and run.manifest["rules"].get(axis) is None:
        raise InputError(
            f"{run.folder} has no {axis}, over which a board of {run.game} ranks. Compare it with "
            "other runs by `isqa-bench report --x bits`."
        )
