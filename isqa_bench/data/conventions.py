"""Reading people's repeated reference, in the layout of Hawkins, Sano, Goodman and Fan (2023)."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from isqa_bench_registry.errors import InputError

from .tables import Layout, read_table

TABLE_PATTERN = "data/experiment/*/*recog_data*.csv"

_Name = Annotated[str, Field(pattern=r"^[\w-][\w.-]*$")]  # It becomes a part of a file's name.
# That data's sketches have brackets around their viewBox, which SVG does not allow.
_BRACKETED_VIEW_BOX = re.compile(r'viewBox="\[([^"\]]*)\]"')
_COLUMNS = {"pair": "orig_gameID", "number": "trialNum"}
_COLUMNS |= {name: name for name in ("repetition", "condition", "target", "correct")}


class RecordedTrial(BaseModel):
    """One row of the table: whether someone picked a sketch's target. Repetitions count from 0."""

    pair: _Name
    number: int
    repetition: Annotated[int, Field(ge=0)]
    condition: Literal["repeated", "control"]
    target: _Name
    correct: bool


class ConventionsFolder:
    """A folder of people's repeated reference: its table, its sketches and its pictures.

    Attributes:
        table: The file of trials.
        pairs: Each pair's own trials, in order.
        outsiders: The trials in which other people saw those pairs' sketches.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.table = self._only(TABLE_PATTERN, "the table of trials")
        self._sketches = self._only("data/sketches/*/svg", "the folder of sketches")
        pairs: dict[str, list[RecordedTrial]] = defaultdict(list)
        self.outsiders: list[RecordedTrial] = []
        for line in read_table(self.table, Layout(str.strip, tuple(_COLUMNS.values()))):
            cells = {key: line.text(column) for key, column in _COLUMNS.items()}
            try:
                trial = RecordedTrial.model_validate(cells)
            except ValidationError as error:
                problem = error.errors()[0]
                column = _COLUMNS[str(problem["loc"][0])]
                raise line.fault(f"{column}: {problem['msg']}") from error
            is_own = line.text("version") in ("", "refgame")
            (pairs[trial.pair] if is_own else self.outsiders).append(trial)
        if not pairs:
            raise InputError(f"{self.table}: it has no trials whose version is refgame.")
        self.pairs = {
            pair: sorted(trials, key=lambda trial: trial.number) for pair, trials in pairs.items()
        }
        if missing := [file for file in self.files() if not file.is_file()]:
            raise InputError(
                f"{missing[0]}: {self.table.name} needs this file, and it is missing, as are "
                f"{len(missing) - 1:,} others."
            )

    def files(self) -> list[Path]:
        """Return the pictures and the sketches of the pairs' trials."""
        trials = [trial for pair in sorted(self.pairs) for trial in self.pairs[pair]]
        pictures = sorted({self.picture_file(trial.target) for trial in trials})
        return [*pictures, *map(self.sketch_file, trials)]

    def candidates(self, trial: RecordedTrial) -> list[str]:
        """Return the pictures among which a trial's target was to be picked."""
        trials = self.pairs.get(trial.pair, ())
        return sorted({other.target for other in trials if other.condition == trial.condition})

    def picture_file(self, name: str) -> Path:
        """Return the path of the picture with this name."""
        return self.folder / "objects" / f"{name}.png"

    def sketch_file(self, trial: RecordedTrial) -> Path:
        """Return the path of the sketch that was drawn in a trial."""
        return self._sketches / f"{trial.pair}_{trial.target}_{trial.repetition:02d}.svg"

    def svg(self, trial: RecordedTrial) -> str:
        """Return a trial's sketch as valid SVG."""
        text = self.sketch_file(trial).read_text(encoding="utf-8-sig")
        return _BRACKETED_VIEW_BOX.sub(r'viewBox="\1"', text)

    def _only(self, pattern: str, what: str) -> Path:
        if len(found := sorted(self.folder.glob(pattern))) != 1:
            raise InputError(
                f"{self.folder}: it needs {what} at {pattern}, and has {len(found)} there."
            )
        return found[0]
