"""What a board's pages say and show of its methods: from a run, or from the installed players."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import kind_at

from ..interfaces.presentation import Frame
from ..store.finished import HUMAN, FinishedRun
from ..store.privacy import public
from .folder import BoardFolder
from .pictures import png_of
from .schema import MOST_TEXT, About, AnyEntry, Drawn, Example, Picture, Player, Replay
from .standings import Row, Standings

if TYPE_CHECKING:
    from ..runner.sweep import Progress
    from .replay import Replayer

log = logging.getLogger(__name__)


def about_of(declared: Mapping[str, object]) -> About:
    """A long text is cut, since it must not keep a run off a board."""
    texts = {key: each[:MOST_TEXT] for key, each in declared.items() if isinstance(each, str)}
    return About.model_validate({**declared, **texts})


def may_show(entry: AnyEntry, folder: BoardFolder) -> bool:
    """Never a person's drawings, nor those that a player may have taken from a user's files."""
    reads_files = any(player.files for player in entry.players.values())
    return bool(folder.shown_ids) and not (reads_files or entry.marked(HUMAN))


def pictures_of(run: FinishedRun, folder: BoardFolder) -> list[Picture]:
    """What the team made of each item that the board shows."""
    with suppress(LookupError):  # a game whose pictures need its suite
        records = (run.records[id] for id in folder.ids_among(run.ids, folder.shown_ids))
        made = [folder.game.glance(folder.game.decode(each))[1] for each in records]
        if all(made):
            return [_picture(each) for each in made if each]
    return []


def examples_of(run: FinishedRun, folder: BoardFolder, data: Callable[[], object]) -> list[Example]:
    """What every team was given."""
    examples = []
    for id in folder.ids_among(run.ids, folder.shown_ids):
        episode = folder.game.decode(run.records[id], data)
        given, _ = folder.game.glance(episode)
        title = public(given.caption if given and given.caption else folder.game.title(episode))
        examples.append(Example(title=title[:MOST_TEXT], png=png_of(given) if given else None))
    return examples


def _picture(frame: Frame) -> Picture:
    return Picture(png=png_of(frame), caption=public(frame.caption or frame.title)[:MOST_TEXT])


def describe_players(folder: BoardFolder, entries: Mapping[str, AnyEntry]) -> None:
    """Record the declaration of each that is installed with the entry's version and weights."""
    from ..runner.about import about
    from ..runner.choices import Choice

    found, players = {}, dict[str, tuple[str, Player]]()
    for entry in entries.values():
        players |= {
            each.key(kind_at(at)): (kind_at(at), each) for at, each in entry.players.items()
        }
    for key, (kind, player) in sorted(players.items()):
        with suppress(InputError):
            if player.is_of(own := registry(kind).component(player.name)):
                found[key] = about_of(about(Choice(own, {}, own.params)))
    known = {key: each for key, each in folder.methods.players.items() if key in players}
    folder.write_methods(players=dict(sorted((known | found).items())))


def take_pictures(
    folder: BoardFolder,
    entries: Mapping[str, AnyEntry],
    replays: Mapping[str, Replay],
    replayer: "Replayer",
    show: "Progress",
) -> dict[str, str]:
    """Play the shown items again for each player's best row. Return why entries fail."""
    standings, best = Standings(folder, entries, replays), dict[tuple[str, str], Row]()
    for row in standings.everyone:
        if may_show(row.entry, folder) and replayer.can_play(row.entry):
            for place, player in row.entry.players.items():
                best.setdefault((kind_at(place), player.name), row)
    wanted = {cell.file: cell.entry for row in best.values() for cell in row.cells.values()}
    drawn, examples, faults = {}, list[Example](), dict[str, str]()
    for name, run in replayer.glimpses(wanted, faults, show):
        drawn[name] = Drawn(digest=entries[name].digest(), pictures=pictures_of(run, folder))
        examples = examples or examples_of(run, folder, lambda: replayer.data)
    log.info("Took the pictures of %d entries.", len(drawn))
    if drawn:
        folder.write_methods(examples=examples, pictures=dict(sorted(drawn.items())))
    return faults
