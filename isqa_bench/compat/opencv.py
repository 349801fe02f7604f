"""A stand-in for OpenCV on servers that lack libGL.

mmengine installs OpenCV's GUI build and imports it with its Runner, as does mmcv. isqa-bench uses
none of it, since images go through Pillow.
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn


class _MissingOpenCV(ModuleType):
    __version__ = "0.0.0"

    def __init__(self, cause: str) -> None:
        super().__init__("cv2")
        self.__spec__ = ModuleSpec("cv2", loader=None)
        self._cause = cause

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        if name.isupper():  # mmcv reads constants while it is being imported.
            return 0

        def missing(*args: object, **kwargs: object) -> NoReturn:
            raise ImportError(f"cv2.{name} needs OpenCV, which does not import: {self._cause}")

        return missing


def tolerate_missing_opencv() -> None:
    """Put the stand-in in the place of `cv2`, if that cannot be imported."""
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        sys.modules["cv2"] = _MissingOpenCV(str(error))
