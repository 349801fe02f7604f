"""Write constraints that hold each dependency at the lowest version that pyproject.toml allows.

`tox -e lowest` installs with them. A bound that cannot be installed then fails, where a resolver
that only prefers low versions would take a later one.

    python tools/lowest_versions.py FILE
"""

import sys
import tomllib
from pathlib import Path

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"


def lowest_versions() -> list[str]:
    """Return the lowest version of each library that the package and its tests need."""
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    needed = [*project["dependencies"], *extras["play"], *extras["test"]]
    pins = [line.replace(">=", "==") for line in needed if not line.startswith(project["name"])]
    if unbounded := [pin for pin in pins if "==" not in pin]:
        raise SystemExit(f"{PYPROJECT}: give a lower bound for {', '.join(unbounded)}.")
    return pins


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n".join(lowest_versions()) + "\n", encoding="utf-8")
