from .episode import Episode as Episode
from .events import Event as Event
from .moves import (
    Erase as Erase,
    Guess as Guess,
    Highlight as Highlight,
    Puzzled as Puzzled,
    Stroke as Stroke,
    Thumb as Thumb,
)
from .people.reference import games_of_people as games_of_people
from .referee import Game as Game
from .roles import (
    ConfidentGuesser as ConfidentGuesser,
    Decider as Decider,
    Drawer as Drawer,
    Guesser as Guesser,
    PreflightDrawer as PreflightDrawer,
    ReactingDrawer as ReactingDrawer,
    WordSuite as WordSuite,
)
from .rules import Rules as Rules
from .table import play_episode as play_episode
from .views import View as View
from .words import Word as Word, half_of as half_of, normalise as normalise
