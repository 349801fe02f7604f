"""Find the board on which a run belongs, or start a new one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.loaded import is_built_in, package_of
from isqa_bench_registry.registries import DATASETS

from ..interfaces.loading import load_game
from ..store.finished import UNLIMITED, FinishedRun, data_mismatch, marked
from ..store.privacy import public, public_id
from ..store.run import RunFolder
from .folder import BOARDS_FOLDER, BoardFolder, board_paths
from .kinds import kind_of, open_board
from .published import PUBLISHED
from .schema import FORMAT, Board, Questions, digest_of, model_text, validate, write_model
from .upgrade import read_board

_ADVICE = "To start a board of your own, give a new folder with --board."


def board_for(run: FinishedRun, runs: Sequence[Path]) -> Path:
    """Return the local board that the runs fit best, or a new path if no board has their data.

    `run` is the one among `runs` whose data and rules stand for all.
    """
    if local := _boards_with_data(run, BOARDS_FOLDER):
        return _best_fit(local, run, runs)
    for parent in dict.fromkeys([Path.cwd(), *Path.cwd().parents, *run.folder.resolve().parents]):
        if boards := _boards_with_data(run, parent / BOARDS_FOLDER):
            board = _best_fit(boards, run, runs)
            raise InputError(f"{run.folder} belongs on the board {board}: give that with --board.")
    if names := [name for name, digest in PUBLISHED.items() if digest == run.data["digest"]]:
        folders = " or ".join(str(BOARDS_FOLDER / name) for name in reversed(names))
        raise InputError(
            f"{run.folder} belongs on the board {' or '.join(reversed(names))}, which is {folders} "
            f"in a clone of isqa-bench: submit it there. {_ADVICE}"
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


def _best_fit(paths: Sequence[Path], first: FinishedRun, runs: Sequence[Path]) -> Path:
    """Choose among boards with the same data. If two fit equally well, take the older version."""
    if len(paths) == 1:
        return paths[0]
    boards = [*map(open_board, paths)]
    manifests = [RunFolder(run).manifest for run in runs]
    budgets = _budgets(first, runs)
    if not any(budgets <= set(folder.adapter.grid) for folder in boards):
        grids = "; ".join(f"{each.path} has {_listed(each.adapter.grid)}" for each in boards)
        raise InputError(
            f"No board has every {boards[0].game.ranking.axis} of these runs, which are "
            f"{_listed(budgets)}: {grids}. Submit the runs for each board separately."
        )

    def misfit(folder: BoardFolder) -> tuple[int, ...]:
        grid, params = set(folder.adapter.grid), public(first.manifest["suite"]["params"])
        return (
            not budgets <= grid,
            sum(params.get(key, x) != x for key, x in folder.board.suite_params.items()),
            first.manifest["rules"]["version"] != folder.board.rules_version,
            sum(folder.adapter.rule_differences(public(each["rules"])) for each in manifests),
            budgets != grid,
            len(first.ids) < len(folder.questions.ids),
        )

    least = min(map(misfit, boards))
    best = [folder for folder in boards if misfit(folder) == least]
    successors = {folder.board.superseded_by for folder in best}
    oldest = [folder.path for folder in best if folder.path.name not in successors]
    if len(oldest) != 1:
        tied = " and ".join(str(folder.path) for folder in best)
        raise InputError(f"{tied} both fit: choose with --board.")
    return oldest[0]


def _budgets(first: FinishedRun, runs: Sequence[Path]) -> set[float]:
    """Return the runs' values on the ranking's axis. An unlimited run fits any grid."""
    results = [RunFolder(run).read_result() for run in runs]
    limited = [result for result in results if not marked(result, UNLIMITED)]
    return set(_grid(load_game(first.game).ranking.axis, limited))


def _listed(values: Iterable[float]) -> str:
    return ", ".join(map(str, sorted(values)))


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
