from .dataset import GroupSuite as GroupSuite, Picture as Picture
from .episode import Episode as Episode
from .rules import Rules as Rules
