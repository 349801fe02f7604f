"""The referential game: a sender draws a picture, and a picker chooses it among candidates."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
