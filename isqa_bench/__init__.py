"""Benchmarks for agents who communicate by sketching.

To add a method, see `help()` on `Sender`, `Receiver`, `Feedback`, `Detector`, `Metric` or `Suite`.
To add a game, see `GameSpec`. To play, see `run`.

The public interface is the names here, and those in `kit`, `testing`, `envs`, `people`, `group`,
`referential` and `pictionary` below it. `__init__.pyi` lists them, and each is imported on first
use, so that declaring a plugin does not import torch.
"""

from importlib.metadata import version as _version

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = _version("isqa-bench")
