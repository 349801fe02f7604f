"""Asynchronous Pictionary: a drawer draws a word while a guesser guesses it.

Start with `roles.py`, which says what an agent sees and may do. `referee.py` applies the rules, and
`table.py` calls the agents.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
