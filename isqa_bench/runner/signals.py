"""A scheduler's SIGTERM and a closed terminal's SIGHUP, heeded as Ctrl-C is."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.number = number


@contextmanager
def stopping_like_ctrl_c() -> Iterator[None]:
    """A signal that the program handles or ignores, as under nohup, is left to it."""

    def stop(number: int, frame: FrameType | None) -> None:
        raise Stopped(number)

    in_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _SIGNALS if in_main and signal.getsignal(each) is signal.SIG_DFL]
    for each in taken:
        signal.signal(each, stop)
    try:
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)
