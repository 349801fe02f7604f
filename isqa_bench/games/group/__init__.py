"""ISQA for a group: one sender, several receivers with a question each, and one canvas."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
