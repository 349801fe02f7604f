"""Helpers for plugin authors. `kit.pyi` lists them, and each is imported on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__package__, __file__)
