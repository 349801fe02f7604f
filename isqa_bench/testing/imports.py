"""Whether declaring a component slows every command."""

import subprocess
import sys
from functools import cache

from isqa_bench_registry.loaded import origin

from ..runner.choices import Choice
from .verdicts import PASSED, Verdict

_HEAVY = {"torch", "transformers", "mmdet", "tensorflow", "jax", "cv2", "pandas", "scipy"}
# Without discovery, which the first decorator would start, no other plugin's imports count.
_PROBE = """
import importlib, sys
from isqa_bench_registry import discovery, loaded
loaded.state.started = True
sys.path[:] = sys.argv[2:]
discovery._components_of(importlib.import_module(sys.argv[1]))
print()
print(*sys.modules)
"""


def light_import(choice: Choice) -> Verdict:
    module = None if choice.live else origin(choice.component)
    return (
        _verdict(module)
        if module
        else Verdict("skipped", "it is not installed, so it slows no command")
    )


@cache
def _verdict(module: str) -> Verdict:
    command = [sys.executable, "-c", _PROBE, module, *sys.path]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        return Verdict("failed", f"{module} does not import alone ({done.stderr.strip()[-200:]})")
    if heavy := _HEAVY & set(done.stdout.splitlines()[-1].split()):
        return Verdict(
            "failed",
            f"{module}, which every command imports, imports {', '.join(sorted(heavy))}. "
            "Declare a Component there whose target is a string",
        )
    return PASSED
