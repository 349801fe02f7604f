"""Opening a board as its game has it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from isqa_bench_registry.games import DEFAULT_GAME, declared_game

from ..interfaces.capabilities import able
from ..interfaces.game import AnyGame
from ..interfaces.loading import load_game
from .files import read_model
from .folder import BoardFolder
from .page import BoardPage
from .schema import AnyBoard


@dataclass(frozen=True)
class BoardKind:
    folder: type[BoardFolder] = BoardFolder
    page: type[BoardPage] = BoardPage


class HasOwnBoard(Protocol):
    """A game whose boards hold or say more than the usual."""

    def board_kind(self) -> BoardKind: ...


class Summary(AnyBoard, extra="ignore"):
    """What any game's board.json says, whether or not that game is installed."""

    game: str = DEFAULT_GAME
    package: str | None = None


def kind_of(game: AnyGame) -> BoardKind:
    return game.board_kind() if able(game, HasOwnBoard) else BoardKind()


def summary_of(path: Path) -> Summary:
    return read_model(path / "board.json", Summary)


def open_board(path: Path) -> BoardFolder:
    named = summary_of(path)
    game = load_game(declared_game(named.game, named.package, path).name)
    return kind_of(game).folder(path, game)


def board_paths(path: Path) -> list[Path]:
    """The board at a path, or those directly inside it."""
    return [e.parent for e in [*path.glob("board.json")] or sorted(path.glob("*/board.json"))]
