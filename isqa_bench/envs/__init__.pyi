from .factories import aec as aec, gym as gym, sb3 as sb3, spaces as spaces
from .seats import SeatSpaces as SeatSpaces
