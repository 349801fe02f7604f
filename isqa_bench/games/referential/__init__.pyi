from .dataset import PictureSuite as PictureSuite
from .episode import Episode as Episode, Turn as Turn
from .galleries import SIZE as SIZE, Picture as Picture, Trial as Trial
from .referee import Referee as Referee
from .roles import (
    Outcome as Outcome,
    Pick as Pick,
    Picker as Picker,
    PickerView as PickerView,
    Strokes as Strokes,
    StrokeSender as StrokeSender,
    StrokeView as StrokeView,
)
from .rules import Rules as Rules
from .series import SeriesSuite as SeriesSuite, Step as Step
from .spec import Referential as Referential
from .table import score_picker as score_picker
