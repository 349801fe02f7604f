"""What replays do to a board's marks. Each method returns why the entries that fail do."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..runner.sweep import Progress
from .agreement import disagreement
from .folder import BoardFolder, replayed
from .replay import Replayer, Verdicts
from .schema import Replay

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Verifier:
    """Unless it only `checks`, it brings `replays` and their file up to date as it goes."""

    folder: BoardFolder
    entries: Mapping[str, Any]
    replays: dict[str, Replay]
    replayer: Replayer
    checks: bool
    show: Progress

    def whole(self, only_unmarked: bool) -> dict[str, str]:
        faults, shown = {}, self.folder.shown(self.entries, self.replays)
        marked = replayed(self.replays) if only_unmarked else ()
        done = {
            e for e in marked if self.entries[e].measures().keys() <= shown[e].measures().keys()
        }
        claims = {n: e.completed_by(shown[n]) for n, e in self.entries.items() if n not in done}
        for verdicts in self.replayer.whole(claims, self.show):
            faults.update(self._faults(verdicts))
            if self.checks:
                for name, own in verdicts.found.items():
                    if cause := disagreement(shown[name], own):
                        faults[name] = f"replays.json is untrue of it: {cause}"
                continue
            for name in verdicts.faults:
                self.replays.pop(name, None)
            for name, own in verdicts.found.items():
                self.replays[name] = Replay.of(self.entries[name], own)
            self.folder.write_replays(self.replays)
        return faults

    def drift(self, count: int) -> dict[str, str]:
        shown = self.folder.shown(self.entries, self.replays)
        return self._faults(self.replayer.drift(shown, count, self.show))

    def judge(self, judge: str) -> dict[str, str]:
        shown = self.folder.shown(self.entries, self.replays)
        lacking = {name: each for name, each in shown.items() if judge not in each.judges}
        verdicts = self.replayer.judge(lacking, judge, self.show)
        for name, judged in verdicts.found.items():
            replay = self.replays.get(name) or Replay(digest=self.entries[name].digest())
            judges = {**replay.judges, judge: judged}
            self.replays[name] = replay.model_copy(update={"judges": judges})
        if verdicts.found:
            self.folder.write_replays(self.replays)
        return self._faults(verdicts)

    def _faults(self, verdicts: Verdicts) -> dict[str, str]:
        faults = dict(verdicts.faults)
        for name, cause in verdicts.absent.items():
            if self.checks and name in self.replays and self.replays[name].whole is not None:
                faults[name] = f"it is marked as replayed, but {cause.rstrip('.')}"
            else:
                log.info("%s is not replayed: %s", name, cause)
        return faults
