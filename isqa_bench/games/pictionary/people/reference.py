"""The games in which a person had a seat."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isqa_bench.store.chunks import Record
from isqa_bench.store.finished import HUMAN, FinishedRun
from isqa_bench.store.run import origin_of
from isqa_bench.studies.seating import peoples_games
from isqa_bench.studies.study import MANIFEST, Study, studies_at

from ..episode import Episode, from_record
from ..referee import SEATS


@dataclass(frozen=True)
class PersonsGame:
    """`roles` are the seats that people had. `key` is its run's origin and its word's id."""

    key: str
    roles: tuple[str, ...]
    episode: Episode


def games_of_people(folder: str | Path) -> list[PersonsGame]:
    """Each game once, from the runs and the studies at any depth of a folder. Nothing is written.

    A study gives all that is in its ledger, also if the folder is only that of its runs.
    """
    path, found = Path(folder).expanduser(), dict[Path, list[PersonsGame]]()
    inside = (each for file in path.rglob(MANIFEST) for each in studies_at(file.parent))
    for study in map(Study, {*studies_at(path), *inside}):
        with closing(study.ledger):
            teams = peoples_games(study, study.ledger.answers())
        for team, _ in teams:
            if (run := team.folder.resolve()).is_relative_to(path.resolve()):
                origin = origin_of(team.description["key"], study.manifest["invocation"])
                found[run] = [*_games(origin, team.row, team.records)]
    for result in path.rglob("result.json"):
        if (run := result.parent.resolve()) not in found:
            finished = FinishedRun(result.parent)
            records = (finished.records[id] for id in finished.ids)
            found[run] = [*_games(finished.stored.origin, finished.result, records)]
    return [*{game.key: game for run in sorted(found) for game in found[run]}.values()]


def _games(origin: str, row: Mapping[str, Any], records: Iterable[Record]) -> Iterator[PersonsGame]:
    if roles := tuple(role for role in SEATS if HUMAN in row["marks"].get(role, ())):
        for record in records:
            yield PersonsGame(f"{origin}/{record.id}", roles, from_record(record))
