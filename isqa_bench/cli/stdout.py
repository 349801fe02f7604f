"""Keeping standard output for a command's results."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout


@contextmanager
def reserved_stdout(for_good: bool) -> Iterator[None]:
    """`sys.stdout` alone leads there, and descriptor 1 to standard error.

    Compiled libraries and child processes write to the descriptor, and some only as the process
    ends, which is why a command does not give it back.
    """
    stream = sys.stdout
    stream.flush()
    with ExitStack() as stack:
        results = os.dup(1)
        stack.callback(os.close, results)
        if not for_good:
            stack.callback(os.dup2, results, 1)
            stack.callback(stream.flush)
        os.dup2(2, 1)
        if (real := sys.__stdout__) and real is stream:
            own = open(results, "w", 1, real.encoding, real.errors, closefd=False)
            stack.enter_context(redirect_stdout(stack.enter_context(own)))
        yield
