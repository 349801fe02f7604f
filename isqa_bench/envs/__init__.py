"""Gymnasium and PettingZoo environments, which need the extra `rl`.

An environment plays a game's own loop and referee, as `run` does, and stops at each turn of a
seat that you control. `__init__.pyi` lists the names, and each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
