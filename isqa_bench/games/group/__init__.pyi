from .dataset import Picture as Picture
from .episode import Meeting as Meeting
from .rules import Rules as Rules
