"""The work behind ISQA's own commands: `ask`, `answers`, `export`, `transfer` and `validate`.

The commands use only the names in `__init__.pyi`, each of which is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
