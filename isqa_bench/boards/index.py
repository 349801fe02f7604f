"""The pages that list a folder's boards."""

import logging
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from isqa_bench_registry.games import DEFAULT_GAME

from ..reports.escaping import markdown_text
from ..reports.pages import page
from .files import read_model
from .folder import HOME
from .kinds import Summary, board_paths, summary_of
from .site import cover
from .site.cover import Cover, is_generated

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Listed:
    link: str
    board: Summary
    cover: Cover

    @property
    def about(self) -> str:
        closed = " Closed: the project does not ship its data." * self.board.closed
        return (self.board.summary or f"The suite {self.board.data.suite}.") + closed

    @property
    def verdict(self) -> str:
        if self.cover.is_level:
            return ", level with the second"
        real = self.cover.is_real
        verdicts = {
            True: ", significantly ahead of the second",
            False: ", but is not significantly different from the second",
        }
        return "" if real is None else verdicts[real]


def stale_index(path: Path) -> dict[Path, bytes | None]:
    """For a folder of boards, or the one that lists the board at this path."""
    folder = path
    if (path / "board.json").exists():
        folder = path.parent if path.name not in ("", "..") else path.resolve().parent
        if folder.resolve().name != HOME.name and not is_generated(folder / "README.md"):
            return {}
    stale: dict[Path, bytes | None] = {}
    for name, text in _pages(folder).items():
        file = folder / name
        if file.exists() and not is_generated(file):
            log.warning("%s is not generated, and stays. Move it to get a list of boards.", file)
        elif not file.exists() or file.read_bytes() != text.encode():
            stale[file] = text.encode()
    return stale


def _listed(path: Path) -> _Listed:
    board, file = summary_of(path), path / cover.FILE
    own = read_model(file, Cover) if is_generated(file) else Cover(game=board.game)
    return _Listed(quote(path.name), board, own)


def _pages(folder: Path) -> dict[str, str]:
    """The main game comes first, and a game's open boards before its closed ones."""
    games: dict[str, list[_Listed]] = {}
    for each in sorted(map(_listed, board_paths(folder)), key=lambda e: e.board.closed):
        games.setdefault(each.board.game, []).append(each)
    games = dict(sorted(games.items(), key=lambda each: (each[0] != DEFAULT_GAME, each[0])))
    parts = ["# Leaderboards", "Open [index.html](index.html) in a browser for the whole site."]
    for game, boards in games.items():
        parts += [f"## {markdown_text(game)}", markdown_text(boards[0].cover.game_summary)]
        parts.append("\n".join(map(_item, boards)))
    return {
        "README.md": "\n\n".join([*filter(None, parts), f"<!-- {cover.MARK} -->\n"]),
        "index.html": page("index.html", cover.__package__, games=games),
    }


def _item(listed: _Listed) -> str:
    own, verdict = listed.cover, listed.verdict
    text = listed.about + f" {own.leader} leads ({own.score}){verdict}." * bool(own.leader)
    return (
        f"- [{markdown_text(listed.board.title)}]({listed.link}/README.md): {markdown_text(text)}"
    )
