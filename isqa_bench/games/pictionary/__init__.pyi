from .dataset import (
    Word as Word,
    WordSuite as WordSuite,
    half_of as half_of,
    normalise as normalise,
)
from .episode import Episode as Episode, Event as Event
from .people.reference import games_of_people as games_of_people
from .referee import Game as Game
from .roles import (
    ConfidentGuesser as ConfidentGuesser,
    Decider as Decider,
    Drawer as Drawer,
    Erase as Erase,
    Guess as Guess,
    Guesser as Guesser,
    Highlight as Highlight,
    PreflightDrawer as PreflightDrawer,
    Puzzled as Puzzled,
    ReactingDrawer as ReactingDrawer,
    Stroke as Stroke,
    Thumb as Thumb,
    View as View,
)
from .rules import Rules as Rules
from .table import play_episode as play_episode
