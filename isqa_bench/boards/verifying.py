"""Record on a board what replays find: its replay marks, judges' scores and pictures."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

from isqa_bench_registry.seats import kind_at

from ..runner.play import Progress
from .describing import examples_of, pictures_of
from .folder import BoardFolder
from .replay import Replayer, ReplayReport
from .schema import Changes, Example, Replay, ReplayedPictures
from .standings import COMPARED_ROWS, Cell, Row, Standings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Verifier:
    """Replays a board's entries. Each method returns why entries failed, by their file names.

    Unless `read_only` is set, the board's replay marks are updated and saved as it goes.
    """

    folder: BoardFolder
    replayer: Replayer
    read_only: bool
    show: Progress

    def replay_all(self, only_unmarked: bool) -> dict[str, str]:
        """Replay whole entries. With `only_unmarked`, skip those whose metrics are all verified."""
        entries, shown = self.folder.entries, self.folder.shown_entries()
        verified = {
            name
            for name in (self.folder.replayed() if only_unmarked else ())
            if entries[name].metric_models().keys() <= shown[name].metric_models().keys()
        }
        claims = {
            name: entries[name].completed_by(shown[name])
            for name in entries
            if name not in verified
        }
        faults: dict[str, str] = {}
        for report in self.replayer.replay_all(claims, self.show):
            faults |= self._faults(report)
            if not self.read_only:
                self._save_marks(report)
                continue
            for name, replayed in report.confirmed.items():
                if cause := self.folder.adapter.disagreement(shown[name], replayed):
                    faults[name] = f"replays.json is untrue of it: {cause}"
        return faults

    def replay_slice(self, count: int) -> dict[str, str]:
        """Replay `count` episodes of each entry, to notice drift. This marks nothing."""
        return self._faults(
            self.replayer.replay_slice(self.folder.shown_entries(), count, self.show)
        )

    def measure_judge(self, judge: str) -> dict[str, str]:
        """Measure a judge for the entries that lack it, and store its scores with their marks."""
        replays, shown = self.folder.replays, self.folder.shown_entries()
        unjudged = {name: entry for name, entry in shown.items() if judge not in entry.scores}
        report = self.replayer.measure_judge(unjudged, judge, self.show)
        for name, entry in report.confirmed.items():
            replay = replays.get(name) or Replay(digest=self.folder.digest(name))
            judges = {**replay.judges, judge: entry.scores[judge]}
            replays[name] = replay.model_copy(update={"judges": judges})
        if report.confirmed:
            self.folder.write_replays(replays)
        return self._faults(report)

    def take_pictures(self, names: Collection[str]) -> dict[str, str]:
        """Replay the example items for the sketches that the pages show of these entries.

        These are each agent's best row at every position, and each other row at one position.
        """
        folder, best_rows = self.folder, dict[str, Row]()
        standings, cells = Standings(folder, names), list[Cell]()
        compared = standings.complete_rows[:COMPARED_ROWS]
        for row in standings.all_rows:
            if folder.may_show_pictures(row.entry) and self.replayer.can_play(row.entry):
                for role, agent in row.entry.team.items():
                    best_rows.setdefault(agent.key(kind_at(role)), row)
                if row in compared:
                    cells.append(row.middle_cell)
        cells += [cell for row in best_rows.values() for cell in row.cells.values()]
        entries = {cell.file: cell.entry for cell in cells}
        taken, examples, report = {}, list[Example](), ReplayReport()
        for name, run in self.replayer.play_examples(entries, report, self.show):
            pictures = pictures_of(run, folder)
            taken[name] = ReplayedPictures(digest=folder.digest(name), pictures=pictures)
            examples = examples or examples_of(run, folder, lambda: self.replayer.dataset)
        log.info("Saved example sketches for %d entries.", len(taken))
        if taken:
            folder.write_methods(examples=examples, pictures=dict(sorted(taken.items())))
        return report.faults

    def _save_marks(self, report: ReplayReport) -> None:
        replays = self.folder.replays
        for name in report.faults:
            replays.pop(name, None)
        for name, replayed in report.confirmed.items():
            changes = Changes.between(self.folder.entries[name], replayed)
            replays[name] = Replay(digest=self.folder.digest(name), whole=changes)
        self.folder.write_replays(replays)

    def _faults(self, report: ReplayReport) -> dict[str, str]:
        """Return a report's faults. In a check, a marked entry that cannot be replayed is one."""
        faults, marked = dict(report.faults), self.folder.replayed()
        for name, cause in report.skipped.items():
            if self.read_only and name in marked:
                faults[name] = f"it is marked as replayed, but {cause.rstrip('.')}"
            else:
                log.info("%s is not replayed: %s", name, cause)
        return faults
