from .channel import check_pick as check_pick
from .episode import Episode as Episode, Turn as Turn
from .moves import Pick as Pick, Strokes as Strokes
from .pictures import SIZE as SIZE, Picture as Picture, PictureSuite as PictureSuite
from .referee import Referee as Referee, laid_out as laid_out
from .rules import Rules as Rules
from .spec import Referential as Referential
from .views import (
    Picker as Picker,
    PickerView as PickerView,
    StrokeSender as StrokeSender,
    StrokeView as StrokeView,
)
