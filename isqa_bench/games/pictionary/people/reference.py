"""Finding the Pictionary episodes that people played, which some metrics use as a reference."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from isqa_bench.store.chunks import Record
from isqa_bench.store.finished import HUMAN, FinishedRun
from isqa_bench.store.run import origin_of
from isqa_bench.studies.exclusions import counted_answers
from isqa_bench.studies.runs import human_runs
from isqa_bench.studies.study import MANIFEST, Study, studies_at

from ..episode import Episode, from_record
from ..rules import ROLES


@dataclass(frozen=True)
class HumanEpisode:
    """An episode in which people had the `roles`. `key` is its run's origin and its word's id."""

    key: str
    roles: tuple[str, ...]
    episode: Episode


def games_of_people(folder: str | Path) -> list[HumanEpisode]:
    """Return each episode that a person played, from the runs and studies anywhere in a folder.

    A study gives every episode that counts, even if `folder` is only its folder of runs.
    Nothing is written.
    """
    path = Path(folder).expanduser()
    by_run: dict[Path, list[HumanEpisode]] = {}
    nested = (study for file in path.rglob(MANIFEST) for study in studies_at(file.parent))
    for study in map(Study, {*studies_at(path), *nested}):
        with closing(study.ledger):
            runs = human_runs(study, counted_answers(study))
        for run, _ in runs:
            if (run_folder := run.folder.resolve()).is_relative_to(path.resolve()):
                origin = origin_of(run.key, study.manifest["invocation"])
                by_run[run_folder] = _human_episodes(origin, run.row.marks, run.records)
    for result in path.rglob("result.json"):
        if (run_folder := result.parent.resolve()) not in by_run:
            finished = FinishedRun(result.parent)
            origin, marks = finished.stored.origin, finished.result["marks"]
            records = (finished.records[id] for id in finished.ids)
            by_run[run_folder] = _human_episodes(origin, marks, records)
    by_key = {episode.key: episode for run in sorted(by_run) for episode in by_run[run]}
    return list(by_key.values())


def _human_episodes(
    origin: str, marks: Mapping[str, Sequence[str]], records: Iterable[Record]
) -> list[HumanEpisode]:
    roles = tuple(role for role in ROLES if HUMAN in marks.get(role, ()))
    if not roles:
        return []
    return [HumanEpisode(f"{origin}/{record.id}", roles, from_record(record)) for record in records]
